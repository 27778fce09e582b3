// Package tile holds the CPU loops over points laid out in tiles: 64 points side by side, one
// Row for each feature. Each loop is a variable holding plain Go, which generated AVX2 replaces
// at start-up where the processor has it. Callers pass slices of the exact, non-zero length.
package tile

import "math"

//go:generate go run ./generate -out avx2_amd64.s -stubs avx2_amd64.go -pkg tile

// Size is the number of points in a tile.
const Size = 64

// Row is one value for each point of a tile.
type Row = [Size]float32

// Index is one integer for each point of a tile.
type Index = [Size]int32

// Slack is how far past its last point a row-major array must reach, as loops read whole vectors.
const Slack = 16

// Layout.
var (
	// Gather sets dst[f][i] = points[index[i]·len(dst) + f]; len(dst) is a multiple of 4.
	Gather = gather
	// Extend widens [low, high] to hold the row-major points, and reports whether all are finite.
	// len(low) is their width, a multiple of 4.
	Extend = extend
)

// Squared distances.
var (
	// Euclidean sets dst = Σf (points[f] − centre[f])².
	Euclidean = euclidean
	// Scaled sets dst = base + Σf (factor[2f]·points[f] − factor[2f+1])².
	Scaled = scaled
	// Whitened sets dst = base + |W·points + b|² for a lower triangular W. For each four rows of
	// W, factor holds their b, then their columns up to the diagonal block's last.
	Whitened = whitened
	// AddWeighted adds Σf weights[f]·rows[f] to dst.
	AddWeighted = addWeighted
)

// Choices among rows.
var (
	// Least finds each point's least value among rows, and the first row that has it.
	Least = least
	// Softmax takes exp((floor − costs[c])/2) for all costs, which it overwrites, puts their sum
	// in total, and the shares of the first len(dst) in dst. No cost is below floor.
	Softmax = softmax
	// Above has bit i set where row[i] > level.
	Above = above
	// Discount sets dst = min(weights, max(distances − slack, distances/64)) and adds it to sums.
	Discount = discount
)

// Sums over listed row-major points.
var (
	// AddPoints adds point index[i] to row labels[i] of sums; both are width wide, a multiple of 4.
	AddPoints = addPoints
	// Centre sets row i of dst to √weights[i]·(point index[i] − mean), and adds weights[i] times the
	// same difference to sums. Rows of dst, mean and sums have one length: width rounded up to 16.
	Centre = centre
	// AddOuter adds Σi left[i·stride + r]·right[i·stride + c] over n rows to dst[r·stride + c],
	// for r < 4 and c < 16.
	AddOuter = addOuter
)

// Neighbour search.
var (
	// NearBox has bit i set where point i's squared distance to the box is below limits[i].
	// The box holds a low and a high bound for each feature.
	NearBox = nearBox
	// Reach sets dst to the largest of the Euclidean value, floors and floor, and returns the
	// points that are then below limit and not in the group.
	Reach = reach
)

// Welford sets the mean and sum of squared deviations of each column of rows.
var Welford = welford

// Spin does 192·n floating-point operations that wait on no memory, to measure their rate.
var Spin = spin

func gather(dst []Row, points []float32, index *Index) {
	for i, point := range index {
		for f, x := range points[int(point)*len(dst):][:len(dst)] {
			dst[f][i] = x
		}
	}
}

func extend(low, high, points []float32) bool {
	var poison float32
	for ; len(points) > 0; points = points[len(low):] {
		for f, x := range points[:len(low)] {
			low[f], high[f] = min(low[f], x), max(high[f], x)
			poison += x * 0
		}
	}
	return poison == 0
}

// Fill sets every value of a row.
func Fill(dst *Row, value float32) {
	for i := range dst {
		dst[i] = value
	}
}

func euclidean(dst *Row, points []Row, centre []float32) {
	clear(dst[:])
	for f := range points {
		row, c := &points[f], centre[f]
		for i, x := range row {
			dst[i] += (x - c) * (x - c)
		}
	}
}

func scaled(dst *Row, points []Row, factor []float32, base float32) {
	Fill(dst, base)
	for f := range points {
		row, scale, offset := &points[f], factor[2*f], factor[2*f+1]
		for i, x := range row {
			z := scale*x - offset
			dst[i] += z * z
		}
	}
}

