package metrics

import (
	"sync"
	"sync/atomic"
)

// The trains that are kept hold at most cachedSpikes times, or are one neighbourhood's worth if that is more.
var cachedSpikes, neighbourhoodUnits = 24 << 20, 64

// trainSlot holds a unit's train until the cache needs the room.
type trainSlot struct {
	train  atomic.Pointer[lazy[*Train]]
	weight int // in spike times
}

// trainCache bounds the only cached data that grows with a recording's length. The oldest goes first.
type trainCache struct {
	sync.Mutex
	slots  []*trainSlot
	weight int
}

func (c *trainCache) get(slot *trainSlot, read func() *Train) *Train {
	held := slot.train.Load()
	if held == nil {
		held = c.admit(slot)
	}
	return held.get(read)
}

func (c *trainCache) admit(slot *trainSlot) *lazy[*Train] {
	c.Lock()
	defer c.Unlock()
	if slot.train.CompareAndSwap(nil, &lazy[*Train]{}) {
		c.slots, c.weight = append(c.slots, slot), c.weight+slot.weight
	}
	for c.weight > cachedSpikes && len(c.slots) > neighbourhoodUnits {
		c.slots[0].train.Store(nil)
		c.slots, c.weight = c.slots[1:], c.weight-c.slots[0].weight
	}
	return slot.train.Load()
}
