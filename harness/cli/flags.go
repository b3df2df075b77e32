package cli

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/internal/suggest"
)

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed = "-" + letters
		}
		if !cmd.HasParent() {
			return fmt.Errorf("unknown flag %q; flags follow their command, as in %s", typed, shell.Command("run", "--seed", "1"))
		}
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, "--"+f.Name)
			}
		})
		return suggest.Unknown("flag", typed, names)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap()
		if errors.As(cause, new(*strconv.NumError)) {
			cause = fmt.Errorf("%q is not a whole number, or is out of range", invalid.GetValue())
		}
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, cause)
	}
	return err
}

// textFlag adds a flag whose type parses itself.
func textFlag(cmd *cobra.Command, name string, into encoding.TextUnmarshaler, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error { return into.UnmarshalText([]byte(text)) })
}

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print only JSON on standard output, one object per line")
}

func needsOne(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, but got %d arguments; write %s", cmd.Name(), what, len(args), cmd.UseLine())
		}
		return nil
	}
}

func needsNone(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, but got %q; see %s --help", cmd.Name(), args[0], cmd.CommandPath())
	}
	return nil
}

type diskSize int64

func (s *diskSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < humanize.MByte || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of 1MB or more; write a number and MB or GB, such as 5GB", text)
	}
	*s = diskSize(size)
	return nil
}
