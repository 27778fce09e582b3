// Package sorting turns a recording into units. Learn finds the units, and Match finds
// every spike of them; both stream the recording in bounded memory.
package sorting

import "time"

// Settings are the choices that affect the result. The zero value is the default.
type Settings struct {
	Seed            uint64  `json:"seed"`
	StartSeconds    float64 `json:"start"`
	DurationSeconds float64 `json:"duration"`         // 0: to the end
	NoDrift         bool    `json:"no_drift"`         // never correct drift
	KeepChannels    []int   `json:"keep_channels"`    // sorted even if they look dead or noisy
	ExcludeChannels []int   `json:"exclude_channels"` // never sorted
}

// Stage names a step of a sort.
type Stage string

// The stages, in order. Learn runs all but the last.
const (
	StageSurvey  Stage = "survey"
	StageDetect  Stage = "detect"
	StageDrift   Stage = "drift"
	StageCluster Stage = "cluster"
	StageRefine  Stage = "refine"
	StageMatch   Stage = "match"
)

// Stages lists the stages in order.
var Stages = []Stage{StageSurvey, StageDetect, StageDrift, StageCluster, StageRefine, StageMatch}

// Progress is how far a sort has come.
type Progress struct {
	Stage    Stage
	Fraction float64 // of this stage, 0..1
	Overall  float64 // of the whole sort by expected time, 0..1
	Units    int     // known so far
}

// Timing is the wall time that a stage took. Refining is timed as its passes and its clusterings.
type Timing struct {
	Stage   Stage
	Elapsed time.Duration
}

// Options are a sort's settings and its callbacks, which may be nil and are never called concurrently.
type Options struct {
	Settings
	Progress func(Progress)
	Timing   func(Timing)
	// Notice reports in one plain sentence something that the user should know.
	Notice func(string)
}
