package phy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"winnow/session/phy/npy"
	"winnow/session/store"
	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	phyComponents   = 3 // per channel in pc_features.npy
	featureChannels = 8
	similarUnits    = 24        // nearest neighbours whose similarity is worked out
	maxDenseBytes   = 512 << 20 // larger templates are stored on their own channels only, which fewer tools read
	chunkBytes      = 1 << 20
	workerBytes     = 24 << 20
)

// writeRows writes an array whose rows fill makes, chunk by chunk on all cores. dst starts as zeros.
func writeRows[T npy.Number](ctx context.Context, e *exporter, name string, shape []int, fill func(dst []T, first int)) error {
	file, err := os.Create(filepath.Join(e.dir, name))
	if err != nil {
		return err
	}
	header, width := npy.Header[T](shape...), 1
	for _, size := range shape[1:] {
		width *= size
	}
	rowBytes := len(store.Bytes(make([]T, width)))
	chunk := min(max(chunkBytes/rowBytes, 1), shape[0])
	work, working := errgroup.WithContext(ctx)
	work.Go(func() error {
		_, err := file.WriteAt(header, 0)
		return err
	})
	var next atomic.Int64
	// A file takes one write at a time, so a few workers keep it busy; each more costs fresh memory.
	for range min(runtime.GOMAXPROCS(0), 6, shape[0], 1+shape[0]*rowBytes/workerBytes) {
		work.Go(func() error {
			buffer := make([]T, chunk*width)
			for working.Err() == nil {
				first := int(next.Add(int64(chunk))) - chunk
				if first >= shape[0] {
					break
				}
				rows := buffer[:min(chunk, shape[0]-first)*width]
				clear(rows)
				fill(rows, first)
				if _, err := file.WriteAt(store.Bytes(rows), int64(len(header))+int64(first)*int64(rowBytes)); err != nil {
					return err
				}
			}
			return working.Err()
		})
	}
	return errors.Join(work.Wait(), file.Close())
}

func orZero(value float32) float32 {
	if value-value != 0 {
		return 0
	}
	return value
}

func (e *exporter) writeSpikes(ctx context.Context) error {
	indices, units := e.snapshot.Assignment()
	all, n := e.set.Spikes, len(indices)
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		return writeRows(ctx, e, timesFile, []int{n}, func(dst []int64, first int) {
			for i := range dst {
				dst[i] = all[indices[first+i]].Time
			}
		})
	})
	work.Go(func() error {
		return writeRows(ctx, e, clustersFile, []int{n}, func(dst []int32, first int) { copy(dst, units[first:]) })
	})
	work.Go(func() error {
		return writeRows(ctx, e, spikeTemplatesFile, []int{n}, func(dst []int32, first int) {
			for i := range dst {
				dst[i] = e.rowOf[units[first+i]]
			}
		})
	})
	work.Go(func() error {
		return writeRows(ctx, e, amplitudesFile, []int{n}, func(dst []float32, first int) {
			for i := range dst {
				dst[i] = numeric.Abs(orZero(all[indices[first+i]].Amplitude))
			}
		})
	})
	if n > 0 && !math.IsNaN(float64(all[indices[0]].Y)) {
		work.Go(func() error {
			return writeRows(ctx, e, spikePositionsFile, []int{n, 2}, func(dst []float32, first int) {
				for i, index := range indices[first:][:len(dst)/2] {
					dst[2*i], dst[2*i+1] = orZero(all[index].X), orZero(all[index].Y)
				}
			})
		})
	}
	if e.snapshot.Sorting.HasFeatures() && !e.options.NoFeatures {
		work.Go(func() error { return e.writeFeatures(ctx, indices, units) })
	}
	return work.Wait()
}

// writeFeatures gives each spike its leading components on the sites nearest to its curated unit.
func (e *exporter) writeFeatures(ctx context.Context, indices, units []int32) error {
	space := e.set.Space
	k := min(featureChannels, space.Window)
	sitesOf, channels := make([]int, e.rows*k), make([]uint32, e.rows*k)
	for i := range channels {
		channels[i] = uint32(i % k)
	}
	numeric.Parallel(len(e.units), func(i int) {
		id := e.units[i].ID
		for j, site := range e.featureSites(id)[:k] {
			sitesOf[int(e.rowOf[id])*k+j], channels[int(e.rowOf[id])*k+j] = site, uint32(e.channelOf[site])
		}
	})
	if err := e.write(featureColumnsFile, npy.Encode(channels, e.rows, k)); err != nil {
		return err
	}
	// As in Kilosort, a trough has a positive first component; phy's depths rely on that.
	sign := float32(math.Copysign(1, -float64(space.Shapes[space.Before])))
	size := space.Window * spikes.FeatureComponents
	return writeRows(ctx, e, featuresFile, []int{len(indices), phyComponents, k}, func(dst []float32, first int) {
		for row := range slices.Chunk(dst, phyComponents*k) {
			spike, counts := &e.set.Spikes[indices[first]], e.set.Features[int(indices[first])*size:][:size]
			step := sign * spike.Step
			for j, site := range sitesOf[int(e.rowOf[units[first]])*k:][:k] {
				if at := (site - int(spike.FirstSite)) * spikes.FeatureComponents; at >= 0 && at < size {
					c := counts[at : at+phyComponents]
					row[j], row[k+j], row[2*k+j] = step*float32(c[0]), step*float32(c[1]), step*float32(c[2])
				}
			}
			first++
		}
	})
}

