package cli

import (
	"os"

	"github.com/spf13/cobra"

	"winnow/session/export"
)

func newCompare(s *settings) *cobra.Command {
	var asJSON, carry bool
	command := &cobra.Command{
		Use:   "compare A B",
		Short: "Show how two sortings of a recording agree",
		Long:  "Match the units of two sortings by their spike times. A and B are sessions or phy folders.",
		Args:  arguments(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			comparison, err := export.Compare(command.Context(), args[0], args[1], s.recording.Rate)
			if err != nil {
				return err
			}
			if asJSON {
				err = writeJSON(command.OutOrStdout(), comparison)
			} else {
				err = comparison.WriteText(command.OutOrStdout())
			}
			if err != nil || !carry {
				return err
			}
			summary, err := comparison.CarryLabels(command.Context())
			if err == nil {
				say(os.Stderr, "%s", summary)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	command.Flags().BoolVar(&carry, "carry-labels", false, "give the labels of A to the matching unlabelled units of the session B")
	command.Flags().AddFlag(s.recordingFlags.Lookup("rate"))
	return command
}
