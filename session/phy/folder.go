package phy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording"
	"winnow/recording/pyliteral"
	"winnow/session/phy/npy"
)

// Is reports whether path is a Kilosort or phy folder, or the params.py in one.
func Is(path string) bool {
	_, err := os.Stat(filepath.Join(Folder(path), timesFile))
	return err == nil
}

// Folder gives the folder for the path of its params.py, and any other path as it is.
func Folder(path string) string {
	if filepath.Base(path) == paramsFile {
		return filepath.Dir(path)
	}
	return path
}

// folder is a phy folder open for reading.
type folder struct {
	dir      string
	rawPaths []string            // as params.py gives them, with forward slashes
	raw      recording.Options   // what params.py says of them
	filtered bool                // they are the sorter's filtered copy of the recording
	exported *manifest           // nil unless Winnow wrote the folder
	channels []recording.Channel // in the order of the templates' columns; nil if the folder does not place them

	times, clusters *npy.Array
	opened          []*npy.Array
}

// openFolder reads the small files, and the headers of those without which there is no sorting.
func openFolder(path string) (*folder, error) {
	dir, err := filepath.Abs(Folder(path))
	if err != nil {
		return nil, err
	}
	if !Is(dir) {
		return nil, fmt.Errorf("%s is not a Kilosort or phy folder: it has no %s", path, timesFile)
	}
	f := &folder{dir: dir}
	if stat, err := os.Stat(filepath.Join(dir, timesFile)); err == nil {
		if m := readManifest(dir); m != nil && m.Files[timesFile].Bytes == stat.Size() { // else another sorter has written here since
			f.exported = m
		}
	}
	for _, step := range []func() error{f.readParams, f.openSpikes, f.readChannels} {
		if err := step(); err != nil {
			f.close()
			return nil, fmt.Errorf("%s: %w", filepath.Base(dir), err)
		}
	}
	return f, nil
}

func (f *folder) close() {
	for _, array := range f.opened {
		_ = array.Close() // only read
	}
}

func (f *folder) has(name string) bool { return isFile(filepath.Join(f.dir, name)) }

