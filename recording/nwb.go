package recording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"winnow/recording/hdf5"
	"winnow/recording/probe"
)

const nwbElectrodes = "/general/extracellular_ephys/electrodes"

// nwbFile reads the small values of an NWB file. Its getters keep the first fault in err.
type nwbFile struct {
	*hdf5.File
	path string
	err  error
}

func (f *nwbFile) floats(object, attribute string) []float64 {
	values, err := f.Floats(object, attribute)
	f.err = cmp.Or(f.err, err)
	return values
}

func (f *nwbFile) strings(object, attribute string) []string {
	values, err := f.Strings(object, attribute)
	f.err = cmp.Or(f.err, err)
	return values
}

func readNWB(name string) ([]*segment, error) {
	opened, err := hdf5.Open(name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	file := &nwbFile{File: opened, path: name}
	all := slices.Concat(file.findSeries("/acquisition", 2), file.findSeries("/processing", 3))
	if file.err != nil {
		return nil, file.err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s is %w: it holds no ElectricalSeries of NWB 2", name, ErrNotRecording)
	}
	var segments []*segment
	for _, series := range all {
		file.err = nil
		parts, err := file.readSeries(series)
		if err = cmp.Or(file.err, err); err != nil {
			parts = []*segment{{Info: Info{Files: []string{name}}, broken: err}}
		}
		for _, part := range parts {
			part.signal = strings.TrimPrefix(series, "/")
		}
		segments = append(segments, parts...)
	}
	return segments, nil
}

// findSeries gives each ElectricalSeries, or extension of one, at most depth levels under a group.
func (f *nwbFile) findSeries(parent string, depth int) (series []string) {
	if depth == 0 || f.err != nil || !f.Has(parent) {
		return nil
	}
	var groups []string
	groups, f.err = f.Groups(parent)
	for _, group := range groups {
		switch kind := strings.Join(f.strings(group, "neurodata_type"), ""); {
		case kind == "SpikeEventSeries":
		case kind == "ElectricalSeries" || strings.HasSuffix(kind, "Series") && f.Has(group+"/electrodes"):
			series = append(series, group)
		default:
			series = append(series, f.findSeries(group, depth-1)...)
		}
	}
	return series
}

func (f *nwbFile) readSeries(series string) ([]*segment, error) {
	source := fmt.Sprintf("%s of %s", series, f.path)
	data, err := f.Dataset(series + "/data")
	if err != nil {
		return nil, err
	}
	defer data.Close()
	stored, err := parseDType(data.Type)
	rows := f.floats(series+"/electrodes", "")
	shape := append(slices.Clone(data.Shape), 1)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	case len(data.Shape) < 1 || len(data.Shape) > 2 || shape[0] < 0 || shape[0] > maxFrames:
		return nil, fmt.Errorf("%s has the shape %v, not time by channels", source, data.Shape)
	case shape[0] == int64(len(rows)) && shape[1] > shape[0]:
		return nil, fmt.Errorf("%s is stored as channels by time, and NWB requires time by channels: write it again, transposed", source)
	}
	whole := &segment{stored: stored, Info: Info{Samples: shape[0], Columns: int(shape[1]), Files: []string{f.path}}}
	if err := checkColumns(source, whole.Columns); err != nil {
		return nil, err
	}
	f.describeChannels(whole, series, rows)
	if container := f.strings(path.Dir(series), "neurodata_type"); slices.Equal(container, []string{"LFP"}) {
		whole.unsortable = "it is stored as an LFP band"
	}
	starts := []int64{0}
	if rate := f.floats(series+"/starting_time", "rate"); len(rate) == 1 {
		whole.SampleRate = rate[0]
	} else if f.Has(series + "/timestamps") {
		if whole.SampleRate, starts, err = f.readClock(series+"/timestamps", whole.Samples); err != nil {
			return nil, err
		}
	}
	open, err := f.opener(whole, series+"/data", data)
	if err != nil {
		return nil, err
	}
	var segments []*segment
	for i, first := range starts {
		part := whole.sibling(f.path)
		part.Samples = append(starts, whole.Samples)[i+1] - first
		part.open = func() (frameReader, error) {
			frames, err := open()
			return shiftedReader{frames, first}, err
		}
		segments = append(segments, part)
	}
	return segments, nil
}

