package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"winnow/compute"
)

func newDevices() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "devices",
		Short: "List compute devices, and say why a GPU is unusable",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			listings, whyNoGPU := compute.List()
			if whyNoGPU != "" {
				notes := command.OutOrStdout()
				if asJSON {
					notes = os.Stderr
				}
				defer say(notes, "No usable GPU: %s", whyNoGPU)
			}
			if asJSON {
				return writeJSON(command.OutOrStdout(), listings)
			}
			rows := [][]string{{"--device", "name", "kind", "memory", "driver", "state"}}
			for _, device := range listings {
				memory, state := "", "usable"
				if device.MemoryBytes > 0 {
					memory = fmt.Sprintf("%.1f GB", float64(device.MemoryBytes)/(1<<30))
				}
				if device.Default {
					state = "default"
				} else if device.Unusable != "" {
					state = "unusable: " + device.Unusable
				}
				rows = append(rows, []string{device.Choice, device.Name, device.Kind, memory, device.Driver, state})
			}
			return writeTable(command.OutOrStdout(), rows)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}
