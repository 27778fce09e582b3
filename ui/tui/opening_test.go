package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

// bareBinary writes a recording of 8 channels at 30 kHz, and gives what opens it.
func bareBinary(t *testing.T) Config {
	t.Helper()
	folder := t.TempDir()
	cfg := Config{Path: filepath.Join(folder, "rec.bin"), Recording: recording.Options{Rate: 30000, Probe: filepath.Join(folder, "probe.json")}}
	rec := simulate.New(simulate.Config{Seed: 1, Channels: simulate.TwoColumns(8), Seconds: 10, Units: 4})
	if err := rec.WriteFiles(cfg.Path, cfg.Recording.Probe); err != nil {
		t.Fatal(err)
	}
	return cfg
}

// sorted opens a recording and has it really sorted.
func sorted(t *testing.T) *user {
	t.Helper()
	cfg := bareBinary(t)
	cfg.StartSort = func(dir string) error { return session.Sort(t.Context(), dir, session.Job{}) }
	u := start(t, cfg)
	u.wait()
	u.sees("Verdict")
	return u
}

// slowJob fills a session with a flawed sorting, and waits after its provisional units.
func slowJob(t *testing.T, dir string) (finish func() error) {
	t.Helper()
	previewed, resume, done := make(chan error, 1), make(chan struct{}), make(chan error, 1)
	config := flawed
	config.Channels = simulate.TwoColumns(8) // as bareBinary has
	set := simulate.Set(config)
	go func() {
		done <- session.Build(t.Context(), dir, session.Job{Preview: true}, func(draft *session.Draft) error {
			const sample = 3000
			early := &spikes.Set{Space: set.Space, Spans: []spikes.Span{{End: set.Spikes[sample].Time}}, Spikes: append([]spikes.Spike{}, set.Spikes[:sample]...)}
			for i := range early.Spikes {
				early.Spikes[i].Unit += 100
			}
			previewed <- draft.Preview(early)
			<-resume
			return draft.Append(set)
		})
	}()
	if err := <-previewed; err != nil {
		t.Fatal(err)
	}
	return func() error {
		close(resume)
		return <-done
	}
}

func TestQuickLook(t *testing.T) {
	u := start(t, bareBinary(t))
	u.sees("Traces", "between rows", "survey", "sorting")
	finish := slowJob(t, u.bench.dir)
	u.wait()
	u.sees("PROVISIONAL")
	u.command("c 104")
	u.press("g")
	u.sees("These units are provisional")
	u.press("3")
	if err := finish(); err != nil {
		t.Fatal(err)
	}
	u.wait()
	u.missing("PROVISIONAL")
	u.press("1")
	u.sees("Carried over", "that key was ignored", "1/10")
	u.wait()
	u.press("Q 1")
	u.sees("Carried over", "2/10")
	u.press("esc")
	u.missing("Carried over")
	if label := u.bench.snapshot.Unit(4).UserLabel; label != session.Noise {
		t.Errorf("the final unit is %q", label)
	}
}

func TestQuitDetachesAndCtrlCStops(t *testing.T) {
	cfg := bareBinary(t)
	done := make(chan error, 1)
	cfg.StartSort = func(dir string) error {
		running := make(chan struct{})
		go func() {
			done <- session.Build(t.Context(), dir, session.Job{}, func(draft *session.Draft) error {
				close(running)
				for { // until Append finds the job stopped
					if err := draft.Append(&spikes.Set{Space: simulate.NewSorting(flawed).Space}); err != nil {
						return err
					}
					time.Sleep(10 * time.Millisecond)
				}
			})
		}()
		<-running
		return nil
	}
	u := start(t, cfg)
	u.press("q")
	if outcome := u.leave(); !u.left || outcome.Interrupted || !strings.Contains(outcome.Farewell, "goes on") {
		t.Fatalf("after q: %+v", outcome)
	}
	u = start(t, cfg)
	u.press("ctrl+c")
	if outcome := u.leave(); !outcome.Interrupted || !strings.Contains(outcome.Farewell, "stopped") {
		t.Fatalf("after ctrl+c: %+v", outcome)
	}
	if err := <-done; err == nil {
		t.Error("the job was not stopped")
	}
}

