package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"winnow/compute"
	"winnow/themes"
	"winnow/ui/tui"
)

func newScreen(s *settings) *cobra.Command {
	var config tui.Config
	command := &cobra.Command{
		Use:   "winnow [PATH]",
		Short: "Sort spikes and curate them in a terminal",
		Long: `Winnow sorts spikes and curates them in a terminal.

PATH is a recording, a session, or a Kilosort or phy folder. A recording is sorted in the background
while you browse; one that has a session resumes it. Without PATH: recent sessions and a file picker.`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			_, err := os.Stat(args[0])
			if similar := command.SuggestionsFor(args[0]); errors.Is(err, fs.ErrNotExist) && len(similar) > 0 {
				return usagef("%s is neither a file nor a command; did you mean %s?", args[0], similar[0])
			}
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s is neither a file nor a command", args[0])
			}
			if err == nil && len(args) > 1 {
				return usagef("the screen opens one PATH; `winnow sort` takes several files as one recording")
			}
			return err
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				config.Path = args[0]
			}
			if !haveScreen() {
				return s.explainNoScreen(config.Path)
			}
			config.Recording = s.recording
			return s.runScreen(command.Context(), config)
		},
	}
	command.Flags().SortFlags = false
	addOutputFlag(command, &config.Session)
	addRawFlag(command, &config.RawPath)
	addFlags(command, s.recordingFlags, s.sortFlags, s.deviceFlags, s.screenFlags)
	return command
}

func haveScreen() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

func (s *settings) explainNoScreen(path string) error {
	const problem = "the screen needs a terminal (over SSH: ssh -t); without one, use"
	if path == "" {
		return usagef("%s `winnow sort RECORDING`, then `winnow units`", problem)
	}
	if dir, err := s.findSession(path); err == nil {
		return usagef("%s `winnow info %s`, `winnow units`, `winnow edit` and `winnow export`", problem, quote(dir))
	}
	return usagef("%s `%s`", problem, headlessCommand(path))
}

// runScreen completes config from the settings and runs the screen until the user or the connection leaves.
func (s *settings) runScreen(ctx context.Context, config tui.Config) (err error) {
	if config.Theme, err = themes.Load(s.theme); err != nil {
		return usageError{err}
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	if !isGuarded() {
		return guard(ctx)
	}
	config.Settings, config.ASCII = s.sorting, s.ascii
	config.OpenDevice = s.openDevice
	config.StartSort = func(dir string) error { return s.startSort(dir, "--preview") }

	ctx, cancel := whileGuarded(ctx)
	defer cancel()
	outcome, err := tui.Run(ctx, config)
	if outcome.Farewell != "" {
		say(os.Stdout, "%s", outcome.Farewell)
	}
	if err == nil && (outcome.Interrupted || ctx.Err() != nil) {
		return errStopped
	}
	return err
}

func (s *settings) openDevice() (compute.Device, error) {
	device, _, err := compute.Open(s.device)
	return device, err
}
