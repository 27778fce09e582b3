package compute

import "winnow/compute/tile"

const (
	seedCandidates = 8
	seedTiles      = 256  // seeds come from at most this many tiles, evenly spaced
	unseededWeight = 1e30 // of every point before the first centre
)

// SeedCentre picks centre number Component of each problem, into Means, by greedy k-means++: it
// draws a few points by their weight and keeps the one that leaves the least total weight.
//
// A point's weight is its squared distance D to the nearest centre so far, less Slack (but at
// least D/64). With Slack above the spread of mere noise, a large cluster that has a centre draws
// few more, and a small distant one is found. Distances holds the weights between calls.
type SeedCentre struct {
	*Mixtures
	Seed      uint32
	Component int
	Slack     float32
}

func (k SeedCentre) onCPU(s *scratch) {
	rows, buffer := scratchOf[tile.Row](s, seedCandidates+3), s.floats(seedTiles)
	distances, discarded, columns, remaining := &rows[0], &rows[1], &rows[2], rows[3:]
	for _, p := range k.problems() {
		if k.Component >= p.components() {
			continue
		}
		column := buffer[:min(p.tiles(), seedTiles)]
		sampled := func(i int) int { return i * p.tiles() / len(column) }
		clear(rows[2:])
		for i := range column {
			weights := ofTile(k.Distances, p, sampled(i))
			if k.Component == 0 {
				tile.Fill(weights, unseededWeight)
				clear(weights[min(int(p.Points)-sampled(i)*tile.Size, tile.Size):])
			}
			for lane, weight := range weights {
				columns[lane] += weight
			}
		}

		var candidates [seedCandidates][]float32
		for c := range candidates {
			draw := uint32(2 * (k.Component*seedCandidates + c))
			lane := drawByWeight(columns[:], keyedHash(draw, ^k.Seed))
			for i := range column {
				column[i] = ofTile(k.Distances, p, sampled(i))[lane]
			}
			point := sampled(drawByWeight(column, keyedHash(draw+1, ^k.Seed)))*tile.Size + lane
			candidates[c] = k.pointsOf(p)[point*k.Width():][:k.Padded()]
		}
		for i := range column {
			points, weights := k.tileOf(p, sampled(i))[:k.Dims], ofTile(k.Distances, p, sampled(i))
			for c, candidate := range candidates {
				tile.Euclidean(distances, points, candidate)
				tile.Discount(discarded, &remaining[c], weights, distances, k.Slack)
			}
		}

		best := 0
		for c := range candidates {
			if sumOf(remaining[c][:]) < sumOf(remaining[best][:]) {
				best = c
			}
		}
		copy(p.ofComponent(k.Means, k.Component, k.Padded()), candidates[best])
		for i := range column {
			weights := ofTile(k.Distances, p, sampled(i))
			tile.Euclidean(distances, k.tileOf(p, sampled(i))[:k.Dims], candidates[best])
			tile.Discount(weights, columns, weights, distances, k.Slack)
		}
	}
}

func sumOf(values []float32) (sum float32) {
	for _, value := range values {
		sum += value
	}
	return sum
}

// drawByWeight turns random bits into an index whose weight is positive, or 0 if there is none.
func drawByWeight(weights []float32, random uint32) (index int) {
	target, before := sumOf(weights)*(float32(random>>8)/(1<<24)), float32(0)
	for i := 0; i < len(weights) && before <= target; i++ {
		if weights[i] > 0 {
			index = i
		}
		before += weights[i]
	}
	return index
}

func (k SeedCentre) onGPU(l launcher) {
	k.launch(l, "emeans_seed", Portion{}, 1, func(MixtureProblem) int { return 1 },
		mixtureConstants{seed: k.Seed, step: int32(k.Component), slack: k.Slack},
		k.Points.memory, k.Tiles.memory, k.Distances.memory, k.Means.memory)
}