func TestABareBinaryIsAskedAbout(t *testing.T) {
	cfg := bareBinary(t)
	cfg.Recording = recording.Options{}
	u := start(t, cfg)
	u.sees("has no header", "Fill in the sample rate")
	u.press("down ctrl+u 8 up")
	u.sees("8 channels", "if sampled at")
	u.write("30,000")
	u.sees("plain number")
	u.press("ctrl+u")
	u.write("30000")
	u.press("down ctrl+u up enter 7 enter")
	u.sees("has no header", "7 channels", "sort anyway")
	u.press("backspace 8")
	u.sees("These facts fit", "0:10 long")
	u.press("enter")
	u.sees("survey")
	u.leave()
	start(t, cfg).sees("survey") // the answers are kept
}

func TestPickerFindsFilesAndReportsBadOnes(t *testing.T) {
	cfg := bareBinary(t)
	folder := filepath.Dir(cfg.Path)
	if err := os.WriteFile(filepath.Join(folder, "broken.rhd"), []byte("not a header"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(folder))
	cfg.Path = ""
	u := start(t, cfg)
	u.press("/")
	u.write(folder)
	u.press("enter / b r o enter")
	u.sees("Open a recording")
	if problem := u.screen.(*picker).problem; !strings.Contains(problem, "broken.rhd") {
		t.Errorf("got %q", problem)
	}
	u.press("esc")
	u.press("/ r e c . enter")
	u.sees("Traces")
}

func TestSeveralStreamsAreOffered(t *testing.T) {
	data := os.Getenv("WINNOW_TEST_DATA")
	if data == "" {
		t.Skip("WINNOW_TEST_DATA is not set")
	}
	u := start(t, Config{Path: filepath.Join(data, "spikeglx", "5-19-2022-CI0_g0"), Session: filepath.Join(t.TempDir(), "run.winnow")})
	u.sees("several streams", "imec0.ap", "imec1.ap")
	u.press("down enter")
	u.sees("several streams", "LFP")
	u.press("down enter")
	if u.bench == nil || u.bench.status.Plan.Recording.Info.Stream != "imec1.ap" {
		t.Fatalf("the stream was not opened:\n%s", u.text())
	}
	u.sees("between rows")
}

func TestAnExportOpensAgainAndAsksForALostRate(t *testing.T) {
	u, folder := curate(t), filepath.Join(t.TempDir(), "for phy")
	noise := u.bench.unit
	u.press("3")
	u.command("export " + folder)
	u.sees("Exported to")
	if err := os.Remove(filepath.Join(folder, "params.py")); err != nil {
		t.Fatal(err)
	}
	u = start(t, Config{Path: folder, StartSort: func(dir string) error { return phy.Import(t.Context(), dir, session.Job{}) }})
	u.sees("has no params.py")
	u.missing("Channels")
	u.press("enter 3 0 0 0 0 enter")
	u.wait()
	u.sees("Verdict", "noise✓")
	if u.unitCount() != flawed.Units || u.bench.snapshot.Unit(noise).UserLabel != session.Noise {
		t.Errorf("the folder came back as\n%s", u.text())
	}
}

func TestAMissingPathIsAnError(t *testing.T) {
	u := start(t, Config{Path: filepath.Join(t.TempDir(), "gone.bin")})
	if !u.left || u.failure == nil || !strings.Contains(u.failure.Error(), "gone.bin") {
		t.Errorf("got %v", u.failure)
	}
}

func TestTracesFollowTheUnit(t *testing.T) {
	u := sorted(t)
	u.press("t")
	times := u.bench.snapshot.Sorting.Times(u.bench.unit)
	u.command("t 0")
	u.hurry(". . , .")
	if centre := u.bench.options.Trace.Centre; centre != times[1] && centre != times[2] {
		t.Errorf("the traces are at %d; the unit starts with %v", centre, times[:3])
	}
	signal := u.text()
	u.press("w")
	u.sees("residual,")
	if strings.Count(u.text(), "⡇") >= strings.Count(signal, "⡇") {
		t.Errorf("the residual is no smaller:\n%s\n%s", signal, u.text())
	}
}
