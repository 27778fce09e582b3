package compute

import (
	"math/bits"

	"winnow/compute/tile"
)

// leastShare is the responsibility up to which a point is left out of a component's sums. Most
// points then count for one or two components, however many there are.
const leastShare = 1e-5

// MixtureStart says what an M-step works from.
type MixtureStart int32

// What an M-step works from.
const (
	FromShares     MixtureStart = iota // the last Expect
	FromLabels                         // Labels, with Means near each component's points
	FromComponents                     // StartWeights, Means and Covariances; needs no SumMoments
)

// SumMoments is the first half of EM's M-step: each block of points' weighted count, sums and
// scatter about each component's mean.
type SumMoments struct {
	*Mixtures
	Diagonal bool
	Start    MixtureStart
	Portion  Portion // of each problem's blocks × components
}

func (p MixtureProblem) records() int { return p.blocks() * p.components() }

// momentSums gathers a component's points, and sums them 64 or more at a time.
type momentSums struct {
	stride                       int // Width rounded up to 16
	mean, sums, scatter, centred []float32
	weights                      []float32
	index                        []int32
}

func (k SumMoments) onCPU(s *scratch) {
	d, stride := k.Padded(), ceilDiv(k.Width(), 16)*16
	work := momentSums{
		stride: stride, mean: s.floats(stride), sums: s.floats(stride), scatter: s.floats(d * stride),
		centred: s.floats(2 * tile.Size * stride), weights: s.floats(2 * tile.Size), index: scratchOf[int32](s, 2*tile.Size),
	}
	clear(work.mean)
	for _, p := range k.problems() {
		for record := k.Portion.Index; record < p.records(); record += k.Portion.stride() {
			k.sumBlock(&work, p, record/p.components(), record%p.components())
		}
	}
}

func (k SumMoments) sumBlock(work *momentSums, p MixtureProblem, block, c int) {
	d := k.Padded()
	copy(work.mean, p.ofComponent(k.Means, c, d))
	clear(work.sums)
	clear(work.scatter)
	var count float64
	first, end := block*int(p.BlockTiles), min((block+1)*int(p.BlockTiles), p.tiles())
	for t, n := first, 0; t < end; t++ {
		shares := &k.Shares.Host()[int(p.FirstShare)+t*p.components()+c]
		var members uint64
		if k.Start == FromLabels {
			for i, label := range ofTile(k.Labels, p, t) {
				members |= uint64(oneIf(label == int32(c))) << i
			}
		} else {
			members = tile.Above(shares, leastShare)
		}
		for members &= 1<<(int(p.Points)-t*tile.Size) - 1; members != 0; members &= members - 1 {
			i, weight := bits.TrailingZeros64(members), float32(1)
			if k.Start != FromLabels {
				weight = shares[i]
			}
			work.index[n], work.weights[n] = int32(t*tile.Size+i), weight
			count += float64(weight)
			n++
		}
		if n >= tile.Size || t == end-1 && n > 0 {
			k.addGathered(work, p, n)
			n = 0
		}
	}
	dst := k.partial(p, block, c, k.momentsSize())
	for row := range d {
		copy(dst[row*d:][:d], work.scatter[row*work.stride:])
	}
	copy(dst[d*d:], work.sums[:k.Width()])
	dst[d*d+k.Width()] = float32(count)
}

func (k SumMoments) addGathered(work *momentSums, p MixtureProblem, n int) {
	tile.Centre(work.centred, work.sums, work.mean, k.pointsOf(p), work.weights, work.index[:n], k.Width())
	for row := 0; row < k.Dims; row += 4 {
		for column := row &^ 15; column >= 0; column -= 16 {
			tile.AddOuter(work.scatter[row*work.stride+column:], work.centred[row:], work.centred[column:], n, work.stride)
			if k.Diagonal {
				break
			}
		}
	}
}

func (k SumMoments) onGPU(l launcher) {
	const threads = 128 // each takes 4 × 4 of the scatter, or 4 of the sums
	quads := k.Padded() / 4
	tasks := quads*(quads+1)/2 + k.Width()/4 + 1
	if k.Diagonal {
		tasks = quads + k.Width()/4 + 1
	}
	k.launch(l, "mixture_moments", k.Portion, ceilDiv(tasks, threads), MixtureProblem.records,
		mixtureConstants{diagonal: oneIf(k.Diagonal), start: int32(k.Start)},
		k.Points.memory, k.Shares.memory, k.Labels.memory, k.Means.memory, k.partials.memory)
}
