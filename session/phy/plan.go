package phy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
)

// Plan says how to make a session of a phy folder. raw is the recording, or "" to look for it;
// options are the user's recording flags, which go before params.py.
func Plan(path, raw string, options recording.Options) (session.Plan, error) {
	f, err := openFolder(path)
	if err != nil {
		return session.Plan{}, err
	}
	defer f.close()
	plan := session.Plan{Imported: f.dir}
	if _, err := f.readFields(); err != nil {
		return plan, err
	}
	rate, rateErr := f.rate(options.Rate)
	if _, missing := errors.AsType[*recording.MissingError](rateErr); rateErr != nil && !missing {
		return plan, rateErr
	}
	if raw != "" {
		plan.Recording, err = f.source([]string{raw}, options, true)
		return plan, err
	}
	for _, named := range []bool{true, false} {
		for _, paths := range f.candidates(named) {
			if source, err := f.source(paths, options, named); err == nil {
				plan.Recording = source
				return plan, nil
			}
		}
	}
	plan.Recording.Options = recording.Options{Rate: rate, UVPerBit: options.UVPerBit}
	return plan, rateErr
}

// candidates lists where the recording may be: under the names in params.py, which are often those of
// another computer, or else under any name. It looks in the folder and the two above it.
func (f *folder) candidates(named bool) (found [][]string) {
	const mostGuesses = 6
	dirs := []string{f.dir, filepath.Dir(f.dir), filepath.Dir(filepath.Dir(f.dir))}
	if !named {
		for _, dir := range dirs {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); len(found) < mostGuesses && !entry.IsDir() && recording.FormatOf(path) != "" {
					found = append(found, []string{path})
				}
			}
		}
		return found
	}
	add := func(locate func(path string) string) {
		var paths []string
		for _, path := range f.rawPaths {
			path = locate(strings.ReplaceAll(path, `\`, "/"))
			if stat, err := os.Stat(path); err != nil || !stat.Mode().IsRegular() {
				return
			}
			paths = append(paths, path)
		}
		if paths != nil && !slices.ContainsFunc(found, func(other []string) bool { return slices.Equal(other, paths) }) {
			found = append(found, paths)
		}
	}
	add(func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(f.dir, path)
	})
	for _, dir := range dirs {
		add(func(path string) string { return filepath.Join(dir, filepath.Base(path)) })
	}
	return found
}

// source opens a recording as the sorter saw it, and checks that the spikes are in it.
// One that nobody named must prove it.
func (f *folder) source(paths []string, options recording.Options, named bool) (session.Source, error) {
	trust := options.Trust && named
	if format := recording.FormatOf(paths[0]); format == recording.FormatBinary || format == "" {
		options.Rate, options.Channels = cmp.Or(options.Rate, f.raw.Rate), cmp.Or(options.Channels, f.raw.Channels)
		options.DType, options.Offset = cmp.Or(options.DType, f.raw.DType), cmp.Or(options.Offset, f.raw.Offset)
		if m := f.exported; m != nil && m.HasGain && m.UVPerBit != 1 {
			options.UVPerBit = cmp.Or(options.UVPerBit, m.UVPerBit)
		}
	}
	rec, err := recording.Open(paths, options)
	if err != nil {
		return session.Source{}, err
	}
	defer rec.Close()
	info, name := *rec.Info(), filepath.Base(paths[0])
	if stated := f.raw.Rate; stated != 0 && math.Abs(info.SampleRate-stated) > 1e-3*stated {
		return session.Source{}, fmt.Errorf("%s is sampled at %g Hz, and the sorting at %g Hz: check --recording", name, info.SampleRate, stated)
	}
	if options.Probe == "" {
		f.applyChannelMap(&info)
	}
	last, err := npy.Rows[int64](f.times, max(f.times.Len-1, 0), f.times.Len)
	if err != nil {
		return session.Source{}, err
	}
	if last != nil && pastEnd(last[0], &info) {
		return session.Source{}, fmt.Errorf("%s ends at %.1f s, and the sorting has spikes until %.1f s: check --recording and --channels",
			name, info.Seconds(), float64(last[0])/info.SampleRate)
	}
	if !trust {
		tried, seen, err := f.lookForUnits(rec)
		if err != nil {
			return session.Source{}, err
		}
		if 4*seen < tried || !named && 2*seen <= tried {
			return session.Source{}, fmt.Errorf("%s shows no spikes at the sorting's times, so it is not what was sorted: "+
				"check --recording and --offset (--trust uses it anyway)", name)
		}
	}
	return session.Source{Paths: paths, Options: options, Info: &info}, nil
}

// pastEnd allows for Kilosort, which pads its last batch and may find spikes in the padding.
func pastEnd(time int64, info *recording.Info) bool {
	const paddingSamples = 1 << 16
	return time > info.Samples+min(paddingSamples, info.Samples/20)
}

// applyChannelMap keeps the channels that were sorted. From version 2.5, Kilosort's map is of its own filtered copy,
// which has fewer columns; the original then keeps the geometry of its header, if it has one.
func (f *folder) applyChannelMap(info *recording.Info) {
	if f.channels == nil || f.raw.Channels != 0 && f.raw.Channels != info.Columns && (info.HasGeometry || len(f.channels) > len(info.Channels)) {
		return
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
}
