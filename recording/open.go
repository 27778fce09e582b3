package recording

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
)

// Open opens files or folders as one recording, each after the last, and refuses what would sort
// into nonsense.
func Open(paths []string, opt Options) (Recording, error) {
	parts, info, err := resolve(paths, opt)
	if err != nil {
		return nil, err
	}
	if reason := parts.unsortable(); reason != "" {
		return nil, unsortableError(paths[0], info, reason)
	}
	rec, err := openSegments(paths[0], parts, info)
	if err != nil {
		return nil, err
	}
	if !opt.Trust {
		if err := check(rec, parts, opt); err != nil {
			return nil, errors.Join(err, rec.Close())
		}
	}
	return rec, nil
}

// Describe reads only headers, so it also describes an LFP band, or a header without its data.
func Describe(paths []string, opt Options) (*Info, error) {
	parts, info, err := resolve(paths, opt)
	if err != nil {
		return nil, err
	}
	if reason := parts.unsortable(); reason != "" {
		info.note("this cannot be sorted: %s", reason)
	} else if !opt.Trust {
		info.noteMisread(parts, opt)
	}
	return info, nil
}

// Reopen opens a recording again as saved describes it, without its probe file or any check.
func Reopen(paths []string, opt Options, saved *Info) (Recording, error) {
	opt.Probe, opt.Channels, opt.Stream = "", saved.Columns, saved.Stream
	parts, info, err := resolve(paths, opt)
	// Streams are renamed when others come to lie in their folder, or leave it.
	if choice, renamed := errors.AsType[*StreamsError](err); renamed {
		for _, other := range choice.Streams {
			opt.Stream = other.Name
			if otherParts, otherInfo, otherErr := resolve(paths, opt); otherErr == nil && (len(choice.Streams) == 1 || sameStream(otherInfo, saved)) {
				parts, info, err = otherParts, otherInfo, nil
				break
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if info.Columns != saved.Columns {
		return nil, fmt.Errorf("%s has %d channels in a frame, and had %d", paths[0], info.Columns, saved.Columns)
	}
	info.HasGeometry, info.HasGain, info.Notes = saved.HasGeometry, saved.HasGain, saved.Notes
	rec, err := openSegments(paths[0], parts, info)
	if err != nil {
		return nil, err
	}
	restored, err := WithChannels(rec, saved.Channels)
	if err != nil {
		return nil, errors.Join(err, rec.Close())
	}
	return restored, nil
}

func sameStream(a, b *Info) bool {
	return a.Samples == b.Samples && len(b.Files) > 0 && filepath.Base(a.Files[0]) == filepath.Base(b.Files[0]) &&
		(filepath.Base(a.Stream) == filepath.Base(b.Stream) || b.Stream == "")
}

func unsortableError(path string, info *Info, reason string) error {
	switch {
	case info.Stream != "":
		return fmt.Errorf("stream %s of %s cannot be sorted: %s", info.Stream, filepath.Base(path), reason)
	case info.Format == FormatBinary && info.SampleRate < MinSampleRate:
		reason += " (--rate is in Hz, such as 30000)"
	}
	return fmt.Errorf("%s cannot be sorted: %s", filepath.Base(path), reason)
}

// resolve reads the headers, chooses the stream and reconciles it with the options.
func resolve(paths []string, opt Options) (stream, *Info, error) {
	if len(paths) == 0 {
		return nil, nil, errors.New("no recording was given")
	}
	if err := opt.validate(); err != nil {
		return nil, nil, err
	}
	var parts stream
	for _, path := range paths {
		chosen, err := segmentsAt(path, &opt)
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, chosen...)
		if err := checkSegments(path, len(parts)); err != nil {
			return nil, nil, err
		}
	}
	for _, part := range parts {
		if part.broken != nil {
			return nil, nil, part.broken
		}
		if err := part.reconcile(opt); err != nil {
			return nil, nil, err
		}
	}
	info, err := join(parts)
	if err != nil {
		return nil, nil, err
	}
	return parts, info, applyProbe(parts, info, opt)
}

// segmentsAt gives the chosen stream of one path. A bare binary fixes opt.Channels for those after it.
func segmentsAt(path string, opt *Options) (stream, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	streams, bare, err := survey(path)
	if err != nil {
		return nil, err
	}
	if bare != "" {
		part, err := describeBinary(bare, opt)
		if err != nil {
			return nil, err
		}
		streams = []stream{{part}}
	}
	return chooseStream(path, streams, opt.Stream)
}

// reconcile fills in what the header lacks and refuses options that contradict it.
func (s *segment) reconcile(opt Options) error {
	source := s.Files[0]
	contradiction := func(flag string, given, stated any) error {
		return fmt.Errorf("%s %v contradicts %s, which says %v: leave out %s", flag, given, filepath.Base(source), stated, flag)
	}
	s.Type, s.Channels = s.stored.delivered, slices.Clone(s.Channels)
	s.SampleRate = cmp.Or(s.SampleRate, opt.Rate)
	asked, _ := opt.dtype()
	switch {
	case s.SampleRate == 0:
		return &MissingError{Path: source, Flags: []string{"--rate"}, Guess: opt}
	case !(s.SampleRate > 0 && s.SampleRate <= MaxSampleRate):
		return fmt.Errorf("%s is corrupt: it gives a sample rate of %g Hz", source, s.SampleRate)
	case s.Samples > maxFrames:
		return fmt.Errorf("%s claims %d samples; the limit is %d", source, s.Samples, maxFrames)
	case opt.Rate != 0 && !near(opt.Rate, s.SampleRate, 1e-3):
		return contradiction("--rate", opt.Rate, s.SampleRate)
	case opt.Channels != 0 && opt.Channels != s.Columns && opt.Channels != len(s.Channels):
		return contradiction("--channels", opt.Channels, s.Columns)
	case opt.DType != "" && asked != s.stored:
		return contradiction("--dtype", opt.DType, s.stored.name)
	case opt.Offset != 0 && (s.Flat == nil || s.Flat.Offset != opt.Offset):
		return contradiction("--offset", opt.Offset, "where its data start")
	}
	for i := range s.Channels {
		gain := &s.Channels[i].UVPerBit
		switch {
		case !s.HasGain || s.softGain && opt.UVPerBit != 0:
			*gain = cmp.Or(opt.UVPerBit, 1)
		case !validGain(*gain):
			return fmt.Errorf("%s is corrupt: it gives channel %d a gain of %g µV per bit", source, i, *gain)
		case opt.UVPerBit != 0 && !near(opt.UVPerBit, *gain, 1e-2):
			return contradiction("--uv-per-bit", opt.UVPerBit, *gain)
		}
	}
	s.HasGain = s.HasGain || opt.UVPerBit != 0
	return nil
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*math.Abs(b) }

// join describes the segments end to end. Empty ones are left out of Segments.
func join(parts stream) (*Info, error) {
	info := parts[0].Info
	info.Samples, info.Files, info.Notes, info.Flat = 0, nil, nil, nil
	info.Channels = slices.Clone(info.Channels)
	var flat []*Flat
	used := map[string]bool{}
	for i, part := range parts {
		if overlap := parts[max(i-1, 0)].overlap(part); overlap > 1e-3 {
			info.note("%s repeats the last %.3g s of the segment before it, so spikes there are counted twice", filepath.Base(part.Files[0]), overlap)
		}
		if difference := differ(&parts[0].Info, &part.Info); difference != "" {
			return nil, fmt.Errorf("%s and %s cannot be sorted as one, as they differ in %s: open them one at a time",
				parts[0].Files[0], part.Files[0], difference)
		}
		for _, file := range part.Files {
			if !used[file] {
				used[file], info.Files = true, append(info.Files, file)
			}
		}
		for _, note := range part.Notes {
			info.note("%s", note)
		}
		if part.Samples > 0 {
			info.Segments, flat = append(info.Segments, info.Samples), append(flat, part.Flat)
			info.Samples += part.Samples
		}
	}
	if info.Segments == nil {
		info.Segments = []int64{0}
	}
	info.Flat = joinFlat(flat)
	return &info, nil
}

// overlap is how many seconds at the end of s the next segment repeats.
func (s *segment) overlap(next *segment) float64 {
	if s.clock == nil || next.clock == nil || s.run != next.run || *next.clock <= *s.clock {
		return 0
	}
	return float64(*s.clock+s.Samples-*next.clock) / s.SampleRate
}

func joinFlat(parts []*Flat) *Flat {
	var joined *Flat
	for _, part := range parts {
		if part == nil || part.DType != parts[0].DType || part.Offset != parts[0].Offset {
			return nil
		}
		if joined == nil {
			joined = &Flat{DType: part.DType, Offset: part.Offset, Columns: part.Columns}
		}
		joined.Paths = append(joined.Paths, part.Paths...)
	}
	return joined
}

// differ names what keeps two segments from being one recording.
func differ(a, b *Info) string {
	switch {
	case a.Columns != b.Columns || len(a.Channels) != len(b.Channels):
		return fmt.Sprintf("channel count (%d and %d)", a.Columns, b.Columns)
	case !near(a.SampleRate, b.SampleRate, 1e-4):
		return fmt.Sprintf("sample rate (%g and %g Hz)", a.SampleRate, b.SampleRate)
	case a.Type != b.Type:
		return "data type"
	}
	for i, first := range a.Channels {
		switch second := b.Channels[i]; {
		case !near(first.UVPerBit, second.UVPerBit, 1e-4):
			return fmt.Sprintf("gain (%g and %g µV per bit)", first.UVPerBit, second.UVPerBit)
		case first.Column != second.Column || first.X != second.X || first.Y != second.Y || first.Shank != second.Shank:
			return "the sites recorded"
		case first.DelaySamples != second.DelaySamples:
			return "whether ADC delays have been undone"
		}
	}
	return ""
}

func openSegments(path string, parts stream, info *Info) (*reader, error) {
	rec := &reader{info: *info}
	for _, part := range parts {
		if part.Samples == 0 {
			continue
		}
		if part.open == nil {
			return nil, errors.Join(fmt.Errorf("%s is only a header: its data file is missing", part.Files[0]), rec.Close())
		}
		opened, err := part.open()
		if err != nil {
			return nil, errors.Join(err, rec.Close())
		}
		rec.segments = append(rec.segments, part.stored.deliver(opened, part.Columns))
	}
	if info.Samples == 0 {
		return nil, fmt.Errorf("%s is empty: it holds no whole frame of %d channels", path, info.Columns)
	}
	return rec, nil
}

func (i *Info) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(i.Notes, note) {
		i.Notes = append(i.Notes, note)
	}
}
