package phy

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"winnow/recording"
	"winnow/session"
)

// Plan says how to make a session of a phy folder. raw is the recording, or "" to look for it;
// options are the user's recording flags, which go before params.py.
func Plan(path, raw string, options recording.Options) (session.Plan, error) {
	f, err := openFolder(path)
	if err != nil {
		return session.Plan{}, err
	}
	defer f.close()
	plan := session.Plan{Imported: f.dir}
	if _, err := f.readFields(); err != nil {
		return plan, err
	}
	rate, rateErr := f.rate(options.Rate)
	if _, missing := errors.AsType[*recording.MissingError](rateErr); rateErr != nil && !missing {
		return plan, rateErr
	}
	if raw != "" {
		plan.Recording, err = f.source([]string{raw}, options, true)
		return plan, err
	}
	if plan.Recording, err = f.findRecording(options); err == nil {
		return plan, nil
	}
	plan.Recording.Options, plan.Recording.Options.Rate = options, rate
	return plan, rateErr
}

// findRecording gives the first candidate that fits, or an error that completes "The recording …".
func (f *folder) findRecording(options recording.Options) (session.Source, error) {
	var refusal error
	for _, paths := range f.namedRecordings() {
		source, err := f.source(paths, options, true)
		if err == nil {
			return source, nil
		}
		refusal = cmp.Or(refusal, fmt.Errorf("could not be used (%w)", err))
	}
	missing := "was not found (--recording FILE names it"
	if f.rawPaths != nil {
		missing = filepath.Base(f.rawPaths[0]) + " " + missing
	}
	for _, paths := range f.nearbyRecordings() {
		source, err := f.source(paths, options, false)
		if err == nil {
			return source, nil
		}
		if !errors.Is(err, recording.ErrNotRecording) {
			refusal = cmp.Or(refusal, fmt.Errorf("%s; a file nearby was passed over: %w)", missing, err))
		}
	}
	return session.Source{}, cmp.Or(refusal, errors.New(missing+")"))
}

// surroundings are the folder and the two above it.
func (f *folder) surroundings() []string {
	return []string{f.dir, filepath.Dir(f.dir), filepath.Dir(filepath.Dir(f.dir))}
}

// nearbyRecordings lists a few files of any name that may be the recording.
func (f *folder) nearbyRecordings() (found [][]string) {
	const mostGuesses = 6
	for _, dir := range f.surroundings() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); len(found) < mostGuesses && isFile(path) && recording.FormatOf(path) != "" {
				found = append(found, []string{path})
			}
		}
	}
	return found
}

// namedRecordings lists the places that hold the files of params.py, whose paths are often those of another computer.
func (f *folder) namedRecordings() (found [][]string) {
	add := func(locate func(path string) string) {
		var paths []string
		for _, path := range f.rawPaths {
			path = locate(path)
			if !isFile(path) {
				return
			}
			paths = append(paths, path)
		}
		if paths != nil && !slices.ContainsFunc(found, func(other []string) bool { return slices.Equal(other, paths) }) {
			found = append(found, paths)
		}
	}
	add(func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(f.dir, path)
	})
	for _, dir := range f.surroundings() {
		add(func(path string) string { return filepath.Join(dir, filepath.Base(path)) })
	}
	return found
}

func isFile(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.Mode().IsRegular()
}
