package recording

import (
	"fmt"
	"slices"
	"strings"
)

// Stream summarises one of the signals that a file or folder holds.
type Stream struct {
	Name       string  `json:"name"`
	Channels   int     `json:"channels"` // electrodes
	SampleRate float64 `json:"sample_rate"`
	Seconds    float64 `json:"seconds"`
	Sortable   bool    `json:"sortable"`
}

func (s Stream) String() string {
	line := fmt.Sprintf("%s (%d channels, %.6g Hz, %.1f s", s.Name, s.Channels, s.SampleRate, s.Seconds)
	if !s.Sortable {
		line += ", not for sorting"
	}
	return line + ")"
}

// frameReader reads the frames of one segment. Callers keep within its length.
type frameReader interface {
	ReadFrames(dst []byte, first int64) error
	Close() error
}

// segment is a run of frames as its header describes it. Every format reduces to a list of them.
type segment struct {
	// Info has no Segments. SampleRate is 0 where the format does not state it.
	Info
	stored *dtype
	// softGain marks a gain that writers often leave at a default, so --uv-per-bit may replace it.
	softGain bool
	// unsortable says why the segment cannot be sorted, if a header says so.
	unsortable string
	// broken is the error met in this segment's header. It matters only if the stream is chosen.
	broken error
	open   func() (frameReader, error)
}

// stream is the segments of one name, in time order.
type stream []*segment

func (s stream) name() string { return s[0].Stream }

// unsortable says why the stream holds no spikes, or is empty.
func (s stream) unsortable() string {
	switch first := s[0]; {
	case first.unsortable != "" || first.broken != nil:
		return first.unsortable
	case len(first.Channels) == 0:
		return "it has no electrode channels"
	case first.SampleRate > 0 && first.SampleRate < MinSampleRate:
		return fmt.Sprintf("at %g Hz it is an LFP band, and spikes need at least %d Hz", first.SampleRate, MinSampleRate)
	}
	return ""
}

func (s stream) summary() Stream {
	summary := Stream{Name: s.name(), Channels: len(s[0].Channels), SampleRate: s[0].SampleRate, Sortable: s.unsortable() == ""}
	for _, part := range s {
		if part.SampleRate > 0 {
			summary.Seconds += part.Seconds()
		}
	}
	return summary
}

func groupStreams(segments []*segment) []stream {
	var streams []stream
	index := map[string]int{}
	for _, part := range segments {
		i, seen := index[part.Stream]
		if !seen {
			i, index[part.Stream] = len(streams), len(streams)
			streams = append(streams, nil)
		}
		streams[i] = append(streams[i], part)
	}
	return streams
}

func summarise(streams []stream) []Stream {
	summaries := make([]Stream, len(streams))
	for i, s := range streams {
		summaries[i] = s.summary()
	}
	return summaries
}

// chooseStream takes the stream of that name, else the only one, or the only sortable one, whose
// name contains it.
func chooseStream(path string, streams []stream, name string) (stream, error) {
	if i := slices.IndexFunc(streams, func(s stream) bool { return name != "" && s.name() == name }); i >= 0 {
		return streams[i], nil
	}
	if name != "" && len(streams) == 1 && streams[0].name() == "" {
		return nil, fmt.Errorf("%s has no named streams: leave out --stream", path)
	}
	matches := slices.DeleteFunc(slices.Clone(streams), func(s stream) bool {
		return !strings.Contains(strings.ToLower(s.name()), strings.ToLower(name))
	})
	if len(matches) > 1 {
		matches = slices.DeleteFunc(matches, func(s stream) bool { return s.unsortable() != "" })
	}
	if len(matches) != 1 {
		return nil, &StreamsError{Path: path, Asked: name, Streams: summarise(streams)}
	}
	return matches[0], nil
}

// Streams lists what a file or folder holds. A bare binary has none to list.
func Streams(path string) ([]Stream, error) {
	segments, err := survey(path)
	if err != nil {
		return nil, err
	}
	return summarise(groupStreams(segments)), nil
}
