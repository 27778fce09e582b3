package probe

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func matElementOf(kind uint32, value any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, value)
	tag := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, kind), uint32(len(data)))
	if kind == matCompressed {
		return append(tag, data...)
	}
	return slices.Concat(tag, data, make([]byte, -len(data)&7))
}

// matFile has doubles stored as they are, compressed, and as bytes.
func matFile(channels, x, y, shanks []float64, connected []uint8) string {
	variable := func(name string, values []byte) []byte {
		return matElementOf(matMatrix, slices.Concat(matElementOf(6, [2]uint32{6}), matElementOf(5, [2]int32{1, int32(len(x))}), matElementOf(1, []byte(name)), values))
	}
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write(variable("chanMap", matElementOf(9, channels))) // to memory
	_ = writer.Close()
	return fmt.Sprintf("%-124s\x00\x01IM", "MATLAB 5.0 MAT-file") + string(slices.Concat(
		matElementOf(matCompressed, packed.Bytes()), variable("xcoords", matElementOf(9, x)), variable("ycoords", matElementOf(9, y)),
		variable("kcoords", matElementOf(9, shanks)), variable("connected", matElementOf(2, connected))))
}

// sameProbe holds three sites: channels 2 and 0 on one shank, and 1 on another.
var sameProbe = map[string]string{
	"probeinterface": `{"probes": [{"contact_positions": [[0, 0], [0, 12.5], [9, 9], [200, 0]], "device_channel_indices": [2, 0, -1, 1], "shank_ids": ["2", "2", "2", "10"]}]}`,
	"two probes in mm": `{"probes": [{"si_units": "mm", "contact_positions": [[0, 0], [0, 0.0125]], "device_channel_indices": [2, 0]},
		{"contact_positions": [[200, 0]], "device_channel_indices": [1]}]}`,
	"three dimensions": `{"probes": [{"contact_positions": [[0, 7, 0], [0, 7, 12.5], [200, 7, 0]], "device_channel_indices": [2, 0, 1], "shank_ids": [0, 0, 1]}]}`,
	"Kilosort JSON":    "\uFEFF" + `{"chanMap": [2, 0, 1], "xc": [0, 0, 200], "yc": [0, 12.5, 0], "kcoords": [1, 1, 2]}`,
	"MAT":              matFile([]float64{3, 1, 2}, []float64{0, 0, 200}, []float64{0, 12.5, 0}, []float64{1, 1, 2}, []uint8{1, 1, 1}),
	"prb": "# a probe\r\nchannel_groups = {0: {'channels': [2, 0], 'geometry': {0: (0, 25 / 2), 2: [0, 0]}},\r\n" +
		" 1: {'channels': list(range(1, 2)), 'geometry': {i: (200, 0) for i in range(2)}},}",
	"CSV":         "channel,x,y,shank\n2,0,0,a\n0,0,12.5,a\n1,200,0,b\n",
	"spreadsheet": "\uFEFFMy probe;;\r\n\r\nShank;Y (µm);X (µm);Channel\r\n1;0;0;2\r\n1;12,5;0;0\r\n2;0;200;1\r\n;;;\r\n",
	"tabs":        "ch\tx_mm\ty_mm\tgroup\n2\t0\t0\t0\n0\t0\t0.0125\t0\n1\t0.2\t0\t1\n# 3 sites, 2 shanks",
}

func TestEveryFormatGivesTheSameSites(t *testing.T) {
	want := []Site{{Column: 2}, {Column: 0, Y: 12.5}, {Column: 1, X: 200, Shank: 1}}
	for name, text := range sameProbe {
		if layout, err := parse(name, []byte(text)); err != nil || !slices.Equal(layout.Sites, want) {
			t.Errorf("%s: %+v, error %v", name, layout, err)
		}
	}
}

func TestCSVWithAnySeparator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ", ", ";", "\t", " ", "   ", "|"}).Draw(t, "separator")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "line end")
		text := rapid.SampledFrom([]string{"", "x" + separator + "y" + lineEnd, "# sites" + lineEnd}).Draw(t, "heading")
		var want []Site
		for i, y := range rapid.SliceOfNDistinct(rapid.IntRange(-9999, 9999), 1, 20, rapid.ID).Draw(t, "y") {
			want = append(want, Site{Column: i, X: float64(i % 3), Y: float64(y) / 4})
			text += fmt.Sprint(want[i].X, separator, want[i].Y, lineEnd)
		}
		if layout, err := parse("", []byte(text)); err != nil || !slices.Equal(layout.Sites, want) {
			t.Fatalf("%q gives %+v, error %v", text, layout, err)
		}
	})
}

