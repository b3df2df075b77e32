package record

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// Structure is how a protocol had arranged its members at one moment.
type Structure struct {
	// Title names it, such as "The tree of view 3", and Legend says what a link means.
	Title, Legend string
	// Links has, for each member, those that it leads to. With Tree, they are its children.
	Links []plan.Set
	Tree  bool
	// Notes has a few words on each member.
	Notes []string
}

// Cuts is the links that were cut from one moment until the next Cuts.
type Cuts struct {
	// At is when Links became the cut ones.
	At    time.Duration `json:"at_ns"`
	Links []Cut         `json:"links,omitempty"`
}

// Cut keeps each node of From from reaching each node of To.
type Cut struct {
	// From holds the senders, and To the receivers.
	From plan.Set `json:"from"`
	To   plan.Set `json:"to"`
	// SomeRounds says that the messages of other protocol rounds got through.
	SomeRounds bool `json:"some_rounds,omitempty"`
}
