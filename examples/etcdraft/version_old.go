//go:build oldraft

package main

import (
	"reflect"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// This file stands in for version.go before v3.7.0, where messages and their fields are values.
type message = pb.Message

func ref[T any](value T) T     { return value }
func from[T any](pointer *T) T { return *pointer }
func addr[T any](field T) *T   { return &field }
func val[T any](field T) T     { return field }

func encode(m message) ([]byte, error) { return m.Marshal() }

func decode[T any](b []byte) (m T, err error) {
	err = any(&m).(interface{ Unmarshal([]byte) error }).Unmarshal(b)
	return m, err
}

// The option came with v3.6.0.
func setStepDownOnRemoval(c *raft.Config, on bool) {
	field := reflect.ValueOf(c).Elem().FieldByName("StepDownOnRemoval")
	if field.IsValid() {
		field.SetBool(on)
	}
}

// tick draws the election timeout anew as its clock starts. Before v3.6.0 the library
// draws it from a generator that it seeds with the date, out of the overlay's reach.
func (r *replica) tick() {
	field := func(name string) *int {
		return (*int)(reflect.ValueOf(r.raft).Elem().FieldByName("raft").Elem().FieldByName(name).Addr().UnsafePointer())
	}
	if *field("electionElapsed") == 0 {
		*field("randomizedElectionTimeout") = *field("electionTimeout") + r.Rand.IntN(*field("electionTimeout"))
	}
	r.raft.Tick()
}
