package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"winnow/session"
)

// batch sorts many recordings, here or on a cluster.
type batch struct {
	*settings
	outputDir string
	phy       bool
	slurm     bool
	dryRun    bool
}

func newBatch(s *settings) *cobra.Command {
	b := batch{settings: s}
	var asJSON bool
	command := &cobra.Command{
		Use:   "batch FOLDER... [--slurm]",
		Short: "Sort every recording under some folders",
		Long: `Find the recordings under the folders, sort those that are not done, and print a summary.
A bad recording does not stop the others. Run it again to resume, or to see how far a cluster has come.

--rate, --channels, --dtype and --offset apply to flat binaries, and --probe and --uv-per-bit
to recordings that do not state their own.`,
		Example: `  winnow batch /data/mouse1 /data/mouse2 --phy
  winnow batch /data --slurm --device gpu --sbatch=--partition=gpu`,
		Args: arguments(1, many),
		RunE: func(command *cobra.Command, folders []string) error {
			outliveConnection()
			ctx := command.Context()
			entries, err := b.survey(ctx, folders)
			if err != nil {
				return err
			}
			markQueued(ctx, entries)
			if b.slurm {
				err = b.submit(ctx, entries)
			} else {
				err = b.sortAll(ctx, entries)
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
			write := writeSummary
			if asJSON {
				write = func(w io.Writer, entries []*entry) error { return writeJSON(w, entries) }
			}
			return errors.Join(write(command.OutOrStdout(), entries), ctx.Err(), countFailures(entries))
		},
	}
	f := command.Flags()
	f.StringVarP(&b.outputDir, "output", "o", "", "`DIR` under which the sessions go (default: each beside its recording)")
	f.BoolVar(&b.phy, "phy", false, "export each session X.winnow to X_phy, unless that is there")
	f.BoolVarP(&b.dryRun, "dry-run", "n", false, "only list the recordings and their state")
	f.BoolVar(&asJSON, "json", false, "write the summary as JSON")
	f.BoolVar(&b.slurm, "slurm", false, "submit the sorts to Slurm as a job array")
	addFlags(command, s.slurmFlags, s.recordingFlags, s.sortFlags, s.deviceFlags)
	return command
}

// sortAll gives each recording a process of its own, so that not even a crash ends the batch.
func (b *batch) sortAll(ctx context.Context, entries []*entry) error {
	words, err := b.sortCommand()
	if err != nil || b.dryRun {
		return err
	}
	waiting := waitingEntries(entries)
	for i, e := range waiting {
		if err := ctx.Err(); err != nil {
			return err
		}
		say(os.Stderr, "[%d/%d] %s", i+1, len(waiting), e.name())
		if !e.create() {
			say(os.Stderr, "Failed: %s", e.Problem)
			continue
		}
		started := time.Now()
		child := exec.CommandContext(ctx, words[0], append(words[1:], e.sortArguments()...)...)
		child.Stderr = os.Stderr
		child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
		failure := child.Run()

		e.inspect()
		e.SortSeconds = time.Since(started).Seconds()
		switch {
		case failure == nil:
			e.State = stateSorted
		case ctx.Err() != nil, e.State == stateRunning, child.ProcessState.ExitCode() == int(errStopped):
		case e.ready:
			e.fail(fmt.Errorf("it is sorted, but not exported; `winnow export %s --phy %s` says why", quote(e.Session), quote(e.Phy)))
		case e.Problem == "":
			e.fail(fmt.Errorf("`winnow sort %s` ended with %w", quoteAll(e.sortArguments()), failure))
		default:
			e.State = stateFailed
		}
	}
	return nil
}

func writeSummary(w io.Writer, entries []*entry) error {
	rows := [][]string{{"recording", "state", "units", "spikes", "length", "took", "session"}}
	var problems [][]string
	for _, e := range entries {
		row := []string{e.name(), string(e.State), "-", "-", "-", "-", "-"}
		if e.ready {
			row[2], row[3], row[4] = strconv.Itoa(e.Units), strconv.Itoa(e.Spikes), formatSeconds(e.Seconds)
		}
		if e.State == stateSorted {
			row[5] = formatSeconds(e.SortSeconds)
		}
		if session.Is(e.Session) {
			row[6] = e.Session
		}
		if e.Problem != "" {
			problems = append(problems, []string{e.name() + ": " + e.Problem})
		}
		rows = append(rows, row)
	}
	if len(problems) > 0 {
		rows = append(append(rows, nil), problems...)
	}
	return writeTable(w, rows)
}

func countFailures(entries []*entry) error {
	failures := 0
	for _, e := range entries {
		if e.State == stateFailed {
			failures++
		}
	}
	if failures == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed", failures, session.CountGrouped(len(entries), "recording"))
}
