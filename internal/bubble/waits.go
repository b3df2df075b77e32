package bubble

import (
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

var (
	bubbleName = regexp.MustCompile(`^goroutine [^\n]*(synctest bubble \d+)\b`)
	stackFrame = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t.*:(\d+)`)
)

// Waits says where the other goroutines of the caller's bubble are, as sorted lines such as "2 in raft.(*Raft).heartbeat:412".
// It names a goroutine's innermost function outside the packages that pass, which get an import path. It stops the world.
func Waits(pass func(importPath string) bool) (lines []string) {
	stacks := strings.Split(allStacks(), "\n\n")
	own := bubbleName.FindStringSubmatch(stacks[0])
	counts := map[string]int{}
	for _, stack := range stacks[1:] {
		name := bubbleName.FindStringSubmatch(stack)
		if own == nil || name == nil || name[1] != own[1] {
			continue
		}
		for _, frame := range stackFrame.FindAllStringSubmatch(stack, -1) {
			lastPart := strings.LastIndex(frame[1], "/") + 1
			packageName, _, _ := strings.Cut(frame[1][lastPart:], ".")
			if !pass(frame[1][:lastPart] + packageName) {
				counts[frame[1][lastPart:]+":"+frame[2]]++
				break
			}
		}
	}
	for _, place := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprint(counts[place], " in ", place))
	}
	return lines
}

// allStacks puts the caller's first.
func allStacks() string {
	for size := 1 << 18; ; size *= 4 {
		b := make([]byte, size)
		n := runtime.Stack(b, true)
		if n < size {
			return string(b[:n])
		}
	}
}
