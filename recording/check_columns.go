package recording

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The channel count of a bare file shows in two ways. A value is most like the one a frame later,
// which proposes counts. And channels differ, in offset, in noise or in their neighbours, so the
// values repeat their statistics with the period of a frame. A likeness between nearby sites
// mimics the first sign, and interference in step with the clock the second, so a count is only
// refused on evidence that neither explains.

// What counts as clear: a ratio of variances, and a difference of their logs.
const (
	clearlyCloser    = 0.9
	clearlyDifferent = 0.1
)

// series is the values of an excerpt, in file order.
type series struct {
	pieces [][]float64
	starts []int64 // of each, in values from the first frame
}

// values tames artifacts, and what is not finite, by clipping to the range of nearly all values.
func (e *excerpt) values(stored *dtype) *series {
	const mostValues, step = 32 << 10, 61
	s := &series{}
	var some []float64
	for i, piece := range e.pieces {
		values := stored.floats(piece[:min(len(piece), mostValues*stored.bytes)])
		for j, value := range values {
			if !(math.Abs(value) < 1e30) {
				values[j] = 0
			}
			if j%step == 0 {
				some = append(some, values[j])
			}
		}
		s.pieces, s.starts = append(s.pieces, values), append(s.starts, e.starts[i]/int64(stored.bytes))
	}
	slices.Sort(some)
	for _, piece := range s.pieces {
		low, high := some[len(some)/1000], some[len(some)-1-len(some)/1000]
		for j, value := range piece {
			piece[j] = min(max(value, low), high)
		}
	}
	return s
}

// distances gives, by lag, the mean squared difference between values that far apart, relative to
// that between unrelated values. Each piece counts the same.
func (s *series) distances(lags int) []float64 {
	count, size := len(s.pieces[0]), 2
	for size < count {
		size *= 2
	}
	count = min(count, size-lags) // the rest is padding
	fft := fourier.NewFFT(size)
	padded, spectrum := make([]float64, size), make([]complex128, size/2+1)
	power, energy := make([]complex128, size/2+1), make([]float64, count+1)
	for _, piece := range s.pieces {
		mean, deviation := stat.MeanStdDev(piece[:count], nil)
		for i, value := range piece[:count] {
			padded[i] = (value - mean) / cmp.Or(deviation, 1)
			energy[i+1] += padded[i] * padded[i]
		}
		for i, c := range fft.Coefficients(spectrum, padded) {
			power[i] += complex(real(c)*real(c)+imag(c)*imag(c), 0)
		}
	}
	floats.CumSum(energy, energy)
	distances := fft.Sequence(padded, power)[:lags]
	for lag, product := range distances {
		squares := energy[count-lag] + energy[count] - energy[lag]
		distances[lag] = (squares - 2*product/float64(size)) / float64(2*len(s.pieces)*(count-lag))
	}
	return distances
}

// folding is the series cut into frames of one length. It holds, by piece and column, the log
// variance of the values and of their differences at two lags. Variances are blind to a pattern
// that repeats exactly, as interference from the clock does.
type folding [3][][]float64

func (s *series) fold(period, lag int) (f folding) {
	for p, piece := range s.pieces {
		rows := (len(piece) - lag) / period
		sums := make([][6]float64, period)
		column, origin := int(s.starts[p]%int64(period)), piece[0]
		for i, value := range piece[:rows*period] {
			own, near, far, sum := value-origin, piece[i+1]-value, piece[i+lag]-value, &sums[column]
			sum[0], sum[1], sum[2] = sum[0]+own, sum[1]+near, sum[2]+far
			sum[3], sum[4], sum[5] = sum[3]+own*own, sum[4]+near*near, sum[5]+far*far
			if column++; column == period {
				column = 0
			}
		}
		for statistic := range f {
			variances := make([]float64, period)
			for column, sum := range sums {
				variances[column] = max(sum[3+statistic]-sum[statistic]*sum[statistic]/float64(rows), 0)
			}
			floor := floats.Max(variances)*1e-9 + math.SmallestNonzeroFloat32
			for column, variance := range variances {
				variances[column] = math.Log((variance + floor) / float64(rows))
			}
			f[statistic] = append(f[statistic], variances)
		}
	}
	return f
}

// periodic says that the columns differ, by at least that much in log variance, in a way that no shorter
// frame explains. strictness scales how far beyond chance that must be.
func (f folding) periodic(least, strictness float64) bool {
	period := len(f[0][0])
	for factor, rest := 2, period; rest > 1; factor++ {
		if rest%factor != 0 {
			continue
		}
		for rest%factor == 0 {
			rest /= factor
		}
		if !slices.ContainsFunc(f[:], func(byPiece [][]float64) bool { return columnsDiffer(byPiece, period/factor, least, strictness) }) {
			return false
		}
	}
	return period > 1
}

