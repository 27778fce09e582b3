package recording

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Bounds of the decoded stripes that are kept.
const (
	readAheadBytes  = 512 << 20
	leastCacheBytes = 64 << 20
	mostStripes     = 256
)

// stripe is the decoded chunks of one stretch of time.
type stripe struct {
	source *chunkReader
	index  int
	data   []byte
	err    error
	ready  chan struct{}

	holders int   // readers, and the decoder
	age     int64 // the oldest goes first
	asked   bool  // by a reader, not only by read-ahead
}

// stripeCache lets concurrent readers share each decoding, and decodes ahead of those that move forward.
type stripeCache struct {
	mutex   sync.Mutex
	stripes []*stripe
	clock   int64 // counts decodings
}

var (
	// One cache serves the process, so that its bound holds for any number of segments and recordings.
	cache    stripeCache
	decoders = sync.OnceValue(func() chan struct{} { return make(chan struct{}, runtime.GOMAXPROCS(0)) })
)

// hold gives a stripe once it is decoded, to be released. The caller will go on up to stripe last.
func (c *stripeCache) hold(source *chunkReader, index, last int) *stripe {
	depth := max(1, min(cap(decoders()), readAheadBytes/source.stripeBytes))
	keep := max(2*depth+2, min(mostStripes, leastCacheBytes/source.stripeBytes))

	c.mutex.Lock()
	held := c.start(source, index, keep)
	held.holders, held.age, held.asked = held.holders+1, c.clock, true
	// Read-ahead grows with the run of stripes asked for so far, so scattered reads cause none.
	run := 0
	for ; run <= depth; run++ {
		if before := c.find(source, index-run-1); before == nil || !before.asked {
			break
		}
	}
	for next := index + 1; next <= min(max(last, index+2*(run-1)), index+depth, len(source.bounds)-2); next++ {
		if ahead := c.start(source, next, keep); !ahead.asked {
			ahead.age = c.clock + int64(depth)
		}
	}
	c.mutex.Unlock()

	<-held.ready
	return held
}

func (c *stripeCache) release(held *stripe) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if held.holders--; held.err != nil { // the fault may pass, as on a network drive
		c.stripes = slices.DeleteFunc(c.stripes, func(s *stripe) bool { return s == held })
	}
}

func (c *stripeCache) find(source *chunkReader, index int) *stripe {
	for _, s := range slices.Backward(c.stripes) {
		if s.index == index && s.source == source {
			return s
		}
	}
	return nil
}

// start finds a stripe or begins to decode it, in the memory of the oldest beyond keep.
func (c *stripeCache) start(source *chunkReader, index, keep int) *stripe {
	if found := c.find(source, index); found != nil {
		return found
	}
	var buffer []byte
	for len(c.stripes) >= keep {
		oldest := slices.MinFunc(c.stripes, func(a, b *stripe) int {
			return cmp.Or(cmp.Compare(a.holders, b.holders), cmp.Compare(a.age, b.age))
		})
		if oldest.holders > 0 {
			break
		}
		buffer, c.stripes = oldest.data, slices.DeleteFunc(c.stripes, func(s *stripe) bool { return s == oldest })
	}
	c.clock++
	s := &stripe{source: source, index: index, ready: make(chan struct{}), holders: 1, age: c.clock}
	c.stripes = append(c.stripes, s)
	source.decoding.Go(func() {
		data, err := source.decodeStripe(index, buffer)
		c.mutex.Lock()
		s.data, s.err = data, err
		c.mutex.Unlock()
		c.release(s)
		close(s.ready)
	})
	return s
}

// decodeStripe decodes a stripe's chunks side by side, in buffer if that is large enough.
func (r *chunkReader) decodeStripe(index int, buffer []byte) ([]byte, error) {
	size := r.chunkBytes(index)
	if cap(buffer) < r.chunks()*size {
		buffer = make([]byte, r.stripeBytes)
	}
	var group errgroup.Group
	for chunk := range r.chunks() {
		decoders() <- struct{}{}
		group.Go(func() error {
			defer func() { <-decoders() }()
			return r.decode(buffer[chunk*size:][:size:size], index, chunk)
		})
	}
	return buffer[:r.chunks()*size], group.Wait()
}

func (c *stripeCache) forget(source *chunkReader) {
	source.decoding.Wait()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stripes = slices.DeleteFunc(c.stripes, func(s *stripe) bool { return s.source == source })
}
