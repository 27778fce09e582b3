package refit

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/mixture"
	"winnow/sorting/spikes"
)

const (
	emSteps       = 4
	maxRivals     = 4
	maxSubjects   = 8
	maxComponents = 31 // what mixture.Problem.Allowed can tell apart
	maxDirections = 15
	fitSpikes     = 1500 // of each component
	// A spike moves only when it clearly belongs elsewhere: the sorter saw more of it than its features.
	clearly    = 0.8
	background = 0.005
)

// component is some spikes of one unit, which start one Gaussian of the mixture.
type component struct {
	unit   int32
	spikes []int32
	// keep is the least share that stays. If EM wants more gone it is undoing the unit, and takes none.
	keep float64
}

// settle runs EM around the subjects, those close together in one mixture, and records the result in out.
// merged, if given, divides the only subject into the units that it was made of.
func (e Editor) settle(ctx context.Context, out *Outcome, subjects []int32, merged [][]int32) error {
	for waiting := slices.Clone(subjects); len(waiting) > 0; {
		s := out.After
		leader := slices.MaxFunc(waiting, func(a, b int32) int { return len(s.Spikes(a)) - len(s.Spikes(b)) })
		together := []int32{leader}
		for _, id := range s.Rivals(leader) {
			if slices.Contains(waiting, id) && len(together) < maxSubjects {
				together = append(together, id)
			}
		}
		waiting = slices.DeleteFunc(waiting, func(id int32) bool { return slices.Contains(together, id) })

		rivals, err := e.freeRivals(ctx, s, together, subjects)
		if err != nil {
			return err
		}
		units := slices.Concat(together, rivals)
		if len(units) < 2 || !slices.ContainsFunc(units, e.gains) {
			continue
		}
		var components []component
		for i, id := range units {
			parts, keep := [][]int32{s.Spikes(id)}, 0.5
			if id == leader && merged != nil {
				parts, keep = merged, 0.75
			} else if pin := e.Pins[id]; pin == Merged || pin == Drawn {
				parts, keep = byOrigin(s.Set.Spikes, s.Spikes(id)), 0.75
			}
			// Parts past the limit are left out of the mixture, and so stay where they are.
			room := maxComponents - len(components) - (len(units) - i - 1)
			for _, part := range parts[:min(len(parts), room)] {
				if len(part) > 0 {
					components = append(components, component{id, part, keep})
				}
			}
		}
		moves, err := e.trade(ctx, s, leader, components)
		if err != nil {
			return err
		}
		out.Steps = emSteps
		out.record(confirmed(s, moves))
	}
	return nil
}

func (e Editor) gains(id int32) bool { return e.Pins[id] != Drawn }

// freeRivals lists the undecided units that the given ones have most to trade with. It leaves out any
// that may be the same neuron, as trading with those would be a merge that nobody asked for.
func (e Editor) freeRivals(ctx context.Context, s *metrics.Sorting, ids, subjects []int32) ([]int32, error) {
	free := slices.DeleteFunc(s.Affected(ids...), func(id int32) bool {
		return e.Labelled[id] || e.Pins[id] != "" || slices.Contains(subjects, id)
	})
	type claim struct {
		rival              int32
		spikes, similarity float64
	}
	claims, err := metrics.Each(ctx, free, func(rival int32) claim {
		c := claim{rival: rival, similarity: -1}
		for _, id := range ids {
			c.spikes += s.Confusion(id, rival)*float64(len(s.Spikes(id))) + s.Confusion(rival, id)*float64(len(s.Spikes(rival)))
			c.similarity = max(c.similarity, s.Similarity(id, rival))
		}
		return c
	})
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(math.Round(b.spikes), math.Round(a.spikes)), cmp.Compare(b.similarity, a.similarity))
	})
	var rivals []int32
	for _, c := range claims {
		// The likest rival takes part even if the sample shows nothing to trade.
		if len(rivals) == maxRivals || len(rivals) > 0 && c.spikes < 0.5 {
			break
		}
		if !slices.ContainsFunc(ids, func(id int32) bool {
			pair := s.Pair(id, c.rival)
			return pair.LogOdds > 0 || pair.Kind == metrics.DoubleCount
		}) {
			rivals = append(rivals, c.rival)
		}
	}
	return rivals, err
}

// byOrigin divides spikes by the sorter's unit, the largest part first.
func byOrigin(all []spikes.Spike, indices []int32) [][]int32 {
	parts := map[int32][]int32{}
	for _, index := range indices {
		origin := all[index].Unit
		parts[origin] = append(parts[origin], index)
	}
	return slices.SortedFunc(maps.Values(parts), func(a, b []int32) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0], b[0])) })
}

type move struct{ spike, from, to int32 }

