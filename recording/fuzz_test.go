package recording

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"
)

// fuzzFile replaces one file of a recording. Whatever then opens must be usable.
func fuzzFile(f *testing.F, folder, pattern string, opt Options, seeds ...string) {
	files, _ := filepath.Glob(filepath.Join(folder, pattern))
	original, err := os.ReadFile(files[0])
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range append(seeds, string(original)) {
		f.Add([]byte(seed))
		// Random changes seldom make a number extreme and leave it a number.
		for _, at := range digitRuns.FindAllStringIndex(seed, 36) {
			for _, extreme := range []string{"0", "-1", "9223372036854775807", "4000000000"} {
				if utf8.ValidString(seed) {
					f.Add([]byte(seed[:at[0]] + extreme + seed[at[1]:]))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		put(t, files[0], data)
		rec, err := Open([]string{folder}, opt)
		if err != nil {
			return
		}
		defer rec.Close()
		info := rec.Info()
		if info.Samples < 1 || !(info.SampleRate >= MinSampleRate) || len(info.Channels) == 0 {
			t.Fatalf("it opened as %+v", info)
		}
		for _, c := range info.Channels {
			if c.Column >= info.Columns || c.Shank < 0 || c.Shank >= MaxColumns || !validGain(c.UVPerBit) ||
				!(c.DelaySamples >= 0 && c.DelaySamples < 1) || !(math.Abs(c.X)+math.Abs(c.Y) < 1e8) {
				t.Fatalf("it has the channel %+v", c)
			}
		}
		_, _ = Fingerprint(rec) // the data may be corrupt
	})
}

func fuzzFormat(f *testing.F, format, pattern string, seeds ...string) {
	folder := f.TempDir()
	writers[format](f, folder, noise(1, 130, 4), 50, 3)
	fuzzFile(f, folder, pattern, Options{}, seeds...)
}

func FuzzSpikeGLX(f *testing.F) {
	const common = "nSavedChans=4\nsnsApLfSy=3,0,1\nimSampRate=30000\nimAiRangeMax=0.6\nsnsSaveChanSubset=0:2,768\n"
	fuzzFormat(f, "SpikeGLX", "*.meta",
		common+"imDatPrb_type=24\n~imroTbl=(24,3)(0 0 0 0 0)(1 0 0 0 1)(2 3 1 0 401)\n~muxTbl=(2,2)(0 1)(2 3)",
		common+"imChan0apGain=500\n~snsGeomMap=(NP2013,4,250,70)(0:27:0:1)(0:59:0:1)(1:27:15:0)",
		common+"imDatPrb_type=1110\n~imroTbl=(1110,2,0,250,50,1)(0 0 0)\n~snsShankMap=(1,8,768)(0:0:0:1)(0:7:7:1)(0:1:9:1)")
}

func FuzzOpenEphysStructure(f *testing.F) {
	folder := f.TempDir()
	putOpenEphys(f, filepath.Join(folder, "experiment1", "recording1"), noise(1, 10, 4), "CH3|Channel Map", "CH1", "ADC1")
	put(f, filepath.Join(folder, "settings.xml"), []byte(openEphysSettings))
	fuzzFile(f, folder, "*/*/*.oebin", Options{})
}

func FuzzOpenEphysSettings(f *testing.F) {
	folder := f.TempDir()
	putOpenEphys(f, filepath.Join(folder, "experiment1", "recording1"), noise(1, 10, 4))
	put(f, filepath.Join(folder, "settings.xml"), []byte(openEphysSettings))
	fuzzFile(f, folder, "settings.xml", Options{})
}

func FuzzIntan(f *testing.F) {
	fuzzFormat(f, "RHD_1.5", "a.rhd", string(intanKind{rhs: true, major: 1}.file(noise(1, 1, 1))))
}

func FuzzMtscomp(f *testing.F)  { fuzzFormat(f, "mtscomp_spatial", "a.ch") }
func FuzzMDA(f *testing.F)      { fuzzFormat(f, "MDA", "raw.mda") }
func FuzzSIBinary(f *testing.F) { fuzzFormat(f, "SI_by_column", "binary.json") }
func FuzzZarr(f *testing.F)     { fuzzFormat(f, "Zarr", "*/*/.zarray") }

func FuzzSIProperty(f *testing.F) {
	folder := f.TempDir()
	putSIBinary(f, folder, noise(1, 10, 2), 0)
	put(f, filepath.Join(folder, "properties", "location.npy"),
		pack([]byte("\x93NUMPY\x01\x00\x76\x00{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2), }\n"), []float32{1, 2, 3, 4}))
	fuzzFile(f, folder, "*/location.npy", Options{})
}

func FuzzBareBinary(f *testing.F) {
	folder := f.TempDir()
	put(f, filepath.Join(folder, "a.bin"), noise(1, 1100, 4).bytes())
	fuzzFile(f, folder, "a.bin", Options{Rate: 30000, Channels: 4})
}
