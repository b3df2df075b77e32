// Faultline tests Byzantine consensus systems under faults.
package main

import (
	"os"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/protocol/builtin"
)

func main() { os.Exit(cli.Main(builtin.SCP(), builtin.Kauri())) }
