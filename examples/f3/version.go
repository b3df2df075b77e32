//go:build !f3_v0_2

package main

import "github.com/filecoin-project/go-f3/gpbft"

func phase(p gpbft.Payload) gpbft.Phase { return p.Phase }

func (r *replica) versionOptions() []gpbft.Option {
	return []gpbft.Option{
		gpbft.WithCommitteeLookback(uint64(r.Setting("committee_lookback").Int())),
		gpbft.WithRebroadcastBackoff(r.Setting("rebroadcast_growth_percent").Percent(), r.Setting("rebroadcast_jitter_percent").Percent(),
			r.Setting("rebroadcast").Duration(), r.Setting("rebroadcast_max").Duration()),
	}
}

func (r *replica) GetProposal(instance uint64) (*gpbft.SupplementalData, gpbft.ECChain, error) {
	return r.input(instance)
}

func (r *replica) RequestRebroadcast(at gpbft.Instant) error {
	r.broadcast(r.Disk.Read(sentKey(at.ID, at.Round, at.Phase)))
	return nil
}

func (r *replica) GetCommittee(uint64) (*gpbft.Committee, error) {
	verifier, err := r.Aggregate(r.powers.Entries.PublicKeys())
	return &gpbft.Committee{PowerTable: r.powers, Beacon: []byte(beacon), AggregateVerifier: verifier}, err
}
