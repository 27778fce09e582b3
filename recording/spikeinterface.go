package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/recording/internal/textfile"
	"winnow/recording/probe"
)

var (
	siTraces = regexp.MustCompile(`^traces_cached_seg\d+\.raw$`)
	// SpikeInterface keeps the ADC delays among the properties after a step that has used or mixed them.
	siProcessed = regexp.MustCompile(`PhaseShift|CommonReference|Whiten|InterpolateMotion|"is_filtered":\s*true`)
	npyType     = regexp.MustCompile(`^\x{FFFD}NUMPY(?s:.{4,6})\{'descr': '([^']+)', 'fortran_order': (\w+), 'shape': \((\d+)(?:, (\d))?`)
)

// siRecording is what both of SpikeInterface's formats say of the channels.
type siRecording struct {
	history  []byte // provenance and annotations
	probes   []byte // probeinterface JSON, or nil
	source   string // of the geometry
	property func(name string) []float64
}

func (r *siRecording) describe(part *segment) {
	part.Channels, part.softGain = electrodes(part.Columns, 1), true
	gains, delays := r.property("gain_to_uV"), r.property("inter_sample_shift")
	if len(gains) == 1 {
		gains = slices.Repeat(gains, part.Columns)
	}
	part.setPerChannel(gains, delays, !siProcessed.Match(r.history))
	if r.probes != nil {
		layout, err := probe.ParseProbeinterface(r.probes)
		part.adopt(r.source, layout, err)
		return
	}
	location, groups := r.property("location"), r.property("group")
	if axes := len(location) / part.Columns; axes >= 2 {
		layout := &probe.Probe{Sites: make([]probe.Site, part.Columns)}
		for i := range layout.Sites {
			layout.Sites[i] = probe.Site{Column: i, X: location[i*axes], Y: location[i*axes+1]}
			if len(groups) == part.Columns && groups[i] > 0 && groups[i] < MaxColumns {
				layout.Sites[i].Shank = int(groups[i])
			}
		}
		part.adopt("the location property", layout, nil)
	}
}

// setPerChannel takes gains in µV and ADC delays, each if there is one for every channel.
func (s *segment) setPerChannel(gains, delays []float64, stillDelayed bool) {
	s.HasGain = len(gains) == len(s.Channels) && !slices.ContainsFunc(gains, math.IsNaN)
	stillDelayed = stillDelayed && len(delays) == len(s.Channels) && !slices.ContainsFunc(delays, func(d float64) bool { return !(d >= 0 && d < 1) })
	for i := range s.Channels {
		if s.HasGain {
			s.Channels[i].UVPerBit = gains[i]
		}
		if stillDelayed {
			s.Channels[i].DelaySamples = delays[i]
		}
	}
}

func siBinaryHeader(file string) string {
	if name := filepath.Base(file); name != "binary.json" && name != "si_folder.json" && !siTraces.MatchString(name) {
		return ""
	}
	return existing(filepath.Join(filepath.Dir(file), "binary.json"))
}

// oneOrMany is a JSON value or a list of them.
type oneOrMany[T any] []T

func (m *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) && string(text) != "null" {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(m))
}

func readSIBinary(header string) ([]*segment, error) {
	var description struct {
		Kwargs struct {
			Files      oneOrMany[string]  `json:"file_paths"`
			SampleRate float64            `json:"sampling_frequency"`
			Columns    int                `json:"num_channels"`
			OldColumns int                `json:"num_chan"`
			DType      string             `json:"dtype"`
			TimeAxis   int                `json:"time_axis"`
			Offset     int64              `json:"file_offset"`
			Gains      oneOrMany[float64] `json:"gain_to_uV"`
		}
	}
	if err := textfile.ReadJSON(header, &description); err != nil {
		return nil, err
	}
	args, folder := description.Kwargs, filepath.Dir(header)
	stored, err := parseDType(args.DType)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", header, err)
	}
	shared := segment{stored: stored, run: folder, Info: Info{SampleRate: args.SampleRate, Columns: cmp.Or(args.Columns, args.OldColumns)}}
	if err := cmp.Or(checkColumns(header, shared.Columns), checkSegments(header, len(args.Files))); err != nil {
		return nil, err
	}
	saved := siRecording{property: func(name string) []float64 {
		values := readSmallNPY(filepath.Join(folder, "properties", name+".npy"))
		if values == nil && name == "gain_to_uV" {
			return args.Gains
		}
		return values
	}}
	for _, name := range []string{"provenance.json", "provenance.pkl", "si_folder.json"} {
		text, _ := textfile.ReadBytes(filepath.Join(folder, name)) // each is optional
		saved.history = append(saved.history, text...)
	}
	if saved.source = existing(filepath.Join(folder, "probegroup.json"), filepath.Join(folder, "probe.json")); saved.source != "" {
		if saved.probes, err = textfile.Read(saved.source); err != nil {
			return nil, err
		}
	}
	saved.describe(&shared)

	var segments []*segment
	for _, name := range args.Files {
		part := shared.sibling(header)
		// An absolute path is usually that of another computer.
		name = strings.ReplaceAll(name, `\`, "/")
		if data := existing(filepath.Join(folder, name), filepath.Join(folder, filepath.Base(name))); data != "" {
			if part.broken = part.attachFlat(data, args.Offset); part.broken == nil && args.TimeAxis == 1 {
				part.storeByColumn(data, args.Offset)
			}
		}
		segments = append(segments, part)
	}
	return segments, nil
}

// storeByColumn corrects attachFlat for a file that holds one whole column after another.
func (s *segment) storeByColumn(path string, offset int64) {
	planes, width := make([]plane, s.Columns), s.stored.bytes
	for i := range planes {
		planes[i] = plane{path, offset + int64(i*width)*s.Samples}
	}
	if fileSize(path) != offset+int64(s.Columns*width)*s.Samples {
		s.broken = fmt.Errorf("%s is cut short, so where each of its channels starts is unknown", path)
	}
	s.Flat, s.open = nil, func() (frameReader, error) { return openPlanar(planes, width) }
}

// readSmallNPY gives the numbers of a vector or matrix by rows, or nil if there are none to be had.
func readSmallNPY(path string) []float64 {
	data, _ := textfile.ReadBytes(path)
	fields := npyType.FindSubmatch(data)
	if fields == nil {
		return nil
	}
	rows, _ := strconv.Atoi(string(fields[3]))
	columns, _ := strconv.Atoi(cmp.Or(string(fields[4]), "1"))
	stored, err := parseDType(string(fields[1]))
	if err != nil || rows > MaxColumns || columns == 0 || rows*columns*stored.bytes > len(data)-len(fields[0]) {
		return nil
	}
	values := data[len(data)-rows*columns*stored.bytes:]
	if string(fields[2]) == "True" {
		byColumn := slices.Clone(values)
		interleave(values, byColumn, columns, stored.bytes, rows*stored.bytes)
	}
	return stored.floats(values)
}
