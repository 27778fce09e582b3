package compute

import "winnow/compute/tile"

// Limits of one mixture.
const (
	MaxComponents    = 64
	MaxMixturePoints = 4_000_000 // its tiles must fit one side of a grid
)

// AllowOutlier is the bit of Mixtures.Allowed that admits the background.
const AllowOutlier uint32 = 1 << 31

// A cost is −2 log(weight × density).
const (
	emptyCost  = 1e20 // of a component without points
	barredCost = 1e30 // of one that a point may not join
)

// MixtureProblem places one problem in the buffers of Mixtures. mixture.glsl mirrors it.
type MixtureProblem struct {
	Points, Components int32
	FirstTile          int32
	FirstComponent     int32
	FirstShare         int32   // row of Shares
	FirstPartial       int32   // value of Partials
	BlockTiles         int32   // tiles whose moments are summed in float32
	BatchSize          int32   // of e-means, a multiple of 64
	Rate               float32 // e-means' first α
	LogVolume          float32 // of the uniform background
}

func (p MixtureProblem) tiles() int  { return ceilDiv(int(p.Points), tile.Size) }
func (p MixtureProblem) blocks() int { return ceilDiv(p.tiles(), int(p.BlockTiles)) }

// MixtureSize counts what the buffers of Mixtures must hold.
type MixtureSize struct{ Problems, Tiles, Components, Shares, Partials int }

// Add makes room for a problem of n ≥ 1 points like those of set and k components, and places it.
// Its blocks and batches depend on nothing else, so neither do its results.
func (size *MixtureSize) Add(set PointSet, n, k int) MixtureProblem {
	const mostBlocks = 256
	p := MixtureProblem{
		Points: int32(n), Components: int32(k),
		FirstTile: int32(size.Tiles), FirstComponent: int32(size.Components),
		FirstShare: int32(size.Shares), FirstPartial: int32(size.Partials),
	}
	p.BlockTiles = int32(max(16, set.Padded()/2, ceilDiv(p.tiles(), mostBlocks)))
	p.BatchSize, p.Rate = eMeansSchedule(n, k)
	size.Problems++
	size.Tiles += p.tiles()
	size.Components += k
	size.Shares += p.tiles() * k
	size.Partials += k * max(p.blocks()*set.momentsSize(), ceilDiv(int(p.BatchSize), eMeansChunk)*set.tallySize())
	return p
}

// Bytes is what Mixtures of this size take on the device, in all and in their largest buffer.
func (size MixtureSize) Bytes(set PointSet) (total, largest int64) {
	slots, d := size.Tiles*tile.Size, set.Padded()
	for _, values := range []int{
		slots*set.Width() + tile.Slack, slots * set.Width(), size.Shares * tile.Size, size.Partials,
		size.Components * (d*d + d + 2 + set.tallySize()), size.Components * set.factorSize(),
		4*slots + size.Problems*sizeOf[MixtureProblem]()/4,
	} {
		total, largest = total+4*int64(values), max(largest, 4*int64(values))
	}
	return total, largest
}

// Mixtures is a batch of independent Gaussian mixtures with their points. Each problem starts on
// a new tile. D stands for Padded.
type Mixtures struct {
	PointSet
	Count    int // problems in use
	Problems Buffer[MixtureProblem]

	// For each point.
	Allowed       Buffer[uint32]   // bit c admits component c
	Labels        Buffer[int32]    // −1 for none
	LogLikelihood Buffer[float32]  // nats
	Distances     Buffer[float32]  // squared Mahalanobis, to the likeliest component
	Shares        Buffer[tile.Row] // responsibilities: each problem's tiles × components

	// For each component.
	StartWeights Buffer[float32]
	Weights      Buffer[float32]
	Means        Buffer[float32] // D
	Covariances  Buffer[float32] // D × D
	factors      Buffer[float32] // factorSize
	tallies      Buffer[float32] // tallySize

	partials Buffer[float32] // sums over blocks of points, for each block and component
}

