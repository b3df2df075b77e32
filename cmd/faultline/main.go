// Faultline tests Byzantine consensus systems under faults.
package main

import (
	"os"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/protocol"
)

func main() { os.Exit(cli.Main(protocol.SCP(), protocol.Kauri())) }
