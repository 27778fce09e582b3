package recording

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The values of Info.Format.
const (
	FormatBinary    = "binary" // a file without a header
	FormatSpikeGLX  = "SpikeGLX"
	FormatOpenEphys = "Open Ephys"
	FormatIntan     = "Intan"
	FormatMtscomp   = "mtscomp"
	FormatMDA       = "MDA"
	FormatSIBinary  = "SpikeInterface binary"
	FormatSIZarr    = "SpikeInterface Zarr"
	FormatNWB       = "NWB"
)

// format is a kind of recording that has a header.
type format struct {
	name string
	// header gives the header that a file is or belongs to, judging by names alone, or is empty.
	header func(file string) string
	read   func(header string) ([]*segment, error)
}

// formats are tried in order.
var formats = []format{
	{FormatSpikeGLX, spikeGLXHeader, readSpikeGLX},
	{FormatOpenEphys, openEphysHeader, readOpenEphys},
	{FormatIntan, intanHeaderOf, readIntan},
	{FormatMtscomp, mtscompHeader, readMtscomp},
	{FormatMDA, selfDescribing(".mda"), readMDA},
	{FormatSIBinary, siBinaryHeader, readSIBinary},
	{FormatSIZarr, zarrHeader, readZarr},
	{FormatNWB, selfDescribing(".nwb"), readNWB},
}

// selfDescribing is the header function of files that are their own header.
func selfDescribing(extensions ...string) func(string) string {
	return func(file string) string {
		if hasExtension(file, extensions...) {
			return file
		}
		return ""
	}
}

// identify finds the format and header of a file. A file that has none gives no format.
func identify(file string) (*format, string) {
	for i := range formats {
		if header := formats[i].header(file); header != "" {
			return &formats[i], header
		}
	}
	return nil, ""
}

// FormatOf names the format of a file, or of a folder that is one recording, by names alone.
// It is empty for what does not look like a recording.
func FormatOf(path string) string {
	if !isFolder(path) {
		if known, _ := identify(path); known != nil {
			return known.name
		}
		if looksBare(path) {
			return FormatBinary
		}
	}
	if spikeGLXFolder.MatchString(path) {
		return FormatSpikeGLX
	}
	if strings.HasPrefix(filepath.Base(path), "Record Node ") {
		return FormatOpenEphys
	}
	const mostEntries = 64
	entries, _ := os.ReadDir(path)
	for _, entry := range entries[:min(len(entries), mostEntries)] {
		// Files of the other formats stand alone, so their folder is just a folder.
		if known, _ := identify(filepath.Join(path, entry.Name())); known != nil && !entry.IsDir() &&
			(slices.Contains([]string{FormatOpenEphys, FormatSIBinary, FormatSIZarr}, known.name) || known.name == FormatIntan && looksBare(entry.Name())) {
			return known.name
		}
	}
	return ""
}

func looksBare(file string) bool { return hasExtension(file, ".bin", ".dat", ".raw") }

func hasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(file)))
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

func isFile(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.Mode().IsRegular()
}

func isFolder(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.IsDir()
}

// fileSize is 0 for a file that is missing.
func fileSize(path string) int64 {
	if stat, err := os.Stat(path); err == nil {
		return stat.Size()
	}
	return 0
}

// existing gives the first of the files that exists, or is empty.
func existing(files ...string) string {
	if i := slices.IndexFunc(files, isFile); i >= 0 {
		return files[i]
	}
	return ""
}

// archiveID is what the International Brain Laboratory's archive puts before each extension.
var archiveID = regexp.MustCompile(`\.[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// companion finds the file of the same name with another extension, or is empty.
func companion(file, extension string) string {
	if hasExtension(file, extension) {
		return file
	}
	name := stem(file)
	if found := existing(name+extension, name+strings.ToUpper(extension)); found != "" || !archiveID.MatchString(name) {
		return found
	}
	entries, _ := os.ReadDir(filepath.Dir(file))
	for _, entry := range entries {
		other := filepath.Join(filepath.Dir(file), entry.Name())
		if hasExtension(other, extension) && archiveID.ReplaceAllString(stem(other), "") == archiveID.ReplaceAllString(name, "") {
			return other
		}
	}
	return ""
}
