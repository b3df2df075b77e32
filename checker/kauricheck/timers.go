package kauricheck

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// timers are the settings that deadlines follow from.
type timers struct{ base, limit, childWait, blockInterval, idleInterval time.Duration }

// timersOf reports false for a plan that leaves any open, as only one written by hand does.
func timersOf(p *plan.Plan) (t timers, known bool) {
	settings := p.Settings.Reader()
	known = p.Settings["stretch"] != ""
	read := func(key string) time.Duration {
		known = known && p.Settings[key] != ""
		return settings.Duration(key, 0, 0, 1<<62)
	}
	t = timers{read("view_timeout"), read("max_timeout"), read("child_wait"), read("block_interval"), read("idle_interval")}
	return t, known
}
