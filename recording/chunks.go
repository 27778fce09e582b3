package recording

import (
	"fmt"
	"slices"
	"sync"

	"winnow/recording/internal/codec"
)

// chunking cuts frames into stripes of time, and each stripe into chunks of columns.
type chunking struct {
	bounds       []int64 // first frame of each stripe, then the end of the last, with any padding
	columns      int
	chunkColumns int  // the last chunk of a stripe is padded to as many
	width        int  // bytes of a value
	byColumn     bool // a chunk holds one column after another
	stripeBytes  int  // of the largest
}

// evenChunks cuts a segment, whose Samples, Columns and stored type are set, into chunks of one shape.
func (s *segment) evenChunks(path string, frames, columns int64) (chunking, error) {
	if frames < 1 || columns < 1 || columns > MaxColumns || frames > maxStripeBytes || s.Samples/frames >= maxStripes {
		return chunking{}, fmt.Errorf("%s claims %d samples in chunks of %d by %d; the limit is %d chunks along time",
			path, s.Samples, frames, columns, maxStripes)
	}
	bounds := make([]int64, (s.Samples+frames-1)/frames+1)
	for i := range bounds {
		bounds[i] = int64(i) * frames
	}
	return s.chunksAt(path, bounds, int(columns))
}

// chunksAt is evenChunks for stripes of any lengths.
func (s *segment) chunksAt(path string, bounds []int64, chunkColumns int) (chunking, error) {
	c := chunking{bounds: bounds, columns: s.Columns, chunkColumns: chunkColumns, width: s.stored.bytes}
	for i := range len(bounds) - 1 {
		frames := bounds[i+1] - bounds[i]
		if frames < 1 || bounds[0] != 0 || bounds[i+1] < 0 {
			return c, fmt.Errorf("%s is corrupt: its chunk bounds do not rise from 0", path)
		}
		if frames > int64(maxStripeBytes/(c.chunks()*chunkColumns*c.width)) {
			return c, fmt.Errorf("%s has chunks of %d samples, which over all channels pass the limit of %d MiB: save it with shorter chunks",
				path, frames, maxStripeBytes>>20)
		}
		c.stripeBytes = max(c.stripeBytes, c.chunks()*c.chunkBytes(i))
	}
	return c, nil
}

func (c *chunking) chunks() int { return (c.columns + c.chunkColumns - 1) / c.chunkColumns }

func (c *chunking) chunkBytes(stripe int) int {
	return int(c.bounds[stripe+1]-c.bounds[stripe]) * c.chunkColumns * c.width
}

// chunkReader reads frames from chunks that are decoded whole.
type chunkReader struct {
	chunking
	decode   func(dst []byte, stripe, chunk int) error // called concurrently
	close    func() error
	decoding sync.WaitGroup
}

func (r *chunkReader) ReadFrames(dst []byte, first int64) error {
	frameBytes := r.columns * r.width
	index, _ := slices.BinarySearch(r.bounds, first+1)
	last, _ := slices.BinarySearch(r.bounds, first+int64(len(dst)/frameBytes))
	for index--; len(dst) > 0; index++ {
		count := min(len(dst)/frameBytes, int(r.bounds[index+1]-first))
		held := cache.hold(r, index, last-1)
		if held.err == nil {
			r.gather(dst[:count*frameBytes], held.data, int(first-r.bounds[index]))
		}
		if cache.release(held); held.err != nil {
			return held.err
		}
		dst, first = dst[count*frameBytes:], first+int64(count)
	}
	return nil
}

// gather fills dst with the frames of a decoded stripe from one on.
func (r *chunkReader) gather(dst, stripe []byte, first int) {
	frameBytes, rowBytes, chunkBytes := r.columns*r.width, r.chunkColumns*r.width, len(stripe)/r.chunks()
	switch {
	case r.byColumn || r.chunkColumns == 1:
		interleave(dst, stripe[first*r.width:], r.columns, r.width, chunkBytes/r.chunkColumns)
		return
	case r.chunkColumns == r.columns:
		copy(dst, stripe[first*frameBytes:])
		return
	}
	const stepFrames = 64
	for frames := range slices.Chunk(dst, stepFrames*frameBytes) {
		count := len(frames) / frameBytes
		for chunk := range r.chunks() {
			rows, at := stripe[chunk*chunkBytes+first*rowBytes:][:count*rowBytes], chunk*rowBytes
			if at+rowBytes <= frameBytes {
				copyRows(frames[at:], rows, rowBytes, frameBytes)
				continue
			}
			for i := range count { // without the padding
				copy(frames[i*frameBytes:][at:frameBytes], rows[i*rowBytes:])
			}
		}
		first += count
	}
}

func (r *chunkReader) Close() error {
	cache.forget(r)
	return r.close()
}

// runDecoders fills dst by decoding src with each decoder in turn.
func runDecoders(dst, src []byte, steps []codec.Decoder) error {
	switch len(steps) {
	case 0:
		return codec.Copy(dst, src)
	case 1:
		return steps[0](dst, src)
	}
	between, release := borrow(len(dst))
	defer release()
	if err := steps[0](between, src); err != nil {
		return err
	}
	return runDecoders(dst, between, steps[1:])
}

// packedLimit is more than any compressor makes of that many bytes.
func packedLimit(decodedBytes int) int64 { return int64(decodedBytes) + int64(decodedBytes)/8 + 1<<16 }
