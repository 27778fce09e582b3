package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/themes"
)

// largeSession has 1,000 units and 20 million spikes. It takes 2 GB, and is kept at
// $WINNOW_BENCH_SESSION if that is set.
func largeSession(b *testing.B) string {
	b.Helper()
	dir := cmp.Or(os.Getenv("WINNOW_BENCH_SESSION"), filepath.Join(b.TempDir(), "large.winnow"))
	if session.Is(dir) {
		return dir
	}
	sorting := simulate.NewSorting(simulate.SetConfig{Channels: simulate.TwoColumns(384), Units: 1000, Spikes: 20e6, Seconds: 3600, Merged: 10, Split: 10})
	err := session.Create(dir, session.Plan{})
	if err == nil {
		err = session.Build(b.Context(), dir, session.Job{}, func(draft *session.Draft) error { return sorting.Emit(draft.Append) })
	}
	if err != nil {
		b.Fatal(err)
	}
	return dir
}

// timedScreen is the real program at 200×50, renderer included, with its output counted.
type timedScreen struct {
	*app
	keyboard io.Writer
	filled   chan time.Time // every pane is up to date
	written  chan time.Time // the first output after a key
	bytes    atomic.Int64
	pressed  atomic.Bool
	awaited  bool
}

func (s *timedScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, command := s.app.Update(msg)
	if keyOf(msg) != "" {
		s.awaited = true
		s.pressed.Store(true)
	}
	if w := s.bench; s.awaited && w != nil && w.snapshot != nil && w.similarKnown() && len(w.queue) == 0 && (w.preview == nil || w.preview.outcome.fresh()) &&
		!slices.ContainsFunc(w.layout(), func(at placed) bool {
			return paneSpecs[at.pane].chart != nil && (w.tiles[at.pane] == nil || !w.tiles[at.pane].fresh())
		}) {
		s.awaited = false
		s.filled <- time.Now()
	}
	return s, command
}

func (s *timedScreen) Write(data []byte) (int, error) {
	s.bytes.Add(int64(len(data)))
	if s.pressed.Swap(false) {
		s.written <- time.Now()
	}
	return len(data), nil
}

func openTimed(b *testing.B, dir string) (s *timedScreen, leave func()) {
	b.Helper()
	spareThreads()
	theme, _ := themes.Load("dark")
	ctx, cancel := context.WithCancel(b.Context())
	typed, keyboard := io.Pipe()
	s = &timedScreen{app: newApp(ctx, Config{Path: dir, Theme: theme}), keyboard: keyboard, filled: make(chan time.Time, 1), written: make(chan time.Time, 1), awaited: true}
	done := make(chan error)
	go func() {
		_, _ = tea.NewProgram(s, tea.WithContext(ctx), tea.WithFPS(framesPerSecond), tea.WithInput(typed), tea.WithOutput(s), tea.WithWindowSize(200, 50),
			tea.WithColorProfile(colorprofile.ANSI256), tea.WithEnvironment([]string{"TERM=xterm-256color"})).Run()
		done <- s.close()
	}()
	<-s.filled
	return s, func() {
		cancel()
		if err := cmp.Or(keyboard.Close(), <-done); err != nil {
			b.Error(err)
		}
	}
}

// press gives the milliseconds to the first frame and to the last pane, and the kilobytes sent.
func (s *timedScreen) press(key string) (frame, panes, kilobytes float64) {
	start, before := time.Now(), s.bytes.Load()
	fmt.Fprint(s.keyboard, key)
	frame, panes = (<-s.written).Sub(start).Seconds()*1000, (<-s.filled).Sub(start).Seconds()*1000
	time.Sleep(150 * time.Millisecond) // as between the keys of a quick curator
	return frame, panes, float64(s.bytes.Load()-before) / 1000
}

func (s *timedScreen) enter(text string) {
	for _, key := range text {
		s.press(string(key))
	}
}

func reportSpread(b *testing.B, unit string, values []float64) {
	b.Helper()
	slices.Sort(values)
	b.ReportMetric(values[len(values)/2], unit+"-p50")
	b.ReportMetric(values[len(values)*99/100], unit+"-p99")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReopen times a session from its path to a screen with every pane drawn.
func BenchmarkReopen(b *testing.B) {
	dir := largeSession(b)
	for b.Loop() {
		_, leave := openTimed(b, dir)
		b.StopTimer()
		leave()
		b.StartTimer()
	}
}

// BenchmarkNextUnit steps through the queue, to units that have not been shown before, by moving or by labelling.
func BenchmarkNextUnit(b *testing.B) {
	dir := largeSession(b)
	for name, key := range map[string]string{"move": "\x1b[B", "label": "\r"} {
		b.Run(name, func(b *testing.B) {
			s, leave := openTimed(b, dir)
			defer leave()
			s.press("\x1b[F")
			s.press("Q")
			var frames, panes, sizes []float64
			for b.Loop() {
				frame, filled, size := s.press(key)
				frames, panes, sizes = append(frames, frame), append(panes, filled), append(sizes, size)
			}
			reportSpread(b, "frame-ms", frames)
			reportSpread(b, "panes-ms", panes)
			reportSpread(b, "kB", sizes)
			before := s.bytes.Load()
			time.Sleep(2 * time.Second)
			b.ReportMetric(float64(s.bytes.Load()-before), "idle-bytes")
			if name == "label" {
				s.enter(":label none where id >= 0\r")
			}
		})
	}
}

// BenchmarkEdit times units of about 20,000 spikes from the key to the drawn preview, refit included,
// and from confirming to the drawn result.
func BenchmarkEdit(b *testing.B) {
	dir := largeSession(b)
	for name, key := range map[string]string{"merge": "g", "split": "s"} {
		b.Run(name, func(b *testing.B) {
			s, leave := openTimed(b, dir)
			defer leave()
			s.enter(":f n_spikes > 18000 and n_spikes < 22000\r")
			var previews, commits []float64
			for b.Loop() {
				s.press("\x1b[B")
				_, preview, _ := s.press(key)
				_, commit, _ := s.press("\r")
				s.press("u")
				previews, commits = append(previews, preview), append(commits, commit)
			}
			reportSpread(b, "preview-ms", previews)
			reportSpread(b, "confirm-ms", commits)
			s.enter("/\x15\r")
		})
	}
}

func (w *workbench) similarKnown() bool {
	_, known := w.similarTo(w.unit)
	return known
}
