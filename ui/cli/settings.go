package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"winnow/compute"
	"winnow/recording"
	"winnow/recording/probe"
	"winnow/session"
	"winnow/sorting"
	"winnow/themes"
)

// settings are the flags that several commands share and that the settings file may set.
type settings struct {
	version string
	file    string

	recording recording.Options
	sorting   sorting.Settings
	device    compute.Options
	cores     int
	theme     string
	ascii     bool
	sbatch    []string

	recordingFlags, sortFlags, deviceFlags, screenFlags, slurmFlags *pflag.FlagSet
}

func newSettings() *settings {
	s := &settings{}

	f := newFlagSet(&s.recordingFlags)
	f.StringVar(&s.recording.Probe, "probe", "", "probe `FILE`, or a preset such as tetrodes; implies --channels")
	f.Float64Var(&s.recording.Rate, "rate", 0, "sample rate in `HZ`")
	f.IntVar(&s.recording.Channels, "channels", 0, "`N` values in a frame of a flat binary, sync words included")
	f.StringVar(&s.recording.DType, "dtype", "", "sample `TYPE` of a flat binary (default int16)")
	f.Int64Var(&s.recording.Offset, "offset", 0, "`BYTES` of header to skip in a flat binary")
	f.Float64Var(&s.recording.UVPerBit, "uv-per-bit", 0, "`GAIN` in µV per count")
	f.StringVar(&s.recording.Stream, "stream", "", "`NAME` of the stream, where there are several")
	f.BoolVar(&s.recording.Trust, "trust", false, "do not check --channels and --dtype against the data")

	f = newFlagSet(&s.sortFlags)
	f.Var((*secondsValue)(&s.sorting.StartSeconds), "start", "sort from this time on, in seconds or as 1m30s")
	f.Var((*secondsValue)(&s.sorting.DurationSeconds), "duration", "sort only so long a part")
	f.Uint64Var(&s.sorting.Seed, "seed", 0, "`N` that seeds every random choice")
	f.BoolVar(&s.sorting.NoDrift, "no-drift", false, "do not correct drift")
	f.Var((*channelsValue)(&s.sorting.KeepChannels), "keep-channels", "sort these channels even if they look dead or noisy, such as 3,10-12")
	f.Var((*channelsValue)(&s.sorting.ExcludeChannels), "exclude-channels", "leave these channels out")

	f = newFlagSet(&s.deviceFlags)
	f.StringVar(&s.device.Choice, "device", "auto", "`DEVICE` to compute on: auto, gpu, gpu:N or cpu")
	f.Var((*bytesValue)(&s.device.MemoryBytes), "gpu-memory", "most GPU memory to take, such as 4G (default: most of the card)")
	f.IntVar(&s.cores, "cores", 0, "use at most `N` CPU cores (default: all that are allotted)")

	f = newFlagSet(&s.screenFlags)
	f.StringVar(&s.theme, "theme", "", "`THEME`: "+strings.Join(themes.Names, ", ")+", or a TOML file")
	f.BoolVar(&s.ascii, "ascii", false, "draw with ASCII characters only")

	f = newFlagSet(&s.slurmFlags)
	f.StringArrayVar(&s.sbatch, "sbatch", nil, "`OPTION` for sbatch, such as --sbatch=--partition=gpu; may be repeated")
	return s
}

func newFlagSet(into **pflag.FlagSet) *pflag.FlagSet {
	*into = pflag.NewFlagSet("", pflag.ContinueOnError)
	(*into).SortFlags = false
	return *into
}

func addFlags(command *cobra.Command, sets ...*pflag.FlagSet) {
	for _, set := range sets {
		command.Flags().AddFlagSet(set)
	}
}

// addCompletions offers the values of the shared flags. The root command has them all.
func (s *settings) addCompletions(root *cobra.Command) {
	var presets []cobra.Completion
	for _, preset := range probe.Presets {
		presets = append(presets, cobra.CompletionWithDesc(preset.Name, preset.Help))
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"probe":  cobra.FixedCompletions(presets, cobra.ShellCompDirectiveDefault),
		"theme":  cobra.FixedCompletions(themes.Names, cobra.ShellCompDirectiveDefault),
		"dtype":  cobra.FixedCompletions(recording.DTypes, cobra.ShellCompDirectiveNoFileComp),
		"device": cobra.FixedCompletions([]string{"auto", "gpu", "cpu"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		cobra.CheckErr(root.RegisterFlagCompletionFunc(name, complete))
	}
}

// load completes the command line from the settings file, and puts the result into effect.
func (s *settings) load() error {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, set := range []*pflag.FlagSet{s.recordingFlags, s.sortFlags, s.deviceFlags, s.screenFlags, s.slurmFlags} {
		all.AddFlagSet(set)
	}
	if err := applySettingsFile(s.file, all); err != nil {
		return usageError{err}
	}
	if err := compute.CheckChoice(s.device.Choice); err != nil {
		return usageError{err}
	}
	if s.cores < 0 {
		return usagef("--cores must be at least 1")
	}
	if cache, err := os.UserCacheDir(); err == nil {
		s.device.CacheDir = filepath.Join(cache, "winnow")
	}
	if cores := allottedCores(s.cores); cores < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cores)
	}
	return nil
}

// allottedCores is the least of what was asked for (0: no limit), what Slurm granted and what the process
// is confined to. Go knows only the last, and not every cluster confines its jobs.
func allottedCores(asked int) int {
	cores := runtime.GOMAXPROCS(0)
	perTask, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK"))
	onNode, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_ON_NODE"))
	for _, limit := range []int{asked, perTask, onNode} {
		if limit > 0 {
			cores = min(cores, limit)
		}
	}
	return cores
}

// plan is the sort of these files with these settings.
func (s *settings) plan(paths ...string) session.Plan {
	return session.Plan{Recording: session.Source{Paths: paths, Options: s.recording}, Settings: s.sorting}
}

// program is what a session records of its maker, beside the plan.
func (s *settings) program() string {
	return strings.Join(append([]string{"winnow", s.version}, changedFlags(s.deviceFlags)...), " ")
}

// changedFlags spells out the flags that differ from their defaults.
func changedFlags(set *pflag.FlagSet) (words []string) {
	set.VisitAll(func(flag *pflag.Flag) {
		if value := flag.Value.String(); value != flag.DefValue {
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	return words
}

// anyTyped reports whether the command line gave a flag of this set.
func anyTyped(set *pflag.FlagSet) (typed bool) {
	set.VisitAll(func(flag *pflag.Flag) { typed = typed || flag.Changed })
	return typed
}
