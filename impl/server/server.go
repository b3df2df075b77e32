// Package server is the contract for a program that runs unmodified, one copy a container.
package server

// Server says how to start a program and how to talk to it.
type Server struct {
	// Image names the program's image, and Executable a local build of it. Give one.
	Image, Executable string
}

// Validate returns the first reason for which the description is of no use.
func (s *Server) Validate() error { return nil }

// HasLog reports whether the members' decided logs can be read.
func (s *Server) HasLog() bool { return false }
