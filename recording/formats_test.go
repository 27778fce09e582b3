package recording

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const openEphysSettings = `<?xml version="1.0" encoding="UTF-8"?>
<SETTINGS><INFO><VERSION>0.6.7</VERSION></INFO><SIGNALCHAIN>
<PROCESSOR name="Neuropix-PXI" nodeId="100"><STREAM name="ProbeA"/><EDITOR>
  <NP_PROBE isEnabled="0"><ELECTRODE_XPOS CH0="1"/></NP_PROBE>
  <NP_PROBE probe_part_number="NP2013"><CHANNELS CH2="0:1" CH0="0:0" CH1="0:0" CH3="0:1"/>
    <ELECTRODE_XPOS CH2="258" CH0="8" CH1="40" CH3="290"/><ELECTRODE_YPOS CH2="15" CH0="0" CH1="0" CH3="15"/></NP_PROBE>
</EDITOR></PROCESSOR>
<PROCESSOR name="Record Node" nodeId="101"><CUSTOM_PARAMETERS><STREAM name="ProbeA" recording_state="01011"/></CUSTOM_PARAMETERS></PROCESSOR>
</SIGNALCHAIN></SETTINGS>`

func positions(info *Info) string {
	var places []string
	for _, c := range info.Channels {
		places = append(places, fmt.Sprintf("%d:%g,%g/%d", c.Column, c.X, c.Y, c.Shank))
	}
	return strings.Join(places, " ")
}

func TestOpenEphysGeometry(t *testing.T) {
	byNumber := strings.Replace(openEphysSettings, "<CHANNELS", `<SELECTED_ELECTRODES CH1="1283" CH0="0" CH2="4" CH3="5"/><CHANNELS`, 1)
	for _, c := range []struct{ names, settings, want string }{
		{"CH1,CH2,CH3,CH4,CH_SYNC", openEphysSettings, "0:0,0/0 1:32,0/0 2:250,15/1 3:282,15/1"},
		{"CH2,CH4,CH_SYNC", openEphysSettings, "0:32,0/0 1:282,15/1"},
		{"CH4|Channel Map,A_AUX1,CH1,ADC2", openEphysSettings, "0:282,15/1 2:0,0/0"},
		{"CH3|Channel Map,CH0", openEphysSettings, "0:282,15/1 1:0,0/0"},
		{"CH0,CH1,CH2,CH3", byNumber, "0:0,0/0 1:282,15/1 2:0,30/0 3:32,30/0"},
	} {
		node, names := t.TempDir(), strings.Split(c.names, ",")
		put(t, filepath.Join(node, "settings.xml"), []byte("<SETTINGS/>"))
		put(t, filepath.Join(node, "settings_2.xml"), []byte(c.settings))
		info := mustDescribe(t, Options{}, putOpenEphys(t, filepath.Join(node, "experiment2", "recording1"), noise(1, 10, len(names)), names...))
		if got := positions(info); got != c.want || !info.HasGeometry {
			t.Errorf("%s: %s, want %s; notes %q", c.names, got, c.want, info.Notes)
		}
	}
}

func TestOpenEphysRecordingsAreSegments(t *testing.T) {
	node, s := t.TempDir(), noise(1, 30, 4)
	for i, folder := range []string{"experiment1/recording2", "experiment1/recording10", "experiment3/recording1"} {
		putOpenEphys(t, filepath.Join(node, folder), s.part(10*i, 10*i+10))
	}
	remove(t, putOpenEphys(t, filepath.Join(node, "experiment1/recording3"), s))
	put(t, filepath.Join(node, "settings.xml"), []byte(openEphysSettings[:200]))
	rec := mustOpen(t, Options{}, node)
	if !slices.Equal(rec.Info().Segments, []int64{0, 10, 20}) || !bytes.Equal(readAll(t, rec), s.bytes()) {
		t.Errorf("segments %v, or wrong frames", rec.Info().Segments)
	}
	requireNote(t, rec.Info(), "recording3")
	requireNote(t, rec.Info(), "geometry in settings.xml is unusable")
}

