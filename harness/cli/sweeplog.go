package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
)

// sweepLog lets "report" count the seeds of a sweep that keep no run folder. A single seed needs none.
type sweepLog struct {
	log      *campaign.ResultLog
	scripted bool
}

func (a *app) openSweepLog(config *pipeline.Config, o *sweepOptions) (sweepLog, error) {
	if o.seeds == 1 {
		return sweepLog{}, nil
	}
	dir, err := folder.Create(a.out, "sweep")
	if err != nil {
		return sweepLog{}, err
	}
	var commands []string
	scripted := true
	for _, s := range config.Sources {
		commands = append(commands, strings.Join(s.Args, " "))
		scripted = scripted && s.Scripted()
	}
	what := `sweep "` + strings.Join(commands, ", ") + `"`
	log, err := campaign.Open(dir, campaign.Options{Protocols: a.harness.Protocols, Shard: a.shardOf(what, config.Runtime, o), Known: a.knownIn()})
	return sweepLog{log, scripted}, err
}

func (s sweepLog) add(run *finding.Run) error {
	if s.log == nil {
		return nil
	}
	result := campaign.ResultOf(run)
	result.Scripted = s.scripted
	return s.log.Add(result)
}

func (s sweepLog) addProgress(source string, states int, discarded bool) {
	if s.log != nil {
		s.log.AddProgress(source, states, discarded)
	}
}

func (s sweepLog) close(ctx context.Context, failure error) error {
	if s.log == nil {
		return nil
	}
	return errors.Join(s.log.Finish(cmp.Or(failure, context.Cause(ctx))), s.log.Close())
}
