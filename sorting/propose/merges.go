// Package propose suggests merges and splits, and says why.
package propose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"winnow/sorting/metrics"
)

// Kind says how two units relate.
type Kind = metrics.Kind

// The kinds. A merge of a DoubleCount should drop the duplicates.
const (
	OverSplit    = metrics.OverSplit
	DriftHandOff = metrics.DriftHandOff
	Burst        = metrics.Burst
	DoubleCount  = metrics.DoubleCount
	Distinct     = metrics.Distinct
)

// Partner is another unit, seen as a candidate for a merge.
type Partner struct {
	Unit, Other int32
	Similarity  float64 // NaN without templates
	Score       float64 // from 0 to 1; above a half, a merge is proposed
	Proposed    bool
	Kind        Kind // Distinct unless proposed
	Reason      string

	logOdds, worth float64
}

// Similar ranks a unit's neighbours: those that may be the same neuron, the likeliest first, then the rest by similarity.
func Similar(s *metrics.Sorting, id int32) []Partner {
	if !s.Has(id) {
		return nil
	}
	// One core only: the screen asks ahead of need, and must keep the others for drawing.
	var partners []Partner
	for _, other := range s.Neighbours(id) {
		partners = append(partners, compare(s, id, other))
	}
	slices.SortStableFunc(partners, likelier)
	return partners
}

// Merges lists each proposed pair once, the likeliest first.
func Merges(ctx context.Context, s *metrics.Sorting) ([]Partner, error) {
	byUnit, err := metrics.Each(ctx, s.IDs(), func(id int32) (proposed []Partner) {
		for _, other := range s.Neighbours(id) {
			if other < id || ctx.Err() != nil {
				continue
			}
			if partner := compare(s, id, other); partner.Proposed {
				proposed = append(proposed, partner)
			}
		}
		return proposed
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	merges := slices.Concat(byUnit...)
	slices.SortStableFunc(merges, likelier)
	return merges, nil
}

func likelier(a, b Partner) int {
	const hopeless = -6
	return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(max(b.logOdds, hopeless), max(a.logOdds, hopeless)), cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(b.logOdds, a.logOdds))
}

func compare(s *metrics.Sorting, id, other int32) Partner {
	const unlike = 0.6
	p := Partner{Unit: id, Other: other, Similarity: s.Similarity(id, other), Kind: Distinct}
	if p.Similarity < unlike {
		if glance := s.Glance(id, other); !glance.Linked() {
			p.Reason, p.logOdds = "different waveforms", math.Inf(-1)
			return p
		}
	}
	pair := s.Pair(id, other)
	p.Score, p.logOdds, p.Proposed = pair.Same(), pair.LogOdds, pair.LogOdds > 0
	if p.Proposed {
		p.Kind, p.Reason, p.worth = pair.Kind, whySame(&pair, id, other), worth(s, &pair, id, other)
	} else {
		p.Reason = whyDistinct(&pair)
	}
	return p
}

// worth ranks proposals: making one neuron whole comes before tidying away a few spikes, a double
// count, or two of the faint clusters that are no single neuron either way.
func worth(s *metrics.Sorting, p *metrics.Pair, id, other int32) float64 {
	const fewSpikes = 15
	n := float64(min(len(s.Spikes(id)), len(s.Spikes(other))))
	worth := p.Same() * n / (n + fewSpikes)
	if p.Kind == DoubleCount {
		worth /= 2
	}
	if m := s.Model(id); m != nil {
		worth *= 1 - 0.8*min(m.Crowded(), s.Model(other).Crowded())
	}
	return worth
}

func whySame(p *metrics.Pair, id, other int32) string {
	switch p.Kind {
	case DoubleCount:
		return fmt.Sprintf("%s of the sparser unit's spikes are within %g ms of the other's", metrics.Percent(p.Doubled), metrics.DoubleMS)
	case Burst:
		if p.Lead < 0 {
			id, other = other, id
		}
		return fmt.Sprintf("unit %d follows unit %d within a few ms, with smaller spikes of a like shape", other, id)
	case DriftHandOff:
		return "one fires when the other is silent; " + shapes(p)
	}
	return shapes(p) + "; " + gap(p)
}

func whyDistinct(p *metrics.Pair) string {
	if p.Shared < -2 {
		return gap(p) + "; " + shapes(p)
	}
	return shapes(p) + "; " + gap(p)
}

func shapes(p *metrics.Pair) string {
	switch {
	case p.ShiftUM > 0:
		return fmt.Sprintf("waveforms %.1f SD apart once %.0f µm of drift is undone", p.Separation, p.ShiftUM)
	case !math.IsNaN(p.Separation):
		return fmt.Sprintf("waveforms %.1f SD apart", p.Separation)
	case !math.IsNaN(p.Similarity):
		return fmt.Sprintf("similarity %.2f", p.Similarity)
	}
	return "no waveforms to compare"
}

func gap(p *metrics.Pair) string {
	counts := fmt.Sprintf(" (%.0f close pairs, %.0f by chance)", p.Gap.Observed, p.Gap.Chance)
	switch {
	case p.Shared > 2:
		return "a shared refractory gap" + counts
	case p.Shared < -2:
		return "no shared refractory gap" + counts
	}
	return "too few spikes for the correlogram to tell"
}
