package phy

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"winnow/session"
	"winnow/sorting/spikes"
)

const manifestFile = "winnow.json"

// manifest marks a folder as an export, and holds what the phy format has no place for.
type manifest struct {
	Curation string        `json:"curation,omitempty"` // see curationMark
	UVPerBit float64       `json:"uv_per_bit"`
	HasGain  bool          `json:"has_gain"`
	NoiseUV  []float32     `json:"noise_uv"` // by channel
	Samples  int64         `json:"samples"`
	Spans    []spikes.Span `json:"spans"`
	// Automatic lists the units whose label no person gave, which cluster_group.tsv cannot say.
	Automatic map[session.Label][]int32 `json:"automatic_labels"`
	Segments  []int64                   `json:"segments,omitempty"` // first sample of each, for whoever reads the folder
	Files     map[string]summary        `json:"files"`
}

type summary struct {
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc32,omitempty"` // only of files that curation changes
}

// summarise describes a folder's files, but for the manifest and what merely opening the folder leaves there.
func summarise(dir string) (map[string]summary, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]summary{}
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains([]string{manifestFile, "phy.log", ".phy", ".DS_Store"}, name) {
			continue
		}
		stat, err := entry.Info()
		if err != nil {
			return nil, err
		}
		file := summary{Bytes: stat.Size()}
		if stat.Mode().IsRegular() && (slices.Contains([]string{paramsFile, clustersFile}, name) || filepath.Ext(name) == ".tsv") {
			if file.CRC, err = checksum(filepath.Join(dir, name)); err != nil {
				return nil, err
			}
		}
		files[name] = file
	}
	return files, nil
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 256<<10)) // File.WriteTo would take a smaller one
	return sum.Sum32(), err
}

func writeManifest(dir string, m manifest) (err error) {
	if m.Files, err = summarise(dir); err != nil {
		return err
	}
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestFile), text, 0o666)
}

// readManifest gives nil for a folder that is not an export.
func readManifest(dir string) *manifest {
	var m manifest
	if text, _ := readText(filepath.Join(dir, manifestFile)); json.Unmarshal(text, &m) != nil || m.Files == nil {
		return nil
	}
	return &m
}