func TestThousandsSeparators(t *testing.T) {
	for _, y := range []string{"1,200.5", "1.200,5", "1\u00a0200,5", "1'200.5"} {
		if layout, err := parse("", []byte("x;y\n0;"+y)); err != nil || layout.Sites[0].Y != 1200.5 {
			t.Errorf("%q gives %+v, error %v", y, layout, err)
		}
	}
}

func TestBadProbesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"x,y\n0,0\n0,0\n":                                           "both at (0, 0)",
		"channel,x,y\n0,0,0\n0,0,9":                                 "wired to two sites",
		"channel,x,y\n1,0,0\n2,0,9":                                 "may count from 1",
		"x,y\n0,0\n0,ten\n":                                         `line 3: y = "ten"`,
		"#DIV/0!,0\n0,9\n":                                          "line 1",
		`{"chanMap": [0], "xc": [null], "yc": [0]}`:                 "holds null",
		"x,y\n0,NaN\n":                                              "no usable position",
		"x;y\n0;1,250\n":                                            "ambiguous",
		"0,0,5\n1,0,6\n":                                            "add a heading",
		"channel_groups = __import__('os').system('true')":          "line 1",
		"channel_groups = {0: {'channels': range(10**12)}}":         "line 1",
		"channel_groups = {0: {'channels': range(8)}}":              "no geometry",
		`{"chanMap": [0, 1], "xc": [0], "yc": [0, 1]}`:              "1 x and 2 y",
		`{"chanMap": [99999], "xc": [0], "yc": [0]}`:                "outside 0 to 16383",
		`{"probes": [{"contact_positions": [[0, 0]`:                 "not valid probeinterface JSON",
		sameProbe["MAT"][:150]:                                      "cut short",
		matFile([]float64{0}, []float64{0}, []float64{0}, nil, nil): "counts from 1",
	} {
		if _, err := parse("", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: error %v, want one with %q", text, err, want)
		}
	}
}

func TestPresets(t *testing.T) {
	for _, preset := range Presets {
		if layout, err := Load(preset.Name, 8); err != nil || layout.Validate() != nil {
			t.Errorf("%s is unusable: %v", preset.Name, err)
		}
	}
	for spec, want := range map[string]Site{
		"linear:50": {7, 0, 350, 0, false}, "Tetrodes": {7, 270, 20, 1, false}, "Neuropixels-1.0": {383, 32, 3820, 0, false}, "np2-4shank": {383, 782, 705, 3, false},
	} {
		if layout, err := Load(spec, 8); err != nil || layout.Sites[len(layout.Sites)-1] != want {
			t.Errorf("%s ends with another site than %+v, error %v", spec, want, err)
		}
	}
}

func TestPublicProbes(t *testing.T) {
	folder := os.Getenv("WINNOW_TEST_DATA")
	if folder == "" {
		t.Skip("WINNOW_TEST_DATA is not set")
	}
	type answer struct {
		Sites    int            `json:"n_sites"`
		First    [][2]float64   `json:"first_xy_um"`
		Sum      [2]float64     `json:"sum_xy_um"`
		PerShank map[string]int `json:"sites_per_shank"`
		Wiring   []int          `json:"first_device_channels"`
		Disabled []int          `json:"not_connected_0based"`
	}
	var answers struct {
		Entries map[string]struct {
			answer
			Probes []answer
		}
	}
	text, _ := os.ReadFile(filepath.Join(folder, "probes", "expected.json"))
	if err := json.Unmarshal(text, &answers); err != nil {
		t.Fatal(err)
	}
	for name, entry := range answers.Entries {
		layout, err := Load(filepath.Join(folder, "probes", name), 0)
		if err != nil {
			t.Fatal(err)
		}
		if entry.Probes == nil {
			entry.Probes = []answer{entry.answer}
		}
		for _, want := range entry.Probes {
			var x, y float64
			shanks := map[int]bool{}
			for i, site := range layout.Sites[:want.Sites] {
				x, y, shanks[site.Shank] = x+site.X, y+site.Y, true
				if i < len(want.First) && want.First[i] != [2]float64{site.X, site.Y} || i < len(want.Wiring) && want.Wiring[i] != site.Column ||
					site.Disabled != slices.Contains(want.Disabled, site.Column) {
					t.Errorf("%s: site %d is %+v", name, i, site)
				}
			}
			if math.Hypot(x-want.Sum[0], y-want.Sum[1]) > 1e-6 || len(shanks) != len(want.PerShank) {
				t.Errorf("%s: positions sum to (%g, %g) on %d shanks", name, x, y, len(shanks))
			}
			layout.Sites = layout.Sites[want.Sites:]
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range sameProbe {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if layout, err := parse("", data); err == nil && (layout.Columns() < len(layout.Sites) || layout.Columns() > MaxSites) {
			t.Fatalf("%d sites on %d columns", len(layout.Sites), layout.Columns())
		}
	})
}
