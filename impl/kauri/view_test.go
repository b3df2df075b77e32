package kauri

import (
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/nodetest"
)

func TestNobodyLeadsViewZero(t *testing.T) {
	p := nodetest.Plan(4)
	config, err := Configure(p)
	if err != nil {
		t.Fatal(err)
	}
	keys := sig.NewDirectory(p, plan.ModelCrypto)
	v := verifier{config: config, signer: &message.Signer{Cluster: config.Cluster, Keys: keys.Keyring(0)}, admitted: plan.FirstN(4)}
	for view := range uint64(2) {
		leaders := uint64(0)
		for id := range plan.ID(4) {
			signer := message.Signer{Cluster: config.Cluster, Self: id, Keys: keys.Keyring(id)}
			if v.signedByLeader(message.Block{Ref: message.Ref{Rank: message.Rank{View: view, Height: 1}}}.Seal(signer.Propose)) {
				leaders++
			}
		}
		if leaders != view {
			t.Errorf("view %d has %d leaders", view, leaders)
		}
	}
}
