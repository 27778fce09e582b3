package recording

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSpikeGLXChannels(t *testing.T) {
	const second = "imDatPrb_type=2013\nimAiRangeMax=0.62\nimMaxInt=2048\n~imroTbl=(NP2013,3)(0 0 0 0 0)(1 0 0 0 1)(2 3 1 0 401)"
	for name, c := range map[string]struct {
		lines string
		want  Channel // the third
	}{
		"1.0":             {"", Channel{2, 0, 20, 0, 2.34375, 1.0 / 13, false}},
		"subset":          {"snsSaveChanSubset=0:1,191,768", Channel{2, 32, 1900, 0, 2.34375, 11.0 / 13, true}},
		"own gain":        {"~imroTbl=(0,3)(0 0 0 500 250 1)(1 0 0 500 250 1)(2 0 0 250 250 1)", Channel{2, 0, 20, 0, 4.6875, 1.0 / 13, false}},
		"linear part":     {"imDatPrb_pn=NP1015\nsnsSaveChanSubset=0:1,4,768", Channel{2, 0, 40, 0, 2.34375, 2.0 / 13, false}},
		"2.0":             {second, Channel{2, 782, 3000, 3, 3.02734375, 1.0 / 16, false}},
		"geometry table":  {second + "\n~snsGeomMap=(NP2013,4,250,70)(0:27:0:1)(0:59:0:1)(1:27:15:0)", Channel{2, 277, 15, 1, 3.02734375, 1.0 / 16, true}},
		"multiplexer":     {second + "\n~muxTbl=(2,2)(0 1)(2 3)", Channel{2, 782, 3000, 3, 3.02734375, 0.5, false}},
		"Ultra by grid":   {"imDatPrb_type=1110\n~imroTbl=(1110,2,0,250,50,1)(0 0 0)\n~snsShankMap=(1,8,768)(0:0:0:1)(0:7:7:1)(0:1:9:1)", Channel{2, 6, 54, 0, 4.6875, 1.0 / 13, false}},
		"CatGT":           {"catGTCmdline0=<CatGT -ap -gblcar>", Channel{2, 0, 20, 0, 2.34375, 0, false}},
		"CatGT unshifted": {"catGTCmdline0=<CatGT -ap -no_tshift>", Channel{2, 0, 20, 0, 2.34375, 1.0 / 13, false}},
		"CatGT twice":     {"catGTCmdline0=<CatGT -ap>\ncatGTCmdline1=<CatGT -t=cat -no_tshift>", Channel{2, 0, 20, 0, 2.34375, 0, false}},
	} {
		text := "\uFEFF" + strings.ReplaceAll(metaText(4, c.lines, "fileSizeBytes=800"), "\n", "\r\n")
		info := mustDescribe(t, Options{}, put(t, filepath.Join(t.TempDir(), "alone.meta"), []byte(text)))
		if len(info.Channels) != 3 || info.Channels[2] != c.want || info.Samples != 100 || info.SampleRate != 30000.25 {
			t.Errorf("%s: %d samples at %g Hz of %+v", name, info.Samples, info.SampleRate, info.Channels)
		}
	}
}

func TestBadSpikeGLXHeaders(t *testing.T) {
	for line, want := range map[string]string{
		"imSampRate=":                    "has no imSampRate",
		"imSampRate=30000,25":            "not a number",
		"nSavedChans=999999999":          "the limit is 16384",
		"snsApLfSy=4,0,1":                "snsApLfSy counts 5 channels, but nSavedChans is 4",
		"snsSaveChanSubset=0:9":          "lists 10 channels",
		"snsSaveChanSubset=0:9999999999": "holds the range",
		"~imroTbl=(0,384)(0 0 0 500 2":   "cut short",
		"~imroTbl=(0,1)(0 0 0 500 250)":  "no whole entry for channel 1",
		"imAiRangeMax=0":                 "a gain of 0",
		"snsApLfSy=0,3,1":                "LFP band",
		"typeThis=nidq\nniSampRate=25000\nsnsMnMaXaDw=0,0,3,1": "auxiliary inputs",
	} {
		requireRefusal(t, want, Options{}, putSpikeGLX(t, filepath.Join(t.TempDir(), "a"), noise(1, 10, 4), line))
	}
}

