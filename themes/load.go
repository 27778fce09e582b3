package themes

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 64 << 10

// Load gives a built-in theme by name ("" is "auto"), or reads the TOML file at that path.
func Load(name string) (Theme, error) {
	if theme, ok := builtIn[cmp.Or(name, "auto")]; ok {
		return theme, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Theme{}, fmt.Errorf("no theme %q: give one of %s, or the path of a theme file", name, strings.Join(Names, ", "))
	} else if err != nil {
		return Theme{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return Theme{}, err
	}
	theme, err := parse(text)
	if err != nil {
		return Theme{}, fmt.Errorf("theme %q: %w", name, err)
	}
	theme.Name = name
	return theme, nil
}

// parse lays a file's colours over each palette of the theme that it names as its base.
func parse(text []byte) (Theme, error) {
	if len(text) > maxFileBytes {
		return Theme{}, fmt.Errorf("larger than %d KiB", maxFileBytes>>10)
	}
	head := struct {
		Base             string
		Text, Background any
	}{Base: "auto"}
	if err := toml.Unmarshal(text, &head); err != nil {
		return Theme{}, explain(err)
	}
	theme := builtIn[head.Base]
	if theme.OnDark == nil {
		return Theme{}, fmt.Errorf("base is %q: give auto, dark, light or colorblind", head.Base)
	}
	for _, palette := range []**Palette{&theme.OnDark, &theme.OnLight} {
		file := struct {
			Base string
			Palette
		}{Palette: **palette}
		file.Units = slices.Clone(file.Units)
		if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
			return Theme{}, explain(err)
		}
		if len(file.Units) < 2 {
			return Theme{}, errors.New("units needs at least two colours")
		}
		file.Painted = head.Text != nil || head.Background != nil
		*palette = &file.Palette
	}
	return theme, nil
}

// explain adds the place in the file to a decoding error.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return fmt.Errorf("unknown key %q", strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// UnmarshalText reads "#rrggbb" or a palette index.
func (c *Color) UnmarshalText(text []byte) error {
	if digits, ok := strings.CutPrefix(string(text), "#"); ok {
		if rgb, err := hex.DecodeString(digits); err == nil && len(rgb) == 3 {
			*c = Color{RGB: [3]uint8(rgb), IsRGB: true}
			return nil
		}
	} else if index, err := strconv.ParseUint(string(text), 10, 8); err == nil {
		*c = at(uint8(index))
		return nil
	}
	return fmt.Errorf(`%q is not a colour: give "#rrggbb" or a number from 0 to 255`, text)
}
