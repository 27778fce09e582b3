//go:build unix

package cli

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"winnow/session"
)

// freezeSort holds a session's sort still as soon as it runs, so that a test can act in the middle of it.
func (u *user) freezeSort(name string) (worker *os.Process) {
	u.t.Helper()
	pid := 0
	for pid == 0 {
		pid = u.waitForState(name, session.Running).Worker.PID
	}
	worker, err := os.FindProcess(pid)
	u.check(err)
	u.check(worker.Signal(syscall.SIGSTOP))
	u.t.Cleanup(func() { _ = worker.Kill() })
	return worker
}

func TestAStoppedSortResumesToTheSameResult(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		u := withSession(t)
		u.record("y.bin")
		sort := u.command(withFacts("sort", "y.bin")...)
		u.check(sort.Start())
		worker := u.freezeSort("y.winnow")
		u.contains(u.run("info", "y.bin").stdout, "being sorted by")
		u.refused(exitFailure, "being sorted by", "units", "y.winnow")
		u.refused(exitFailure, "process", withFacts("sort", "y.bin")...)

		u.check(worker.Signal(signal))
		u.check(worker.Signal(syscall.SIGCONT))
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
	u.record("y.bin")
	u.run(withFacts("sort", "y.bin", "--detach")...)
	worker := u.freezeSort("y.winnow")
	u.contains(u.run("stop", "y.bin").stdout, "Asked")
	u.check(worker.Signal(syscall.SIGCONT))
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
	u.record("data/a.bin")
	u.record(awkward + ".bin")
	u.write("data/bad.bin", "x")
	code, states := u.batchStates("data", "--slurm", "--phy", "--sbatch=--exclusive")
	if code != exitFailure || states["data/a.bin"] != stateSubmitted || states[awkward+".bin"] != stateSubmitted || states["data/bad.bin"] != stateFailed {
		t.Fatalf("exit %d: %v", code, states)
	}

	u.freezeSort("data/a.winnow") // pre-emption begins with SIGCONT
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
	if _, resumed, _ := strings.Cut(string(logs), "PREEMPTION"); !strings.Contains(string(logs), "Stopped.") || !strings.Contains(resumed, "a.winnow: ") {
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
