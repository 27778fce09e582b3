package recording

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"winnow/recording/probe"
)

// electrodes are the first count columns, not yet placed.
func electrodes(count int, uvPerBit float64) []Channel {
	channels := make([]Channel, count)
	for i := range channels {
		channels[i] = Channel{Column: i, UVPerBit: uvPerBit}
	}
	return channels
}

// placeInFileOrder is the layout without a geometry: each shank's channels climb two columns 20 µm
// apart. Four channels make a tetrode, and neighbours in the file are neighbours in space.
func placeInFileOrder(channels []Channel) {
	const pitch, shankPitch = 20, 250
	placed := map[int]int{}
	for i := range channels {
		channel := &channels[i]
		n := placed[channel.Shank]
		channel.X, channel.Y = float64(n%2*pitch+channel.Shank*shankPitch), float64(n/2*pitch)
		placed[channel.Shank]++
	}
}

// applyProbe places the electrodes by the probe option, by the header, or else in file order.
func applyProbe(parts stream, info *Info, opt Options) error {
	if opt.Probe == "" {
		if !info.HasGeometry {
			placeInFileOrder(info.Channels)
			if len(info.Channels) > 4 {
				info.note("no geometry is known, so channels next in the file are taken as neighbours: " +
					"give --probe FILE, or a preset such as --probe tetrodes")
			}
		}
		return nil
	}
	layout, err := probe.Load(opt.Probe, len(info.Channels))
	if err != nil {
		return err
	}
	// A preset cannot know which columns are electrodes, so it counts only those.
	if layout.Preset && layout.Columns() <= len(info.Channels) {
		for i, site := range layout.Sites {
			layout.Sites[i].Column = info.Channels[site.Column].Column
		}
	}
	if layout.Columns() > info.Columns {
		return fmt.Errorf("probe %s does not fit: it uses channels up to %d (counted from 0), but the recording has %d; check --probe and --channels",
			opt.Probe, layout.Columns()-1, info.Columns)
	}
	known := len(info.Channels)
	if opt.Channels == 0 && info.Format != FormatBinary && 4*len(layout.Sites) <= 3*known {
		return fmt.Errorf("probe %s does not fit: it has %d sites, but the recording has %d electrodes; check --probe, or add --channels %d to sort only those sites",
			opt.Probe, len(layout.Sites), known, known)
	}
	if err := info.place(layout); err != nil {
		return fmt.Errorf("probe %s does not fit: %w; check --probe", opt.Probe, err)
	}
	if len(info.Channels) < known {
		info.note("%d of the %d channels are not on the probe and are left out", known-len(info.Channels), known)
	}
	if layout.Unwired {
		parts[0].unsortable = fmt.Sprintf("probe %s has no wiring (device_channel_indices), so its sites cannot be matched to channels; "+
			"add the wiring or, if contact n is channel n, give --probe %s%s", opt.Probe, opt.Probe, probe.InOrder)
	}
	return nil
}

// adopt takes the geometry that comes with a recording. One that is unusable only gets a note,
// since --probe can stand in for it.
func (i *Info) adopt(source string, layout *probe.Probe, err error) {
	if err == nil {
		err = layout.Validate()
	}
	if err == nil && layout.Unwired {
		err = errors.New("it has no wiring")
	}
	if err == nil {
		err = i.place(layout)
	}
	if err != nil {
		i.note("the geometry in %s is unusable: %v", filepath.Base(source), err)
	}
}

// place keeps the electrodes that are on the probe, at its positions. Gains stay as they are.
func (i *Info) place(layout *probe.Probe) error {
	placed := make([]Channel, 0, len(layout.Sites))
	for _, site := range layout.Sites {
		at, found := slices.BinarySearchFunc(i.Channels, site.Column, func(c Channel, column int) int { return c.Column - column })
		if !found && site.Disabled {
			continue
		}
		if !found {
			return fmt.Errorf("it puts a site on channel %d, which is not an electrode", site.Column)
		}
		channel := i.Channels[at]
		channel.X, channel.Y, channel.Shank, channel.Disabled = site.X, site.Y, site.Shank, channel.Disabled || site.Disabled
		placed = append(placed, channel)
	}
	slices.SortFunc(placed, func(a, b Channel) int { return a.Column - b.Column })
	i.Channels, i.HasGeometry = placed, true
	return nil
}
