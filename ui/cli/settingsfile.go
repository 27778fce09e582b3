package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

// applySettingsFile gives the file's values to the flags that the command line left alone.
// With no path it reads the user's file, if there is one.
func applySettingsFile(path string, flags *pflag.FlagSet) error {
	optional := path == ""
	if optional {
		folder, err := os.UserConfigDir()
		if err != nil {
			return nil //nolint:nilerr // a user without a home has no settings file
		}
		path = filepath.Join(folder, "winnow", "settings.toml")
	}
	text, err := os.ReadFile(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}

	var values map[string]any
	if err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &values); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ", line " + strconv.Itoa(line)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		flag := flags.Lookup(strings.ReplaceAll(key, "_", "-"))
		if flag == nil {
			return fmt.Errorf("%s: there is no setting %q; a setting is named like its flag, outside any [table]", path, key)
		}
		if err := applySetting(flag, values[key], filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	return nil
}

// applySetting sets a flag as if it had been typed, but leaves it marked as not typed.
// A file that the value names is looked for in folder first.
func applySetting(flag *pflag.Flag, value any, folder string) error {
	if flag.Changed {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	} else if kind := flag.Value.Type(); kind != "stringArray" && kind != new(channelsValue).Type() {
		return errors.New("give one value, not a list")
	}
	for _, item := range items {
		text := fmt.Sprint(item)
		if number, ok := item.(float64); ok {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
		if flag.Name == "probe" || flag.Name == "theme" {
			text = findFile(text, folder)
		}
		if err := flag.Value.Set(text); err != nil {
			if errors.Is(err, strconv.ErrSyntax) {
				return fmt.Errorf("%q is not of type %s", text, strings.TrimSuffix(flag.Value.Type(), "64"))
			}
			return err
		}
	}
	return nil
}

// findFile expands ~ as a shell would, and prefers a file in folder. A name that is no file is left as it is.
func findFile(name, folder string) string {
	if below, found := strings.CutPrefix(name, "~/"); found {
		home, _ := os.UserHomeDir()
		return filepath.Join(cmp.Or(home, "~"), below)
	}
	if file, err := os.Stat(filepath.Join(folder, name)); err == nil && !file.IsDir() {
		return filepath.Join(folder, name)
	}
	return name
}
