package finding

import "fmt"

// Reruns says how often a plan whose runs do not repeat fails, before it was shrunk and after.
type Reruns struct {
	// Before is for the plan that was given, and After for the shrunk one.
	Before Share `json:"before"`
	After  Share `json:"after"`
}

// Share counts the reruns of one plan, and those that failed with one cause.
type Share struct {
	// Failed is how many of the Runs did.
	Failed int `json:"failed"`
	Runs   int `json:"runs"`
}

func (r *Reruns) String() string {
	if r.After.Runs == 0 {
		return fmt.Sprintf("The original plan fails in %v; no time was left to measure the shrunk one.", r.Before)
	}
	return fmt.Sprintf("The original plan fails in %v, and the shrunk one in %v.", r.Before, r.After)
}

func (s Share) String() string {
	return fmt.Sprintf("%d of %d reruns (%d%%)", s.Failed, s.Runs, 100*s.Failed/max(1, s.Runs))
}
