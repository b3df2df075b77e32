package docker

import (
	"errors"
	"fmt"
	"os"

	"github.com/faultline/faultline/docker/internal/agent"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/impl/node"
)

// hostFailure is the exit code of a node's process that its machine let down,
// as with a full disk. The node is not to blame.
const hostFailure = 75

// ServeIfInside returns at once unless this process was started in one of the
// Runtime's containers. There it becomes the agent or the node, and never
// returns. Call it first in main, or in TestMain.
func ServeIfInside(program node.Program) {
	var err error
	switch os.Getenv(control.RoleVariable) {
	case control.AgentRole:
		err = agent.Serve(os.Getenv(control.TokenVariable))
	case control.NodeRole:
		err = host.Serve(withProbe(program), os.Stdin, host.JournalTo(os.NewFile(control.JournalDescriptor, "journal")))
	default:
		return
	}
	if err != nil && !errors.Is(err, host.ErrDown) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(hostFailure)
	}
	os.Exit(0)
}
