package session_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"winnow/session"
)

var kills = flag.Int("kills", 8, "processes that each test kills")

const roleVariable = "WINNOW_TEST_ROLE"

// roles are what a child process can do to the session that its argument names.
var roles = map[string]func(dir string) error{
	"edit": editForever,
	"sort": func(dir string) error { return session.Sort(context.Background(), dir, session.Job{Preview: true}) },
}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		fmt.Println("started")
		if err := role(os.Args[1]); err != nil {
			fmt.Println("failed:", err)
		}
		return
	}
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

// runAndKill kills a child at a random moment up to longest after its start, and gives the lines that it printed.
func runAndKill(t *testing.T, role, dir string, random *rand.Rand, longest time.Duration) (lines []string) {
	t.Helper()
	child := exec.Command(os.Args[0], dir)
	child.Env, child.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	scanner := bufio.NewScanner(output)
	scanner.Scan()
	defer time.AfterFunc(time.Duration(random.Int64N(int64(longest))), func() { _ = child.Process.Kill() }).Stop()
	for scanner.Scan() {
		if lines = append(lines, scanner.Text()); strings.HasPrefix(scanner.Text(), "failed") {
			t.Errorf("the child %s", scanner.Text())
		}
	}
	if _ = child.Wait(); child.ProcessState.ExitCode() > 1 { // Windows reports a kill as 1
		t.Fatalf("the child crashed: %v", child.ProcessState)
	}
	return lines
}

func acknowledgement(snapshot *session.Snapshot) string {
	return fmt.Sprint(snapshot.Revision, crc32.ChecksumIEEE([]byte(describe(snapshot))))
}

func editForever(dir string) error {
	s, err := session.Open(dir)
	if err != nil {
		return err
	}
	for err = s.ReadOnly(); err == nil; {
		units := s.Snapshot().Units()
		a, b := units[rand.N(len(units))].ID, units[rand.N(len(units))].ID
		edits := []string{fmt.Sprint("merge ", a, b), fmt.Sprint("split ", a), fmt.Sprint("note ", a, rand.Int()), fmt.Sprint("accept ", a), "undo", "redo"}
		if _, refusal := try(s, edits[rand.N(len(edits))]); refusal == nil {
			_, err = fmt.Println(acknowledgement(s.Snapshot()))
		}
	}
	return err
}

func TestKillsLoseNoAcknowledgedEdit(t *testing.T) {
	s := newSession(t)
	random := rand.New(rand.NewPCG(1, 1))
	for range *kills {
		last := acknowledgement(s.Snapshot())
		must(t, s.Close())
		if lines := runAndKill(t, "edit", s.Dir(), random, 60*time.Millisecond); len(lines) > 0 {
			last = lines[len(lines)-1]
		}
		s = open(t, s.Dir())
		must(t, s.ReadOnly()) // the dead holder's lock is gone
		must(t, s.Verify(t.Context()))
		var revision int
		_, err := fmt.Sscan(last, &revision)
		must(t, err)
		// An edit may be on disk and not yet acknowledged.
		if now := s.Snapshot(); acknowledgement(now) != last && now.Revision != revision+1 {
			t.Fatalf("acknowledged %s, found %s", last, acknowledgement(now))
		}
		if indices, _ := s.Snapshot().Assignment(); len(indices) != len(smallSet().Spikes) {
			t.Fatalf("%d spikes are left", len(indices))
		}
	}
	t.Log(s.Snapshot().Revision, "edits")
}

func TestKilledSortsResumeToTheSameResult(t *testing.T) {
	plan := writeRecording(t, t.TempDir(), sortable)
	reference, started := pending(t, plan), time.Now()
	must(t, roles["sort"](reference))
	whole, want := time.Since(started), stateOf(t, reference)
	random := rand.New(rand.NewPCG(2, 2))
	dir, finished := pending(t, plan), 0
	for killed := 0; killed < *kills; {
		runAndKill(t, "sort", dir, random, whole/2)
		switch status := inspect(t, dir); {
		case status.State == session.Ready:
			wantState(t, open(t, dir).Snapshot(), want)
			dir, finished = pending(t, plan), finished+1
			continue
		case status.State != session.Pending:
			t.Fatalf("%+v", status)
		case status.Provisional:
			stateOf(t, dir)
		}
		killed++
	}
	must(t, roles["sort"](dir))
	wantState(t, open(t, dir).Snapshot(), want)
	t.Log(finished+1, "sorts finished")
}
