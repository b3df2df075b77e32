package linear

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

func (s story) diagnoseGrowth() diagnosis {
	whole := studyGrowth(s.whole, false)
	for _, e := range s.example {
		if absurdGrowth(e.op) {
			return s.blame(e, "impossible answer", "an answer that the store never gives")
		}
		times := map[int64]int{}
		for _, element := range e.op.Result.Values {
			times[element]++
			switch add := whole.adder(element); {
			case add == none:
				return s.blame(e, "element never added", fmt.Sprintf("but no operation added %d", element))
			case times[element] > len(whole.adders[element]):
				return s.blame(e, "element added twice", fmt.Sprintf("which holds %d more often than it was added", element))
			case s.whole[add].call > e.ret:
				return s.blame(e, "element from the future", fmt.Sprintf("before the append of %d began at %v", element, brief(s.whole[add].op.Start)))
			}
		}
	}
	for _, read := range s.example {
		for _, earlier := range s.example {
			if element, lacks := lacksElement(read, earlier); lacks {
				return s.blame(read, s.staleOrLost(element), fmt.Sprintf("which lacks %d, though %s, before it began", element, s.mention(earlier)))
			}
		}
	}
	return s.unordered()
}

// lacksElement returns an element that the read misses, though an earlier operation added or showed it.
func lacksElement(read, earlier entry[storeOp]) (int64, bool) {
	if read.op.Op.Kind != plan.Read || earlier.ret >= read.call {
		return 0, false
	}
	shown := earlier.op.Result.Values
	if earlier.op.Op.Kind == plan.Append {
		shown = []int64{earlier.op.Op.Value}
	}
	for _, element := range shown {
		if !slices.Contains(read.op.Result.Values, element) {
			return element, true
		}
	}
	return 0, false
}

// staleOrLost tells the two apart by the key's final read.
func (s story) staleOrLost(element int64) string {
	for _, e := range slices.Backward(s.whole) {
		if e.op.Op.Kind == plan.Read {
			if slices.Contains(e.op.Result.Values, element) {
				return "stale read"
			}
			break
		}
	}
	return "lost write"
}
