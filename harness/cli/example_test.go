package cli_test

import (
	"fmt"
	"os"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/protocol/builtin"
)

// A main function is one line: os.Exit(cli.Main(protocols...)).
func ExampleMain() {
	mine := builtin.Kauri()
	mine.Name, mine.Scenarios = "mine", nil

	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"mine", "list", "mine"}
	fmt.Println("exit code", cli.Main(mine))
	// Output:
	// description = "The standard run of mine"
	// protocol = "mine"
	// faults = ["partition", "delay", "pause", "kill", "twin"]
	// exit code 0
}
