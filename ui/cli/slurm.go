package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"winnow/session"
)

const (
	// arrayLimit keeps an array under Slurm's default MaxArraySize.
	arrayLimit = 1000
	// slurmCores is what a task asks for by default, unless the submitting machine has fewer.
	slurmCores = 8
	// taskFile, in a session, names the task that it was last submitted as.
	taskFile = "slurm-task"
)

// submit makes the sessions, so that a bad recording shows before it queues, and hands their sorts to Slurm.
func (b *batch) submit(ctx context.Context, entries []*entry) error {
	sbatch, err := exec.LookPath("sbatch")
	if err != nil && !b.dryRun {
		return errors.New("--slurm needs sbatch, which is not on the PATH: run it on the cluster's login node")
	}
	var tasks []*entry
	for _, e := range waitingEntries(entries) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if b.dryRun || e.create() {
			tasks = append(tasks, e)
		}
	}
	for array := range slices.Chunk(tasks, arrayLimit) {
		script, err := b.slurmScript(array)
		if err != nil {
			return err
		}
		if b.dryRun {
			fmt.Fprintln(os.Stderr, script)
			continue
		}
		var complaint strings.Builder
		command := exec.CommandContext(ctx, sbatch, append([]string{"--parsable"}, b.sbatch...)...)
		command.Stdin, command.Stderr = strings.NewReader(script), &complaint
		reply, err := command.Output()
		if err != nil {
			return fmt.Errorf("sbatch refused the job (--cores, --device and --sbatch set what it asks for): %s",
				cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
		}
		id, _, _ := strings.Cut(strings.TrimSpace(string(reply)), ";")
		say(os.Stderr, "Submitted %s as job %s. `squeue -j %[2]s` follows it, and --dry-run shows the results.", session.CountGrouped(len(array), "sort"), id)
		for i, e := range array {
			e.State, e.Problem = stateSubmitted, ""
			// Without the note, a second batch would queue a task that finds nothing to do.
			_ = os.WriteFile(filepath.Join(e.Session, taskFile), fmt.Appendf(nil, "%s_%d", id, i), 0o666)
		}
	}
	return nil
}

// markQueued finds the waiting entries whose tasks Slurm still has.
func markQueued(ctx context.Context, entries []*entry) {
	queue := sync.OnceValue(func() []string {
		tasks, _ := exec.CommandContext(ctx, "squeue", "--noheader", "--array", "--format=%i").Output() // none, away from the cluster
		return strings.Fields(string(tasks))
	})
	for _, e := range waitingEntries(entries) {
		if task, err := os.ReadFile(filepath.Join(e.Session, taskFile)); err == nil && slices.Contains(queue(), string(task)) {
			e.State = stateSubmitted
		}
	}
}

// slurmScript is a job array with one task an entry. A task is the sort itself, so pre-emption's SIGTERM
// reaches it directly; once requeued, the same command resumes from its checkpoint.
func (b *batch) slurmScript(tasks []*entry) (string, error) {
	words, err := b.sortCommand()
	if err != nil {
		return "", err
	}
	directives := []string{
		"--job-name=winnow", fmt.Sprintf("--array=0-%d", len(tasks)-1), "--nodes=1", "--ntasks=1",
		fmt.Sprintf("--cpus-per-task=%d", cmp.Or(b.cores, min(slurmCores, runtime.NumCPU()))),
		"--requeue", "--output=winnow-%A_%a.log", "--open-mode=append",
	}
	if strings.HasPrefix(b.device.Choice, "gpu:") {
		return "", usagef("Slurm chooses the card: give --device gpu, and ask for a kind with --sbatch=--gres=gpu:KIND:1")
	}
	asksForGPU := func(option string) bool {
		return strings.HasPrefix(option, "--gpus") || strings.HasPrefix(option, "-G")
	}
	if b.device.Choice == "gpu" && !slices.ContainsFunc(b.sbatch, asksForGPU) {
		directives = append(directives, "--gres=gpu:1")
	}

	var script strings.Builder
	script.WriteString("#!/bin/bash\n#SBATCH " + strings.Join(directives, "\n#SBATCH ") + "\n")
	script.WriteString("case $SLURM_ARRAY_TASK_ID in\n")
	for i, e := range tasks {
		fmt.Fprintf(&script, "%d) set -- %s ;;\n", i, quoteAll(e.sortArguments()))
	}
	script.WriteString("esac\n")
	// The paths are relative to this folder, whatever --chdir the user gives for the logs.
	here, err := os.Getwd()
	fmt.Fprintf(&script, "cd %s && exec %s \"$@\"\n", quote(here), quoteAll(words))
	return script.String(), err
}
