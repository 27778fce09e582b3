package cli

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"winnow/session"
)

// batchStates runs a batch and gives its exit code and each recording's state.
func (u *user) batchStates(args ...string) (int, map[string]entryState) {
	u.t.Helper()
	got := u.try(withFacts(append([]string{"batch", "--json"}, args...)...)...)
	var entries []entry
	u.decode(got.stdout, &entries)
	states := map[string]entryState{}
	for _, e := range entries {
		states[filepath.ToSlash(e.Recording)] = e.State
		if (e.State == stateFailed) != (e.Problem != "") {
			u.t.Errorf("%+v", e)
		}
	}
	return got.code, states
}

func TestBatchSurvivesABadRecordingAndSkipsWhatIsDone(t *testing.T) {
	u := withSession(t)
	u.write("data/a/bad.bin", "x")
	u.record("data/b/good.bin")
	for _, run := range []struct {
		flags     []string
		code      int
		bad, good entryState
	}{
		{[]string{"--dry-run"}, 0, stateWaiting, stateWaiting},
		{nil, exitFailure, stateFailed, stateSorted},
		{nil, exitFailure, stateFailed, stateDone},
		{[]string{"--phy"}, exitFailure, stateFailed, stateSorted},
		{[]string{"--phy"}, exitFailure, stateFailed, stateDone},
	} {
		code, states := u.batchStates(append(run.flags, "data", "data/b")...)
		if want := map[string]entryState{"data/a/bad.bin": run.bad, "data/b/good.bin": run.good}; code != run.code || !maps.Equal(states, want) {
			t.Fatalf("with %q: exit %d and %v, want %d and %v", run.flags, code, states, run.code, want)
		}
	}
	u.sameSpikes("data/b/good.winnow")
	u.contains(u.read("data/b/good_phy/params.py"), "good.bin")
	u.contains(u.try(withFacts("batch", "data")...).stdout, "recording", "done", "failed", "bad.bin: ")
}

func TestBatchMirrorsTheFoldersUnderItsOutput(t *testing.T) {
	u := newUser(t)
	u.record("monday/mouse/run.bin")
	u.record("tuesday/mouse/run.bin")
	_, states := u.batchStates("monday/mouse", "tuesday/mouse", "-o", "sorted", "--duration", "2")
	if states["monday/mouse/run.bin"] != stateSorted || states["tuesday/mouse/run.bin"] != stateFailed || !session.Is(u.path("sorted/mouse/run.winnow")) {
		t.Errorf("two recordings with one place gave %v", states)
	}
	if _, states := u.batchStates("tuesday/mouse", "-o", "sorted"); states["tuesday/mouse/run.bin"] != stateFailed {
		t.Errorf("another recording's session was taken for its own: %v", states)
	}
}

func TestJobScriptAsksForAGPUOnlyWhenTold(t *testing.T) {
	u := newUser(t)
	u.record("data/run.bin")
	for flags, want := range map[string]bool{"--device=auto": false, "--device=gpu": true, "--device=gpu --sbatch=--gpus=h100:1": false} {
		script := u.run(append(withFacts("batch", "data", "--slurm", "--dry-run", "--cores=3"), strings.Fields(flags)...)...).stderr
		u.contains(script, "#SBATCH --array=0-0\n", "#SBATCH --cpus-per-task=3\n", "#SBATCH --requeue\n", "run.winnow")
		if strings.Contains(script, "#SBATCH --gres=gpu:1\n") != want {
			t.Errorf("with %s:\n%s", flags, script)
		}
	}
}
