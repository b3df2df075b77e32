package record

// EarlySendPoint is a point that no node reports. A SetTrap for it kills the node at the
// end of a step in which a message left while some of the node's writes were not yet synced.
const EarlySendPoint = "early-send"
