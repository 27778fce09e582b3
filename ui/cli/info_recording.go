package cli

import (
	"fmt"
	"slices"
	"strconv"

	"winnow/recording"
	"winnow/session"
)

// recordingFacts describe a recording. The lists are per electrode channel, in file order.
type recordingFacts struct {
	Format      string   `json:"format"`
	Stream      string   `json:"stream,omitempty"`
	Files       []string `json:"files"`
	SampleRate  float64  `json:"sample_rate"`
	Samples     int64    `json:"n_samples"`
	Seconds     float64  `json:"duration_s"`
	Segments    []int64  `json:"segment_starts"`
	Channels    int      `json:"n_channels"`
	FrameValues int      `json:"n_columns"`
	HasGeometry bool     `json:"has_geometry"`
	HasGain     bool     `json:"has_gain"`
	Notes       []string `json:"notes"`

	Columns   []int        `json:"columns"`
	Positions [][2]float64 `json:"positions_um"`
	Shanks    []int        `json:"shanks"`
	UVPerBit  []float64    `json:"uv_per_bit"`
	Delays    []float64    `json:"adc_delay_samples"`
	Disabled  []int        `json:"disabled_channels"`
}

func newRecordingFacts(info *recording.Info) *recordingFacts {
	facts := &recordingFacts{
		Format: info.Format, Stream: info.Stream, Files: orEmpty(info.Files),
		SampleRate: info.SampleRate, Samples: info.Samples, Seconds: info.Seconds(), Segments: orEmpty(info.Segments),
		Channels: len(info.Channels), FrameValues: info.Columns,
		HasGeometry: info.HasGeometry, HasGain: info.HasGain, Notes: orEmpty(info.Notes),
		Columns: []int{}, Positions: [][2]float64{}, Shanks: []int{}, UVPerBit: []float64{}, Delays: []float64{}, Disabled: []int{},
	}
	for i, channel := range info.Channels {
		facts.Columns = append(facts.Columns, channel.Column)
		facts.Positions = append(facts.Positions, [2]float64{channel.X, channel.Y})
		facts.Shanks = append(facts.Shanks, channel.Shank)
		facts.UVPerBit = append(facts.UVPerBit, channel.UVPerBit)
		facts.Delays = append(facts.Delays, channel.DelaySamples)
		if channel.Disabled {
			facts.Disabled = append(facts.Disabled, i)
		}
	}
	return facts
}

func (f *recordingFacts) rows() [][]string {
	rows := [][]string{{"format", f.Format}}
	if f.Stream != "" {
		rows = append(rows, []string{"stream", f.Stream})
	}
	if len(f.Files) == 1 {
		rows = append(rows, []string{"file", f.Files[0]})
	} else if len(f.Files) > 1 {
		rows = append(rows, []string{"files", f.Files[0] + " and " + session.CountGrouped(len(f.Files)-1, "other")})
	}

	length := formatSeconds(f.Seconds) + ", " + session.CountGrouped(int(f.Samples), "sample")
	if len(f.Segments) > 1 {
		length += " in " + session.CountGrouped(len(f.Segments), "segment")
	}
	channels := session.CountGrouped(f.Channels, "electrode")
	if f.FrameValues > f.Channels {
		channels += " and " + session.CountGrouped(f.FrameValues-f.Channels, "other column")
	}
	if len(f.Disabled) > 0 {
		channels += "; disabled: " + formatRanges(f.Disabled)
	}
	geometry, gain := "unknown (--probe gives it)", "unknown (--uv-per-bit gives it)"
	if f.HasGeometry && f.Channels > 0 {
		var xs, ys []float64
		for _, position := range f.Positions {
			xs, ys = append(xs, position[0]), append(ys, position[1])
		}
		shanks := len(slices.Compact(slices.Sorted(slices.Values(f.Shanks))))
		geometry = fmt.Sprintf("%s, x %s µm, y %s µm", session.CountGrouped(shanks, "shank"), formatExtent(xs), formatExtent(ys))
	}
	if f.HasGain && f.Channels > 0 {
		gain = formatExtent(f.UVPerBit) + " µV per bit"
	}
	rows = append(rows,
		[]string{"sample rate", strconv.FormatFloat(f.SampleRate, 'f', -1, 64) + " Hz"},
		[]string{"length", length}, []string{"channels", channels}, []string{"geometry", geometry}, []string{"gain", gain})
	for _, note := range f.Notes {
		rows = append(rows, []string{"note", note})
	}
	return rows
}

func formatExtent(values []float64) string {
	low, high := slices.Min(values), slices.Max(values)
	if low == high {
		return fmt.Sprintf("%.6g", low)
	}
	return fmt.Sprintf("%.6g to %.6g", low, high)
}
