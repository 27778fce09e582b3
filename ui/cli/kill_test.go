package cli

import (
	"errors"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

var kills = flag.Int("kills", 12, "processes that each test kills")

// contents reads a file or the files of a folder. It gives nil if there is nothing of that name.
func (u *user) contents(name string) (files map[string]string) {
	u.t.Helper()
	err := filepath.WalkDir(u.path(name), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if files == nil {
			files = map[string]string{}
		}
		data, err := os.ReadFile(path)
		files[entry.Name()] = string(data)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		u.check(err)
	}
	return files
}

func TestKilledExportsLeaveTheOldOrTheNewWhole(t *testing.T) {
	u := withSession(t)
	u.check(os.CopyFS(u.path("y.winnow"), os.DirFS(u.path("x.winnow"))))
	u.run("edit", "y.winnow", "split", strconv.Itoa(u.units("y.winnow")[0].ID), "cut", "time", "10")
	sessions, targets := []string{"x.winnow", "y.winnow"}, []string{"out/phy", "out/units.csv", "out/spikes.csv"}
	export := func(name string) []string {
		return []string{"export", name, "--force", "--phy", targets[0], "--units-csv", targets[1], "--spikes-csv", targets[2]}
	}
	u.check(os.Mkdir(u.path("out"), 0o777))
	whole := map[string][]map[string]string{} // by target, what each session gives
	var took time.Duration
	for _, name := range sessions {
		started := time.Now()
		u.run(export(name)...)
		took = time.Since(started)
		for _, target := range targets {
			whole[target] = append(whole[target], u.contents(target))
		}
	}

	random := rand.New(rand.NewPCG(3, 3))
	for killed := 0; killed < *kills; {
		command := u.command(export(sessions[random.IntN(2)])...)
		u.check(command.Start())
		killer := time.AfterFunc(time.Duration(random.Int64N(int64(took))), func() { _ = command.Process.Kill() })
		if err := command.Wait(); killer.Stop() {
			u.check(err)
		} else if err != nil {
			killed++
		}
		for _, target := range targets {
			// A folder is absent for the instant between two renames.
			if got := u.contents(target); !maps.Equal(got, whole[target][0]) && !maps.Equal(got, whole[target][1]) && (got != nil || target != targets[0]) {
				t.Fatalf("after %d kills, %s is neither export", killed, target)
			}
		}
		backups, _ := filepath.Glob(u.path("out/phy.bak-*"))
		for _, backup := range backups {
			u.check(os.RemoveAll(backup))
		}
	}
	u.run(export("x.winnow")...)
	if left, _ := os.ReadDir(u.path("out")); len(left) > len(targets)+1 { // with one backup
		t.Errorf("drafts are left behind: %v", left)
	}
}
