package mixture

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

// reference is textbook EM in float64, from labels.
type reference struct {
	problem         Problem
	options         Options
	points, spreads [][]float64 // each feature's mean and variance under its mask

	background    float64
	weights       []float64
	means         [][]float64
	covariances   []*mat.SymDense
	shares        [][]float64 // n × (k+1)
	logLikelihood []float64
	distances     [][]float64 // n × k
	likeliest     []int       // Gaussian
}

func fitReference(p Problem, o Options) *reference {
	r := &reference{problem: p, options: o, background: float64(o.Outliers)}
	for i, label := range p.Labels {
		point, spread, shares := make([]float64, o.Dims), make([]float64, o.Dims), make([]float64, p.Components+1)
		for f := range point {
			x, m := float64(p.Points[i*o.Dims+f]), 1.0
			if p.Mask != nil {
				m = float64(p.Mask[i*o.Dims+f])
			}
			point[f], spread[f] = m*x, m*x*x+(1-m)-m*x*m*x
		}
		if label >= 0 {
			shares[label] = 1
		}
		r.points, r.spreads, r.shares = append(r.points, point), append(r.spreads, spread), append(r.shares, shares)
	}
	for step := range 1 + o.DiagonalSteps + o.FullSteps {
		r.maximize(o.DiagonalSteps > 0 && step <= o.DiagonalSteps, step > 0)
		r.expect()
	}
	return r
}

func (r *reference) maximize(diagonal, learnBackground bool) {
	d, prior := r.options.Dims, float64(r.options.PriorPoints)
	r.weights, r.means, r.covariances = nil, nil, nil
	for c := range r.problem.Components {
		count, mean, covariance := 0.0, make([]float64, d), mat.NewSymDense(d, nil)
		for i, point := range r.points {
			count += r.shares[i][c]
			floats.AddScaled(mean, r.shares[i][c], point)
		}
		floats.Scale(1/max(count, 1e-300), mean)
		for a := range d {
			for b := a; b < d && (b == a || !diagonal); b++ {
				var sum float64
				for i, point := range r.points {
					sum += r.shares[i][c] * (point[a] - mean[a]) * (point[b] - mean[b])
					if a == b {
						sum += r.shares[i][c]*r.spreads[i][a] + prior/float64(len(r.points))
					}
				}
				covariance.SetSym(a, b, sum/(count+prior))
			}
		}
		r.weights, r.means, r.covariances = append(r.weights, count), append(r.means, mean), append(r.covariances, covariance)
	}
	total := floats.Sum(r.weights)
	if learnBackground && r.options.Outliers > 0 {
		r.background = max(float64(r.options.Outliers), min(1-total/float64(len(r.points)), 0.5))
	}
	floats.Scale((1-r.background)/total, r.weights)
}

func (r *reference) expect() {
	k, logDensity := r.problem.Components, math.Log(r.background)
	for f := range r.options.Dims {
		var column []float64
		for _, point := range r.points {
			column = append(column, point[f])
		}
		logDensity -= math.Log(slices.Max(column) - slices.Min(column) + 6)
	}
	r.distances, r.logLikelihood, r.likeliest = make([][]float64, len(r.points)), nil, nil
	for c := range k {
		normal, _ := distmv.NewNormal(r.means[c], r.covariances[c], nil)
		var precision mat.Dense
		if err := precision.Inverse(r.covariances[c]); err != nil {
			panic(err)
		}
		peak := normal.LogProb(r.means[c])
		for i, point := range r.points {
			distance := 2 * (peak - normal.LogProb(point))
			for f, spread := range r.spreads[i] {
				distance += spread * precision.At(f, f)
			}
			r.distances[i], r.shares[i][c] = append(r.distances[i], distance), math.Log(r.weights[c])+peak-distance/2
		}
	}
	for i, shares := range r.shares {
		shares[k] = logDensity
		for c := range shares {
			bit := uint32(1) << c
			if c == k {
				bit = AllowOutlier
			}
			if r.problem.Allowed != nil && r.problem.Allowed[i]&bit == 0 {
				shares[c] = math.Inf(-1)
			}
		}
		total := floats.LogSumExp(shares)
		r.logLikelihood, r.likeliest = append(r.logLikelihood, total), append(r.likeliest, floats.MaxIdx(shares[:k]))
		for c := range shares {
			shares[c] = math.Exp(shares[c] - total)
		}
	}
}
