package recording

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// ErrNotRecording means that a path exists but holds no recording in a known format.
var ErrNotRecording = errors.New("not a recording")

var errCutHeader = errors.New("it ends inside its header")

// MissingError lists the facts that neither the files nor the options give.
type MissingError struct {
	Path  string
	Flags []string // "--rate", "--channels"
	Guess Options  // the options given, with what the data suggest filled in
}

func (e *MissingError) Error() string {
	var facts, flags []string
	for _, flag := range e.Flags {
		if flag == "--rate" {
			facts, flags = append(facts, "sample rate"), append(flags, "--rate HZ")
		} else {
			facts, flags = append(facts, "channel count"), append(flags, "--channels N (or --probe FILE)")
		}
	}
	message := fmt.Sprintf("%s does not state its %s: give %s",
		filepath.Base(e.Path), strings.Join(facts, " or "), strings.Join(flags, " and "))
	if e.Guess.Channels > 0 && e.Flags[len(e.Flags)-1] == "--channels" {
		message += fmt.Sprintf("; the data look like %d channels", e.Guess.Channels)
		if e.Guess.DType != "" {
			message += " of --dtype " + e.Guess.DType
		}
	}
	if header := usualHeader(e.Path); header != "" {
		message += "; or put its " + header + " back"
	}
	return message
}

// usualHeader names the header that a file of this name normally comes with, or is empty.
func usualHeader(file string) string {
	switch name := filepath.Base(file); {
	case spikeGLXSuffix.MatchString(stem(name)):
		return stem(name) + ".meta"
	case name == "amplifier.dat":
		return "info.rhd"
	case name == "continuous.dat":
		return openEphysStructure
	}
	return ""
}

// StreamsError means that the user must choose among the streams of a recording.
type StreamsError struct {
	Path    string
	Asked   string // the name that matched none or several, if one was given
	Streams []Stream
}

func (e *StreamsError) Error() string {
	if len(e.Streams) == 1 && e.Streams[0].Name == "" {
		return filepath.Base(e.Path) + " has no named streams: leave out --stream"
	}
	var message strings.Builder
	if e.Asked == "" {
		fmt.Fprintf(&message, "%s has several streams", filepath.Base(e.Path))
	} else {
		fmt.Fprintf(&message, "%q does not name one stream of %s", e.Asked, filepath.Base(e.Path))
	}
	message.WriteString("; choose with --stream NAME:")
	for _, stream := range e.Streams {
		message.WriteString("\n  " + stream.String())
	}
	return message.String()
}

// MisreadError means that the data contradict the channel count or data type.
type MisreadError struct {
	Path   string
	Likely Options // the options given, with the likely right values
	reason string
}

func (e *MisreadError) Error() string {
	return fmt.Sprintf("%s: %s (--trust reads it as given)", filepath.Base(e.Path), e.reason)
}

// SampleError reports a sample that is not a finite number.
type SampleError struct {
	Frame  int64
	Column int
}

func (e *SampleError) Error() string {
	return fmt.Sprintf("channel %d is NaN or infinite at sample %d: fill such samples in, "+
		"leave the channel out of the --probe file, or check --dtype", e.Column, e.Frame)
}