// open gives nil for a file that is not there.
func (f *folder) open(name string) (*npy.Array, error) {
	array, err := npy.Open(filepath.Join(f.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		f.opened = append(f.opened, array)
	}
	return array, err
}

// openShaped is open for an array whose shape the other files dictate.
func (f *folder) openShaped(name string, shape ...int) (*npy.Array, error) {
	array, err := f.open(name)
	if array != nil && !array.Is(shape...) {
		return nil, fmt.Errorf("%s has the shape %v, where the other files call for %v", name, array.Shape, shape)
	}
	return array, err
}

// load reads a whole array of the given shape, or gives nil if it is not there.
func load[T npy.Number](f *folder, name string, shape ...int) ([]T, error) {
	array, err := f.openShaped(name, shape...)
	if array == nil {
		return nil, err
	}
	return npy.All[T](array)
}

func (f *folder) readParams() error {
	text, err := readText(filepath.Join(f.dir, paramsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	values, err := pyliteral.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", paramsFile, err)
	}
	paths, several := values["dat_path"].([]any)
	if !several {
		paths = []any{values["dat_path"]}
	}
	for _, value := range paths {
		if path, _ := value.(string); path != "" && path != "None" {
			f.rawPaths = append(f.rawPaths, strings.ReplaceAll(path, `\`, "/"))
		}
	}
	f.filtered, _ = values["hp_filtered"].(bool)
	f.raw.DType, _ = values["dtype"].(string)
	f.raw.Channels, _ = pyliteral.Int(values["n_channels_dat"])
	offset, _ := pyliteral.Int(values["offset"])
	f.raw.Offset = int64(offset)
	if rate := values["sample_rate"]; rate != nil {
		if f.raw.Rate, _ = pyliteral.Float(rate); !validRate(f.raw.Rate) {
			return fmt.Errorf("%s gives a sample_rate of %v, which is not a rate in Hz", paramsFile, rate)
		}
	}
	return nil
}

func validRate(hz float64) bool { return hz >= 1000 && hz <= recording.MaxSampleRate }

// rate reconciles params.py with --rate.
func (f *folder) rate(given float64) (float64, error) {
	stated := f.raw.Rate
	switch {
	case given == 0 && stated == 0:
		return 0, &recording.MissingError{Path: f.dir, Flags: []string{"--rate"}}
	case given != 0 && !validRate(given):
		return 0, fmt.Errorf("--rate %g is out of range: give samples per second, such as 30000", given)
	case given != 0 && stated != 0 && math.Abs(given-stated) > 1e-3*stated:
		return 0, fmt.Errorf("--rate %g contradicts %s, which says %g: leave out --rate", given, paramsFile, stated)
	}
	return cmp.Or(given, stated), nil
}

func (f *folder) openSpikes() (err error) {
	if f.times, err = f.open(timesFile); f.times == nil {
		return cmp.Or(err, fs.ErrNotExist)
	}
	n := f.times.Len
	if !f.times.Is(n) || n > math.MaxInt32 {
		return fmt.Errorf("%s has the shape %v; it must be a list of at most %d times", timesFile, f.times.Shape, math.MaxInt32)
	}
	if f.times.Float {
		some, err := npy.Rows[float64](f.times, 0, min(n, 1000))
		if err != nil || slices.ContainsFunc(some, func(time float64) bool { return time != math.Trunc(time) }) {
			return cmp.Or(err, fmt.Errorf("%s holds fractions, perhaps seconds; it must hold sample numbers", timesFile))
		}
	}
	// Kilosort 1 leaves it to phy to make spike_clusters.npy.
	for _, name := range []string{clustersFile, spikeTemplatesFile} {
		if f.clusters, err = f.openShaped(name, n); f.clusters != nil || err != nil {
			return err
		}
	}
	return fmt.Errorf("there is neither %s nor %s", clustersFile, spikeTemplatesFile)
}

func (f *folder) readChannels() error {
	array, err := f.open(channelPlacesFile)
	if array == nil {
		return err
	}
	if len(array.Shape) != 2 || array.Shape[1] < 2 || array.Shape[1] > 3 || array.Shape[0] > recording.MaxColumns {
		return fmt.Errorf("%s has the shape %v; it must give x and y for at most %d channels", array.Name, array.Shape, recording.MaxColumns)
	}
	n, axes := array.Shape[0], array.Shape[1]
	places, placesErr := npy.All[float64](array)
	columns, columnsErr := load[int64](f, channelMapFile, n)
	shanks, shanksErr := load[int64](f, channelShanksFile, n)
	if err := cmp.Or(placesErr, columnsErr, shanksErr); err != nil {
		return err
	}
	used := map[int]bool{}
	for i := range n {
		channel := recording.Channel{Column: i, X: places[i*axes], Y: places[i*axes+1]}
		if columns != nil {
			channel.Column = int(columns[i])
		}
		if shanks != nil {
			channel.Shank = int(shanks[i])
		}
		if !(math.Abs(channel.X)+math.Abs(channel.Y) < 1e9) {
			return fmt.Errorf("%s gives channel %d no finite position", channelPlacesFile, i)
		}
		if channel.Column < 0 || channel.Column >= recording.MaxColumns || used[channel.Column] {
			return fmt.Errorf("%s names channel %d, which is out of range or named twice", channelMapFile, channel.Column)
		}
		f.channels, used[channel.Column] = append(f.channels, channel), true
	}
	numberShanks(f.channels)
	return nil
}

// numberShanks counts shanks from 0, and also starts a new one across any wide gap in x, since
// Kilosort 1 to 3 do not save them.
func numberShanks(channels []recording.Channel) {
	const gapUM = 120
	var last recording.Channel
	shank := -1
	for _, i := range order(len(channels), func(a, b int) int {
		return cmp.Or(cmp.Compare(channels[a].Shank, channels[b].Shank), cmp.Compare(channels[a].X, channels[b].X))
	}) {
		if shank < 0 || channels[i].Shank != last.Shank || channels[i].X-last.X > gapUM {
			shank++
		}
		last, channels[i].Shank = channels[i], shank
	}
}
