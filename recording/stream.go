package recording

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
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
	unreadable bool
}

func (s Stream) String() string {
	if s.unreadable {
		return s.Name + " (unreadable; choose it to see why)"
	}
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
	// spareBytes follow the last whole frame of a plain file.
	spareBytes int64
	// softGain marks a gain that writers often leave at a default, so --uv-per-bit may replace it.
	softGain bool
	// unsortable says why the segment cannot be sorted, if a header says so.
	unsortable string
	// broken is the error met in this segment's header. It matters only if the stream is chosen.
	broken error
	// open gives the frames in the stored type. It is nil if the data file is missing.
	open func() (frameReader, error)

	// Segments of the same run (a path) and signal form a stream, sorted by order. If they do not
	// match, each epoch (a gate, an experiment) is a stream of its own.
	run, signal, epoch, order string
	// clock is the number of the first frame on the run's clock, if known.
	clock *int64
}

// sibling is a copy of the segment, to be given other data.
func (s *segment) sibling(header string) *segment {
	other := *s
	other.Files, other.Notes = []string{header}, slices.Clone(s.Notes)
	return &other
}

func (s *segment) hasData() bool { return s.open != nil || s.broken != nil }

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
	case !slices.ContainsFunc(s, (*segment).hasData):
		return "it is only a header, and its data file is missing"
	}
	return ""
}

func (s stream) summary() Stream {
	summary := Stream{Name: s.name(), Channels: len(s[0].Channels), SampleRate: s[0].SampleRate, Sortable: s.unsortable() == ""}
	for _, part := range s {
		if part.broken != nil {
			summary.Sortable, summary.unreadable = false, true
		}
		if part.SampleRate > 0 {
			summary.Seconds += part.Seconds()
		}
	}
	return summary
}

// groupStreams joins the segments found under root, and names each stream just enough to tell it
// from the others.
func groupStreams(root string, segments []*segment) []stream {
	var streams []stream
	runs := len(groupBy(segments, func(s *segment) string { return s.run }))
	for _, whole := range groupBy(segments, func(s *segment) string { return s.run + "\x00" + s.signal }) {
		slices.SortStableFunc(whole, func(a, b *segment) int { return cmp.Compare(naturalKey(a.order), naturalKey(b.order)) })
		epochs := []stream{whole}
		if slices.ContainsFunc(whole, func(s *segment) bool {
			return s.broken == nil && whole[0].broken == nil && differ(&whole[0].Info, &s.Info) != ""
		}) {
			epochs = groupBy(whole, func(s *segment) string { return s.epoch })
		}
		for _, parts := range epochs {
			var run, epoch string
			if runs > 1 {
				run = relativeName(root, parts[0].run)
			}
			if len(epochs) > 1 {
				epoch = parts[0].epoch
			}
			for _, part := range parts {
				part.Stream = path.Join(run, epoch, part.signal)
				if !part.hasData() && slices.ContainsFunc(parts, (*segment).hasData) {
					part.Samples = 0
					part.note("the segment of %s is left out, since its data file is missing", part.Files[0])
				}
			}
			streams = append(streams, parts)
		}
	}
	return streams
}

func relativeName(root, run string) string {
	if below, err := filepath.Rel(root, run); err == nil && run != root && within(root, run) {
		return filepath.ToSlash(below)
	}
	return filepath.Base(run)
}

func groupBy(segments []*segment, key func(*segment) string) []stream {
	var groups []stream
	index := map[string]int{}
	for _, part := range segments {
		i, seen := index[key(part)]
		if !seen {
			i, index[key(part)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], part)
	}
	return groups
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
func chooseStream(source string, streams []stream, name string) (stream, error) {
	name = strings.Trim(name, "/")
	if i := slices.IndexFunc(streams, func(s stream) bool { return name != "" && s.name() == name }); i >= 0 {
		return streams[i], nil
	}
	matches := slices.DeleteFunc(slices.Clone(streams), func(s stream) bool {
		return !strings.Contains(strings.ToLower(s.name()), strings.ToLower(name))
	})
	if len(matches) > 1 {
		matches = slices.DeleteFunc(matches, func(s stream) bool { return s.unsortable() != "" })
	}
	if len(matches) != 1 {
		return nil, &StreamsError{Path: source, Asked: name, Streams: summarise(streams)}
	}
	return matches[0], nil
}
