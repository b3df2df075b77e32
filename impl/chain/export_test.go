package chain

import "github.com/faultline/faultline/impl/sig"

// VoteAs returns another member's vote.
func VoteAs(b *Ballot, keys *sig.Keyring) []byte { return (&Ballot{id: b.id, keys: keys}).Vote() }
