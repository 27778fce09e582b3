package preprocess

import (
	"fmt"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/numeric"
)

// Traces gives n band-passed, referenced samples in µV from first on, as channels × n.
// Disabled channels, and samples past the end, are 0.
func Traces(rec recording.Recording, first int64, n int) ([]float32, error) {
	info := rec.Info()
	if first < 0 || first >= info.Samples || n < 0 {
		return nil, fmt.Errorf("sample %d is outside the recording's %d", first, info.Samples)
	}
	traces := make([]float32, len(info.Channels)*n)
	var enabled []int
	for c, channel := range info.Channels {
		if !channel.Disabled {
			enabled = append(enabled, c)
		}
	}
	if len(enabled) == 0 {
		return traces, nil
	}
	l, device := arrange(info, enabled), compute.CPU()
	plan, stream := filterPlan(info, l, spikeBand(flatResponse(), info.SampleRate), 0), device.NewStream()
	plan.References = nil // applied below, once the noise that sets their width is known
	arena := compute.NewArena(device)
	conditioner := NewConditioner(arena, stream, rec, plan, numeric.RoundUp(n, 16))
	for done := 0; done < n && first+int64(done) < info.Samples; {
		segment := Segment(info, first+int64(done))
		count := int(min(int64(n-done), segment.End-first-int64(done)))
		samples := numeric.RoundUp(count, 16)
		if _, err := conditioner.Load(first+int64(done), samples, segment, compute.Buffer[byte]{}); err != nil {
			return nil, err
		}
		piece, noise := chunks{{conditioner, count}}, make([]float32, 0, guardColumns)
		for row := 0; row < len(l.inputs); row += max(len(l.inputs)/guardColumns, 1) {
			noise = append(noise, piece.noise(row))
		}
		stream.Run(compute.Reference{Signal: conditioner.Signal, Samples: samples, Sets: compute.Upload(arena, stream, l.references), Width: referenceWidth(noise)})
		for row, channel := range l.inputs {
			copy(traces[channel*n+done:][:count], conditioner.Signal.Row(row))
		}
		done += count
	}
	return traces, nil
}
