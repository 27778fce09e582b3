package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"winnow/session"
	"winnow/session/phy"
)

func newSort(s *settings) *cobra.Command {
	var output string
	var j job
	command := &cobra.Command{
		Use:   "sort RECORDING... [-o X.winnow] [--phy DIR]",
		Short: "Sort a recording without a screen",
		Long: `Sort a recording, with progress on stderr. Several files sort as the segments of one recording.

Ctrl-C stops the sort, and the same command resumes it, as does "winnow sort X.winnow".
A finished session is sorted anew, unless it holds curation.`,
		Example: `  winnow sort run_g0_t0.imec0.ap.bin --phy phy
  winnow sort raw.bin --probe probe.json --rate 30000 --uv-per-bit 0.195 -o raw.winnow`,
		Args: arguments(1, many),
		RunE: func(command *cobra.Command, args []string) error {
			return j.run(command.Context(), s, func() (string, error) {
				switch {
				case session.Is(args[0]):
					if len(args) > 1 || output != "" || anyTyped(s.recordingFlags) || anyTyped(s.sortFlags) {
						return "", usagef("%s is a session and keeps its settings: name it alone to resume it, or name its recording to sort anew", args[0])
					}
					return args[0], nil
				case phy.Is(args[0]) && len(args) == 1:
					return "", fmt.Errorf("%s is already sorted: `winnow import` makes a session of it; to sort anew, name the recording's file", args[0])
				}
				return s.create(args[0], output, s.plan(args...))
			})
		},
	}
	addOutputFlag(command, &output)
	command.Flags().StringVar(&j.phyDir, "phy", "", "then export to this phy `DIR`")
	addPhyFlags(command, &j.phyOptions)
	addFlags(command, s.recordingFlags, s.sortFlags, s.deviceFlags)
	j.addFlags(command)
	return command
}

func newImport(s *settings) *cobra.Command {
	var output, raw string
	var j job
	command := &cobra.Command{
		Use:   "import PHY_DIR [-o X.winnow]",
		Short: "Make a session of a Kilosort or phy folder",
		Long: `Make a session of a Kilosort or phy folder, keeping its ids and labels. The folder is not changed.
With the recording at hand, waveforms and features are computed, so that every edit works.`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return j.run(command.Context(), s, func() (string, error) {
				plan, err := phy.Plan(args[0], raw, s.recording)
				if err != nil {
					return "", err
				}
				return s.create(args[0], output, plan)
			})
		},
	}
	addOutputFlag(command, &output)
	addRawFlag(command, &raw)
	addFlags(command, s.recordingFlags, s.deviceFlags)
	j.addFlags(command)
	return command
}

func newStop(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "stop X.winnow",
		Short: "Stop a sort that runs in the background",
		Args:  arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			dir, err := s.findSession(args[0])
			if err != nil {
				return err
			}
			status, err := session.Inspect(dir)
			if err != nil {
				return err
			}
			if status.State != session.Running {
				say(command.OutOrStdout(), "%s is not being sorted.", dir)
				return nil
			}
			if err := session.Stop(dir); err != nil {
				return err
			}
			say(command.OutOrStdout(), "Asked the sort to stop. `winnow sort %s` resumes.", quote(dir))
			return nil
		},
	}
}

// create makes the pending session of a plan at dir or, with none given, at the usual place for source.
func (s *settings) create(source, dir string, plan session.Plan) (_ string, err error) {
	if dir == "" {
		if dir, _, err = session.Locate(phy.Folder(source), s.recording); err != nil {
			return "", err
		}
	}
	return dir, session.Create(dir, plan)
}

func addOutputFlag(command *cobra.Command, output *string) {
	command.Flags().StringVarP(output, "output", "o", "", "session `DIR` to write (default: NAME.winnow beside the input)")
}

func addRawFlag(command *cobra.Command, raw *string) {
	command.Flags().StringVar(raw, "recording", "", "`PATH` of a phy folder's recording, where it is not beside the folder")
}

func addPhyFlags(command *cobra.Command, options *phy.ExportOptions) {
	command.Flags().BoolVar(&options.NoFeatures, "no-features", false, "leave pc_features.npy out of the phy folder")
	command.Flags().BoolVar(&options.Replace, "force", false, "replace what is there; a phy folder is kept as DIR.bak-N")
}
