package recording

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// reader is the Recording over the segments of any format.
type reader struct {
	info     Info
	segments []frameReader // one per info.Segments
}

func (r *reader) Info() *Info { return &r.info }

func (r *reader) ReadFrames(dst []byte, first int64) error {
	frameBytes := int64(r.info.FrameBytes())
	frames := int64(len(dst)) / frameBytes
	if int64(len(dst))%frameBytes != 0 || first < 0 || first > r.info.Samples-frames {
		return fmt.Errorf("reading %d bytes at frame %d of a recording with %d frames of %d bytes",
			len(dst), first, r.info.Samples, frameBytes)
	}
	starts := r.info.Segments
	i, _ := slices.BinarySearch(starts, first+1)
	for rest, at := dst, first; len(rest) > 0; i++ {
		count := int64(len(rest)) / frameBytes
		if i < len(starts) {
			count = min(count, starts[i]-at)
		}
		if err := r.segments[i-1].ReadFrames(rest[:count*frameBytes], at-starts[i-1]); err != nil {
			return err
		}
		rest, at = rest[count*frameBytes:], at+count
	}
	if r.info.Type == Float32 && !allFinite(dst) {
		return r.requireFinite(view[uint32](dst), first)
	}
	return nil
}

// allFinite adds one to the exponents of two values at a time: only that of NaN or infinity overflows.
func allFinite(data []byte) bool {
	const exponents, ones, overflows = 0x7f8000007f800000, 0x0080000000800000, 0x8000000080000000
	var sums uint64
	for ; len(data) >= 32; data = data[32:] {
		pairs := (*[4]uint64)(view[uint64](data))
		sums |= (pairs[0]&exponents + ones) | (pairs[1]&exponents + ones) | (pairs[2]&exponents + ones) | (pairs[3]&exponents + ones)
	}
	for _, bits := range view[uint32](data) {
		sums |= uint64(bits)&exponents + ones
	}
	return sums&overflows == 0
}

// requireFinite refuses NaN and infinity on an electrode in use, and zeroes them elsewhere.
func (r *reader) requireFinite(values []uint32, first int64) error {
	exponent := math.Float32bits(float32(math.Inf(1)))
	var inUse []bool
	for i, bits := range values {
		if bits&exponent != exponent {
			continue
		}
		if inUse == nil {
			inUse = make([]bool, r.info.Columns)
			for _, channel := range r.info.Channels {
				inUse[channel.Column] = !channel.Disabled
			}
		}
		if inUse[i%r.info.Columns] {
			return &SampleError{Frame: first + int64(i/r.info.Columns), Column: i % r.info.Columns}
		}
		values[i] = 0
	}
	return nil
}

func (r *reader) Close() error {
	var err error
	for _, part := range r.segments {
		err = errors.Join(err, part.Close())
	}
	return err
}

// WithChannels gives other electrodes to a recording that this package opened. The two share
// their files: close either, once.
func WithChannels(rec Recording, channels []Channel) (Recording, error) {
	opened, ok := rec.(*reader)
	if !ok {
		return nil, fmt.Errorf("cannot replace the channels of a %T", rec)
	}
	for _, channel := range channels {
		if channel.Column < 0 || channel.Column >= opened.info.Columns {
			return nil, fmt.Errorf("the channel map uses channel %d, but the recording has %d", channel.Column, opened.info.Columns)
		}
	}
	replaced := *opened
	replaced.info.Channels = slices.Clone(channels)
	return &replaced, nil
}
