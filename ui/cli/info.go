package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy"
)

func newInfo(s *settings) *cobra.Command {
	var asJSON, verify bool
	command := &cobra.Command{
		Use:   "info PATH... [--json]",
		Short: "Describe a recording or a session",
		Long: `Describe a recording from its headers (a SpikeGLX .meta alone is enough), or a session with its state,
progress and settings. For a recording with several streams, list them.`,
		Args: arguments(1, many),
		RunE: func(command *cobra.Command, args []string) error {
			if verify {
				err := s.onSession(func(command *cobra.Command, opened *session.Session) error {
					return opened.Verify(command.Context())
				})(command, args)
				if err != nil {
					return err
				}
			}
			found, err := s.describe(args)
			if err != nil {
				return err
			}
			found.Verified = verify
			if asJSON {
				return writeJSON(command.OutOrStdout(), found)
			}
			return found.writeText(command.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON, with each channel's position and gain")
	command.Flags().BoolVar(&verify, "verify", false, "check every byte of the session against its checksums")
	addFlags(command, s.recordingFlags)
	return command
}

// description is what is known of a path. Each part is absent where it does not apply.
type description struct {
	*recordingFacts
	*sessionFacts
	Streams  []streamFacts `json:"streams,omitempty"`
	Verified bool          `json:"verified,omitempty"`
}

type streamFacts struct {
	Name       string  `json:"name"`
	Channels   int     `json:"n_channels"`
	SampleRate float64 `json:"sample_rate"`
	Seconds    float64 `json:"duration_s"`
	Sortable   bool    `json:"sortable"`
	line       string
}

func (s *settings) describe(paths []string) (found description, err error) {
	if session.Is(paths[0]) {
		if len(paths) > 1 {
			return found, usagef("name one session at a time")
		}
		return describeSession(paths[0])
	}
	dir, exists, _ := session.Find(phy.Folder(paths[0]), s.recording) // the recording's own errors come below
	info, err := recording.Describe(paths, s.recording)
	streams, isChoice := errors.AsType[*recording.StreamsError](err)
	switch {
	case isChoice && streams.Asked == "":
		for _, stream := range streams.Streams {
			found.Streams = append(found.Streams, streamFacts{stream.Name, stream.Channels, stream.SampleRate, stream.Seconds, stream.Sortable, stream.String()})
		}
		return found, nil
	case err != nil && exists && !anyTyped(s.recordingFlags): // the session knows what the files do not say
		return describeSession(dir)
	case err != nil && phy.Is(paths[0]):
		_, err = s.findSession(paths[0])
		return found, err
	case err != nil:
		return found, err
	case exists:
		if found, err = describeSession(dir); err != nil {
			return found, err
		}
	}
	found.recordingFacts = newRecordingFacts(info)
	return found, nil
}

func (d description) writeText(w io.Writer) error {
	var rows [][]string
	if d.sessionFacts != nil {
		rows = d.sessionFacts.rows()
	}
	if d.recordingFacts != nil {
		rows = append(rows, d.recordingFacts.rows()...)
	}
	for _, stream := range d.Streams {
		rows = append(rows, []string{"--stream", stream.line})
	}
	if d.Verified {
		rows = append(rows, []string{"checksums", "all match"})
	}
	return writeTable(w, rows)
}
