//go:build f3_v0_2

package main

import "github.com/filecoin-project/go-f3/gpbft"

func phase(p gpbft.Payload) gpbft.Phase { return p.Step }

func (r *replica) versionOptions() []gpbft.Option {
	return []gpbft.Option{gpbft.WithRebroadcastBackoff(r.Setting("rebroadcast_growth_percent").Percent(),
		r.Setting("rebroadcast").Duration(), r.Setting("rebroadcast_max").Duration())}
}

func (r *replica) GetProposalForInstance(instance uint64) (*gpbft.SupplementalData, gpbft.ECChain, error) {
	return r.input(instance)
}

func (r *replica) GetCommitteeForInstance(uint64) (*gpbft.PowerTable, []byte, error) {
	return r.powers, []byte(beacon), nil
}
