package server

import "regexp"

// DefaultFatalLines returns the patterns that Server.FatalLines stands for when it is nil. Each
// is tied to the place where a runtime or a logger puts its own words, so that a value which a
// server quotes in an ordinary line does not match.
func DefaultFatalLines() []*regexp.Regexp {
	return []*regexp.Regexp{
		// Go, with the panics that its HTTP server recovers from.
		regexp.MustCompile(`^(panic: |fatal error: |WARNING: DATA RACE$)`),
		regexp.MustCompile(`^([\d/:. ]+ )?http2?: panic serving `),
		// Rust, Java, C++, C and the sanitizers.
		regexp.MustCompile(`^thread '[^']*' (\(\d+\) )?panicked at `),
		regexp.MustCompile(`^Exception in thread "`),
		regexp.MustCompile(`^terminate called `),
		regexp.MustCompile("^\\S+: \\S+:\\d+: .*Assertion [`'].*' failed\\.$"),
		regexp.MustCompile(`^==\d+==ERROR: \w+Sanitizer`),
		// The highest levels of a log in JSON.
		regexp.MustCompile(`^\{("\w+":"[^"\\]*",)*"level":"(?i:d?panic|fatal)"`),
		// Tendermint and its descendants, as text and as JSON.
		regexp.MustCompile(`^(E\[[^\]]*\]|\S+ ERR) CONSENSUS FAILURE`),
		regexp.MustCompile(`^\{("\w+":"([^"\\]|\\.)*",)*"(_msg|msg|message)":"CONSENSUS FAILURE`),
		// Redis.
		regexp.MustCompile(`^=== \w+ BUG REPORT START`),
	}
}

// FatalPatterns returns FatalLines, or the defaults.
func (s *Server) FatalPatterns() []*regexp.Regexp {
	if s.FatalLines == nil {
		return DefaultFatalLines()
	}
	return s.FatalLines
}
