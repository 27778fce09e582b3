package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"winnow/compute"
	"winnow/session"
)

func newEdit(s *settings) *cobra.Command {
	var dryRun, asJSON bool
	command := &cobra.Command{
		Use:   "edit X.winnow EDIT",
		Short: "Merge, split, label, undo and more, without a screen",
		Long:  "Make one edit, as the screen does. Put -- before an edit that holds a negative number.\n\n" + describeEdits(),
		Example: `  winnow edit x.winnow merge 3 7
  winnow edit x.winnow label good where "snr > 5 and rp_contamination < 0.1"`,
		Args:              arguments(2, many),
		ValidArgsFunction: completeEdit,
		RunE: func(command *cobra.Command, args []string) error {
			edit, err := session.ParseEdit(strings.Join(args[1:], " "))
			if err != nil {
				return usageError{err}
			}
			dir, err := s.findSession(args[0])
			if err != nil {
				return err
			}
			return using(session.Open, dir, func(opened *session.Session) error {
				if err := opened.ReadOnly(); err != nil && !dryRun {
					return err
				}
				var device compute.Device
				opened.UseDevice(func() (_ compute.Device, err error) {
					device, err = s.openDevice()
					return device, err
				})
				prepared, err := opened.Prepare(command.Context(), edit)
				if device != nil {
					defer device.Close()
				}
				if err != nil {
					return err
				}
				result := prepared.Result
				if dryRun {
					result.Summary = "Not saved: " + result.Summary
				} else if result, err = opened.Commit(prepared); err != nil {
					return err
				}
				if asJSON {
					return writeJSON(command.OutOrStdout(), editJSON{result.Summary, orEmpty(result.Removed), orEmpty(result.Created), orEmpty(result.Changed)})
				}
				say(command.OutOrStdout(), "%s", result.Summary)
				return nil
			})
		},
	}
	command.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "show the outcome, and save nothing")
	command.Flags().BoolVar(&asJSON, "json", false, "write the summary and the ids removed, created and changed as JSON")
	addFlags(command, s.deviceFlags)
	return command
}

type editJSON struct {
	Summary string  `json:"summary"`
	Removed []int32 `json:"removed"`
	Created []int32 `json:"created"`
	Changed []int32 `json:"changed"`
}

// orEmpty keeps a nil slice from becoming null in JSON.
func orEmpty[T any](values []T) []T { return append([]T{}, values...) }

func describeEdits() string {
	var rows [][]string
	for _, form := range session.EditForms {
		rows = append(rows, []string{"  " + form.Usage, form.Help})
	}
	return "Edits:\n" + formatTable(rows)
}

func completeEdit(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var verbs []cobra.Completion
	if len(args) == 1 {
		for _, form := range session.EditForms {
			verbs = append(verbs, strings.Fields(form.Usage)[0])
		}
	}
	return slices.Compact(verbs), cobra.ShellCompDirectiveNoFileComp
}
