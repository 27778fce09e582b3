package compute

import (
	"math"

	"winnow/compute/tile"
)

// Expect is EM's E-step: it fills Shares from the components that the last Maximize left.
type Expect struct {
	*Mixtures
	Diagonal    bool    // as in that Maximize
	Constrained bool    // obey Allowed
	Final       bool    // also fill Labels, LogLikelihood and Distances
	Portion     Portion // of each problem's tiles
}

func (k Expect) onCPU(s *scratch) {
	rows := scratchOf[tile.Row](s, MaxComponents+4)
	best, floor, total := &rows[0], &rows[1], &rows[2]
	labels := &scratchOf[tile.Index](s, 1)[0]
	for _, p := range k.problems() {
		n := p.components()
		costs := rows[3:][:n+1] // the last is the background's
		for t := k.Portion.Index; t < p.tiles(); t += k.Portion.stride() {
			k.fillCosts(costs, p, t)
			if k.Final {
				tile.Least(best, labels, costs[:n])
				k.label(p, t, best, labels, &costs[n])
			}
			tile.Least(floor, labels, costs)
			tile.Softmax(k.Shares.Host()[int(p.FirstShare)+t*n:][:n], costs, floor, total)
			if k.Final {
				dst := ofTile(k.LogLikelihood, p, t)
				for i, sum := range total {
					dst[i] = float32(math.Log(float64(sum))) - floor[i]/2
				}
			}
		}
	}
}

func (k Expect) fillCosts(costs []tile.Row, p MixtureProblem, t int) {
	d, size, points := k.Padded(), k.factorSize(), k.tileOf(p, t)
	factors := k.factors.Host()[int(p.FirstComponent)*size:]
	allowed, bySome, byAll := ofTile(k.Allowed, p, t), ^uint32(0), ^uint32(0)
	if k.Constrained {
		bySome = 0
		for _, bits := range allowed {
			bySome, byAll = bySome|bits, byAll&bits
		}
	}
	for c := range costs {
		cost, bit := &costs[c], uint32(1)<<(c%32)
		switch {
		case c == p.components():
			tile.Fill(cost, factors[1])
			bit = AllowOutlier
		case bySome&bit == 0:
			tile.Fill(cost, barredCost)
			continue
		default:
			factor := factors[c*size:][:size]
			if k.Diagonal {
				tile.Scaled(cost, points[:d], factor[4+d:], factor[0])
			} else {
				tile.Whitened(cost, points[:d], factor[4+d:], factor[0])
			}
			if k.Masked {
				tile.AddWeighted(cost, points[d:], factor[4:])
			}
		}
		if byAll&bit == 0 {
			for i, bits := range allowed {
				cost[i] = [2]float32{cost[i], barredCost}[oneIf(bits&bit == 0)]
			}
		}
	}
}

func (k Expect) label(p MixtureProblem, t int, best *tile.Row, nearest *tile.Index, background *tile.Row) {
	size, labels, distances := k.factorSize(), ofTile(k.Labels, p, t), ofTile(k.Distances, p, t)
	factors := k.factors.Host()[int(p.FirstComponent)*size:]
	for i, c := range nearest {
		labels[i], distances[i] = c, max(best[i]-factors[int(c)*size], 0)
		if background[i] < best[i] {
			labels[i] = -1
		}
	}
}

func (k Expect) onGPU(l launcher) {
	k.launch(l, "mixture_expect", k.Portion, 1, MixtureProblem.tiles,
		mixtureConstants{diagonal: oneIf(k.Diagonal), constrained: oneIf(k.Constrained), final: oneIf(k.Final)},
		k.Tiles.memory, k.factors.memory, k.Allowed.memory, k.Shares.memory,
		k.Labels.memory, k.LogLikelihood.memory, k.Distances.memory)
}
