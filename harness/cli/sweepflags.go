package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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
	shard       sweep.Shard
	jobs        int
	search      string
	failFast    bool
	thorough    bool
	checkBudget int
	// printTotals, if not nil, prints the JSON of the whole sweep in place of one object a run.
	printTotals func(*sweep.Totals) error
	// shrinkBudget bounds the shrinking of each first failure.
	shrinkBudget plan.Duration
	// onlyTimeEnds says that there is a time budget and no number of seeds.
	onlyTimeEnds bool
	// timings says that the seeds vary the timing of one plan, and that seed holds that plan's own.
	timings bool
}

func (a *app) addSweepFlags(cmd *cobra.Command, o *sweepOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.runtime, "runtime", autoRuntime, "`auto|docker|sim|fastest`; auto uses Docker if it is running, and fastest simulates everything except servers")
	flags.Uint64Var(&o.seed, "seed", 0, "first seed `number` (default: a new one)")
	flags.Uint64Var(&o.seeds, "seeds", 1, "`number` of seeds, counting up from --seed")
	textFlag(cmd, "time-budget", &o.timeBudget, "keep starting new seeds until this `time` has passed, such as 1h")
	textFlag(cmd, "shard", &o.shard, "split the seeds into N shards and run shard I, written `I/N` and counted from 0")
	flags.IntVar(&o.jobs, "jobs", 0, "`number` of runs at once (default: one per core in the simulator, and usually 1 in containers)")
	flags.BoolVar(&o.failFast, "fail-fast", false, "stop at the first violation")
	flags.BoolVar(&o.thorough, "thorough", false, "check determinism, and repeat the linearizability check with porcupine alone, on every simulated seed instead of a sample")
	addCheckBudgetFlag(cmd, &o.checkBudget)
	textFlag(cmd, "shrink-budget", &o.shrinkBudget, "`time` to spend shrinking the first failure of each kind when running many seeds; 0s turns shrinking off (default 10s)")
	offer(cmd, "runtime", runtimeNames...)
	a.addJudgingFlags(cmd)
	a.addOutFlag(cmd)
	a.addJSONFlag(cmd)
}

// complete checks the options, and fills in those that were left out.
func (o *sweepOptions) complete(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	if !given("seed") && !o.timings {
		o.seed = freshSeed()
	}
	// The command twins calls its seeds scenarios.
	o.onlyTimeEnds = given("time-budget") && !given("seeds") && !given("scenarios")
	if o.onlyTimeEnds {
		o.seeds = maxSeed - min(o.seed, maxSeed) + 1
	}
	// One seed, or a plan that is being tried again, is a failure that its user already knows.
	if !given("shrink-budget") && o.seeds > 1 && !o.timings {
		o.shrinkBudget = plan.Duration(10 * time.Second)
	}
	o.shard.Of = max(o.shard.Of, 1)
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
		return errors.New("--shrink-budget must not be negative; 0s turns shrinking off")
	case o.shard.Of > 1 && !given("seed") && !o.timings:
		return errors.New("--shard needs --seed, so that all shards split the same seeds")
	case o.shard.Index >= o.seeds:
		return fmt.Errorf("--shard %d/%d gets none of the %d seeds; raise --seeds", o.shard.Index, o.shard.Of, o.seeds)
	}
	return cmp.Or(o.checkSearch(), checkJobs(cmd, o.jobs))
}

// chooseRuntime takes the reasons, if any, for which the runs cannot be simulated, or run in containers.
func (o *sweepOptions) chooseRuntime(notSimulable, notInContainers error) error {
	switch {
	case notInContainers != nil && (o.runtime == runtime.Docker || notSimulable != nil):
		return notInContainers
	case notInContainers != nil:
		o.runtime = runtime.Sim
	case notSimulable != nil && o.runtime == runtime.Sim:
		return notSimulable
	case notSimulable != nil:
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

func (o *sweepOptions) selection() sweep.Seeds {
	return sweep.Seeds{First: o.seed, Count: o.seeds, Shard: o.shard, TimeBudget: o.timeBudget.Std()}
}

func (o *sweepOptions) describeSeeds() string {
	noun := "seed"
	if o.timings {
		noun = "timing"
	}
	switch {
	case o.search == guidedSearch && o.timeBudget == 0:
		return fmt.Sprintf("%d tries from seed %d", o.seeds, o.seed)
	case o.timeBudget > 0:
		return fmt.Sprintf("from %s %d for %v", noun, o.seed, o.timeBudget)
	case o.seeds > 1:
		return fmt.Sprintf("%ss %d to %d", noun, o.seed, o.seed+o.seeds-1)
	}
	return fmt.Sprintf("%s %d", noun, o.seed)
}
