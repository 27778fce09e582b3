package pyliteral

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func show(value any) string {
	switch value := value.(type) {
	case *Dict:
		return "dict" + show(value.Keys) + show(value.Values)
	case []any:
		parts := make([]string, len(value))
		for i, item := range value {
			parts[i] = show(item)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case float64:
		return fmt.Sprintf("%.2f", value)
	}
	return fmt.Sprint(value)
}

var understood = map[string]string{
	"x = 32000.":                                       "32000.00",
	"\ufeffx = True\r\ny = 2\r\n":                      "true",
	`x = 'D:\data\new\temp_wh.dat'`:                    `D:\data\new\temp_wh.dat`,
	`x = '\\nas\runs\a.bin'`:                           `\\nas\runs\a.bin`,
	`x = 'D:\\data\\new.bin'`:                          `D:\data\new.bin`,
	`x = r"a\n" # why`:                                 `a\n`,
	`x = ['caf\u00e9 \'s', Path("b")]`:                 "[café 's b]",
	"import numpy as np\nx = np.int16":                 "int16",
	"'''doc\nstring'''\nx = np.dtype('int16')":         "int16",
	"n = 3; x = list(range(n))":                        "[0 1 2]",
	"x = range(6, 0, -2) + [9] * 2":                    "[6 4 2 9 9]",
	"x = (1)":                                          "1",
	"x = (1,)":                                         "[1]",
	"x = -2**2 + 7 // 2 - -1 % 3":                      "-3",
	"x = {0: {'a': (1, 2.5),\n # c\n},\n}":             "dict[0][dict[a][[1 2.50]]]",
	"x = {np.int64(1): [np.float64(3), 1e1]}":          "dict[1][[3.00 10.00]]",
	"x = {i: (i % 2, i * 20) for i in range(2)}":       "dict[0 1][[0 0] [1 20]]",
	"x = [i for i in range(5) if i not in [1, 3]]":     "[0 2 4]",
	"x = [a + b for a in (10, 20) for b in (1, 2)]":    "[11 12 21 22]",
	"x = dict((c, i) for i, c in enumerate([7, 5]))":   "dict[7 5][0 1]",
	"x = dict(zip([1, 2], np.arange(2)))":              "dict[1 2][0 1]",
	"y = [4, 5]\nx = dict(a=y[-1] if y[0] > 3 else 0)": "dict[a][5]",
}

func TestValues(t *testing.T) {
	for source, want := range understood {
		names, err := Parse([]byte(source))
		if got := show(names["x"]); err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"import os\nos.system('true')":          "line 2: \"os.system\" starts a statement",
		"x = open('f')":                         "never run",
		"\nfor i in range(3):\n  x = i":         "line 2",
		"x = y":                                 "y is not defined",
		"x = 'open":                             "not closed",
		"x = [1, 2":                             "expected ]",
		"x = np.arange(3) * 2":                  "numpy arrays",
		"x = range(10**12)":                     "the limit",
		"x = [[0] * 4000 for i in range(4000)]": "the limit",
		"x = " + strings.Repeat("[", 1000):      "nested",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v; want %q", source, err, want)
		}
	}
}

func TestQuotedStringsComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "/" + rapid.String().Draw(t, "text")
		names, err := Parse([]byte("x = " + strconv.QuoteToASCII(text)))
		if err != nil || names["x"] != text {
			t.Fatalf("got %q, %v", names["x"], err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for source := range understood {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if names, err := Parse(source); (names == nil) == (err == nil) {
			t.Fatalf("got %v and %v", names, err)
		}
	})
}
