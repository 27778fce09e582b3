package propose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"winnow/sorting/metrics"
)

// SplitProposal is a unit that seems to hold two neurons. A split by EM carries it out, and so does a cut along Axis.
type SplitProposal struct {
	Unit   int32
	Score  float64 // from a half to 1
	Reason string
	Axis   metrics.Axis
	At     float64
}

// Split reports whether a unit has two clusters that neither bursts, drift nor a shared refractory gap explain.
func Split(s *metrics.Sorting, id int32) (SplitProposal, bool) {
	modes := s.Modes(id)
	if !modes.Two() || modes.LogOdds <= 0 {
		return SplitProposal{}, false
	}
	reason := fmt.Sprintf("two clusters %.1f SD apart, the smaller with %s of the spikes", modes.Separation, metrics.Percent(modes.Minor))
	if modes.Timing.Shared < -2 {
		reason += ", and no refractory gap between them"
	}
	return SplitProposal{Unit: id, Score: modes.Distinct(), Reason: reason, Axis: modes.Axes[0], At: modes.At}, true
}

// Splits lists all proposals, the surest first.
func Splits(ctx context.Context, s *metrics.Sorting) ([]SplitProposal, error) {
	all, err := metrics.Each(ctx, s.IDs(), func(id int32) SplitProposal {
		proposal, _ := Split(s, id)
		return proposal
	})
	all = slices.DeleteFunc(all, func(p SplitProposal) bool { return p.Score == 0 })
	slices.SortStableFunc(all, func(a, b SplitProposal) int { return cmp.Compare(b.Score, a.Score) })
	return all, err
}
