//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/simulate"
)

// gate holds a sort up, so that a test can act in the middle of it: its checkpoint is a pipe.
type gate struct {
	*user
	session string
	pipe    *os.File
}

// recordGated writes the test recording as NAME.bin, with a pending session whose sort will wait at the gate.
func (u *user) recordGated(name string) *gate {
	u.t.Helper()
	u.record(name + ".bin")
	g := &gate{user: u, session: name + session.Extension}
	facts := recording.Options{Probe: u.path("probe.json"), Rate: 30000, UVPerBit: simulate.UVPerBit}
	u.check(session.Create(u.path(g.session), session.Plan{Recording: session.Source{Paths: []string{u.path(name + ".bin")}, Options: facts}}))
	u.check(os.Mkdir(filepath.Dir(g.checkpoint()), 0o777))
	u.check(syscall.Mkfifo(g.checkpoint(), 0o666))
	return g
}

func (g *gate) checkpoint() string { return g.path(g.session + "/sorting-1/model.bin") }

// awaitSort returns once the sort has reached the gate.
func (g *gate) awaitSort() {
	g.t.Helper()
	g.waitFor("the sort to start", func() bool {
		g.pipe, _ = os.OpenFile(g.checkpoint(), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return g.pipe != nil
	})
	g.t.Cleanup(func() { _ = g.pipe.Close() })
	g.check(os.Remove(g.checkpoint()))
}

func (g *gate) open() { g.check(g.pipe.Close()) }

func TestASignalStopsEvenASortThatIsStuckOnARead(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		u := withSession(t)
		gate := u.recordGated("y")
		sort := u.command(withFacts("sort", "y.bin")...)
		u.check(sort.Start())
		gate.awaitSort()
		u.contains(u.run("info", "y.bin").stdout, "being sorted by")
		u.refused(exitFailure, "being sorted by", "units", "y.winnow")
		u.refused(exitFailure, "process", withFacts("sort", "y.bin")...)

		u.check(sort.Process.Signal(signal))
		if _ = sort.Wait(); sort.ProcessState.ExitCode() != code {
			t.Errorf("after %v: %v", signal, sort.ProcessState)
		}
		u.refused(exitFailure, "`winnow sort y.winnow` resumes", "units", "y.winnow")
		u.run("sort", "y.winnow", "--device", "cpu")
		u.sameSpikes("y.winnow")
	}
}

func TestADetachedSortIsStoppedAndResumed(t *testing.T) {
	u := withSession(t)
	gate := u.recordGated("y")
	u.run(withFacts("sort", "y.bin", "--detach")...)
	gate.awaitSort()
	u.contains(u.run("stop", "y.bin").stdout, "Asked")
	for range 2 { // the sort looks for a request before each report
		last := u.waitForState("y.winnow", session.Running).Progress.Elapsed
		u.waitFor("a report", func() bool { return u.waitForState("y.winnow", session.Running).Progress.Elapsed > last })
	}
	gate.open()
	u.waitForState("y.winnow", session.Pending)

	u.run("sort", "y.winnow", "--device", "cpu", "--detach", "--phy", "phy")
	u.waitFor("the summary", func() bool { return strings.Contains(u.read("y.winnow/"+logFile), "y.winnow: ") })
	u.contains(u.read("phy/params.py"), "y.bin")
	u.sameSpikes("y.winnow")
}

func needSlurm(t *testing.T) {
	if os.Getenv("WINNOW_TEST_SLURM") == "" {
		t.Skip("run under scripts/with-slurm.sh")
	}
}

func TestASlurmJobKeepsToItsCores(t *testing.T) {
	needSlurm(t)
	u := newUser(t)
	job := exec.Command("srun", "--cpus-per-task=1", u.program(), "devices")
	job.Env = append(os.Environ(), u.environment()...)
	devices, err := job.Output()
	u.check(err)
	u.contains(string(devices), "CPU (1-core)")
}

func TestSlurmRequeuesAPreemptedSort(t *testing.T) {
	needSlurm(t)
	const awkward = "data/b $(touch ran) 'it'\n#SBATCH --hold\r\n"
	u := withSession(t)
	gate := u.recordGated("data/a")
	u.record(awkward + ".bin")
	u.write("data/bad.bin", "x")
	code, states := u.batchStates("data", "--slurm", "--phy", "--sbatch=--exclusive")
	if code != exitFailure || states["data/a.bin"] != stateSubmitted || states[awkward+".bin"] != stateSubmitted || states["data/bad.bin"] != stateFailed {
		t.Fatalf("exit %d: %v", code, states)
	}

	gate.awaitSort()
	if _, states := u.batchStates("data", "--phy", "--dry-run"); states["data/a.bin"] != stateRunning || states[awkward+".bin"] != stateSubmitted {
		t.Errorf("meanwhile: %v", states)
	}
	u.check(exec.Command("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wait", "--wrap=true").Run())
	u.waitFor("the queue to empty", func() bool {
		queue, err := exec.Command("squeue", "--noheader").Output()
		u.check(err)
		return len(queue) == 0
	})

	logs, err := exec.Command("sh", "-c", `cat "$0"/winnow-*_0.log`, u.dir).Output()
	u.check(err)
	if _, resumed, _ := strings.Cut(string(logs), "PREEMPTION"); !strings.Contains(resumed, "a.winnow: ") {
		t.Errorf("the task was not stopped and then finished:\n%s", logs)
	}
	if _, states := u.batchStates("data", "--phy", "--dry-run"); states["data/a.bin"] != stateDone || states[awkward+".bin"] != stateDone {
		t.Errorf("afterwards: %v", states)
	}
	u.sameSpikes("data/a.winnow")
	if _, err := os.Stat(u.path("ran")); err == nil {
		t.Error("a file name was run as a command")
	}
}
