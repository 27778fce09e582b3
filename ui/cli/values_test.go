package cli

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"winnow/session"
)

func TestMemorySizes(t *testing.T) {
	for text, want := range map[string]bytesValue{"4": 4 << 30, "4G": 4 << 30, "4 gb": 4 << 30, "1.5GiB": 3 << 29, "1500M": 1500 << 20} {
		var got, again bytesValue
		if err := got.Set(text); err != nil || got != want || again.Set(got.String()) != nil || again != want {
			t.Errorf("%q gives %d, and %d read back: %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "-1G", "4096", "4294967296", "4T", "four", "1,5G"} {
		if new(bytesValue).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestChannelListsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.IntRange(0, 40), rapid.ID).Draw(t, "channels")))
		var got channelsValue
		if err := got.Set(formatRanges(want)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %v: %v", formatRanges(want), got, err)
		}
	})
}

func TestQuotedWordsReachBashUnchanged(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	piece := rapid.SampledFrom([]string{"a", "é", " ", "'", `"`, `\`, "$(echo no)", "`", "*", "~", "=", "!", ";", "#", "\n", "\r", "\x1b", "\xff", "\u202e", "-"})
	rapid.Check(t, func(t *rapid.T) {
		word := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
		got, err := exec.Command("bash", "-c", "printf '<%s>' "+quote(word)).Output()
		if err != nil || string(got) != "<"+word+">" || session.Printable(quote(word)) != quote(word) {
			t.Fatalf("%q as %q came back as %q: %v", word, quote(word), got, err)
		}
	})
}

func TestSlurmsGrantLimitsTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	t.Setenv("SLURM_CPUS_ON_NODE", "8")
	t.Setenv("SLURM_CPUS_PER_TASK", "4")
	for asked, want := range map[int]int{0: 4, 2: 2, 6: 4} {
		if got := allottedCores(asked); got != want {
			t.Errorf("--cores %d gives %d, want %d", asked, got, want)
		}
	}
}
