package cli

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/suggest"
)

const (
	autoRuntime = "auto"
	// fastestRuntime is the simulator for all that can be simulated.
	fastestRuntime = "fastest"
	maxJobs        = 1024
	// maxSeed is the greatest integer that a TOML file can hold.
	maxSeed = math.MaxInt64
)

var runtimeNames = []string{autoRuntime, runtime.Docker, runtime.Sim, fastestRuntime}

// sweepOptions says which seeds run, and where.
type sweepOptions struct {
	runtime     string
	seed, seeds uint64
	timeBudget  plan.Duration
	shard       shard
	jobs        int
	failFast    bool
	thorough    bool
	checkBudget int
	// sumUp, if not nil, prints the JSON of the whole sweep in place of one object a run.
	sumUp func(*sweep.Tally) error
	// shrinkBudget bounds the shrinking of each first failure.
	shrinkBudget plan.Duration
	// timings says that the seeds vary the timing of one plan, and that seed holds that plan's own.
	timings bool
}

func (a *app) addSweepFlags(cmd *cobra.Command, o *sweepOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.runtime, "runtime", autoRuntime, "`auto|docker|sim|fastest`; auto takes Docker where an engine answers, and fastest only for a server")
	flags.Uint64Var(&o.seed, "seed", 0, "first seed `number` (default: a new one)")
	flags.Uint64Var(&o.seeds, "seeds", 1, "`number` of seeds, counting up from --seed")
	textFlag(cmd, "time-budget", &o.timeBudget, "start seeds until this `time` has passed, such as 1h")
	textFlag(cmd, "shard", &o.shard, "take only the share `I/N` of the seeds, I counted from 0")
	flags.IntVar(&o.jobs, "jobs", 0, "`number` of runs at once (default: every core in the simulator, 1 in containers)")
	flags.BoolVar(&o.failFast, "fail-fast", false, "stop at the first violation")
	flags.BoolVar(&o.thorough, "thorough", false, "give every simulated seed the determinism check and porcupine without hints, not just a sample")
	flags.IntVar(&o.checkBudget, "check-budget", 0, "`steps` that the linearizability search may take for one key")
	textFlag(cmd, "shrink-budget", &o.shrinkBudget, "`time` for shrinking the first failure of each kind in a sweep; 0s shrinks nothing (default 10s)")
	offer(cmd, "runtime", runtimeNames...)
	a.addOutFlag(cmd)
	a.addJSONFlag(cmd)
}

// complete checks the options, and fills in those that were left out.
func (o *sweepOptions) complete(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	if !given("seed") && !o.timings {
		o.seed = freshSeed()
	}
	if given("time-budget") && !given("seeds") {
		o.seeds = maxSeed - min(o.seed, maxSeed) + 1
	}
	// One seed, or a plan that is being tried again, is a failure that its user already knows.
	if !given("shrink-budget") && o.seeds > 1 && !o.timings {
		o.shrinkBudget = plan.Duration(10 * time.Second)
	}
	o.shard.of = max(o.shard.of, 1)
	switch {
	case !slices.Contains(runtimeNames, o.runtime):
		return fmt.Errorf("--runtime: %w", suggest.Unknown("runtime", o.runtime, runtimeNames))
	case o.seeds < 1:
		return errors.New("--seeds must be at least 1")
	case o.seed > maxSeed || o.seeds-1 > maxSeed-o.seed:
		return fmt.Errorf("--seed and --seeds go past the greatest seed, %d", uint64(maxSeed))
	case given("time-budget") && o.timeBudget <= 0:
		return errors.New("--time-budget must be longer than zero")
	case o.shrinkBudget < 0:
		return errors.New("--shrink-budget must not be negative; 0s shrinks nothing")
	case given("check-budget") && o.checkBudget < 1:
		return errors.New("--check-budget must be at least 1")
	case o.shard.of > 1 && !given("seed") && !o.timings:
		return errors.New("--shard needs --seed, so that all shards split the same seeds")
	case o.shard.index >= o.seeds:
		return fmt.Errorf("--shard %d/%d gets none of the %d seeds; raise --seeds", o.shard.index, o.shard.of, o.seeds)
	}
	return checkJobs(cmd, o.jobs)
}

// settleRuntime takes the reason, if any, for which the runs cannot be simulated.
func (o *sweepOptions) settleRuntime(needsContainers error) error {
	switch {
	case needsContainers != nil && o.runtime == runtime.Sim:
		return needsContainers
	case needsContainers != nil:
		o.runtime = runtime.Docker
	case o.runtime == fastestRuntime:
		o.runtime = runtime.Sim
	}
	return nil
}

func checkJobs(cmd *cobra.Command, jobs int) error {
	if cmd.Flags().Changed("jobs") && (jobs < 1 || jobs > maxJobs) {
		return fmt.Errorf("--jobs is %d; it must be from 1 to %d", jobs, maxJobs)
	}
	return nil
}

// freshSeed is short enough to type.
func freshSeed() uint64 { return 1 + rand.Uint64N(999_999_999) }

// schedule yields every source for one seed before the next seed, so that a time budget is shared.
func (o *sweepOptions) schedule(sources int) iter.Seq[sweep.Job] {
	return func(yield func(sweep.Job) bool) {
		began := time.Now()
		for n := o.shard.index; n < o.seeds; n += o.shard.of {
			for source := range sources {
				if !yield(sweep.Job{Source: source, Seed: o.seed + n, Thorough: o.shard.isEarly(n)}) {
					return
				}
			}
			if o.timeBudget > 0 && time.Since(began) >= o.timeBudget.Std() {
				return
			}
		}
	}
}

type shard struct{ index, of uint64 }

// isEarly reports whether the nth seed of a sweep is among the shard's first few.
func (s *shard) isEarly(n uint64) bool { return n < s.of*thoroughAtFirst }

func (s *shard) UnmarshalText(text []byte) error {
	index, of, _ := strings.Cut(string(text), "/")
	var indexErr, ofErr error
	s.index, indexErr = strconv.ParseUint(index, 10, 32)
	s.of, ofErr = strconv.ParseUint(of, 10, 32)
	if indexErr != nil || ofErr != nil || s.index >= s.of {
		return fmt.Errorf("%q is not a shard; write I/N with I from 0 to N-1, such as 0/4", text)
	}
	return nil
}
