package compute

import (
	"context"
	"sync"
)

// In multiply-adds: a dispatch takes a few milliseconds on a small GPU and a tenth of a second on
// a core, and a submission stays far below a desktop's watchdog.
const (
	dispatchWork   = 1 << 32
	submissionWork = 1 << 37
)

// Crew is a stream that can also spread a kernel that has a Portion: over several cores on the
// CPU, and over short dispatches on any device.
type Crew struct {
	Stream
	others []Stream
	queued int // multiply-adds since the last Wait
}

// NewCrew makes a crew that has, on the CPU, that many cores.
func NewCrew(device Device, cores int) *Crew {
	c := &Crew{Stream: device.NewStream()}
	for len(c.others)+1 < cores && !device.Info().GPU {
		c.others = append(c.others, device.NewStream())
	}
	return c
}

// Spread runs all the portions of a kernel that takes about that many multiply-adds. It stops
// short once ctx is done, so check ctx as well as Wait.
func (c *Crew) Spread(ctx context.Context, work int, kernel func(Portion) Kernel) {
	streams := len(c.others) + 1
	count := (work/streams/dispatchWork + 1) * streams
	var others sync.WaitGroup
	defer others.Wait()
	for first, stream := range c.others {
		others.Go(func() {
			for i := first + 1; i < count && ctx.Err() == nil; i += streams {
				stream.Run(kernel(Portion{Index: i, Count: count}))
			}
		})
	}
	for i := 0; i < count && ctx.Err() == nil; i += streams {
		c.Run(kernel(Portion{Index: i, Count: count}))
		if c.queued += work / count; c.queued > submissionWork {
			if c.queued = 0; c.Stream.Wait() != nil {
				return
			}
		}
	}
}

// Wait finishes what is queued and returns the first error.
func (c *Crew) Wait() error {
	c.queued = 0
	for _, stream := range c.others {
		if err := stream.Wait(); err != nil {
			return err
		}
	}
	return c.Stream.Wait()
}

// Close closes the streams.
func (c *Crew) Close() {
	for _, stream := range c.others {
		stream.Close()
	}
	c.Stream.Close()
}
