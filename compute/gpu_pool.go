package compute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"winnow/compute/vulkan"
)

// blockPool carves buffers out of blocks and keeps empty blocks for reuse, because the driver's
// allocations are slow and limited in number.
type blockPool struct {
	vk         *vulkan.Device
	onHost     bool
	blockBytes int64 // the least to ask of the driver
	limit      int64 // on all blocks together
	idleLimit  int64 // on the empty ones

	mutex  sync.Mutex
	blocks []*poolBlock
	held   int64
}

type poolBlock struct {
	*vulkan.Block
	size int64
	gaps gapList
}

func (b *poolBlock) empty() bool { return len(b.gaps) == 1 && b.gaps[0].size == b.size }

// lease is a range taken from a pool.
type lease struct {
	vulkan.Range
	pool  *blockPool
	block *poolBlock
}

func (p *blockPool) take(size int64) (lease, error) {
	if l, ok := p.reuse(size); ok {
		return l, nil
	}
	blockBytes := min(p.blockBytes, p.limit/16) // a small budget is not to be lost to slack
	if size > blockBytes/2 {
		blockBytes = size
	}
	l, err := p.grow(blockBytes, size)
	if errors.Is(err, ErrOutOfMemory) {
		p.mutex.Lock()
		p.trim(0)
		p.mutex.Unlock()
		return p.grow(size, size)
	}
	return l, err
}

// reuse takes from the tightest gap.
func (p *blockPool) reuse(size int64) (lease, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var best *poolBlock
	var bestGap int
	for _, b := range p.blocks {
		if b.size > p.blockBytes && b.size > 2*size {
			continue // a small buffer would keep a large block from being released
		}
		for i, g := range b.gaps {
			if g.size >= size && (best == nil || g.size < best.gaps[bestGap].size) {
				best, bestGap = b, i
			}
		}
	}
	if best == nil {
		return lease{}, false
	}
	return lease{best.Range(best.gaps.cut(bestGap, size), size), p, best}, true
}

// grow takes from a new block. It calls the driver unlocked, so that streams can set up side by side.
func (p *blockPool) grow(blockBytes, size int64) (lease, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.held+blockBytes > p.limit {
		const mib = 1 << 20
		return lease{}, fmt.Errorf("%w (%.1f MiB held and %.1f more needed, of %.1f allowed)",
			ErrOutOfMemory, float64(p.held)/mib, float64(blockBytes)/mib, float64(p.limit)/mib)
	}
	p.held += blockBytes
	p.mutex.Unlock()
	block, err := p.vk.Allocate(blockBytes, p.onHost)
	p.mutex.Lock()
	if err != nil {
		p.held -= blockBytes
		return lease{}, gpuError(err)
	}
	b := &poolBlock{block, blockBytes, gapList{{0, blockBytes}}}
	p.blocks = append(p.blocks, b)
	return lease{b.Range(b.gaps.cut(0, size), size), p, b}, nil
}

func (l lease) giveBack() {
	l.pool.mutex.Lock()
	defer l.pool.mutex.Unlock()
	l.block.gaps.add(gap{l.Offset, l.Size})
	if l.block.empty() {
		l.pool.trim(l.pool.idleLimit)
	}
}

// trim releases the empty blocks beyond the first keep bytes of them. The pool is locked.
func (p *blockPool) trim(keep int64) {
	p.blocks = slices.DeleteFunc(p.blocks, func(b *poolBlock) bool {
		if !b.empty() {
			return false
		}
		if b.size <= keep {
			keep -= b.size
			return false
		}
		b.Close()
		p.held -= b.size
		return true
	})
}

func (p *blockPool) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, b := range p.blocks {
		b.Close()
	}
	p.blocks = nil
}

type gap struct{ offset, size int64 }

// gapList is the free space of a block, in order, with neighbours joined.
type gapList []gap

// cut takes size bytes from the front of gap i, and returns their offset.
func (l *gapList) cut(i int, size int64) int64 {
	g := (*l)[i]
	if (*l)[i] = (gap{g.offset + size, g.size - size}); g.size == size {
		*l = slices.Delete(*l, i, i+1)
	}
	return g.offset
}

func (l *gapList) add(g gap) {
	gaps := *l
	from, _ := slices.BinarySearchFunc(gaps, g, func(a, b gap) int { return cmp.Compare(a.offset, b.offset) })
	to := from
	if to < len(gaps) && g.offset+g.size == gaps[to].offset {
		g.size += gaps[to].size
		to++
	}
	if from > 0 && gaps[from-1].offset+gaps[from-1].size == g.offset {
		from--
		g = gap{gaps[from].offset, gaps[from].size + g.size}
	}
	*l = slices.Replace(gaps, from, to, g)
}
