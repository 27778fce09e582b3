package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"winnow/session"
	"winnow/sorting/simulate"
)

// asWinnow, set in the environment, makes the test binary behave as winnow, so that
// the tests run real processes, and so do the commands that start others.
const asWinnow = "WINNOW_TEST_AS_COMMAND"

// shared holds what is made once for all tests.
var shared string

func TestMain(m *testing.M) {
	if os.Getenv(asWinnow) != "" {
		os.Exit(Main("1.2.3"))
	}
	var err error
	if shared, err = os.MkdirTemp("", "winnow-cli"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

// user runs winnow in a folder, with a home of their own.
type user struct {
	t    *testing.T
	dir  string
	home string
}

func newUser(t *testing.T) *user { return &user{t: t, dir: t.TempDir(), home: t.TempDir()} }

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) environment() []string {
	variables := []string{asWinnow + "=1", "TERM=xterm-256color"}
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "LocalAppData", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		variables = append(variables, name+"="+u.home)
	}
	return variables
}

func (u *user) program() string {
	program, err := os.Executable()
	u.check(err)
	return program
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), u.program(), args...)
	command.Dir, command.Env = u.dir, append(os.Environ(), u.environment()...)
	return command
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (u *user) try(args ...string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	command := u.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		u.check(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// run expects success.
func (u *user) run(args ...string) outcome {
	u.t.Helper()
	got := u.try(args...)
	if got.code != 0 {
		u.t.Fatalf("winnow %q: exit %d\n%s%s", args, got.code, got.stdout, got.stderr)
	}
	return got
}

// refused expects this exit code, and an error of one line that holds message.
func (u *user) refused(code int, message string, args ...string) {
	u.t.Helper()
	got := u.try(args...)
	_, complaint, _ := strings.Cut(got.stderr, "winnow: ")
	if got.code != code || got.stdout != "" || !strings.Contains(complaint, message) || strings.Count(complaint, "\n") != 1 {
		u.t.Errorf("winnow %q: want exit %d and one line with %q, got exit %d\n%s%s", args, code, message, got.code, got.stdout, got.stderr)
	}
}

func (u *user) decode(text string, into any) {
	u.t.Helper()
	u.check(json.Unmarshal([]byte(text), into))
}

func (u *user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) contains(text string, parts ...string) {
	u.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (u *user) write(name, content string) {
	u.t.Helper()
	u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	u.check(os.WriteFile(u.path(name), []byte(content), 0o666))
}

func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	u.check(err)
	return string(content)
}

// waitFor polls. Its limit only keeps a broken build from hanging.
func (u *user) waitFor(what string, done func() bool) {
	u.t.Helper()
	for limit := time.Now().Add(3 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			u.t.Fatal("gave up waiting for " + what)
		}
	}
}

func (u *user) waitForState(name string, state session.State) (status session.Status) {
	u.t.Helper()
	u.waitFor(fmt.Sprintf("%s to be %s", name, state), func() bool {
		status, _ = session.Inspect(u.path(name))
		if status.State != state && (status.State == session.Ready || status.State == session.Failed) {
			u.t.Fatalf("%s is %s, not %s: %s", name, status.State, state, status.Failure)
		}
		return status.State == state
	})
	return status
}

// The test recording has four large units on a short probe.
const (
	testUnits    = 4
	testChannels = 8
	testSeconds  = 20
)

var testRecording = sync.OnceValue(func() *simulate.Recording {
	return simulate.New(simulate.Config{
		Seed: 1, Channels: simulate.TwoColumns(testChannels), Seconds: testSeconds, Units: testUnits,
		PeakUV: simulate.Range{Low: 150, High: 280}, RateHz: simulate.Range{Low: 8, High: 15},
	}).InMemory()
})

// record writes the test recording under this name, and its probe as probe.json.
func (u *user) record(name string) {
	u.t.Helper()
	u.check(os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	u.check(testRecording().WriteFiles(u.path(name), u.path("probe.json")))
}

// withFacts adds the flags that the test recording needs.
func withFacts(args ...string) []string {
	return slices.Concat(args, []string{"--probe", "probe.json", "--rate", "30000", "--uv-per-bit", fmt.Sprint(simulate.UVPerBit), "--device", "cpu"})
}

var sortOnce sync.Once

// withSession gives a user who has x.winnow, a copy of an undisturbed sort of the test recording.
func withSession(t *testing.T) *user {
	t.Helper()
	sortOnce.Do(func() {
		first := &user{t: t, dir: shared, home: t.TempDir()}
		first.record("x.bin")
		first.run(withFacts("sort", "x.bin")...)
	})
	u := newUser(t)
	u.check(os.CopyFS(u.path("x.winnow"), os.DirFS(filepath.Join(shared, "x.winnow"))))
	return u
}

// sameSpikes checks a session against x.winnow.
func (u *user) sameSpikes(name string) {
	u.t.Helper()
	if u.run("export", name, "--spikes-csv", "-").stdout != u.run("export", "x.winnow", "--spikes-csv", "-").stdout {
		u.t.Errorf("%s differs from an undisturbed sort", name)
	}
}

type unitRow struct {
	ID     int    `json:"id"`
	Spikes int    `json:"n_spikes"`
	Label  string `json:"label"`
	Note   string `json:"note"`
}

func (u *user) units(args ...string) (units []unitRow) {
	u.t.Helper()
	u.decode(u.run(slices.Concat([]string{"units", "--json"}, args)...).stdout, &units)
	return units
}
