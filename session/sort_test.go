package session_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"winnow/compute"
	"winnow/session"
	"winnow/sorting"
	"winnow/sorting/simulate"
)

// sortable is the least recording that is worth sorting.
var sortable = simulate.Config{Seed: 1, Channels: simulate.Tetrodes(1), Seconds: 20, Units: 3, RateHz: simulate.Range{Low: 10, High: 20}}

func pending(t *testing.T, plan session.Plan) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a.winnow")
	must(t, session.Create(dir, plan))
	return dir
}

// sorted sorts a plan in one go.
func sorted(t *testing.T, plan session.Plan) string {
	t.Helper()
	dir := pending(t, plan)
	must(t, session.Sort(t.Context(), dir, session.Job{}))
	return dir
}

// interrupt sorts until a stage has come so far, and gives the stages that were reported.
func interrupt(t *testing.T, dir string, job session.Job, stage sorting.Stage, fraction float64) (stages []sorting.Stage) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job.Progress = func(p session.Progress) {
		if stages = append(stages, p.Stage); p.Stage == stage && p.Fraction >= fraction {
			cancel()
		}
	}
	wantError(t, session.Sort(ctx, dir, job), context.Canceled)
	return stages
}

func TestSort(t *testing.T) {
	plan := writeRecording(t, t.TempDir(), sortable)
	reference := sorted(t, plan)
	want := stateOf(t, reference)
	if status := inspect(t, reference); status.Units < 2 || status.Seconds != 20 || status.Device == "" || len(status.Timings) < 3 {
		t.Fatalf("%+v", status)
	}

	t.Run("resumes to the same result", func(t *testing.T) {
		dir := pending(t, plan)
		interrupt(t, dir, session.Job{}, sorting.StageCluster, 0)
		interrupt(t, dir, session.Job{}, sorting.StageMatch, 0.4)
		must(t, session.Create(dir, plan))
		if stages := interrupt(t, dir, session.Job{}, session.StageMeasure, 0); slices.Contains(stages, sorting.StageCluster) {
			t.Error("it learned the units again")
		}
		must(t, session.Sort(t.Context(), dir, session.Job{}))
		wantState(t, open(t, dir).Snapshot(), want)
	})

	t.Run("does the work of a damaged checkpoint again", func(t *testing.T) {
		for _, name := range []string{"model.bin", "spikes.bin"} {
			dir := pending(t, plan)
			interrupt(t, dir, session.Job{}, session.StageMeasure, 0)
			if _, err := os.Stat(filepath.Join(dir, "sorting-1", "matched.json")); err != nil {
				t.Skip("the disk was too slow for a checkpoint")
			}
			must(t, os.Truncate(filepath.Join(dir, "sorting-1", name), 40))
			must(t, session.Sort(t.Context(), dir, session.Job{}))
			wantText(t, inspect(t, dir).Notices, name)
			wantState(t, open(t, dir).Snapshot(), want)
		}
	})

	t.Run("starts afresh with other settings", func(t *testing.T) {
		dir := pending(t, plan)
		interrupt(t, dir, session.Job{}, session.StageMeasure, 0)
		part := plan
		part.Settings.StartSeconds, part.Settings.DurationSeconds = 5, 10
		must(t, session.Create(dir, part))
		must(t, session.Sort(t.Context(), dir, session.Job{}))
		if status := inspect(t, dir); status.Seconds != 10 || status.Plan.Settings.StartSeconds != 5 {
			t.Fatalf("%+v", status)
		}
	})

	t.Run("goes on from a lost device on the CPU", func(t *testing.T) {
		for _, stage := range []sorting.Stage{sorting.StageSurvey, sorting.StageMatch} {
			dir := pending(t, plan)
			interrupt(t, dir, session.Job{}, stage, 0)
			failing := func() (compute.Device, error) {
				return compute.WithFaults(compute.CPU(), compute.Faults{LostAfter: 10}), nil
			}
			must(t, session.Sort(t.Context(), dir, session.Job{Device: failing}))
			wantText(t, inspect(t, dir).Notices, "Going on from the last checkpoint on the CPU")
			wantState(t, open(t, dir).Snapshot(), want)
		}
	})

	t.Run("shrinks its batches, and takes the CPU only if none fits", func(t *testing.T) {
		for bytes, fits := range map[int64]bool{1 << 20: true, 1 << 10: false} {
			dir := pending(t, plan)
			interrupt(t, dir, session.Job{}, sorting.StageMatch, 0)
			small := func() (compute.Device, error) {
				return compute.WithFaults(compute.CPU(), compute.Faults{MemoryBytes: bytes}), nil
			}
			must(t, session.Sort(t.Context(), dir, session.Job{Device: small}))
			status := inspect(t, dir)
			if moved := strings.Contains(fmt.Sprint(status.Notices), "out of memory"); moved == fits || status.Units != inspect(t, reference).Units {
				t.Errorf("with %d bytes: %+v", bytes, status)
			}
		}
	})

	t.Run("carries the labels of its provisional units", func(t *testing.T) {
		dir := pending(t, plan)
		interrupt(t, dir, session.Job{Preview: true}, sorting.StageSurvey, 0)
		s := open(t, dir)
		do(t, s, "label mua where all")
		must(t, session.Sort(t.Context(), dir, session.Job{Preview: true}))
		if carried, _ := reopen(t, s).Snapshot().Select("user_label == mua", ""); len(carried) < 2 {
			t.Fatalf("%d labels were carried", len(carried))
		}
	})

	t.Run("recovers spikes, exactly undone and reopened", func(t *testing.T) { testRecover(t, reference) })
}

