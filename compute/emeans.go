package compute

import (
	"math"

	"winnow/compute/tile"
)

// EMeansEpochs is how often e-means (arXiv 2611.09501) passes over the points.
const EMeansEpochs = 5

// eMeansChunk is how many points of a batch are summed in float32.
const eMeansChunk = 256

// eMeansSchedule gives the batch size, about an eighth of the points, and the paper's α₀.
func eMeansSchedule(n, k int) (batchSize int32, rate float32) {
	size := ceilDiv(n, 8*tile.Size) * tile.Size
	alpha := 0.8244 * math.Pow(float64(k), -0.4617) * math.Pow(float64(min(size, n)), 0.9003) *
		math.Pow(float64(n), -0.4498) * math.Pow(EMeansEpochs, -0.1057)
	return int32(size), float32(min(alpha, 1))
}

// Batches is the number of e-means batches in an epoch.
func (p MixtureProblem) Batches() int { return ceilDiv(int(p.Points), int(p.BatchSize)) }

// chunks is the number of chunks in a batch; 0 past the problem's last.
func (p MixtureProblem) chunks(batch int) int {
	return ceilDiv(max(min(int(p.Points)-batch*int(p.BatchSize), int(p.BatchSize)), 0), eMeansChunk)
}

// AssignBatch is the first half of an e-means step. It gives each point of a shuffled batch to
// its nearest row of Means, the first on a tie, and sums them. The last epoch fills Labels.
type AssignBatch struct {
	*Mixtures
	Seed         uint32
	Epoch, Batch int
	Portion      Portion // of each problem's chunks
}

func (k AssignBatch) onCPU(s *scratch) {
	d, width, size := k.Padded(), k.Width(), k.tallySize()
	points, distances, best := scratchOf[tile.Row](s, width), scratchOf[tile.Row](s, MaxComponents), scratchOf[tile.Row](s, 1)
	indices, allSums := scratchOf[tile.Index](s, 2), s.floats(MaxComponents*width)
	index, nearest := &indices[0], &indices[1]
	for _, p := range k.problems() {
		shuffle, source := NewShuffle(int(p.Points), k.Seed, k.Epoch), k.pointsOf(p)
		centres, labels := k.Means.Host()[int(p.FirstComponent)*d:], k.Labels.Host()[int(p.FirstTile)*tile.Size:]
		sums, end := allSums[:p.components()*width], min((k.Batch+1)*int(p.BatchSize), int(p.Points))
		for chunk := k.Portion.Index; chunk < p.chunks(k.Batch); chunk += k.Portion.stride() {
			var counts [MaxComponents]int32
			clear(sums)
			first := k.Batch*int(p.BatchSize) + chunk*eMeansChunk
			for position := first; position < min(first+eMeansChunk, end); position += tile.Size {
				n := min(end-position, tile.Size)
				shuffle.Fill(index[:n], position)
				clear(index[n:])
				tile.Gather(points, source, index)
				for c := range p.components() {
					tile.Euclidean(&distances[c], points[:k.Dims], centres[c*d:])
				}
				tile.Least(&best[0], nearest, distances[:p.Components])
				tile.AddPoints(sums, source, index[:n], nearest[:n], width)
				for i, c := range nearest[:n] {
					counts[c]++
					if k.Epoch == EMeansEpochs-1 {
						labels[index[i]] = c
					}
				}
			}
			for c := range p.components() {
				dst := k.partial(p, chunk, c, size)
				copy(dst[:d], sums[c*width:])
				dst[d] = float32(counts[c])
			}
		}
	}
}

func (k AssignBatch) onGPU(l launcher) {
	k.launch(l, "emeans_assign", k.Portion, 1, func(p MixtureProblem) int { return p.chunks(k.Batch) },
		mixtureConstants{seed: k.Seed, epoch: int32(k.Epoch), step: int32(k.Batch)},
		k.Points.memory, k.Means.memory, k.Labels.memory, k.partials.memory)
}

// MoveCentres is the second half of an e-means step. For a centre that got b points of mean m,
// N ← (1−α)N + αb and c ← c + (αb/N)(m − c), with α falling on a cosine to a tenth. The very last
// step makes each centre the mean of its points of that epoch. No centre is recycled.
type MoveCentres struct {
	*Mixtures
	Epoch, Batch int
}

func (k MoveCentres) onCPU(s *scratch) {
	d, sums := k.Padded(), scratchOf[float64](s, k.tallySize())
	for _, p := range k.problems() {
		if k.Batch >= p.Batches() {
			continue
		}
		step, last := k.Epoch*p.Batches()+k.Batch, EMeansEpochs*p.Batches()-1
		alpha := p.Rate * float32(0.55+0.45*math.Cos(math.Pi*float64(step)/float64(last)))
		for c := range p.components() {
			centre, tally := p.ofComponent(k.Means, c, d), p.ofComponent(k.tallies, c, len(sums))
			epochMean, epochCount, mass := tally[:d], &tally[d], &tally[d+1]
			if step == 0 {
				*mass = 0
			}
			if k.Batch == 0 {
				clear(tally[:d+1])
			}
			k.addPartials(sums, p, p.chunks(k.Batch), c)
			count := float32(sums[d])
			*mass, *epochCount = (1-alpha)**mass+alpha*count, *epochCount+count
			if count > 0 {
				perPoint, pull, epochPull := 1/sums[d], alpha*count / *mass, count / *epochCount
				for f := range centre {
					mean := float32(sums[f] * perPoint)
					centre[f] += pull * (mean - centre[f])
					epochMean[f] += epochPull * (mean - epochMean[f])
				}
			}
			if step == last && *epochCount > 0 {
				copy(centre, epochMean)
			}
		}
	}
}

func (k MoveCentres) onGPU(l launcher) {
	k.launch(l, "emeans_move", Portion{}, 1, MixtureProblem.components,
		mixtureConstants{epoch: int32(k.Epoch), step: int32(k.Batch)},
		k.partials.memory, k.Means.memory, k.tallies.memory)
}
