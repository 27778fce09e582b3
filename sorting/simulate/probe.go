package simulate

import "winnow/recording"

// UVPerBit is the gain of every simulated channel.
const UVPerBit = 0.25

// Tetrodes lays out n tetrodes, each a square of 22 µm and a shank of its own.
func Tetrodes(n int) []recording.Channel { return grid(n, 4, 2, 22, 22) }

// Linear lays out one column at 25 µm.
func Linear(channels int) []recording.Channel { return grid(1, channels, 1, 0, 25) }

// TwoColumns lays out two columns 28 µm apart, with rows at 20 µm.
func TwoColumns(channels int) []recording.Channel { return Shanks(1, channels) }

// Shanks lays out shanks like TwoColumns, 250 µm apart.
func Shanks(shanks, channelsEach int) []recording.Channel {
	return grid(shanks, channelsEach, 2, 28, 20)
}

// DenseGrid lays out eight columns at 6 µm each way.
func DenseGrid(channels int) []recording.Channel { return grid(1, channels, 8, 6, 6) }

func grid(shanks, channelsEach, columns int, columnPitchUM, rowPitchUM float64) []recording.Channel {
	channels := make([]recording.Channel, shanks*channelsEach)
	for i := range channels {
		shank, site := i/channelsEach, i%channelsEach
		channels[i] = recording.Channel{
			Column:   i,
			X:        250*float64(shank) + columnPitchUM*float64(site%columns),
			Y:        rowPitchUM * float64(site/columns),
			Shank:    shank,
			UVPerBit: UVPerBit,
		}
	}
	return channels
}