func TestSpikeGLXRun(t *testing.T) {
	root, s := t.TempDir(), noise(1, 400, 5)
	name := func(gate, trigger int, stream string) string {
		return filepath.Join(root, fmt.Sprintf("a_g%[1]d/a_g%[1]d_%.5[3]s/a_g%[1]d_t%[2]d.%[3]s", gate, trigger, stream))
	}
	for i, at := range [][2]int{{0, 2}, {0, 10}, {1, 0}, {10, 0}} {
		putSpikeGLX(t, name(at[0], at[1], "imec0.ap"), s.part(100*i, 100*i+100), fmt.Sprint("firstSample=", 40*i))
		putSpikeGLX(t, name(at[0], at[1], "imec0.lf"), s.part(0, 8), "snsApLfSy=0,4,1", "imSampRate=2500")
	}
	rec := mustOpen(t, Options{}, root)
	if info := rec.Info(); info.Stream != "imec0.ap" || !slices.Equal(info.Segments, []int64{0, 100, 200, 300}) || !bytes.Equal(readAll(t, rec), s.bytes()) {
		t.Errorf("stream %q, segments %v, or wrong frames", info.Stream, info.Segments)
	}
	requireNote(t, rec.Info(), "repeats the last 0.002 s")
	requireRefusal(t, "LFP band", Options{Stream: "lf"}, root)

	// Another probe, CatGT's copy and a gate with other sites each make a stream.
	putSpikeGLX(t, name(0, 0, "imec1.ap"), s)
	putSpikeGLX(t, filepath.Join(root, "catgt_a_g0", "a_g0_tcat.imec0.ap"), s)
	putSpikeGLX(t, name(10, 0, "imec0.ap"), s, "snsSaveChanSubset=4:7,768")
	_, err := Open([]string{root}, Options{})
	choice, _ := errors.AsType[*StreamsError](err)
	var names []string
	for _, stream := range choice.Streams {
		names = append(names, stream.Name)
	}
	if want := "a/g0/imec0.ap a/g1/imec0.ap a/g10/imec0.ap a/imec0.lf a/imec1.ap a_tcat/imec0.ap"; strings.Join(names, " ") != want {
		t.Errorf("streams %q, want %s", names, want)
	}
	found, err := Find(t.Context(), root)
	var samples []int64
	for _, one := range found {
		samples = append(samples, mustOpen(t, Options{Stream: one.Stream}, one.Path).Info().Samples)
	}
	if err != nil || !slices.Equal(samples, []int64{200, 400, 100, 400, 400}) {
		t.Errorf("found %+v with %v samples, error %v", found, samples, err)
	}
}

func TestUnfinishedSpikeGLX(t *testing.T) {
	path := edit(t, putSpikeGLX(t, filepath.Join(t.TempDir(), "a.ap"), noise(1, 100, 4), "fileSizeBytes="), cut(3))
	info := mustOpen(t, Options{}, path).Info()
	if requireNote(t, info, "unfinished"); info.Samples != 99 {
		t.Errorf("%d samples", info.Samples)
	}
	remove(t, path)
	requireRefusal(t, "its data file is missing", Options{}, stem(path)+".meta")
}

func TestCompressedSpikeGLXFromAnArchive(t *testing.T) {
	const id = ".%08d-0000-4000-8000-000000000000"
	name, s := filepath.Join(t.TempDir(), "a_g0_t0.imec0.ap"), noise(1, 100, 4)
	put(t, name+fmt.Sprintf(id, 1)+".meta", []byte(metaText(4)))
	path := putMtscomp(t, name+fmt.Sprintf(id, 2), s, 30, "F", false)
	rec := mustOpen(t, Options{}, path)
	if info := rec.Info(); len(info.Channels) != 3 || !info.HasGeometry || info.Flat != nil || !bytes.Equal(readAll(t, rec), s.bytes()) {
		t.Errorf("%+v, or wrong frames", info)
	}
}