// featureSites lists the feature window of a unit's typical spike, nearest to its main site first.
func (e *exporter) featureSites(id int32) []int {
	sorting, first := e.snapshot.Sorting, 0
	main := sorting.Site(id)
	for _, index := range metrics.Sample(sorting.Spikes(id), 15) {
		if spike := e.set.Spikes[index]; int(spike.Site) == main {
			first = int(spike.FirstSite)
		}
	}
	if largest := e.snapshot.Unit(id).Site; largest >= 0 { // curation, or chance in a small unit, may have moved it
		main = largest
	}
	distance := func(i int) float64 { return e.sites[first+i].DistanceUM(e.sites[main]) }
	sites := order(e.set.Space.Window, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	for i := range sites {
		sites[i] += first
	}
	return sites
}

// writeTemplates writes each unit's mean waveform, scaled to an extremum of ±1 so that amplitudes.npy is in µV,
// with the spike time in the middle, where phy has it in raw waveforms.
func (e *exporter) writeTemplates(ctx context.Context) error {
	sorting, space := e.snapshot.Sorting, e.set.Space
	templates := make([]*metrics.Template, e.rows)
	numeric.Parallel(len(e.units), func(i int) { templates[e.rowOf[e.units[i].ID]] = sorting.Template(e.units[i].ID) })
	if !slices.ContainsFunc(templates, func(t *metrics.Template) bool { return t != nil }) {
		return nil
	}
	half, width := max(space.Before, space.Length-space.Before), len(e.sites)
	sparse := 4*e.rows*2*half*width > maxDenseBytes
	if sparse {
		width = space.WideWindow
	}
	channels := slices.Repeat([]int32{-1}, e.rows*space.WideWindow)
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return e.writeSimilarities(ctx) })
	work.Go(func() error {
		err := writeRows(ctx, e, templatesFile, []int{e.rows, 2 * half, width}, func(dst []float32, row int) {
			for out := range slices.Chunk(dst, 2*half*width) {
				if t := templates[row]; t != nil {
					scale := orZero(1 / max(slices.Max(t.Mean), -slices.Min(t.Mean)))
					for site := range t.Sites {
						column := int(e.channelOf[t.FirstSite+site])
						if sparse { // phylib takes the first for the main channel
							at := (site + t.FirstSite - t.Site + t.Sites) % t.Sites
							channels[row*width+at], column = int32(column), at
						}
						for i, value := range t.Mean[site*t.Length:][:t.Length] {
							out[(half-space.Before+i)*width+column] = value * scale
						}
					}
				}
				row++
			}
		})
		if err != nil || !sparse {
			return err
		}
		return e.write(templateColumnsFile, npy.Encode(channels, e.rows, width))
	})
	return work.Wait()
}

func (e *exporter) writeSimilarities(ctx context.Context) error {
	if 4*e.rows*e.rows > maxDenseBytes { // phy does without
		return nil
	}
	sorting, similar := e.snapshot.Sorting, make([]float32, e.rows*e.rows)
	near := make([][]int32, len(e.rowOf))
	numeric.Parallel(len(e.units), func(i int) {
		neighbours := sorting.Neighbours(e.units[i].ID)
		near[e.units[i].ID] = neighbours[:min(len(neighbours), similarUnits)]
	})
	numeric.Parallel(len(e.units), func(i int) {
		id := e.units[i].ID
		row := int(e.rowOf[id])
		similar[row*e.rows+row] = 1
		for _, other := range near[id] {
			// Of two units that list each other, the first fills in both cells.
			if column := int(e.rowOf[other]); ctx.Err() == nil && (id < other || !slices.Contains(near[other], id)) {
				value := orZero(float32(sorting.Similarity(id, other)))
				similar[row*e.rows+column], similar[column*e.rows+row] = value, value
			}
		}
	})
	return errors.Join(ctx.Err(), e.write("similar_templates.npy", npy.Encode(similar, e.rows, e.rows)))
}