// trade fits the mixture to a sample of each component, starting from the present assignment, then scores every spike.
func (e Editor) trade(ctx context.Context, s *metrics.Sorting, leader int32, components []component) ([]move, error) {
	v := &view{set: s.Set, frame: s.Model(leader), placed: true}
	samples, rows := make([][]int32, len(components)), make([][]float32, len(components))
	var means [][]float32
	var scratch linear.Scratch
	defer scratch.Release()
	for c, part := range components {
		samples[c] = metrics.NearbySample(s.Set, part.spikes, fitSpikes)
		rows[c] = v.rows(&scratch, s.Model(part.unit), samples[c])
		means = append(means, linear.Mean(rows[c], v.frame.Dims))
	}
	for _, mean := range means[1:] {
		simd.AddScaled(mean, means[0], -1)
	}
	v.directions = linear.Extend(nil, means[1:]...)
	for _, direction := range slices.Concat(v.frame.Nuisance, v.frame.Factors) {
		v.directions = linear.Extend(v.directions, slices.Clone(direction))
	}
	if v.directions = v.directions[:min(len(v.directions), maxDirections)]; len(v.directions) == 0 {
		return nil, nil
	}

	k := len(components)
	sample, allowed, total := mixture.Problem{Components: k}, make([]uint32, k), 0
	for c, part := range components {
		allowed[c], total = mixture.AllowOutlier, total+len(part.spikes)
		for other := range components {
			if unit := components[other].unit; unit == part.unit || e.gains(unit) {
				allowed[c] |= 1 << other
			}
		}
		sample.Points = append(sample.Points, v.project(&scratch, rows[c], samples[c])...)
		sample.Labels = append(sample.Labels, slices.Repeat([]int32{int32(c)}, len(samples[c]))...)
		sample.Allowed = append(sample.Allowed, slices.Repeat([]uint32{allowed[c]}, len(samples[c]))...)
	}
	fitted, err := mixture.Fit(ctx, e.Device, []mixture.Problem{sample}, mixture.Options{Dims: v.dims(), FullSteps: emSteps, Outliers: background})
	if err != nil {
		return nil, err
	}

	whole, labels := mixture.Problem{Components: k, Start: fitted[0].Components}, fitted[0].Labels
	scoring := slices.Clone(components)
	for c, part := range components {
		whole.Start[c].Weight *= float32(len(part.spikes)) / float32(len(samples[c])) * float32(len(sample.Labels)) / float32(total)
		restless := slices.ContainsFunc(labels[:len(samples[c])], func(label int32) bool {
			return label != mixture.Outlier && components[label].unit != part.unit
		})
		// Where not one of a sample wants to move, reading all the rest is left to an explicit refit.
		if labels = labels[len(samples[c]):]; !restless && !e.thorough {
			scoring[c].spikes = nil
			continue
		}
		points, err := v.points(ctx, s.Model(part.unit), part.spikes)
		if err != nil {
			return nil, err
		}
		whole.Points = append(whole.Points, points...)
		whole.Allowed = append(whole.Allowed, slices.Repeat([]uint32{allowed[c]}, len(part.spikes))...)
	}
	scored, err := mixture.Fit(ctx, e.Device, []mixture.Problem{whole}, mixture.Options{Dims: v.dims(), Outliers: background, Responsibilities: true})
	if err != nil {
		return nil, err
	}
	return clearMoves(scoring, &scored[0]), nil
}

func clearMoves(components []component, scored *mixture.Result) []move {
	var moves []move
	point := 0
	for _, part := range components {
		before := len(moves)
		for _, spike := range part.spikes {
			if label := scored.Labels[point]; label != mixture.Outlier && components[label].unit != part.unit {
				to, share := components[label].unit, float32(0)
				for c, responsibility := range scored.Responsibilities[point*len(components):][:len(components)] {
					if components[c].unit == to {
						share += responsibility
					}
				}
				if share >= clearly {
					moves = append(moves, move{spike, part.unit, to})
				}
			}
			point++
		}
		if float64(len(moves)-before) > (1-part.keep)*float64(len(part.spikes)) {
			moves = moves[:before]
		}
	}
	return moves
}

// confirmed keeps the moves that the two units' own curves agree with. The mixture follows drift
// only in straight lines, and would take a neuron's spikes at the ends of a wide drift.
func confirmed(s *metrics.Sorting, moves []move) (kept []move) {
	routes := map[[2]int32][]int32{}
	for _, m := range moves {
		routes[[2]int32{m.from, m.to}] = append(routes[[2]int32{m.from, m.to}], m.spike)
	}
	for route, leaving := range routes {
		from, to := s.Model(route[0]), s.Model(route[1])
		for i, ratio := range metrics.NewBorder(s.Set, from, to).LogRatios(leaving) {
			if ratio > 0 || !from.Moves() && !to.Moves() {
				kept = append(kept, move{leaving[i], route[0], route[1]})
			}
		}
	}
	return kept
}

func (out *Outcome) record(moves []move) {
	gone, gained := map[int32]bool{}, map[int32][]int32{}
	for _, m := range moves {
		gone[m.spike] = true
		gained[m.to], gained[m.from] = append(gained[m.to], m.spike), slices.Clip(gained[m.from])
	}
	units := map[int32][]int32{}
	for id, arrivals := range gained {
		stay := slices.DeleteFunc(slices.Clone(out.After.Spikes(id)), func(spike int32) bool { return gone[spike] })
		units[id] = append(stay, arrivals...)
		metrics.InTimeOrder(out.After.Set, units[id])
		if !slices.Contains(out.Created, id) && !slices.Contains(out.Changed, id) {
			out.Changed = append(out.Changed, id)
		}
	}
	slices.Sort(out.Changed)
	out.After, out.Moved = out.After.With(units), out.Moved+len(moves)
}
