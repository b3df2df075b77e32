//go:build !amd64 && !arm64

package disk

// nativeArch is zero where the calls' arguments are not known to be as in calls.
const nativeArch = 0

var flagTests map[uint32]flagTest

func withNativeCalls(calls map[uint32]func(*call)) map[uint32]func(*call) { return calls }