// describeChannels takes gains from the series, and geometry from its rows of the electrode table.
func (f *nwbFile) describeChannels(part *segment, series string, rows []float64) {
	part.Channels = electrodes(part.Columns, 1)
	voltsPerBit := append(f.floats(series+"/data", "conversion"), 1)[0]
	gains := slices.Repeat([]float64{1e6 * voltsPerBit}, part.Columns)
	factors := f.floats(series+"/channel_conversion", "")
	if factors != nil && len(factors) != len(gains) {
		f.err = fmt.Errorf("%s of %s has %d channels, but %d in channel_conversion", series, f.path, len(gains), len(factors))
		return
	}
	for i, factor := range factors {
		gains[i] *= factor
	}
	// Writers leave the conversion at 1 when they do not know it, and no converter counts in volts.
	if part.softGain = voltsPerBit == 1 && factors == nil; part.softGain && part.stored.code[0] != 'f' {
		gains = nil
	}
	column := func(name string) []float64 { return pick(f.floats(nwbElectrodes+"/"+name, ""), rows) }
	part.setPerChannel(gains, column("inter_sample_shift"), strings.HasPrefix(series, "/acquisition/"))

	x, y := column("rel_x"), column("rel_y")
	if y == nil {
		return
	}
	if len(rows) != part.Columns {
		part.adopt("the electrode table", nil, fmt.Errorf("the series lists %d electrodes for %d channels", len(rows), part.Columns))
		return
	}
	labels := make([]string, len(rows))
	for _, name := range []string{"group_name", "shank_ids"} {
		for i, label := range pick(f.strings(nwbElectrodes+"/"+name, ""), rows) {
			labels[i] += label
		}
	}
	layout := &probe.Probe{Sites: make([]probe.Site, len(rows))}
	for i, shank := range probe.NumberShanks(labels) {
		if layout.Sites[i] = (probe.Site{Column: i, Y: y[i], Shank: shank}); x != nil {
			layout.Sites[i].X = x[i]
		}
	}
	part.adopt("the electrode table", layout, nil)
}

// pick gives the values in some rows of a column, or nil if it lacks one.
func pick[T any](column []T, rows []float64) (picked []T) {
	for _, row := range rows {
		if !(row >= 0 && row < float64(len(column))) {
			return nil
		}
		picked = append(picked, column[int(row)])
	}
	return picked
}

// readClock gives the rate of timestamps, and the first frame after each pause, starting with 0.
// It reads few of them: a pause shows in the time across a stretch, and is found by halving that.
func (f *nwbFile) readClock(name string, frames int64) (rate float64, starts []int64, err error) {
	const stretches, shortestPause, clockError = 15, 5e-3, 1e-4
	stamps, err := f.Dataset(name)
	if err != nil {
		return 0, nil, err
	}
	defer stamps.Close()
	starts = []int64{0}
	if len(stamps.Shape) != 1 || min(frames, stamps.Shape[0]) < 2 {
		return 0, starts, nil
	}
	last, known := min(frames, stamps.Shape[0])-1, map[int64]float64{}
	at := func(frame int64) float64 {
		if _, found := known[frame]; !found && err == nil {
			seconds := make([]float64, 1)
			err = stamps.ReadRows(seconds, "f8", frame, 1)
			known[frame] = seconds[0]
		}
		return known[frame]
	}
	count := min(stretches, last)
	var periods []float64
	for i := range count {
		from, to := last*i/count, last*(i+1)/count
		periods = append(periods, (at(to)-at(from))/float64(to-from))
	}
	slices.Sort(periods)
	period, paused := periods[len(periods)/4], 0.0 // pauses only lengthen a stretch
	var divide func(from, to int64)
	divide = func(from, to int64) {
		expected := float64(to-from) * period
		switch excess := at(to) - at(from) - expected; {
		case !(excess > max(shortestPause, 2*period)+clockError*expected) || len(known) > 64*mostPauses:
		case to == from+1:
			starts, paused = append(starts, to), paused+excess
		default:
			divide(from, (from+to)/2)
			divide((from+to)/2, to)
		}
	}
	for i := range count {
		divide(last*i/count, last*(i+1)/count)
	}
	if len(starts) > mostPauses || len(known) > 64*mostPauses {
		return 0, nil, fmt.Errorf("%s of %s pause more than %d times, the limit", name, f.path, mostPauses)
	}
	if period <= 0 { // writers that do not know the time store zeros
		return 0, []int64{0}, err
	}
	return float64(last) / (at(last) - at(0) - paused), starts, err
}

// shiftedReader starts at a later frame.
type shiftedReader struct {
	frameReader
	first int64
}

func (r shiftedReader) ReadFrames(dst []byte, first int64) error {
	return r.frameReader.ReadFrames(dst, r.first+first)
}
