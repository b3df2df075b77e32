package bench

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/internal/suggest"
)

// Command returns "faultline bench". It is a protocol.Command.
func Command(program protocol.Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Measure Kauri's throughput and latency in the simulator",
		Example: program.Examples("bench kauri --nodes 100", "bench paper"),
		// Without this, flags meant for a subcommand would be blamed before its missing name.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a benchmark: "bench kauri" measures one setting, and "bench paper" the published ones`)
			}
			return suggest.Unknown("benchmark", args[0], []string{"kauri", "paper"})
		},
	}
	cmd.AddCommand(kauriCommand(program), paperCommand(program))
	return cmd
}

func kauriCommand(program protocol.Program) *cobra.Command {
	s := Setup{Stretch: kauri.Auto, RTT: 200 * time.Millisecond, Bandwidth: 25e6, BlockBytes: 250e3 / 8}
	var height int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "kauri",
		Short: "Measure Kauri with one tree shape, latency and bandwidth",
		Long: `Run Kauri's replicas in the simulator with every block full, and check that
they agree. A transaction is 32 bytes. A block is certified once its leader has
a quorum's votes, which is what Kauri's authors count, and committed about two
rounds later.`,
		Example: program.Examples(
			"bench kauri --nodes 100 --rtt 200ms --bandwidth 25Mbit",
			"bench kauri --fanout auto  # the fastest tree",
			"bench kauri --height 1 --stretch 1 --certificates list  # HotStuff",
			"bench kauri --byzantine 3 --attack silence  # what faults cost",
		),
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags := cmd.Flags()
			switch {
			case flags.Changed("fanout") && flags.Changed("height"):
				return errors.New("--height sets the fanout; give one or the other")
			case flags.Changed("attack") && s.Byzantine == 0:
				return errors.New("--attack needs nodes to carry it out; add --byzantine 1")
			case height < 1:
				return errors.New("--height must be at least 1")
			case !flags.Changed("fanout"):
				s.Fanout = kauri.FanoutFor(min(s.Nodes, plan.MaxNodes), height)
			}
			b, err := New(program.Protocol)
			if err != nil {
				return err
			}
			r, err := b.Run(cmd.Context(), s)
			if err != nil {
				return err
			}
			program.SetVerdict(r.Verdict)
			if !asJSON {
				printResult(cmd.OutOrStdout(), s, r)
				return nil
			}
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(r)
			if err != nil {
				program.SetVerdict(finding.Error)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&s.Nodes, "nodes", 100, "`number` of nodes")
	flags.Func("fanout", "`number` of children of each node, or auto", numberOrAuto(&s.Fanout))
	flags.IntVar(&height, "height", 2, "use the smallest fanout that gives at most this `number` of levels; 1 is a star")
	flags.Func("stretch", "`number` of blocks in flight at once, or auto (default auto)", numberOrAuto(&s.Stretch))
	flags.Func("rtt", "round-trip `time` between any two nodes (default 200ms)", parseInto((*plan.Duration)(&s.RTT)))
	flags.Func("bandwidth", "`rate` of each node's uplink (default 25Mbit)", parseInto(&s.Bandwidth))
	flags.Func("block", "`size` of a block's transactions (default 250kbit)", func(text string) error {
		var bits plan.Bandwidth
		if bits.UnmarshalText([]byte(text)) != nil {
			return fmt.Errorf(`%q is not a size; write a number and bit, kbit or Mbit, such as "250kbit"`, text)
		}
		s.BlockBytes = int(bits / 8)
		return nil
	})
	flags.StringVar((*string)(&s.Certificates), "certificates", string(Aggregate), "one aggregate signature, or a list of signatures: `bls|list`")
	flags.IntVar(&s.Crashes, "crashes", 0, "`number` of leaders in a row that crash")
	flags.IntVar(&s.Byzantine, "byzantine", 0, "`number` of Byzantine internal nodes")
	flags.StringVar((*string)(&s.Attack), "attack", string(Silence), "what the Byzantine nodes do: `silence|drop-votes|garble-votes`")
	flags.Func("duration", "simulated `time` to measure (default 30s with faults, otherwise until throughput is steady)", parseInto((*plan.Duration)(&s.Duration)))
	flags.Func("view-timeout", "`time` without a new certificate that ends a view (default 2s, or more on slow links)", parseInto((*plan.Duration)(&s.ViewTimeout)))
	flags.BoolVar(&asJSON, "json", false, "print only JSON on standard output, one object per line")
	complete := func(flag string, words ...string) {
		// It fails only if the command lacks the flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
	complete("fanout", kauri.AutoSetting)
	complete("stretch", kauri.AutoSetting)
	complete("certificates", string(Aggregate), string(List))
	complete("attack", string(Silence), string(DropVotes), string(GarbleVotes))
	return cmd
}

func parseInto(value encoding.TextUnmarshaler) func(string) error {
	return func(text string) error { return value.UnmarshalText([]byte(text)) }
}

func numberOrAuto(into *int) func(string) error {
	return func(text string) error {
		if text == kauri.AutoSetting {
			*into = kauri.Auto
			return nil
		}
		number, err := strconv.Atoi(text)
		if err != nil || number < 1 {
			return fmt.Errorf("%q is neither a whole number from 1 up nor auto", text)
		}
		*into = number
		return nil
	}
}

func printResult(w io.Writer, s Setup, r Result) {
	fmt.Fprintf(w, "Simulated %d nodes: fanout %d, height %d, stretch %d, %s certificates.\n", r.Nodes, r.Fanout, r.Height, r.Stretch, s.Certificates)
	fmt.Fprintf(w, "Round trip %v, uplinks of %v, blocks of %d transactions.\n\n", s.RTT, s.Bandwidth, s.BlockBytes/transactionBytes)
	fmt.Fprintf(w, "  certified  %9.0f tx/s  %8.1f ms after the proposal\n", r.CertifiedTPS, r.CertifyLatencyMS)
	fmt.Fprintf(w, "  committed  %9.0f tx/s  %8.1f ms, and on f+1 nodes after %.1f ms\n", r.CommittedTPS, r.CommitLatencyMS, r.ConfirmLatencyMS)
	fmt.Fprintf(w, "  predicted  %9.0f tx/s  by the model, without faults\n\n", r.PredictedTPS)
	if r.ViewChanges > 0 {
		fmt.Fprintf(w, "View changes: %d.\n", r.ViewChanges)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(w, "%s: %s: %s\n", f.Verdict, f.Checker, f.Summary)
	}
	if len(r.Findings) == 0 {
		fmt.Fprintln(w, "pass: the honest nodes agree on one chain.")
	}
}
