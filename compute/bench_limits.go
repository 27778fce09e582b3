package compute

import "winnow/compute/tile"

// Copy copies a buffer to one as long, to measure memory bandwidth.
type Copy struct{ From, To Buffer[[4]float32] }

func (k Copy) onCPU(*scratch) { copy(k.To.Host(), k.From.Host()) }

func (k Copy) onGPU(l launcher) {
	l.launch("bench_limits", spread(ceilDiv(k.From.Len(), 1024)), [2]int32{int32(k.From.Len())}, []*memory{k.From.memory, k.To.memory}, 0)
}

// SpinFlops is the number of operations in a round of Spin.
const SpinFlops = 192

// Spin does Rounds ≥ 1 rounds of multiply-adds for each element of Out, to measure their rate.
// What it writes means nothing.
type Spin struct {
	Out    Buffer[[4]float32]
	Rounds int
}

func (k Spin) onCPU(*scratch) { k.Out.Host()[0][0] = tile.Spin(k.Rounds*k.Out.Len(), 0.5) }

func (k Spin) onGPU(l launcher) {
	l.launch("bench_limits", spread(ceilDiv(k.Out.Len(), 256)), [2]int32{int32(k.Out.Len()), int32(k.Rounds)}, []*memory{nil, k.Out.memory}, 1)
}
