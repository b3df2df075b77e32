//go:build !noprevote

package main

import "github.com/hashicorp/raft"

func (s *server) setNewerOptions(config *raft.Config, network *raft.NetworkTransportConfig) {
	config.PreVoteDisabled = !s.Setting("pre_vote").Bool()
	network.MaxRPCsInFlight = s.Setting("pipeline").Int()
}