// NewMixtures allocates a batch for points like those of set. Shares has a host copy on request.
func NewMixtures(a *Arena, set PointSet, size MixtureSize, pullShares bool) *Mixtures {
	slots, d := size.Tiles*tile.Size, set.Padded()
	set.Points = Shared[float32](a, slots*set.Width()+tile.Slack)
	set.Tiles = Local[tile.Row](a, size.Tiles*set.Width())
	return &Mixtures{
		PointSet:      set,
		Problems:      Shared[MixtureProblem](a, size.Problems),
		Allowed:       Shared[uint32](a, slots),
		Labels:        Shared[int32](a, slots),
		LogLikelihood: Shared[float32](a, slots),
		Distances:     Shared[float32](a, slots),
		Shares:        allocate[tile.Row](a, size.Shares, pullShares),
		StartWeights:  Shared[float32](a, size.Components),
		Weights:       Shared[float32](a, size.Components),
		Means:         Shared[float32](a, size.Components*d),
		Covariances:   Shared[float32](a, size.Components*d*d),
		factors:       Local[float32](a, size.Components*set.factorSize()),
		tallies:       Local[float32](a, size.Components*set.tallySize()),
		partials:      Local[float32](a, size.Partials),
	}
}

// factorSize is the length of what scores points against a component: its constant cost, the
// background's cost and two unused values; the diagonal of the precision; then the factor as
// tile.Whitened or tile.Scaled takes it.
func (p PointSet) factorSize() int {
	d := p.Padded()
	return 4 + d + d*(d/2+3)
}

// momentsSize is the length of a block's weighted sums about a component's mean: the D × D scatter
// (its lower triangle counts), the Width sums, and the sum of weights with three unused values.
func (p PointSet) momentsSize() int { return p.Padded()*p.Padded() + p.Width() + 4 }

// tallySize is the length of e-means' D sums or means followed by up to four counts.
func (p PointSet) tallySize() int { return p.Padded() + 4 }

func (m *Mixtures) problems() []MixtureProblem { return m.Problems.Host()[:m.Count] }

func (m *Mixtures) tileOf(p MixtureProblem, t int) []tile.Row {
	return m.Tiles.Host()[(int(p.FirstTile)+t)*m.Width():][:m.Width()]
}

func (m *Mixtures) pointsOf(p MixtureProblem) []float32 {
	return m.Points.Host()[int(p.FirstTile)*tile.Size*m.Width():]
}

// ofComponent is component c's part of a buffer that has size values for each.
func (p MixtureProblem) ofComponent(b Buffer[float32], c, size int) []float32 {
	return b.Host()[(int(p.FirstComponent)+c)*size:][:size]
}

// ofTile is tile t's part of a buffer that has a value for each point.
func ofTile[T any](b Buffer[T], p MixtureProblem, t int) *[tile.Size]T {
	return (*[tile.Size]T)(b.Host()[(int(p.FirstTile)+t)*tile.Size:])
}

// partial is the sum for a block and a component.
func (m *Mixtures) partial(p MixtureProblem, block, c, size int) []float32 {
	return m.partials.Host()[int(p.FirstPartial)+(block*int(p.Components)+c)*size:][:size]
}

// addPartials adds the blocks' sums for component c in float64.
func (m *Mixtures) addPartials(sums []float64, p MixtureProblem, blocks, c int) {
	clear(sums)
	for block := range blocks {
		for i, value := range m.partial(p, block, c, len(sums)) {
			sums[i] += float64(value)
		}
	}
}

// mixtureConstants are the push constants of every shader that includes mixture.glsl.
type mixtureConstants struct {
	dims, padded, width  int32
	first, stride        int32
	diagonal, start      int32
	constrained, final   int32
	epoch, step          int32
	seed                 uint32
	slack                float32
	priorPoints, outlier float32
}

// launch runs a shader with a column of workgroups for each problem: depth for each of its items.
func (m *Mixtures) launch(l launcher, name string, portion Portion, depth int, items func(MixtureProblem) int,
	constants mixtureConstants, buffers ...*memory,
) {
	most := 0
	for _, p := range m.problems() {
		most = max(most, items(p))
	}
	constants.dims, constants.padded, constants.width = int32(m.Dims), int32(m.Padded()), int32(m.Width())
	constants.first, constants.stride = int32(portion.Index), int32(portion.stride())
	l.launch(name, [3]int{portion.of(most), m.Count, depth}, constants, append([]*memory{m.Problems.memory}, buffers...))
}

func (p MixtureProblem) components() int { return int(p.Components) }
