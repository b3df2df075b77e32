//go:build noprevote

package main

import (
	"reflect"

	"github.com/hashicorp/raft"
)

// The library has pre-vote from v1.7.0 on, and in v1.3.1 its pipeline has a fixed depth.
func (s *server) setNewerOptions(_ *raft.Config, network *raft.NetworkTransportConfig) {
	depth := reflect.ValueOf(network).Elem().FieldByName("MaxRPCsInFlight")
	if depth.IsValid() {
		depth.SetInt(int64(s.Setting("pipeline").Int()))
	}
}
