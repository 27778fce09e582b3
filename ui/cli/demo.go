package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/ui/tui"
)

func newDemo(s *settings) *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Try Winnow on a small simulated recording",
		Long: `Simulate a small recording and open it. It needs no file and no GPU.

The recording and its session are kept in DIR, by default in your cache folder, so a second run resumes
your curation. Without a terminal, the demo is sorted and its units are listed.`,
		Args: arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			folder := filepath.Join(s.device.CacheDir, "demo")
			if len(args) > 0 {
				folder = args[0]
			} else if s.device.CacheDir == "" {
				return usagef("you have no cache folder: name a DIR for the demo")
			}
			config, err := prepareDemo(folder)
			if err != nil {
				return err
			}
			if !haveScreen() {
				return s.listDemo(command.Context(), command.OutOrStdout(), config)
			}
			return s.runScreen(command.Context(), config)
		},
	}
	addFlags(command, s.deviceFlags, s.screenFlags)
	return command
}

// prepareDemo writes the recording into folder, unless it is there.
func prepareDemo(folder string) (tui.Config, error) {
	demo := simulate.Demo()
	config := tui.Config{
		Path:    filepath.Join(folder, "winnow-demo.bin"),
		Session: filepath.Join(folder, "winnow-demo.winnow"),
		Recording: recording.Options{
			Probe: filepath.Join(folder, "winnow-demo-probe.json"), Rate: demo.Info().SampleRate, UVPerBit: simulate.UVPerBit,
		},
	}
	if _, err := os.Stat(config.Path); !errors.Is(err, fs.ErrNotExist) {
		return config, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return config, err
	}
	partial := config.Path + ".partial"
	defer os.Remove(partial)
	if err := demo.WriteFiles(partial, config.Recording.Probe); err != nil {
		return config, err
	}
	return config, os.Rename(partial, config.Path)
}

func (s *settings) listDemo(ctx context.Context, out io.Writer, config tui.Config) error {
	err := new(job).run(ctx, s, func() (string, error) {
		if session.Is(config.Session) {
			return config.Session, nil
		}
		source := session.Source{Paths: []string{config.Path}, Options: config.Recording}
		return config.Session, session.Create(config.Session, session.Plan{Recording: source})
	})
	if err != nil {
		return err
	}
	defer say(os.Stderr, "In a terminal, `winnow demo` opens these units on the screen.")
	return viewing(config.Session, func(opened *session.Session) error {
		columns, err := findColumns(briefColumns)
		if err != nil {
			return err
		}
		return writeUnitsTable(out, opened.Snapshot().Units(), columns)
	})
}
