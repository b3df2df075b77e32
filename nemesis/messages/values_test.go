package messages_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/messages"
)

type proposal struct {
	height int
	at     time.Time
	signer string
}

func TestValuesAreShownAndChangedInTheirUnexportedFields(t *testing.T) {
	sign := func(_ node.Env, _ uint64, body any) any {
		return proposal{height: body.(proposal).height, signer: "liar"}
	}
	values := messages.NewValues(sign, []any{proposal{}, new(proof)})
	c := node.Must(values.Codec())
	data := values.Encode(3, proposal{height: 7, at: time.Unix(1, 0)})
	if !slices.Equal(c.Types, []string{"proposal", "proof"}) || c.Describe(data) != "proposal round 3 {Round:3 Body:{height:7}}" {
		t.Errorf("of the types %q, it is shown as %s", c.Types, c.Describe(data))
	}
	draft := c.Open(data)
	if !slices.Equal(draft.Paths(), []string{"Round", "Body", "Body.height", "Body.at", "Body.signer"}) {
		t.Errorf("its fields are %q", draft.Paths())
	}
	draft.Change(rand.New(rand.NewPCG(1, 2)), "Body.height", nil)
	lie := draft.Sign(node.Env{})
	told := values.Body(lie).(proposal)
	if told.height == 7 || told.signer != "liar" || values.Round(lie) != 3 || values.Body(lie[1:]) != nil {
		t.Errorf("the lie is %s", c.Describe(lie))
	}
}