func TestIntanLayouts(t *testing.T) {
	folder, s, kind := t.TempDir(), noise(1, 384, 5), intanKind{major: 3}
	put(t, filepath.Join(folder, "rat_240101_235900.rhd"), kind.file(s.part(0, 128)))
	edit(t, put(t, filepath.Join(folder, "rat_240102_000000.rhd"), kind.file(s.part(128, 384))), cut(1))
	rec := mustOpen(t, Options{}, folder)
	if requireNote(t, rec.Info(), "cut-off block"); !bytes.Equal(readAll(t, rec), s.part(0, 256).bytes()) {
		t.Error("a series gives wrong frames")
	}

	folder = t.TempDir()
	put(t, filepath.Join(folder, "info.rhd"), kind.header(2))
	put(t, filepath.Join(folder, "amplifier.dat"), s.bytes())
	put(t, filepath.Join(folder, "time.dat"), make([]byte, 4*s.frames()))
	if info := mustOpen(t, Options{}, folder).Info(); info.Columns != 5 || len(info.Channels) != 2 {
		t.Errorf("with auxiliary inputs in amplifier.dat: %d columns, %d electrodes", info.Columns, len(info.Channels))
	}

	folder = t.TempDir()
	putIntanChannels(t, folder, s)
	remove(t, filepath.Join(folder, "amp-A-001.dat"))
	edit(t, filepath.Join(folder, "amp-A-002.dat"), cut(3))
	rec = mustOpen(t, Options{}, folder)
	if got := view[int16](readAll(t, rec)); len(got) != 5*382 || !rec.Info().Channels[1].Disabled || got[6] != 0 || got[7] != s.values[7] {
		t.Errorf("with a file missing and one cut: %d values, channels %+v", len(got), rec.Info().Channels)
	}
}

func TestMDAGeometry(t *testing.T) {
	folder := t.TempDir()
	putMDA(t, folder, noise(1, 10, 2))
	put(t, filepath.Join(folder, "firings.mda"), pack([3]int32{-7, 8, 2}, [2]int32{3, 1}, [3]float64{}))
	put(t, filepath.Join(folder, "geom.csv"), []byte("1,2\n3,4\n"))
	if got := positions(mustOpen(t, Options{}, folder).Info()); got != "0:1,2/0 1:3,4/0" {
		t.Error(got)
	}
}

func TestSpikeInterfaceProperties(t *testing.T) {
	folder := t.TempDir()
	putSIBinary(t, folder, noise(1, 10, 2), 0)
	for name, array := range map[string][]byte{
		"location":           pack([]byte("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2), }\n"), []float32{1, 2, 3, 4}),
		"group":              pack([]byte("{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }\n"), []int64{0, 1}),
		"inter_sample_shift": pack([]byte("{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n"), []float64{0, 0.25}),
	} {
		put(t, filepath.Join(folder, "properties", name+".npy"), append([]byte("\x93NUMPY\x01\x00\x76\x00"), array...))
	}
	if got := mustDescribe(t, Options{}, folder).Channels[1]; got != (Channel{1, 2, 4, 1, 0.5, 0.25, false}) {
		t.Errorf("%+v", got)
	}
	put(t, filepath.Join(folder, "provenance.json"), []byte(`{"class": "spikeinterface.preprocessing.phase_shift.PhaseShiftRecording"}`))
	if got := mustDescribe(t, Options{UVPerBit: 2}, folder).Channels[1]; got.DelaySamples != 0 || got.UVPerBit != 2 {
		t.Errorf("after a phase shift, and with a gain given: %+v", got)
	}
}

func TestAMissingZarrChunkHoldsTheFillValue(t *testing.T) {
	folder := putZarr(t, t.TempDir(), noise(1, 4, 2), 2, 2, "C")
	remove(t, filepath.Join(folder, "traces_seg0", "1.0"))
	requireNote(t, mustDescribe(t, Options{}, folder), "may be unfinished")
	if got := view[int16](readAll(t, mustOpen(t, Options{}, folder))); !slices.Equal(got[4:], []int16{7, 7, 7, 7}) {
		t.Error(got)
	}
}

