package cli

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/bench"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/internal/suggest"
)

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Measure Kauri's throughput and latency in the simulator",
		Example: examples("bench kauri --nodes 100", "bench paper"),
		Hidden:  !a.has("kauri"),
		// Without this, flags meant for a subcommand would be blamed before its missing name.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a benchmark: "bench kauri" measures one setting, and "bench paper" the published ones`)
			}
			return suggest.Unknown("benchmark", args[0], []string{"kauri", "paper"})
		},
	}
	cmd.AddCommand(a.benchKauriCommand(), a.benchPaperCommand())
	return cmd
}

func (a *app) benchKauriCommand() *cobra.Command {
	s := bench.Setup{Stretch: kauri.Auto, RTT: 200 * time.Millisecond, Bandwidth: 25e6, BlockBytes: 250e3 / 8}
	var height int
	cmd := &cobra.Command{
		Use:   "kauri",
		Short: "Measure one tree or star on given links",
		Long: `Run Kauri's replicas in the simulator with every block full, and check that
they agree. A transaction is 32 bytes. A block is certified once its leader has
a quorum's votes, which is what Kauri's authors count, and committed about two
rounds later.`,
		Example: examples(
			"bench kauri --nodes 100 --rtt 200ms --bandwidth 25Mbit",
			"bench kauri --fanout auto  # the fastest tree",
			"bench kauri --height 1 --stretch 1 --certificates list  # HotStuff",
			"bench kauri --byzantine 3 --attack silence  # what faults cost",
		),
		Args: needsNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch flags := cmd.Flags(); {
			case flags.Changed("fanout") && flags.Changed("height"):
				return errors.New("--height sets the fanout; give one or the other")
			case flags.Changed("attack") && s.Byzantine == 0:
				return errors.New("--attack needs nodes to carry it out; add --byzantine 1")
			case height < 1:
				return errors.New("--height must be at least 1")
			case !flags.Changed("fanout"):
				s.Fanout = kauri.FanoutFor(min(s.Nodes, plan.MaxNodes), height)
			}
			return a.benchKauri(cmd, s)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&s.Nodes, "nodes", 100, "`number` of nodes")
	flags.Func("fanout", "`number` of children of each node, or auto", numberOrAuto(&s.Fanout))
	flags.IntVar(&height, "height", 2, "take the least fanout that gives at most this `number` of levels; 1 is a star")
	flags.Func("stretch", "`number` of blocks in flight at once, or auto (default auto)", numberOrAuto(&s.Stretch))
	textFlag(cmd, "rtt", (*plan.Duration)(&s.RTT), "round-trip `time` between any two nodes (default 200ms)")
	textFlag(cmd, "bandwidth", &s.Bandwidth, "`rate` of each node's uplink (default 25Mbit)")
	flags.Func("block", "`size` of a block's transactions (default 250kbit)", func(text string) error {
		var bits plan.Bandwidth
		if bits.UnmarshalText([]byte(text)) != nil {
			return fmt.Errorf(`%q is not a size; write a number and bit, kbit or Mbit, such as "250kbit"`, text)
		}
		s.BlockBytes = int(bits / 8)
		return nil
	})
	flags.StringVar((*string)(&s.Certificates), "certificates", string(bench.Aggregate), "one sum of signatures, or each signer's own: `bls|list`")
	flags.IntVar(&s.Crashes, "crashes", 0, "`number` of leaders in a row that crash")
	flags.IntVar(&s.Byzantine, "byzantine", 0, "`number` of Byzantine internal nodes")
	flags.StringVar((*string)(&s.Attack), "attack", string(bench.Silence), "what they do: `silence|drop-votes|garble-votes`")
	textFlag(cmd, "duration", (*plan.Duration)(&s.Duration), "simulated `time` to measure (default 30s under faults, else until steady)")
	textFlag(cmd, "view-timeout", (*plan.Duration)(&s.ViewTimeout), "`time` without a new certificate that ends a view (default 2s, or more on slow links)")
	a.addJSONFlag(cmd)
	offer(cmd, "fanout", kauri.AutoSetting)
	offer(cmd, "stretch", kauri.AutoSetting)
	offer(cmd, "certificates", bench.Aggregate, bench.List)
	offer(cmd, "attack", bench.Attacks()...)
	return cmd
}

func numberOrAuto(into *int) func(string) error {
	return func(text string) (err error) {
		if text == kauri.AutoSetting {
			*into = kauri.Auto
		} else if *into, err = strconv.Atoi(text); err != nil || *into < 1 {
			return fmt.Errorf("%q is neither a whole number from 1 up nor auto", text)
		}
		return nil
	}
}

func (a *app) newBench() (*bench.Bench, error) {
	proto, err := a.harness.Protocols.Find("kauri")
	if err != nil {
		return nil, err
	}
	return bench.New(proto), nil
}

func (a *app) benchKauri(cmd *cobra.Command, s bench.Setup) error {
	b, err := a.newBench()
	if err != nil {
		return err
	}
	r, err := b.Run(cmd.Context(), s)
	if cmd.Context().Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	if a.verdict = r.Verdict; a.json {
		return printJSON(a.stdout, r)
	}
	a.sayf("Simulated %d nodes: fanout %d, height %d, stretch %d, %s certificates.", r.Nodes, r.Fanout, r.Height, r.Stretch, s.Certificates)
	a.sayf("Round trip %v, uplinks of %v, blocks of %d transactions.\n", s.RTT, s.Bandwidth, s.BlockBytes/bench.TransactionBytes)
	a.sayf("  certified  %9.0f tx/s  %8.1f ms after the proposal", r.CertifiedTPS, r.CertifyLatencyMS)
	a.sayf("  committed  %9.0f tx/s  %8.1f ms, and on f+1 nodes after %.1f ms", r.CommittedTPS, r.CommitLatencyMS, r.ConfirmLatencyMS)
	a.sayf("  predicted  %9.0f tx/s  by the model, without faults\n", r.PredictedTPS)
	if r.ViewChanges > 0 {
		a.sayf("View changes: %d.", r.ViewChanges)
	}
	for _, f := range r.Findings {
		a.sayf("%s: %s: %s", f.Verdict, f.Checker, f.Summary)
	}
	if len(r.Findings) == 0 {
		a.sayf("pass: the honest nodes agree on one chain.")
	}
	return nil
}
