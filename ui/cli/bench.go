package cli

import (
	"os"

	"github.com/spf13/cobra"

	"winnow/compute"
	"winnow/sorting/bench"
)

func newBench(s *settings) *cobra.Command {
	var asJSON bool
	var options bench.Options
	command := &cobra.Command{
		Use:   "bench",
		Short: "Time the kernels against what the device could do",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			device, note, err := compute.Open(s.device)
			if err != nil {
				return err
			}
			defer device.Close()
			if note != "" {
				say(os.Stderr, "%s", note)
			}
			report, err := bench.Run(command.Context(), device, options)
			switch {
			case err != nil:
				return err
			case asJSON:
				return writeJSON(command.OutOrStdout(), report)
			}
			return report.WriteTable(command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&options.Only, "only", "", "only kernels with this `TEXT` in their name")
	command.Flags().Float64Var(&options.Scale, "scale", 0, "`SHARE` of the standard sizes (default: 1 on a GPU, 1/16 on the CPU)")
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	addFlags(command, s.deviceFlags)
	return command
}