func TestNWBTimestampsGiveRateAndSegments(t *testing.T) {
	s, seconds := noise(1, 9000, 2), make([]float64, 9000)
	for i := range seconds {
		seconds[i] = 500 + float64(i)/20000 + float64(i/4321)*0.1
	}
	rec := mustOpen(t, Options{}, putNWB(t, filepath.Join(t.TempDir(), "a.nwb"), s, nwbKind{timestamps: seconds, chunk: []int64{1000, 1}}))
	info := rec.Info()
	if math.Abs(info.SampleRate-20000) > 1e-3 || !slices.Equal(info.Segments, []int64{0, 4321, 8642}) || !bytes.Equal(readAll(t, rec), s.bytes()) {
		t.Errorf("%g Hz, segments %v, or wrong frames", info.SampleRate, info.Segments)
	}
	if got := info.Channels[1]; got.Y != 2 || !near(got.UVPerBit, 0.25, 1e-9) {
		t.Errorf("%+v", got)
	}
}

func TestDamageIsNamed(t *testing.T) {
	flip := func(data []byte) []byte { data[len(data)-20] ^= 1; return data }
	for _, c := range []struct {
		format, file string
		damage       func([]byte) []byte
		want         string
	}{
		{"OpenEphys", "*/*/*/*.oebin", cut(9), "structure.oebin is corrupt"},
		{"OpenEphys", "*/*/*/*.oebin", replace(`"num_channels":4`, `"num_channels":5`), "claims 5 channels and lists 4"},
		{"OpenEphys", "*/*/*/*.oebin", replace("Board-100.Probe", "../../x"), "is corrupt"},
		{"OpenEphys", "*/*/*/*.oebin", replace("30000", "2500"), "LFP band"},
		{"RHD_3", "a.rhd", replace("\x02\x27", "xx"), "magic number"},
		{"RHD_3", "a.rhd", func(data []byte) []byte { return data[:300] }, "ends inside its header"},
		{"RHD_3", "a.rhd", replace("\x0c\x00\x00\x00a", "\x00\x00\x00\x70a"), "claims 1879048192 bytes"},
		{"RHD_3", "a.rhd", replace("\xff\xff\xff\xff\x01\x00", "\xff\xff\xff\xff\x41\x00"), "blocks are not of the size"},
		{"mtscomp", "a.cbin", flip, "corrupt in the chunk at sample 400"},
		{"mtscomp", "a.ch", replace(",512]", ",9999999999999]"), "limit of 1024 MiB"},
		{"mtscomp", "a.ch", replace(",200,", ",50,"), "do not rise"},
		{"MDA", "raw.mda", replace("\xfc", "\xff"), "type code is -1"},
		{"MDA", "raw.mda", replace("\x04\x00\x00\x00", "\x04\x00\x00\x01"), "the limit is 1 to 16384"},
		{"MDA", "params.json", replace("samplerate", "other"), "give --rate"},
		{"SI_binary", "binary.json", replace("i2", "c8"), "data type"},
		{"SI_by_column", "*.raw", cut(2), "cut short"},
		{"Zarr", "*/*/.zarray", replace("zstd", "wavpack"), `codec "wavpack"`},
		{"Zarr", "*/*/.zarray", replace("[512,", "[99999999999999,"), "the limit is"},
		{"Zarr", "*/*/2.0", cut(5), "2.0 is corrupt"},
		{"NWB", "a.nwb", cut(100), "cut short, corrupt"},
		{"NWB", "a.nwb", replace("ElectricalSeries", "SpikeEventSeries"), "no ElectricalSeries"},
	} {
		t.Run(c.format, func(t *testing.T) {
			folder := t.TempDir()
			path := writers[c.format](t, folder, noise(1, 512, 4), 100+100*strings.Count(c.want, "400"), 4)
			files, _ := filepath.Glob(filepath.Join(folder, c.file))
			edit(t, files[0], c.damage)
			requireRefusal(t, c.want, Options{}, path)
		})
	}
}

func TestACutOffMtscompKeepsItsWholeChunks(t *testing.T) {
	s := noise(1, 250, 4)
	rec := mustOpen(t, Options{}, edit(t, putMtscomp(t, filepath.Join(t.TempDir(), "a"), s, 100, "F", false), cut(1)))
	if requireNote(t, rec.Info(), "200 of its 250"); !bytes.Equal(readAll(t, rec), s.part(0, 200).bytes()) {
		t.Error("wrong frames")
	}
}
