package kauri

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

// reviewLeader ends a view that gets blocks certified, if it has had its share of
// them or leaves a command waiting. The replica is up to date when it judges so.
func (r *replica) reviewLeader(certified *block) {
	if r.timedOut || certified.View != r.view {
		return
	}
	since, waiting := r.store.WaitingSince()
	if waiting && r.clock.now-max(since, r.pacemaker.entered) > CensorshipTimeouts*r.pacemaker.timeout {
		r.out.Point(PointCensorship, r.view)
		r.timeOut()
	} else if r.endsView(certified) {
		r.timeOut()
	}
}

// timeOut gives up the view and tells every replica so, again at each expiry of the timer.
func (r *replica) timeOut() {
	if !r.canSign() {
		return
	}
	if !r.timedOut {
		// Otherwise a vote that waits in a collector would seem to follow the timeout.
		r.passUpAll()
		r.timedOut = true
		r.unsaved = true
		r.out.Point(PointTimeout, r.view)
	}
	if r.pacemaker.share == nil {
		r.pacemaker.share = r.signer.TimeOut(r.view)
	}
	timeout := message.Timeout{View: r.view, Share: r.pacemaker.share, Certificates: r.certificates()}
	r.out.Multicast(r.others, timeout.Encode())
	r.out.SetTimer(viewTimer, r.config.ViewTimeout)
	r.countTimeout(r.env.Self, timeout.Share)
}

// onTimeout also answers a replica that is behind. One below a faulty internal
// node hears of the view's progress in no other way.
func (r *replica) onTimeout(t *message.Timeout, from plan.ID) {
	r.learn(&t.Certificates, from)
	if t.View < r.view || r.highQC.Block.Above(t.HighQC.Block.Rank) {
		r.out.Send(from, message.Update{Certificates: r.certificates()}.Encode())
	}
	if t.View == r.view && r.verifier.admitted.Has(from) {
		r.countTimeout(from, t.Share)
	}
}

// countTimeout verifies shares only to make a TC. For joining in, it is enough
// that the runtime vouches for f+1 senders.
func (r *replica) countTimeout(from plan.ID, share []byte) {
	timeouts := &r.pacemaker.timeouts
	if !timeouts.put(part{Aggregate: message.Single(from, share), from: from, trusted: from == r.env.Self}) {
		return
	}
	total, complete := timeouts.certificate(&r.verifier)
	if complete {
		r.followTC(message.TC{View: r.view, Aggregate: total})
	} else if timeouts.count > r.config.Faults && !r.timedOut {
		r.timeOut()
	}
}
