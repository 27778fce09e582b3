// Package phy reads and writes the folders of Kilosort and phy.
package phy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/session/store"
	"winnow/session/table"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
)

// The files of a phy folder that are both read and written.
const (
	paramsFile          = "params.py"
	timesFile           = "spike_times.npy"
	clustersFile        = "spike_clusters.npy"
	spikeTemplatesFile  = "spike_templates.npy"
	amplitudesFile      = "amplitudes.npy"
	spikePositionsFile  = "spike_positions.npy"
	channelMapFile      = "channel_map.npy"
	channelPlacesFile   = "channel_positions.npy"
	channelShanksFile   = "channel_shanks.npy"
	templatesFile       = "templates.npy"
	templateColumnsFile = "template_ind.npy"
	whiteningFile       = "whitening_mat.npy"
	unwhiteningFile     = "whitening_mat_inv.npy"
	featuresFile        = "pc_features.npy"
	featureColumnsFile  = "pc_feature_ind.npy"
	groupsFile          = "cluster_group.tsv"
	infoFile            = "cluster_info.tsv"
)

// ExportOptions adjust Export.
type ExportOptions struct {
	// Replace sets aside, as DIR.bak-N, a phy folder that would otherwise be refused.
	Replace bool
	// NoFeatures leaves out pc_features.npy, which is most of the bytes.
	NoFeatures bool
	// Notice, if not nil, is told in a sentence what the user should know.
	Notice func(string)
}

func (o ExportOptions) notice(format string, args ...any) {
	if o.Notice != nil {
		o.Notice(store.Printable(fmt.Sprintf(format, args...)))
	}
}

// Export writes the curated units as a phy folder, which appears whole or not at all.
func Export(ctx context.Context, s *session.Session, dir string, opt ExportOptions) error {
	snapshot := s.Snapshot()
	if snapshot.Provisional {
		return session.ErrProvisional
	}
	to, err := inspectTarget(dir, s, opt)
	if err != nil {
		return err
	}
	draft, err := to.newDraft()
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	e := newExporter(draft, snapshot, s.Plan().Recording.Info, opt)
	if err := e.writeAll(ctx, s); err != nil {
		if _, isWrite := errors.AsType[*os.PathError](err); isWrite {
			return store.WriteError(dir, err)
		}
		return err
	}
	// Someone may have saved in the folder meanwhile.
	if to, err = inspectTarget(dir, s, opt); err != nil {
		return err
	}
	if err := to.publish(draft, opt); err != nil {
		return store.WriteError(dir, err)
	}
	if len(e.units) == 0 {
		opt.notice("There are no units, so phy cannot open %s.", dir)
	} else if e.info != nil && e.rawFiles() == nil {
		opt.notice("phy cannot read this recording's format, so it will show templates and features but no traces.")
	}
	return nil
}

// exporter writes one folder. Its channels are the sorting's sites in file order.
type exporter struct {
	dir      string
	options  ExportOptions
	snapshot *session.Snapshot
	units    []*session.Unit
	set      *spikes.Set
	info     *recording.Info // nil without a recording
	gain     float64         // µV per count of the raw file, or 1

	sites     []spikes.Site // as in the Space, with Channel turned into the raw file's column
	channelOf []int32       // by site
	rows      int           // of the per-template arrays
	rowOf     []int32       // by unit id
}

func newExporter(dir string, snapshot *session.Snapshot, info *recording.Info, opt ExportOptions) *exporter {
	e := &exporter{dir: dir, options: opt, snapshot: snapshot, units: snapshot.Units(), set: snapshot.Sorting.Set, info: info, gain: 1}
	if e.sites = slices.Clone(e.set.Space.Sites); len(e.sites) == 0 {
		e.sites = []spikes.Site{{}} // phy needs a channel
	}
	if info != nil {
		e.gain = info.Channels[e.sites[0].Channel].UVPerBit
		for i, site := range e.sites {
			channel := info.Channels[site.Channel]
			if e.sites[i].Channel = channel.Column; channel.UVPerBit != e.gain || e.gain < 0 {
				e.gain = 1
			}
		}
	}
	e.channelOf = make([]int32, len(e.sites))
	for channel, site := range order(len(e.sites), func(a, b int) int { return e.sites[a].Channel - e.sites[b].Channel }) {
		e.channelOf[site] = int32(channel)
	}

	// Many scripts take a unit's id for its template's row, so that holds unless most rows would be empty.
	// Without templates, phylib requires it.
	ids := 0
	if len(e.units) > 0 {
		ids = int(e.units[len(e.units)-1].ID) + 1
	}
	byID := ids <= 2*len(e.units)+256 || e.set.Space.Length == 0
	e.rowOf = make([]int32, ids)
	for i, unit := range e.units {
		if e.rowOf[unit.ID] = int32(i); byID {
			e.rowOf[unit.ID] = unit.ID
		}
		e.rows = int(e.rowOf[unit.ID]) + 1
	}
	e.rows = max(e.rows, 2) // phy drops an axis of length 1
	return e
}

// order lists 0..n-1 as compare sorts them, equal ones staying as they were.
func order(n int, compare func(a, b int) int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, compare)
	return indices
}