func whitened(dst *Row, points []Row, factor []float32, base float32) {
	Fill(dst, base)
	for columns := 4; columns <= len(points); columns += 4 {
		for i := 0; i < Size; i += 2 {
			a0, a1, a2, a3 := factor[0], factor[1], factor[2], factor[3]
			b0, b1, b2, b3 := a0, a1, a2, a3
			for f := range points[:columns] {
				w, a, b := factor[4*f+4:][:4], points[f][i], points[f][i+1]
				a0, a1, a2, a3 = a0+w[0]*a, a1+w[1]*a, a2+w[2]*a, a3+w[3]*a
				b0, b1, b2, b3 = b0+w[0]*b, b1+w[1]*b, b2+w[2]*b, b3+w[3]*b
			}
			dst[i] += a0*a0 + a1*a1 + a2*a2 + a3*a3
			dst[i+1] += b0*b0 + b1*b1 + b2*b2 + b3*b3
		}
		factor = factor[4*columns+4:]
	}
}

func addWeighted(dst *Row, rows []Row, weights []float32) {
	for f := range rows {
		row, weight := &rows[f], weights[f]
		for i, x := range row {
			dst[i] += weight * x
		}
	}
}

func least(values *Row, labels *Index, rows []Row) {
	*values, *labels = rows[0], Index{}
	for c := range rows {
		for i, value := range &rows[c] {
			if value < values[i] {
				values[i], labels[i] = value, int32(c)
			}
		}
	}
}

func softmax(dst, costs []Row, floor, total *Row) {
	const negligible = -69 // exp of it is 2⁻¹⁰⁰
	clear(total[:])
	for c := range costs {
		for i, cost := range &costs[c] {
			costs[c][i] = 0
			if exponent := (floor[i] - cost) / 2; exponent > negligible {
				costs[c][i] = float32(math.Exp(float64(exponent)))
				total[i] += costs[c][i]
			}
		}
	}
	for c := range dst {
		for i, value := range &costs[c] {
			dst[c][i] = value / total[i]
		}
	}
}

func above(row *Row, level float32) (mask uint64) {
	for i, value := range row {
		if value > level {
			mask |= 1 << i
		}
	}
	return mask
}

func discount(dst, sums, weights, distances *Row, slack float32) {
	for i, distance := range distances {
		dst[i] = min(weights[i], max(distance-slack, distance/64))
		sums[i] += dst[i]
	}
}

func addPoints(sums, points []float32, index, labels []int32, width int) {
	for i, point := range index {
		sum := sums[int(labels[i])*width:][:width]
		for f, x := range points[int(point)*width:][:width] {
			sum[f] += x
		}
	}
}

func centre(dst, sums, mean, points, weights []float32, index []int32, width int) {
	for i, point := range index {
		root, row := float32(math.Sqrt(float64(weights[i]))), dst[i*len(mean):][:len(mean)]
		for f, x := range points[int(point)*width:][:len(mean)] {
			row[f] = root * (x - mean[f])
			sums[f] += root * row[f]
		}
	}
}

func addOuter(dst, left, right []float32, n, stride int) {
	for c := 0; c < 16; c += 2 {
		var a0, a1, a2, a3, b0, b1, b2, b3 float32
		for i := range n {
			l, a, b := left[i*stride:][:4], right[i*stride+c], right[i*stride+c+1]
			a0, a1, a2, a3 = a0+l[0]*a, a1+l[1]*a, a2+l[2]*a, a3+l[3]*a
			b0, b1, b2, b3 = b0+l[0]*b, b1+l[1]*b, b2+l[2]*b, b3+l[3]*b
		}
		for r, pair := range [4][2]float32{{a0, b0}, {a1, b1}, {a2, b2}, {a3, b3}} {
			dst[r*stride+c] += pair[0]
			dst[r*stride+c+1] += pair[1]
		}
	}
}

func nearBox(points []Row, box []float32, limits *Row) (mask uint64) {
	for i, limit := range limits {
		var sum float32
		for f := range points {
			gap := points[f][i] - min(max(points[f][i], box[2*f]), box[2*f+1])
			sum += gap * gap
		}
		if sum < limit {
			mask |= 1 << i
		}
	}
	return mask
}

func reach(dst *Row, points []Row, centre []float32, floors *Row, groups *Index, floor, limit float32, group int32) (mask uint64) {
	euclidean(dst, points, centre)
	for i := range dst {
		if dst[i] = max(dst[i], floors[i], floor); dst[i] < limit && groups[i] != group {
			mask |= 1 << i
		}
	}
	return mask
}

func welford(means, squares *Row, rows []Row) {
	*means, *squares = Row{}, Row{}
	for n := range rows {
		share := 1 / float32(n+1)
		for i, x := range &rows[n] {
			delta := x - means[i]
			means[i] += delta * share
			squares[i] += delta * (x - means[i])
		}
	}
}

func spin(n int, x float32) float32 {
	var a, b, c, d, e, f, g, h float32 = 1, 2, 3, 4, 5, 6, 7, 8
	for range 12 * n {
		a, b, c, d, e, f, g, h = a*x+x, b*x+x, c*x+x, d*x+x, e*x+x, f*x+x, g*x+x, h*x+x
	}
	return a + b + c + d + e + f + g + h
}
