// Package agent is the first process of a container. It runs the node as its
// child, so that a kill or a pause costs a signal and leaves the container, its
// ports and its packet rules in place.
package agent