func (e *exporter) writeAll(ctx context.Context, s *session.Session) error {
	work, working := errgroup.WithContext(ctx)
	work.Go(func() error { return s.Verify(working) })
	work.Go(func() error { return e.writeSpikes(working) })
	work.Go(func() error { return e.writeTemplates(working) })
	work.Go(e.writeChannels)
	work.Go(e.writeTables)
	work.Go(e.writeParams)
	if err := work.Wait(); err != nil {
		return err
	}
	noise := make([]float32, len(e.sites))
	for i, site := range e.sites {
		noise[e.channelOf[i]] = orZero(site.NoiseUV)
	}
	m := manifest{
		Curation: curationMark(s), UVPerBit: e.gain, HasGain: e.set.Space.HasGain, NoiseUV: noise,
		Samples: e.set.Space.Samples, Spans: e.set.Spans, Automatic: map[session.Label][]int32{},
	}
	for _, unit := range e.units {
		if unit.UserLabel == session.Unlabelled {
			m.Automatic[unit.Label()] = append(m.Automatic[unit.Label()], unit.ID)
		}
	}
	if e.info != nil {
		m.Segments = e.info.Segments
	}
	return writeManifest(e.dir, m)
}

func (e *exporter) write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(e.dir, name), data, 0o666)
}

func (e *exporter) writeChannels() error {
	n := len(e.sites)
	columns, shanks, places := make([]int32, n), make([]int32, n), make([]float32, 2*n)
	whitening, unwhitening := make([]float32, n*n), make([]float32, n*n)
	pitch := e.shankPitch()
	for i, site := range e.sites {
		c := int(e.channelOf[i])
		columns[c], shanks[c] = int32(site.Channel), int32(site.Group)
		places[2*c], places[2*c+1] = site.X+pitch*float32(site.Group), site.Y
		// Templates are in µV, and phy expects unwhitening to give the raw file's counts.
		whitening[c*n+c], unwhitening[c*n+c] = float32(e.gain), float32(1/e.gain)
	}
	return errors.Join(
		e.write(channelMapFile, npy.Encode(columns, n)),
		e.write(channelShanksFile, npy.Encode(shanks, n)),
		e.write(channelPlacesFile, npy.Encode(places, n, 2)),
		e.write(whiteningFile, npy.Encode(whitening, n, n)),
		e.write(unwhiteningFile, npy.Encode(unwhitening, n, n)),
	)
}

// shankPitch is how far to move shanks apart where they were all given the same positions, which phy refuses.
func (e *exporter) shankPitch() float32 {
	places, left, right := map[[2]float32]bool{}, e.sites[0].X, e.sites[0].X
	for _, site := range e.sites {
		places[[2]float32{site.X, site.Y}], left, right = true, min(left, site.X), max(right, site.X)
	}
	if len(places) == len(e.sites) {
		return 0
	}
	return right - left + 200
}

// writeTables writes the labels, the few columns that phy should show, and all columns for SpikeInterface.
func (e *exporter) writeTables() error {
	renamed := map[string]string{"id": "cluster_id", "label": "group"}
	write := func(name string, only ...string) error {
		var columns []session.Column
		for _, column := range slices.Concat(session.Columns, e.phyColumns()) {
			if only == nil || slices.Contains(only, column.Name) {
				if to, ok := renamed[column.Name]; ok {
					column.Name = to
				}
				columns = append(columns, column)
			}
		}
		var text strings.Builder
		return errors.Join(table.Write(&text, '\t', columns, e.units), e.write(name, []byte(text.String())))
	}
	errs := []error{write(groupsFile, "id", "label"), write(infoFile)}
	// One to a file, under the name that phy saves it as; otherwise a stale copy would remain.
	for _, name := range []string{"note", "amplitude_median", "snr", "false_spikes", "missed_spikes", "isi_violations_ratio"} {
		errs = append(errs, write("cluster_"+name+".tsv", "id", name))
	}
	return errors.Join(errs...)
}

// phyColumns are those that scripts expect in cluster_info.tsv under phy's names.
func (e *exporter) phyColumns() []session.Column {
	if len(e.set.Space.Sites) == 0 {
		return nil
	}
	site := func(u *session.Unit) spikes.Site { return e.sites[max(u.Site, 0)] }
	return []session.Column{
		{Name: "ch", Number: func(u *session.Unit) float64 { return float64(site(u).Channel) }},
		{Name: "sh", Number: func(u *session.Unit) float64 { return float64(site(u).Group) }},
		{Name: "depth", Number: func(u *session.Unit) float64 { return u.DepthUM }},
		{Name: "fr", Number: func(u *session.Unit) float64 { return u.Values[metrics.FiringRate] }},
	}
}

// rawFiles lists the recording's files if phy can read them.
func (e *exporter) rawFiles() []string {
	if e.info == nil || e.info.Flat == nil || slices.ContainsFunc(e.info.Flat.Paths, func(path string) bool {
		return !slices.Contains([]string{".bin", ".dat", ".raw"}, filepath.Ext(path))
	}) {
		return nil
	}
	return e.info.Flat.Paths
}

func (e *exporter) writeParams() error {
	flat := recording.Flat{DType: "int16"}
	for _, site := range e.sites {
		flat.Columns = max(flat.Columns, site.Channel+1)
	}
	if e.info != nil {
		flat.Columns = e.info.Columns
	}
	var paths []string
	for _, path := range e.rawFiles() {
		// phy runs this file. Python reads Go's ASCII escapes, so any name stays text.
		paths, flat = append(paths, strconv.QuoteToASCII(path)), *e.info.Flat
	}
	list := strings.Join(paths, ", ")
	if len(paths) != 1 {
		list = "[" + list + "]"
	}
	rate := strconv.FormatFloat(e.set.Space.SampleRate, 'f', -1, 64)
	if !strings.Contains(rate, ".") {
		rate += ".0"
	}
	return e.write(paramsFile, fmt.Appendf(nil, "dat_path = %s\nn_channels_dat = %d\ndtype = %q\noffset = %d\nsample_rate = %s\nhp_filtered = False\n",
		list, flat.Columns, flat.DType, flat.Offset, rate))
}
