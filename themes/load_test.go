package themes

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (Theme, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "theme.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestEveryNameLoads(t *testing.T) {
	for _, name := range Names {
		if theme, err := Load(name); err != nil || theme.Name != name {
			t.Errorf("%s: %v, %v", name, theme, err)
		}
	}
	if _, err := Load("drak"); err == nil || !strings.Contains(err.Error(), "dark") {
		t.Errorf("a misspelt name should list the themes: %v", err)
	}
}

func TestFileOverridesItsBase(t *testing.T) {
	theme, err := load(t, "\ufeffbase = 'light'\r\naccent = '#0A0b0c'\r\nunits = [1, '200']\r\n")
	if err != nil {
		t.Fatal(err)
	}
	got := theme.OnDark
	if !got.Light || got.Good != light.Good || got.Accent.RGB != [3]uint8{10, 11, 12} || !slices.Equal(got.Units, all(1, 200)) {
		t.Errorf("got %+v", got)
	}
	if light.Units[0] == at(1) {
		t.Error("the built-in palette was changed")
	}
}

func TestAFileMayPaintTheBackground(t *testing.T) {
	theme, err := load(t, "background = 17")
	if err != nil || !theme.OnDark.Painted || theme.OnDark.Background != at(17) || dark.Painted {
		t.Errorf("got %+v, %v", theme.OnDark, err)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"acent = 3":                          `unknown key "acent"`,
		"\ngood = 'green'":                   "not a colour",
		"good = 256":                         "not a colour",
		"units = [3]":                        "two colours",
		"base = 'none'":                      "base is",
		"\n\ngood = ":                        "line 3",
		strings.Repeat("#", maxFileBytes+10): "larger than",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}
