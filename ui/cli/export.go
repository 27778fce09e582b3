package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"winnow/session"
	"winnow/session/export"
	"winnow/session/phy"
	"winnow/session/report"
)

// standardOutput, as the name of a file to write, stands for stdout.
const standardOutput = "-"

func newExport(s *settings) *cobra.Command {
	var phyDir, nwb, units, spikes, history string
	options := phy.ExportOptions{Notice: func(text string) { say(os.Stderr, "%s", text) }}
	command := &cobra.Command{
		Use:   "export X.winnow --phy DIR",
		Short: "Write the curated units for phy, NWB or a spreadsheet",
		Long:  "Write the curated units in one or more formats. For CSV and JSON, the FILE - is stdout.",
		Args:  arguments(1, 1),
		PreRunE: func(*cobra.Command, []string) error {
			if phyDir+nwb+units+spikes+history == "" {
				return usagef("name what to write: --phy, --nwb, --units-csv, --spikes-csv or --history")
			}
			if phyDir == standardOutput || nwb == standardOutput {
				return usagef("--phy and --nwb cannot go to stdout")
			}
			return nil
		},
		RunE: s.onSession(func(command *cobra.Command, opened *session.Session) error {
			ctx, snapshot := command.Context(), opened.Snapshot()
			if units+spikes+history != "" { // the other formats verify as they write
				if err := opened.Verify(ctx); err != nil {
					return err
				}
			}
			text := func(write func(io.Writer) error) func(string) error {
				return func(path string) error { return writeFile(path, options.Replace, write) }
			}
			var failures []error
			for _, target := range []struct {
				path  string
				write func(path string) error
			}{
				{phyDir, func(path string) error { return phy.Export(ctx, opened, path, options) }},
				{nwb, func(path string) error { return export.NWB(ctx, opened, path, options.Replace) }},
				{units, text(func(w io.Writer) error { return export.UnitsCSV(w, snapshot.Units()) })},
				{spikes, text(func(w io.Writer) error { return export.SpikesCSV(ctx, w, opened) })},
				{history, text(func(w io.Writer) error { return export.HistoryJSON(w, snapshot) })},
			} {
				if target.path != "" {
					failures = append(failures, announce(target.path, target.write(target.path)))
				}
			}
			return errors.Join(failures...)
		}),
	}
	f := command.Flags()
	f.StringVar(&phyDir, "phy", "", "phy `DIR`, which SpikeInterface reads too")
	f.StringVar(&nwb, "nwb", "", "NWB `FILE` with a units table")
	f.StringVar(&units, "units-csv", "", "CSV `FILE` of units and their metrics")
	f.StringVar(&spikes, "spikes-csv", "", "CSV `FILE` of spike times")
	f.StringVar(&history, "history", "", "JSON `FILE` of the edits")
	addPhyFlags(command, &options)
	return command
}

func newReport(s *settings) *cobra.Command {
	var path string
	var force bool
	var chosen selection
	command := &cobra.Command{
		Use:   "report X.winnow [-o X.html]",
		Short: "Write an HTML page with a card per unit and a methods paragraph",
		Args:  arguments(1, 1),
		RunE: s.onSession(func(command *cobra.Command, opened *session.Session) error {
			units, err := chosen.units(opened)
			if err != nil {
				return err
			}
			if path == "" {
				path = strings.TrimSuffix(filepath.Clean(opened.Dir()), session.Extension) + ".html"
			}
			return announce(path, writeFile(path, force, func(w io.Writer) error {
				return report.Write(command.Context(), w, opened, units, command.Root().Version)
			}))
		}),
	}
	command.Flags().StringVarP(&path, "output", "o", "", "HTML `FILE` to write (default: X.html beside the session)")
	command.Flags().BoolVar(&force, "force", false, "replace the file if it is there")
	chosen.addFlags(command)
	return command
}

func writeFile(path string, replace bool, write func(io.Writer) error) error {
	if path == standardOutput {
		return write(os.Stdout)
	}
	return export.File(path, replace, write)
}

// announce names what was written, unless that failed.
func announce(path string, err error) error {
	if err == nil && path != standardOutput {
		say(os.Stderr, "Wrote %s", path)
	}
	return err
}