// columnsDiffer applies a t test, over pieces, to each column and the one shift further.
func columnsDiffer(byPiece [][]float64, shift int, least, strictness float64) bool {
	const certain = 200 // t² of one column; chance gives it once in a million times or less
	columns, differences, total, squares := len(byPiece[0]), make([]float64, len(byPiece)), 0.0, 0.0
	for column := range columns {
		for p, piece := range byPiece {
			differences[p] = piece[column] - piece[(column+shift)%columns]
		}
		mean, variance := stat.MeanVariance(differences, nil)
		t2 := mean * mean * float64(len(byPiece)) / (variance + 1e-12)
		if t2 > certain && math.Abs(mean) > 3*least {
			return true
		}
		total, squares = total+min(t2, certain), squares+mean*mean
	}
	return total > strictness*2.5*float64(columns)+50 && squares > least*least*float64(columns)
}

// alternates says that most columns are much nearer to the column half a frame on than that is to
// them a frame later, as when the two halves are sampled together.
func (f folding) alternates() bool {
	half, agreeing := len(f[2][0])/2, 0
	for _, piece := range f[2] {
		for column := range half {
			if piece[column+half]-piece[column] > 3*clearlyDifferent {
				agreeing++
			}
		}
	}
	return 4*agreeing > 3*half*len(f[2])
}

// roughness is the mean log variance of the differences at the folding's lag.
func (f folding) roughness() float64 { return stat.Mean(slices.Concat(f[2]...), nil) }

// deepestDips are the lags at which values are more alike than at the lags beside, the most alike first.
func deepestDips(distance []float64) (dips []int) {
	const most, shallowest = 12, 0.98
	depth := func(lag int) float64 { return distance[lag] / min(distance[lag-1], distance[lag+1]) }
	for lag := 2; lag < len(distance)-1; lag++ {
		if depth(lag) < shallowest {
			dips = append(dips, lag)
		}
	}
	slices.SortFunc(dips, func(a, b int) int { return cmp.Compare(depth(a), depth(b)) })
	dips = dips[:min(len(dips), most)]
	slices.SortFunc(dips, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	return dips
}

// likelyColumns gives the channel count that the data suggest, or 0 if they do not clearly speak
// against the given one. Give 0 if there is none.
func (s *series) likelyColumns(given int) int {
	const leastPieces, leastFrames, mostLags = 8, 8, 2200
	if len(s.pieces) < leastPieces {
		return 0
	}
	lags := min(mostLags, len(s.pieces[0])/leastFrames)
	if lags < 16 || given >= lags {
		return 0
	}
	distance := s.distances(lags)
	dips := deepestDips(distance)
	closest := append(dips, 2)[0]
	// Values grow apart with every frame, so lags that fall together again span less than a frame.
	spansMore := func(count, part int) bool {
		return count == 2*part && s.fold(count, part).alternates() || distance[count] < clearlyCloser*distance[count-part] &&
			s.fold(count, count).roughness()-s.fold(count, count-part).roughness() < math.Log(clearlyCloser)
	}
	// If the given count shows in the data, only a multiple of it can be right instead.
	shows := given > 1 && s.fold(given, closest).periodic(clearlyDifferent/4, 1)
	possible := func(count int) bool {
		switch {
		case count < 2 || count >= lags || count == given:
			return false
		case given > 0 && count%given == 0:
			return spansMore(count, given)
		case given > 0 && given%count == 0 && count == closest && distance[given] > 1.3*distance[count]:
			return !s.fold(given, count).periodic(3*clearlyDifferent, 1)
		case given > 0 && given%count == 0:
			return !shows && distance[given] > 1.02*distance[given-count]
		}
		// Among many columns with few frames each, some count seems periodic by chance.
		return !shows && !(given == closest && distance[given] < clearlyCloser*distance[count])
	}
	candidates := slices.Concat(dips, []int{given - 1, given + 1, given / 2, 2 * given, 2, 4, 8, 16, 32, 64, 128, 256, 384, 385})
	likely := 0
	for _, count := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		isDip, strictness := slices.Contains(dips, count), 4.0
		if isDip {
			strictness = 1
		}
		switch {
		case likely > 0 && count == given && count%likely == 0 && spansMore(count, likely):
			likely = 0
		case !possible(count):
		case likely > 0 && count%likely == 0 && slices.Contains(dips, likely):
			if (isDip || count == 2*likely) && spansMore(count, likely) {
				likely = count
			}
		case count == closest && distance[count] < distance[1] && (given == 0 || distance[count] < clearlyCloser*distance[given]):
			likely = count // even if all channels are alike
		case s.fold(count, closest).periodic(clearlyDifferent, strictness):
			likely = count
		}
	}
	if likely == 0 && !shows && given > 1 && !slices.Contains(dips, given) && distance[1] < distance[given]/2 && distance[1] < distance[2] {
		return 1
	}
	return likely
}