func TestSilentRecordingGivesASessionWithoutUnits(t *testing.T) {
	dir := sorted(t, writeRecording(t, t.TempDir(), simulate.Config{Channels: simulate.Tetrodes(1), Seconds: 3}))
	if s := open(t, dir); len(s.Snapshot().Units()) != 0 || len(s.Notices()) == 0 {
		t.Fatalf("%s%v", describe(s.Snapshot()), s.Notices())
	}
}

// testRecover takes a third of the largest unit's spikes out of a sorted session, and has them found again.
func testRecover(t *testing.T, reference string) {
	whole := open(t, reference).Snapshot()
	largest, err := whole.Select("", "-n_spikes")
	must(t, err)
	id, other := largest[0].ID, largest[1].ID
	times, units := []int64{}, []int32{}
	for i, spike := range whole.Sorting.Set.Spikes {
		if spike.Unit != id || i%3 != 0 {
			times, units = append(times, spike.Time), append(units, spike.Unit)
		}
	}
	dir := pending(t, inspect(t, reference).Plan)
	must(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error {
		rec, err := d.Recording()
		must(t, err)
		model, err := sorting.Describe(t.Context(), compute.CPU(), rec, times, units, d.Options(), d.Append)
		must(t, err)
		d.Keep(model)
		return nil
	}))

	s := open(t, dir)
	prepared := prepare(t, s, fmt.Sprint("recover ", id))
	do(t, s, fmt.Sprint("label ", id, " good"), fmt.Sprint("split ", other, " cut time 10"))
	before := describe(s.Snapshot())
	_, err = s.Commit(prepared)
	must(t, err)
	has, had := s.Snapshot().Unit(id).Spikes, largest[0].Spikes
	if has < had*9/10 || has > had*11/10 || !slices.IsSorted(s.Snapshot().Sorting.Times(id)) {
		t.Fatalf("the unit has %d spikes, and should have about %d, in order", has, had)
	}
	indices, _ := s.Snapshot().Assignment()
	if between, _ := s.Snapshot().Between(0, 1<<40); !slices.Equal(indices, between) {
		t.Fatal("Assignment and Between differ")
	}
	recovered := describe(s.Snapshot())
	if do(t, s, fmt.Sprint("recover ", id)); s.Snapshot().Unit(id).Spikes > has+had/50 {
		t.Fatal("a second search adds the same spikes")
	}
	do(t, s, fmt.Sprint("split ", id))
	s = reopen(t, s)
	must(t, s.Verify(t.Context()))
	for describe(s.Snapshot()) != recovered {
		do(t, s, "undo")
	}
	do(t, s, "undo")
	wantState(t, s.Snapshot(), before)
}
