package preprocess

import (
	"cmp"
	"math"
	"slices"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	// linkUM is the largest gap between sites that still see the same neurons.
	linkUM = 120
	// windowUM is how far along the shank a spike is scored; templates reach twice as far.
	windowUM = 75
	// poolUM is the side of the squares within which the sites of a dense grid are averaged.
	// The field hardly varies over it, and a window then covers a whole spike.
	poolUM = 12
	// A reference needs enough channels, spread widely enough, that no spike is on most of them.
	referenceChannels = 12
	referenceSpanUM   = 200
)

// layout is the order in which channels are processed.
type layout struct {
	inputs     []int           // channel of each filtered row, by site
	siteStarts []int           // site s averages the rows siteStarts[s]:siteStarts[s+1]
	sites      []spikes.Site   // without their noise
	references []compute.Range // of rows
}

func distance(a, b recording.Channel) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// connect numbers the groups of chosen channels that are linked on one shank, by shank.
func connect(channels []recording.Channel, chosen []int) map[int]int {
	order := slices.Clone(chosen)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(channels[a].Shank, channels[b].Shank), cmp.Compare(channels[a].Y, channels[b].Y))
	})
	groupOf := make(map[int]int, len(order))
	for group := 0; len(order) > 0; group++ {
		members := []int{order[0]}
		order = order[1:]
		for i := 0; i < len(members); i++ {
			from := channels[members[i]]
			groupOf[members[i]] = group
			order = slices.DeleteFunc(order, func(c int) bool {
				linked := channels[c].Shank == from.Shank && distance(channels[c], from) <= linkUM
				if linked {
					members = append(members, c)
				}
				return linked
			})
		}
	}
	return groupOf
}

func arrange(info *recording.Info, chosen []int) layout {
	type place struct {
		group int
		y, x  float64
	}
	channels, groupOf := info.Channels, connect(info.Channels, chosen)
	left, bottom, crowd := math.Inf(1), math.Inf(1), 0
	for _, c := range chosen {
		left, bottom = min(left, channels[c].X), min(bottom, channels[c].Y)
		if distance(channels[c], channels[chosen[len(chosen)/2]]) <= windowUM/2 && groupOf[c] == groupOf[chosen[len(chosen)/2]] {
			crowd++
		}
	}
	pooled := crowd > compute.MaxWindow
	places := make(map[int]place, len(chosen))
	for _, c := range chosen {
		p := place{groupOf[c], channels[c].Y, channels[c].X}
		if pooled {
			p.y, p.x = math.Floor((p.y-bottom+0.5)/poolUM), math.Floor((p.x-left+0.5)/poolUM)
		}
		places[c] = p
	}
	l := layout{inputs: slices.Clone(chosen)}
	slices.SortStableFunc(l.inputs, func(a, b int) int {
		p, q := places[a], places[b]
		return cmp.Or(cmp.Compare(p.group, q.group), cmp.Compare(p.y, q.y), cmp.Compare(p.x, q.x))
	})
	for row, c := range l.inputs {
		if pooled && row > 0 && places[c] == places[l.inputs[row-1]] {
			continue
		}
		x, y := channels[c].X, channels[c].Y
		if pooled {
			x, y = left+(places[c].x+0.25)*poolUM, bottom+(places[c].y+0.25)*poolUM
		}
		l.siteStarts = append(l.siteStarts, row)
		l.sites = append(l.sites, spikes.Site{Channel: c, X: float32(x), Y: float32(y), Group: groupOf[c]})
	}
	l.siteStarts = append(l.siteStarts, len(l.inputs))
	l.references = referenceSets(channels, l.inputs)
	return l
}

// referenceSets gives each shank its own reference or, where shanks are small (tetrodes), one to all.
func referenceSets(channels []recording.Channel, inputs []int) (sets []compute.Range) {
	shanks := 0
	for first, end := 0, 0; first < len(inputs); first = end {
		span := 0.0
		for end < len(inputs) && channels[inputs[end]].Shank == channels[inputs[first]].Shank {
			span = max(span, distance(channels[inputs[first]], channels[inputs[end]]))
			end++
		}
		if shanks++; end-first >= referenceChannels && span >= referenceSpanUM {
			sets = append(sets, compute.Range{First: int32(first), End: int32(end)})
		}
	}
	if len(sets) == 0 && shanks >= 3 && len(inputs) >= referenceChannels {
		sets = []compute.Range{{End: int32(len(inputs))}}
	}
	return sets
}

// windows chooses how many sites describe a spike and a template.
func windows(sites []spikes.Site) (window, wide int) {
	counts, largestGroup := make([]float64, len(sites)), 0
	for i, site := range sites {
		inGroup := 0
		for _, other := range sites {
			if other.Group == site.Group {
				inGroup++
				if numeric.Abs(other.Y-site.Y) <= windowUM {
					counts[i]++
				}
			}
		}
		largestGroup = max(largestGroup, inGroup)
	}
	window = min(numeric.RoundUp(int(numeric.Quantile(counts, 0.75)), 4), compute.MaxWindow)
	return min(window, largestGroup), min(2*window, largestGroup)
}
