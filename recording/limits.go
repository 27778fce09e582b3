package recording

import "fmt"

// Limits past which a recording is refused, before anything of that size is allocated.
const (
	MaxColumns    = 16384
	MaxSegments   = 10000
	MaxSampleRate = 1e6  // Hz
	MinSampleRate = 5000 // Hz; slower data hold field potentials, not spikes

	maxFrames      = 1 << 40
	maxStripeBytes = 1 << 30 // of the chunks of one stretch of time, decoded
	maxStripes     = 1 << 24
	mostFilters    = 4    // of a Zarr array
	mostPauses     = 1000 // in the timestamps of an NWB series
)

func checkColumns(source string, columns int) error {
	if columns < 1 || columns > MaxColumns {
		return fmt.Errorf("%s claims %d channels; the limit is 1 to %d", source, columns, MaxColumns)
	}
	return nil
}

func checkSegments(source string, segments int) error {
	if segments > MaxSegments {
		return fmt.Errorf("%s has more than %d segments, the limit", source, MaxSegments)
	}
	return nil
}
