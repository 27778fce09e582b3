package phy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
)

// source opens a recording as the sorter saw it, and checks that the spikes are in it.
// One that nobody named must prove it.
func (f *folder) source(paths []string, options recording.Options, named bool) (session.Source, error) {
	options.Trust = options.Trust && named
	// From version 2.5 Kilosort describes its own filtered copy, with the channels in the order of its
	// map and the unused ones left out. That says little of the original.
	name := filepath.Base(paths[0])
	original := f.filtered && (f.rawPaths == nil || name != filepath.Base(f.rawPaths[0]))
	assumedOrder := original && options.Probe == ""
	rec, options, err := f.openRecording(paths, options, original)
	if err != nil {
		return session.Source{}, err
	}
	defer rec.Close()
	info := *rec.Info()
	if stated := f.raw.Rate; stated != 0 && math.Abs(info.SampleRate-stated) > 1e-3*stated {
		return session.Source{}, fmt.Errorf("%s is sampled at %g Hz, and the sorting at %g Hz: check --recording", name, info.SampleRate, stated)
	}
	last, err := npy.Rows[int64](f.times, max(f.times.Len-1, 0), f.times.Len)
	if err != nil {
		return session.Source{}, err
	}
	if last != nil && pastEnd(last[0], &info) {
		return session.Source{}, fmt.Errorf("%s ends at %.1f s, and the sorting has spikes until %.1f s: check --recording and --channels",
			name, info.Seconds(), float64(last[0])/info.SampleRate)
	}
	assumedOrder = assumedOrder && (options.Probe != "" || !info.HasGeometry && f.channels != nil)
	if options.Probe == "" {
		if err := f.applyChannelMap(&info); err != nil {
			return session.Source{}, fmt.Errorf("%s %w", name, err)
		}
	}
	if !options.Trust {
		switch found, err := f.lookForUnits(rec, &info); {
		case err != nil:
			return session.Source{}, err
		case 4*found.seen < found.tried || !named && 2*found.seen <= found.tried:
			return session.Source{}, fmt.Errorf("%s shows no spikes at the sorting's times, so it is not what was sorted: "+
				"check --recording and --offset (--trust uses it anyway)", name)
		case assumedOrder && found.far > found.near:
			return session.Source{}, fmt.Errorf("%s has its channels in another order than the sorter's filtered copy: "+
				"give the sorter's channel map as --probe FILE", name)
		}
	}
	return session.Source{Paths: paths, Options: options, Info: &info}, nil
}

// openRecording completes the options of a bare binary from the folder, and returns them.
func (f *folder) openRecording(paths []string, options recording.Options, original bool) (recording.Recording, recording.Options, error) {
	guessed := original && options.Channels == 0
	if format := recording.FormatOf(paths[0]); format == recording.FormatBinary || format == "" {
		if original {
			options.Probe = cmp.Or(options.Probe, f.sorterProbe())
		}
		if !original || options.Probe == "" {
			options.Channels = cmp.Or(options.Channels, f.raw.Channels)
		}
		options.Rate, options.DType = cmp.Or(options.Rate, f.raw.Rate), cmp.Or(options.DType, f.raw.DType)
		options.Offset = cmp.Or(options.Offset, f.raw.Offset)
		if m := f.exported; m != nil && m.HasGain && m.UVPerBit != 1 {
			options.UVPerBit = cmp.Or(options.UVPerBit, m.UVPerBit)
		}
	}
	rec, err := recording.Open(paths, options)
	if misread, ok := errors.AsType[*recording.MisreadError](err); ok && guessed {
		options = misread.Likely
		rec, err = recording.Open(paths, options)
	}
	return rec, options, err
}

// sorterProbe gives the channel map that Kilosort was run with, if it lies nearby under its usual name.
func (f *folder) sorterProbe() string {
	for _, dir := range f.surroundings() {
		if path := filepath.Join(dir, "chanMap.mat"); isFile(path) {
			return path
		}
	}
	return ""
}

// pastEnd allows for Kilosort, which pads its last batch and may find spikes in the padding.
func pastEnd(time int64, info *recording.Info) bool {
	const paddingSamples = 1 << 16
	return time > info.Samples+min(paddingSamples, info.Samples/20)
}

// applyChannelMap keeps the channels that were sorted, and places them unless the header has. A map of a file with
// other channels is no use. Its error completes "FILE …".
func (f *folder) applyChannelMap(info *recording.Info) error {
	const neuropixels = 384 // its files have one more column, for sync
	stated := f.raw.Channels
	fits := stated == 0 || stated == info.Columns || stated == len(info.Channels) || stated == neuropixels && info.Columns == neuropixels+1
	switch {
	case f.channels == nil || !fits && info.HasGeometry:
		return nil
	case !fits && f.filtered:
		return fmt.Errorf("has %d channels, and the sorter's filtered copy had %d: give the sorter's channel map as --probe FILE", info.Columns, stated)
	}
	var kept []recording.Channel
	for _, channel := range info.Channels {
		if i := slices.IndexFunc(f.channels, func(c recording.Channel) bool { return c.Column == channel.Column }); i >= 0 {
			if !info.HasGeometry {
				channel.X, channel.Y, channel.Shank = f.channels[i].X, f.channels[i].Y, f.channels[i].Shank
			}
			kept = append(kept, channel)
		}
	}
	if kept != nil {
		info.Channels, info.HasGeometry = kept, true
		info.Notes = slices.DeleteFunc(slices.Clone(info.Notes), func(note string) bool { return strings.Contains(note, "--probe") })
	}
	return nil
}
