package recording

import (
	"fmt"
	"math"
)

// Options are the facts that the user gives about a recording. A zero field is not given.
type Options struct {
	Probe    string  `json:"probe,omitempty"` // file or preset
	Rate     float64 `json:"rate,omitempty"`  // Hz
	Channels int     `json:"channels,omitempty"`
	DType    string  `json:"dtype,omitempty"`  // one of DTypes; a bare binary is int16 by default
	Offset   int64   `json:"offset,omitempty"` // bytes before the first frame
	UVPerBit float64 `json:"uv_per_bit,omitempty"`
	Stream   string  `json:"stream,omitempty"`
	// Trust skips the check that the data agree with the channel count and data type.
	Trust bool `json:"trust,omitempty"`
}

func (o Options) validate() error {
	switch {
	case !(o.Rate >= 0 && o.Rate <= MaxSampleRate):
		return fmt.Errorf("--rate %g is out of range: give samples per second, at most %.0f", o.Rate, MaxSampleRate)
	case o.Channels < 0 || o.Channels > MaxColumns:
		return fmt.Errorf("--channels %d is out of range: give 1 to %d", o.Channels, MaxColumns)
	case o.Offset < 0:
		return fmt.Errorf("--offset %d is negative: give the bytes before the first sample", o.Offset)
	case o.UVPerBit != 0 && !validGain(o.UVPerBit):
		return fmt.Errorf("--uv-per-bit %g is not a usable gain", o.UVPerBit)
	}
	_, err := o.dtype()
	return err
}

func (o Options) dtype() (*dtype, error) {
	if o.DType == "" {
		return int16Type, nil
	}
	stored, err := parseDType(o.DType)
	if err != nil {
		return nil, fmt.Errorf("--dtype: %w", err)
	}
	return stored, nil
}

func validGain(uvPerBit float64) bool {
	return math.Abs(uvPerBit) > 1e-12 && math.Abs(uvPerBit) < 1e12
}
