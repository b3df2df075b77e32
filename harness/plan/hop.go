package plan

import "time"

// Hop is the time that one exchange of messages may take, to which protocols scale
// their timers. To Machine.Hop it adds the time that a node's uplink and processor
// need to send a message to every other member and to check one from each.
// The exchange really takes Machine.Unexpected longer.
func (p *Plan) Hop() time.Duration {
	cpu := p.Machine.CPU
	members := time.Duration(p.Members())
	clients := time.Duration(len(p.Clients))
	perMember := cpu.Sign + cpu.Verify + cpu.Share + cpu.Add + cpu.Aggregate(p.Members())
	hop := p.Machine.Hop() - p.Machine.Unexpected.Std() + members*perMember.Std() + clients*cpu.Verify.Std()
	if p.Machine.Uplink > 0 {
		// A message may carry a signed command of every client.
		const headerBytes, commandBytes = 256, 128
		hop += (members - 1) * p.Machine.Uplink.Transfer(headerBytes+commandBytes*len(p.Clients))
	}
	return hop
}
