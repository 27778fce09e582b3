package export

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"winnow/recording"
	"winnow/recording/hdf5"
	"winnow/session"
	"winnow/session/store"
	"winnow/sorting/numeric"
)

const (
	nwbVersion = "2.7.0"
	// unknownStart fills a field that NWB requires and a recording need not state.
	unknownStart = "1970-01-01T00:00:00+00:00"
)

// NWB writes a new NWB file with the units table, and the electrodes that it refers to.
func NWB(ctx context.Context, s *session.Session, path string, replace bool) error {
	if s.Snapshot().Provisional {
		return session.ErrProvisional
	}
	return save(path, replace, holdsRecording, func(w io.Writer) error {
		if err := s.Verify(ctx); err != nil {
			return err
		}
		image, err := buildHDF5(func(root object) { writeNWB(root, s) })
		if err != nil {
			return fmt.Errorf("cannot make an NWB file: %w", err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		_, err = w.Write(image)
		return err
	})
}

// holdsRecording tells an NWB file with data from one with only units.
func holdsRecording(path string) bool {
	file, err := hdf5.Open(path)
	if err != nil {
		stat, err := os.Stat(path)
		return err == nil && stat.Size() > 0 && recording.FormatOf(path) != ""
	}
	defer file.Close()
	acquired, _ := file.Groups("/acquisition")
	processed, _ := file.Groups("/processing")
	return len(acquired)+len(processed) > 0
}

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (o object) typed(namespace, kind string) object {
	return o.attribute("namespace", namespace).attribute("neurodata_type", kind).attribute("object_id", newUUID())
}

// dynamicTable is NWB's table: a group with a dataset for each column.
type dynamicTable struct {
	object
	names []string
}

func newTable(o object, description string, ids []int64) *dynamicTable {
	o.attribute("description", description).dataset("id", ids).typed("hdmf-common", "ElementIdentifiers")
	return &dynamicTable{object: o}
}

func (t *dynamicTable) columnOf(kind, name, description string, values any, width ...int) object {
	t.names = append(t.names, name)
	return t.dataset(name, values, width...).typed("hdmf-common", kind).attribute("description", description)
}

func (t *dynamicTable) column(name, description string, values any, width ...int) object {
	return t.columnOf("VectorData", name, description, values, width...)
}

// index gives each row of the table the last column's values up to its end.
func (t *dynamicTable) index(column object, ends []uint64) {
	name := t.names[len(t.names)-1]
	t.dataset(name+"_index", ends).typed("hdmf-common", "VectorIndex").
		attribute("description", "Index for "+name).attribute("target", column.reference())
}

func (t *dynamicTable) finish() { t.attribute("colnames", t.names) }

func writeNWB(root object, s *session.Session) {
	root.typed("core", "NWBFile").attribute("nwb_version", nwbVersion)
	root.dataset("identifier", newUUID())
	root.dataset("file_create_date", []string{time.Now().Format("2006-01-02T15:04:05-07:00")})
	root.dataset("session_description", fmt.Sprintf("Units of the Winnow session %s. Times count from the first sample; "+
		"the start time is a placeholder.", store.Printable(filepath.Base(s.Dir()))))
	root.dataset("session_start_time", unknownStart)
	root.dataset("timestamps_reference_time", unknownStart)
	for _, name := range []string{"acquisition", "analysis", "processing", "stimulus", "stimulus/presentation", "stimulus/templates"} {
		root.group(name)
	}
	snapshot := s.Snapshot()
	electrodes := writeElectrodes(root.group("general"), snapshot, s.Plan().Recording.Info)
	writeUnits(root.group("units").typed("core", "Units"), snapshot, electrodes)
}

// writeElectrodes lists the sorted sites, with their columns in the recording as ids. It gives nil if there are none.
func writeElectrodes(general object, snapshot *session.Snapshot, info *recording.Info) *dynamicTable {
	sites := snapshot.Sorting.Set.Space.Sites
	if len(sites) == 0 {
		return nil
	}
	general.group("devices").group("probe").typed("core", "Device")
	ephys := general.group("extracellular_ephys")
	var ids []int64
	var xs, ys []float64
	var names []string
	var groups []reference
	made := map[int]reference{}
	for _, site := range sites {
		name := fmt.Sprintf("shank%d", site.Group)
		if _, ok := made[site.Group]; !ok {
			group := ephys.group(name).typed("core", "ElectrodeGroup").attribute("description", "A shank or tetrode").attribute("location", "unknown")
			group.link("device", "/general/devices/probe")
			made[site.Group] = group.reference()
		}
		if info != nil {
			site.Channel = info.Channels[site.Channel].Column
		}
		ids, xs, ys = append(ids, int64(site.Channel)), append(xs, float64(site.X)), append(ys, float64(site.Y))
		names, groups = append(names, name), append(groups, made[site.Group])
	}
	table := newTable(ephys.group("electrodes").typed("hdmf-common", "DynamicTable"), "The sorted channels; an id is a channel of the recording, from 0", ids)
	table.column("location", "Brain area", slices.Repeat([]string{"unknown"}, len(sites)))
	table.column("group", "Shank or tetrode", groups)
	table.column("group_name", "Name of the shank or tetrode", names)
	table.column("rel_x", "Position across the probe, µm", xs)
	table.column("rel_y", "Position along the shank, µm", ys)
	table.finish()
	return table
}

// mapUnits gives a value for each unit.
func mapUnits[T any](units []*session.Unit, value func(*session.Unit) T) []T {
	values := make([]T, len(units))
	for i, unit := range units {
		values[i] = value(unit)
	}
	return values
}

// runningSum gives the ends of the units' rows in a column that has several for each.
func runningSum(units []*session.Unit, count func(*session.Unit) int) []uint64 {
	var sum uint64
	return mapUnits(units, func(u *session.Unit) uint64 {
		sum += uint64(count(u))
		return sum
	})
}

func writeUnits(group object, snapshot *session.Snapshot, electrodes *dynamicTable) {
	units, sorting := snapshot.Units(), snapshot.Sorting
	set, rate := sorting.Set, sorting.Set.Space.SampleRate
	table := newTable(group, "Units sorted or curated with Winnow", mapUnits(units, func(u *session.Unit) int64 { return int64(u.ID) }))
	defer table.finish()

	ends := runningSum(units, func(u *session.Unit) int { return len(sorting.Spikes(u.ID)) })
	seconds := make([]float64, slices.Max(append([]uint64{0}, ends...)))
	numeric.Parallel(len(units), func(i int) {
		members := sorting.Spikes(units[i].ID)
		for j, index := range members {
			seconds[int(ends[i])-len(members)+j] = float64(set.Spikes[index].Time) / rate
		}
	})
	table.index(table.column("spike_times", "Times of the spikes, in seconds", seconds).attribute("resolution", 1/rate), ends)

	var spans []float64
	for _, span := range set.Spans {
		spans = append(spans, float64(span.First)/rate, float64(span.End)/rate)
	}
	table.index(table.column("obs_intervals", "The sorted time, in seconds", slices.Repeat(spans, len(units)), 2),
		runningSum(units, func(*session.Unit) int { return len(set.Spans) }))

	sites := mapUnits(units, func(u *session.Unit) int64 { return int64(sorting.Site(u.ID)) })
	length := set.Space.Length
	volts := slices.Repeat([]float64{math.NaN()}, len(units)*length)
	numeric.Parallel(len(units), func(i int) {
		if t := sorting.Template(units[i].ID); t != nil {
			sites[i] = int64(t.Site)
			for j, value := range t.Mean[(t.Site-t.FirstSite)*length:][:length] {
				volts[i*length+j] = 1e-6 * float64(value)
			}
		}
	})
	if electrodes != nil {
		region := table.columnOf("DynamicTableRegion", "electrodes", "The electrode on which the unit is largest", sites)
		table.index(region.attribute("table", electrodes.reference()), runningSum(units, func(*session.Unit) int { return 1 }))
	}
	if set.Space.HasGain && length > 0 {
		description := fmt.Sprintf("Mean band-passed waveform on that electrode; the spike time is at sample %d", set.Space.Before)
		table.column("waveform_mean", description, volts, length).attribute("sampling_rate", rate).attribute("unit", "volts")
	}

	for _, column := range session.Columns {
		description := column.Help
		if column.Unit != "" {
			description += " (" + column.Unit + ")"
		}
		switch {
		case column.Name == "id":
		case column.Name == "n_spikes":
			table.column(column.Name, description, mapUnits(units, func(u *session.Unit) int64 { return int64(u.Spikes) }))
		case column.Text != nil:
			table.column(column.Name, description, mapUnits(units, column.Text))
		default:
			table.column(column.Name, description, mapUnits(units, column.Number))
		}
	}
}
