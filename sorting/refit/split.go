package refit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"winnow/sorting/metrics"
)

// MaxParts is the most that a split by EM makes at once.
const MaxParts = 8

// SplitEM divides a unit by a Gaussian mixture, into as many parts as it clearly holds if parts is 0,
// and at least two. The largest part comes first.
func (e Editor) SplitEM(ctx context.Context, id int32, parts int) (*Outcome, error) {
	if err := e.checkFeatures(id); err != nil {
		return nil, err
	}
	if parts != 0 && (parts < 2 || parts > MaxParts) {
		return nil, fmt.Errorf("a split makes 2 to %d parts, not %d", MaxParts, parts)
	}
	// Find every clear cluster, undo cuts that went through one, and only then force the number.
	pieces, err := e.divideUpTo(ctx, []*piece{{spikes: e.Sorting.Spikes(id)}}, MaxParts, false)
	if err != nil {
		return nil, err
	}
	if pieces, err = e.divideUpTo(ctx, e.rejoin(pieces, cmp.Or(parts, MaxParts)), parts, true); err != nil {
		return nil, err
	}
	if wanted := max(parts, 2); len(pieces) < wanted {
		return nil, fmt.Errorf("the %d spikes of unit %d are too few or too alike to make %d parts", len(e.Sorting.Spikes(id)), id, wanted)
	}
	d := decision{removed: []int32{id}, pin: Fitted}
	for _, p := range pieces {
		d.parts = append(d.parts, p.spikes)
	}
	slices.SortStableFunc(d.parts, func(a, b []int32) int { return len(b) - len(a) })
	return e.apply(ctx, d)
}

// divideUpTo halves the most promising piece until there are count. Unless forced, it stops after
// the first when no piece clearly holds two neurons.
func (e Editor) divideUpTo(ctx context.Context, pieces []*piece, count int, forced bool) ([]*piece, error) {
	for len(pieces) < count {
		var next *piece
		forced := forced || len(pieces) == 1
		for _, p := range pieces {
			if err := e.bisect(ctx, p, forced); err != nil {
				return nil, err
			}
			if p.best != nil && (forced || p.best.clear()) && (next == nil || p.worth() > next.worth()) {
				next = p
			}
		}
		if next == nil {
			break
		}
		pieces = append(pieces, &piece{spikes: next.best.halves[1]})
		*next = piece{spikes: next.best.halves[0]}
	}
	return pieces, nil
}

// rejoin merges the likeliest pair while it is one neuron or the pieces are too many, down to two.
func (e Editor) rejoin(pieces []*piece, most int) []*piece {
	for len(pieces) > 2 {
		units := map[int32][]int32{}
		for i, p := range pieces {
			units[int32(i)] = p.spikes
		}
		s := e.Sorting.With(units)
		a, b, best := 0, 1, math.Inf(-1)
		for i := range pieces {
			for j := range i {
				if odds := s.Pair(int32(j), int32(i)).LogOdds; odds > best {
					a, b, best = j, i, odds
				}
			}
		}
		if best <= 0 && len(pieces) <= most {
			break
		}
		pieces[a] = &piece{spikes: slices.Concat(pieces[a].spikes, pieces[b].spikes)}
		metrics.InTimeOrder(s.Set, pieces[a].spikes)
		pieces = slices.Delete(pieces, b, b+1)
	}
	return pieces
}
