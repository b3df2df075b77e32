package cli

import (
	"encoding"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/faultline/faultline/internal/suggest"
)

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		return suggest.Unknown("flag", "--"+unknown.GetSpecifiedName(), names)
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap()
		if errors.As(cause, new(*strconv.NumError)) {
			cause = fmt.Errorf("%q is not a whole number in its range", invalid.GetValue())
		}
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, cause)
	}
	return err
}

// offer completes a flag with fixed words.
func offer[Word ~string](cmd *cobra.Command, flag string, words ...Word) {
	choices := make([]string, len(words))
	for i, word := range words {
		choices[i] = string(word)
	}
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // It fails only if the command lacks the flag.
}

// textFlag adds a flag whose type parses itself.
func textFlag(cmd *cobra.Command, name string, into encoding.TextUnmarshaler, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error { return into.UnmarshalText([]byte(text)) })
}
