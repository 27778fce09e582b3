package panes

import (
	"image"
	"slices"

	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
	"winnow/ui/chart"
)

// siteGrid places sites on a canvas, in dots.
type siteGrid struct {
	rows  [][]int // of sites, from the top
	left  map[int]int
	width int // of a site
}

// arrange keeps as many of the template's rows and columns around its main site as stay legible.
func arrange(space *spikes.Space, template *metrics.Template, c chart.Canvas, lanes int) siteGrid {
	first, end := space.GroupRange(template.Site)
	first, end = max(first, template.FirstSite), min(end, template.FirstSite+template.Sites)
	main := space.Sites[template.Site]
	var depths []float32
	var reached []float32 // by a fair part of the spike
	for site, least := first, largest(template.Mean)/6; site < end; site++ {
		depths = append(depths, space.Sites[site].Y)
		if largest(onSite(template, template.Mean, site)) > least {
			reached = append(reached, space.Sites[site].Y)
		}
	}
	depths = nearest(distinct(depths), main.Y, min(max(min(c.H/5, len(distinct(reached))+1), 3), c.H/2))
	columns := max(c.W/(6+2*lanes), 1)

	rows := make([][]int, len(depths))
	left, right, gap, widest := main.X, main.X, float32(0), 1
	for row, depth := range depths {
		var xs []float32
		for _, site := range space.Sites[first:end] {
			if site.Y == depth {
				xs = append(xs, site.X)
			}
		}
		xs = nearest(distinct(xs), main.X, columns)
		for site := first; site < end; site++ {
			if space.Sites[site].Y == depth && slices.Contains(xs, space.Sites[site].X) {
				rows[row] = append(rows[row], site)
			}
		}
		left, right, widest = min(left, xs[0]), max(right, xs[len(xs)-1]), max(widest, len(rows[row]))
		if len(xs) > 1 {
			gap = max(gap, (xs[len(xs)-1]-xs[0])/float32(len(xs)-1))
		}
	}
	// Staggered rows are offset as on the probe if there is room, and packed otherwise.
	slots := float32(2)
	if gap > 0 {
		slots = (right-left)/gap + 1
	}
	staggered := right > left && float32(c.W)/slots >= float32(10+4*lanes)
	if !staggered {
		slots = float32(widest)
	}
	across := c.W * chart.DotsAcross
	slices.Reverse(rows)
	grid := siteGrid{rows: rows, left: map[int]int{}, width: int(float32(across) / slots)}
	for _, sites := range rows {
		for column, site := range sites {
			x := column * grid.width
			if staggered {
				x = int((space.Sites[site].X - left) / (right - left) * float32(across-grid.width))
			}
			grid.left[site] = x
		}
	}
	return grid
}

// place gives the left end of each site's baseline, and the dots per µV at which the templates just fit
// the height. Rows overlap a little, and a much larger companion overruns its row rather than flatten
// the first unit.
func (g siteGrid) place(templates []*metrics.Template, height int) (map[int]image.Point, float64) {
	var pitch float32 // µV
	for i, template := range templates {
		if template != nil {
			pitch = max(pitch, 0.85*(slices.Max(template.Mean)-slices.Min(template.Mean))/float32(min(i+1, 2)))
		}
	}
	top, bottom := -pitch/8, (float32(len(g.rows))-0.7)*pitch // µV below the first baseline
	for row, sites := range g.rows {
		for _, site := range sites {
			for _, template := range templates {
				if template == nil {
					continue
				}
				for _, value := range onSite(template, template.Mean, site) {
					top, bottom = min(top, float32(row)*pitch-value), max(bottom, float32(row)*pitch-value)
				}
			}
		}
	}
	scale := float64(height-2) / float64(bottom-top)
	places := map[int]image.Point{}
	for row, sites := range g.rows {
		for _, site := range sites {
			places[site] = image.Pt(g.left[site], 1+int(float64(float32(row)*pitch-top)*scale))
		}
	}
	return places, scale
}
