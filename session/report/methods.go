package report

import (
	"fmt"
	"slices"
	"strings"

	"winnow/session"
	"winnow/sorting/spikes"
)

// methods says what was done to this recording, in words that can go into a paper.
func methods(snapshot *session.Snapshot, status session.Status) string {
	set, plan := snapshot.Sorting.Set, status.Plan
	program, _, _ := strings.Cut(status.Program, " --") // the version that sorted, without its flags
	program = "Winnow" + strings.TrimPrefix(program, "winnow")
	data := fmt.Sprintf("%s of data sampled at %s kHz", duration(set.Seconds()), brief(set.Space.SampleRate/1000))
	if info := plan.Recording.Info; info != nil {
		data += " on " + session.CountGrouped(len(info.Channels), "channel")
	}
	var sentences []string
	switch {
	case plan.Imported == "":
		sentences = append(sentences,
			fmt.Sprintf("Spikes were sorted from %s with %s, using random seed %d.", data, program, plan.Settings.Seed),
			"Signals were band-pass filtered and spatially whitened.",
			excluded(set.Space.Excluded), drift(set.Space.Drift),
			"Detected spikes were clustered with mini-batch k-means and Gaussian mixture models, and the resulting templates "+
				"were matched to the recording by matching pursuit, which resolves overlapping spikes.")
	case len(plan.Recording.Paths) > 0:
		sentences = append(sentences,
			fmt.Sprintf("A sorting of %s was imported into %s from a phy folder.", data, program),
			"Waveforms and features were computed anew from the band-pass filtered, spatially whitened recording.",
			excluded(set.Space.Excluded))
	default:
		sentences = append(sentences,
			fmt.Sprintf("A sorting of %s was imported into %s from a phy folder, without the recording.", data, program),
			"Metrics rest on the spike times and on such templates, amplitudes and features as the sorter had saved.")
	}
	sentences = append(sentences, edits(snapshot.History()), labels(snapshot.Units()))
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func excluded(channels []spikes.Excluded) string {
	var parts []string
	for _, reason := range []string{"dead", "noisy", "disabled", "excluded"} {
		if n := len(slices.DeleteFunc(slices.Clone(channels), func(c spikes.Excluded) bool { return c.Reason != reason })); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.Replace(reason, "excluded", "by choice", 1)))
		}
	}
	if parts == nil {
		return ""
	}
	return "Some channels were left out (" + list(parts) + ")."
}

func drift(d *spikes.Drift) string {
	var largest float32
	if d != nil {
		for _, group := range d.Groups {
			if len(group.ShiftUM) > 0 {
				largest = max(largest, slices.Max(group.ShiftUM)-slices.Min(group.ShiftUM))
			}
		}
	}
	if largest == 0 {
		return "No drift correction was applied."
	}
	return fmt.Sprintf("Drift along the probe (%.0f µm peak to peak) was estimated from the spikes, and templates followed it.", largest)
}

func edits(steps []session.Step) string {
	counts := map[string]int{}
	for _, step := range steps {
		if verb, _, _ := strings.Cut(step.Command, " "); !step.Undone {
			counts[verb]++
		}
	}
	var parts []string
	for _, kind := range [][2]string{{"merge", "merge"}, {"split", "split"}, {"trim", "trim"}, {"refit", "further refit"}, {"recover", "missed-spike recovery run"}} {
		if n := counts[kind[0]]; n > 0 {
			parts = append(parts, session.CountGrouped(n, kind[1]))
		}
	}
	if parts == nil {
		return ""
	}
	return "Curation in Winnow comprised " + list(parts) + "."
}

func labels(units []*session.Unit) string {
	if len(units) == 0 {
		return "No unit was found."
	}
	origins := map[string]int{}
	for _, unit := range units {
		origins[card{Unit: unit}.Origin()]++
	}
	var parts []string
	for _, origin := range [][2]string{
		{"curated", "during curation"},
		{"imported", "by the original sorter"},
		{"automatic", "automatically, from waveform shape and the estimated shares of false and missed spikes"},
	} {
		if n := origins[origin[0]]; n > 0 {
			parts = append(parts, session.Grouped(n)+" "+origin[1])
		}
	}
	counts := countLabels(units)
	return fmt.Sprintf("The result is %s: %s good, %s multi-unit and %s noise. Labels were set as follows: %s.",
		session.CountGrouped(len(units), "unit"), session.Grouped(counts[0].Count), session.Grouped(counts[1].Count), session.Grouped(counts[2].Count), list(parts))
}

func list(parts []string) string {
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}
