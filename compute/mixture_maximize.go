package compute

import "math"

const (
	leastCount    = 1e-3 // a component with fewer points is empty, and stays so
	leastVariance = 1e-6
	mostOutliers  = 0.5
)

// Maximize is the second half of EM's M-step. It adds the blocks of SumMoments, sets Weights, Means
// and Covariances, and factors the covariances for Expect.
type Maximize struct {
	*Mixtures
	Diagonal    bool
	Start       MixtureStart
	PriorPoints float32 // Σ = (scatter + PriorPoints·I)/(count + PriorPoints); positive
	Outliers    float32 // the background's least weight; 0 for no background
	Portion     Portion // of each problem's components
}

func (k Maximize) onCPU(s *scratch) {
	d := k.Padded()
	moments, pivotRow, counts := scratchOf[float64](s, k.momentsSize()), scratchOf[float64](s, d), scratchOf[float64](s, MaxComponents)
	for _, p := range k.problems() {
		total := k.count(counts[:p.Components], p)
		background := float64(k.Outliers)
		if background > 0 && k.Start != FromLabels {
			background = max(background, min(1-total/float64(p.Points), mostOutliers))
		}
		for c := k.Portion.Index; c < p.components(); c += k.Portion.stride() {
			matrix, floor := moments[:d*d], leastVariance
			if k.Start == FromComponents {
				for i, value := range p.ofComponent(k.Covariances, c, d*d) {
					matrix[i] = float64(value)
				}
			} else {
				k.addPartials(moments, p, p.blocks(), c)
				k.estimate(moments, p.ofComponent(k.Means, c, d), counts[c])
				floor = float64(k.PriorPoints) / (counts[c] + float64(k.PriorPoints))
			}
			k.publish(p.ofComponent(k.Covariances, c, d*d), matrix)
			logDeterminant := k.invertRoot(matrix, pivotRow, floor)

			factor, weight := p.ofComponent(k.factors, c, k.factorSize()), 0.0
			k.pack(factor, matrix, p.ofComponent(k.Means, c, d))
			factor[0], factor[1] = emptyCost, barredCost
			if counts[c] >= leastCount {
				weight = (1 - background) * counts[c] / total
				factor[0] = float32(float64(k.Dims)*math.Log(2*math.Pi) + logDeterminant - 2*math.Log(weight))
			}
			if background > 0 {
				factor[1] = 2 * (p.LogVolume - float32(math.Log(background)))
			}
			p.ofComponent(k.Weights, c, 1)[0] = float32(weight)
		}
	}
}

// count finds how many points each component has.
func (k Maximize) count(counts []float64, p MixtureProblem) (total float64) {
	size := k.momentsSize()
	for c := range counts {
		counts[c] = 0
		if k.Start == FromComponents {
			counts[c] = float64(p.ofComponent(k.StartWeights, c, 1)[0]) * float64(p.Points)
		} else {
			for block := range p.blocks() {
				counts[c] += float64(k.partial(p, block, c, size)[size-4])
			}
		}
		total += counts[c]
	}
	return total
}

// estimate moves the mean, and turns the lower triangle of the scatter into that of the covariance.
func (k Maximize) estimate(moments []float64, mean []float32, count float64) {
	d, prior := k.Padded(), float64(k.PriorPoints)
	sums, scale, perPoint := moments[d*d:], 1/(count+prior), 0.0
	if count >= leastCount {
		perPoint = 1 / count
	}
	for i := range k.Dims {
		row, shift := moments[i*d:][:i+1], sums[i]*perPoint
		row[i] += prior
		if k.Masked {
			row[i] += sums[d+i]
		}
		for j := range row {
			row[j] = (row[j] - shift*sums[j]) * scale
		}
		mean[i] += float32(shift)
	}
}

// publish stores the symmetric matrix that has this lower triangle, made diagonal if need be.
func (k Maximize) publish(dst []float32, matrix []float64) {
	d := k.Padded()
	for i := range k.Dims {
		if k.Diagonal {
			clear(matrix[i*d:][:i])
		}
		for j, value := range matrix[i*d:][:i+1] {
			dst[i*d+j], dst[j*d+i] = float32(value), float32(value)
		}
	}
}

// invertRoot replaces the lower triangle of Σ by the W with WᵀW = Σ⁻¹, and returns log det Σ.
// It is Gaussian elimination that keeps the row operations in the columns it has cleared.
func (k Maximize) invertRoot(matrix, pivotRow []float64, floor float64) (logDeterminant float64) {
	d, product := k.Padded(), 1.0
	for j := range k.Dims {
		row := matrix[j*d:][:j+1]
		pivot := max(row[j], floor)
		if product *= pivot; j%4 == 3 || j == k.Dims-1 {
			logDeterminant, product = logDeterminant+math.Log(product), 1
		}
		row[j] = 1
		if !k.Diagonal {
			copy(pivotRow, row)
			for i, inverse := j+1, 1/pivot; i < k.Dims; i++ {
				below := matrix[i*d:][:i+1]
				pivotRow[i], below[j] = below[j], 0
				multiple := pivotRow[i] * inverse
				for c, value := range pivotRow[:len(below)] {
					below[c] -= multiple * value
				}
			}
		}
		scale := 1 / math.Sqrt(pivot)
		for c := range row {
			row[c] *= scale
		}
	}
	return logDeterminant
}

// pack lays W out as factorSize describes.
func (k Maximize) pack(factor []float32, root []float64, mean []float32) {
	d := k.Padded()
	clear(factor)
	precision, packed := factor[4:][:d], factor[4+d:]
	for i := range k.Dims {
		if k.Diagonal {
			scale := float32(root[i*d+i])
			precision[i], packed[2*i], packed[2*i+1] = scale*scale, scale, scale*mean[i]
			continue
		}
		quad := i / 4
		dst, bias := packed[4*quad*(2*quad+3)+i%4:], 0.0
		for j, value := range root[i*d:][:i+1] {
			dst[4*j+4] = float32(value)
			bias -= value * float64(mean[j])
			precision[j] += float32(value * value)
		}
		dst[0] = float32(bias)
	}
}

func (k Maximize) onGPU(l launcher) {
	k.launch(l, "mixture_maximize", k.Portion, 1, MixtureProblem.components,
		mixtureConstants{diagonal: oneIf(k.Diagonal), start: int32(k.Start), priorPoints: k.PriorPoints, outlier: k.Outliers},
		k.partials.memory, k.StartWeights.memory, k.Weights.memory, k.Means.memory, k.Covariances.memory, k.factors.memory)
}
