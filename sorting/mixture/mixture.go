// Package mixture fits Gaussian mixtures to many independent sets of points at once, on a device.
//
// Features are taken to be whitened: noise has about unit variance in each. A fit starts from
// greedy k-means++ and e-means, from labels or from components, takes EM steps with diagonal and
// then with full covariances, and scores every point.
package mixture

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"winnow/compute"
)

// Outlier labels a point that the background explains better than any component.
const Outlier = -1

// Limits of one problem.
const (
	MaxDims       = compute.MaxPointDims
	MaxComponents = compute.MaxComponents
	MaxPoints     = compute.MaxMixturePoints
	// MaxValue bounds a feature's size; float32 barely resolves unit noise beyond it.
	MaxValue = 1e6
)

// AllowOutlier is the bit of Problem.Allowed that lets a point be an outlier.
const AllowOutlier = compute.AllowOutlier

// Problem is a set of n points to fit. It starts from Start if given, else from Labels if given,
// else from e-means.
type Problem struct {
	Points     []float32 // n × Dims
	Components int       // k; those that get no points are empty

	// Mask, n × Dims in [0, 1], makes it masked EM (Kadir, Goodman and Harris, 2014): a feature is
	// as measured with that probability, and otherwise standard normal noise.
	Mask []float32
	// Labels has a component for each point, or a negative number for none.
	Labels []int32
	// Start has k components, such as those of an earlier fit.
	Start []Component
	// Allowed has, for each point, bit c set if it may join component c, and perhaps AllowOutlier.
	// It needs k ≤ 31. A single bit fixes the point's component.
	Allowed []uint32
}

// Options hold for all the problems of a call.
type Options struct {
	Dims int
	Seed uint64
	// DiagonalSteps come before FullSteps. With neither, the start is described with full
	// covariances and the points are scored against it.
	DiagonalSteps, FullSteps int
	// PriorPoints of pure noise join each covariance: Σ = (scatter + PriorPoints·I)/(count +
	// PriorPoints). 0 means Dims.
	PriorPoints float32
	// Outliers is the least weight of a background that is uniform over the points' bounding box,
	// widened by three noise deviations on each side. EM may raise it to a half. 0 leaves it out.
	Outliers float32
	// Responsibilities asks for Result.Responsibilities and Result.Confusion.
	Responsibilities bool
}

// Component is one Gaussian.
type Component struct {
	Weight     float32   // 0 if empty
	Count      int       // points labelled with it
	Mean       []float32 // Dims
	Covariance []float32 // Dims × Dims
}

// Result is a fitted mixture.
type Result struct {
	Components    []Component // numbered as in the start
	OutlierWeight float32     // what the components' weights leave of 1

	Labels        []int32   // the likeliest component, or Outlier
	LogLikelihood []float32 // of each point under its allowed components, in nats
	Distance      []float32 // squared Mahalanobis distance to the likeliest Gaussian
	Total         float64   // sum of LogLikelihood

	Responsibilities []float32 // n × k; the background has the rest of each row's 1
	Confusion        []float64 // k × k: row a sums the responsibilities of the points labelled a
}

func (o Options) check() error {
	switch {
	case o.Dims < 1 || o.Dims > MaxDims:
		return fmt.Errorf("%d features, where 1 to %d are possible", o.Dims, MaxDims)
	case o.DiagonalSteps < 0 || o.FullSteps < 0:
		return errors.New("a negative number of steps")
	case !(o.PriorPoints >= 0 && o.PriorPoints <= MaxPoints):
		return fmt.Errorf("a prior of %v points", o.PriorPoints)
	case !(o.Outliers >= 0 && o.Outliers < 1):
		return fmt.Errorf("an outlier weight of %v, outside [0, 1)", o.Outliers)
	}
	return nil
}

// check looks at sizes; values are checked as they are packed.
func (p *Problem) check(dims int) error {
	n := len(p.Points) / dims
	switch {
	case len(p.Points)%dims != 0:
		return fmt.Errorf("%d values do not make points of %d features", len(p.Points), dims)
	case n > MaxPoints:
		return fmt.Errorf("%d points, where at most %d are possible", n, MaxPoints)
	case p.Components < 1 || p.Components > MaxComponents:
		return fmt.Errorf("%d components, where 1 to %d are possible", p.Components, MaxComponents)
	case p.Mask != nil && len(p.Mask) != len(p.Points):
		return fmt.Errorf("%d mask values for %d features", len(p.Mask), len(p.Points))
	case p.Labels != nil && len(p.Labels) != n:
		return fmt.Errorf("%d labels for %d points", len(p.Labels), n)
	case p.Allowed != nil && len(p.Allowed) != n:
		return fmt.Errorf("%d constraints for %d points", len(p.Allowed), n)
	case p.Allowed != nil && p.Components > 31:
		return fmt.Errorf("constraints on %d components, where at most 31 are possible", p.Components)
	case p.Start != nil && len(p.Start) != p.Components:
		return fmt.Errorf("%d starting components for %d", len(p.Start), p.Components)
	}
	var total float32
	for c, component := range p.Start {
		if err := component.check(dims); err != nil {
			return fmt.Errorf("starting component %d %w", c, err)
		}
		total += component.Weight
	}
	if p.Start != nil && total == 0 {
		return errors.New("every starting component is empty")
	}
	return nil
}

func (c Component) check(dims int) error {
	if len(c.Mean) != dims || len(c.Covariance) != dims*dims {
		return fmt.Errorf("does not have %d features", dims)
	}
	if !(c.Weight >= 0 && c.Weight <= 1) {
		return fmt.Errorf("has a weight of %v", c.Weight)
	}
	covariance := mat.NewSymDense(dims, nil)
	for i, mean := range c.Mean {
		if !(mean >= -MaxValue && mean <= MaxValue) {
			return fmt.Errorf("has a mean of %v", mean)
		}
		for j, value := range c.Covariance[i*dims:][:i+1] {
			covariance.SetSym(i, j, float64(value))
		}
	}
	if !new(mat.Cholesky).Factorize(covariance) {
		return errors.New("has a covariance that is not positive definite")
	}
	return nil
}
