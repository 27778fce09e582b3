// Package cli is Winnow's command line: one file a command, and the settings they share.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Exit codes. A signal gives 128 plus its number.
const (
	exitFailure = 1
	exitUsage   = 2
)

// heapLimit has garbage collected before it doubles a large heap. Mapped sessions and the GPU's staging come on top.
const heapLimit = 4 << 30

// usageError is a mistake in the command line or the settings file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the process's command line and returns its exit code. An empty version is taken from the build.
func Main(version string) int {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), heapLimit))
	ctx := cancelOnSignal()
	command, err := newRoot(version).ExecuteContextC(ctx)

	var exit exitError
	var usage usageError
	switch {
	case err == nil:
		return 0
	case errors.As(context.Cause(ctx), &exit), errors.As(err, &exit):
		return int(exit)
	case errors.As(err, &usage):
		say(os.Stderr, "winnow: %v (see `%s --help`)", err, command.CommandPath())
		return exitUsage
	default:
		complain(err)
		return exitFailure
	}
}

// complain gives each of several joined errors its own line.
func complain(err error) {
	if several, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(several.Unwrap()...).Error() == err.Error() {
		for _, one := range several.Unwrap() {
			complain(one)
		}
		return
	}
	say(os.Stderr, "winnow: %v", err)
}

func newRoot(version string) *cobra.Command {
	s := newSettings()
	root := newScreen(s)
	s.version = cmp.Or(version, builtVersion())
	root.Version = s.version
	root.SetVersionTemplate("winnow {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	root.SetFlagErrorFunc(explainFlag)
	root.PersistentFlags().StringVar(&s.file, "settings", "", "TOML `FILE` of default flags (default: winnow/settings.toml in your configuration folder)")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return s.load() }

	cobra.EnableCommandSorting = false
	addGroup(root, "Sort:", newDemo(s), newSort(s), newBatch(s), newImport(s), newStop(s))
	addGroup(root, "Look and curate:", newInfo(s), newUnits(s), newEdit(s), newCompare(s), newRelink())
	addGroup(root, "Hand on:", newExport(s), newReport(s))
	addGroup(root, "This machine:", newDevices(), newBench(s))
	s.addCompletions(root)
	return root
}

func explainFlag(_ *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok && errors.Is(err, strconv.ErrSyntax) && bad.GetFlag().Value.Type() != "bool" {
		return usagef("--%s takes a plain number, with no unit or separator, and not %q", bad.GetFlag().Name, bad.GetValue())
	}
	return usageError{err}
}

// builtVersion names the commit that a clone was built at.
func builtVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("devel-%.10s", setting.Value)
			}
		}
	}
	return "devel"
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		command.Flags().SortFlags = false
		root.AddCommand(command)
	}
}

// many stands for no upper limit in arguments.
const many = -1

// arguments checks how many a command got, and shows its form if that is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most != many && len(args) > most {
			return usagef("usage: winnow %s", command.Use)
		}
		return nil
	}
}
