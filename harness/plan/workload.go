package plan

// Workload says what the clients do.
type Workload struct {
	// Name is that of a built-in workload, such as "register", or of one that the protocol brings.
	Name string `toml:"name"`
	// Keys counts the keys, which run from 0.
	Keys int `toml:"keys"`
	// SkipUnusedKeys limits the final reads to the keys that some operation names, and a sample of the others.
	SkipUnusedKeys bool `toml:"skip_unused_keys,omitempty"`
	// Skew is the percentage of operations that go to the hot keys, the first tenth
	// of them. The other operations are spread evenly over all keys.
	Skew int `toml:"skew,omitempty"`
	// Timeout is how long a client waits before it calls an outcome unknown.
	Timeout Duration `toml:"timeout"`
	// Retry is how long a client waits before it sends a command again.
	Retry Duration `toml:"retry"`
	// LocalReads lets one node answer a read from its own state, without going through the log.
	// Such reads can be stale: the mode exists to show the checker at work.
	LocalReads bool `toml:"local_reads,omitempty"`
	// Snapshots makes the store save its state now and then, so that a restart need not replay the whole log.
	Snapshots bool `toml:"snapshots,omitempty"`
	// SnapshotEvery is the least number of entries from one of those to the next; 64 by default.
	SnapshotEvery int `toml:"snapshot_every,omitempty"`
	// OrderRetries makes the store offer a command for ordering again if a retry of it arrives
	// after it was applied, as in a system that finds duplicates only when it applies them.
	OrderRetries bool `toml:"order_retries,omitempty"`
}

// Client has one operation open at a time. It runs Script, or without one
// draws operations from its own random stream, on average one each Every.
type Client struct {
	// Name is unique among nodes and clients.
	Name string `toml:"name"`
	// Node is the member that the client asks first, and keeps to while it gets answers. Without it the client asks all.
	Node string `toml:"node,omitempty"`
	// Reader makes the client draw only reads, and stay with a Node that does not answer.
	Reader bool `toml:"reader,omitempty"`
	// Every is the mean time between drawn operations.
	Every Duration `toml:"every,omitempty"`
	// Script stands in for drawn operations.
	Script []ScriptedOp `toml:"script,multiline,omitempty"`
}
