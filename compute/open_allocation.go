package compute

import (
	"slices"
	"strconv"
	"strings"

	"winnow/compute/vulkan"
)

// environment looks a variable up, as os.LookupEnv does.
type environment func(name string) (string, bool)

// visibilityVariables are how users and schedulers hand out each vendor's cards. Vulkan drivers
// ignore them, so they are applied here. Of a vendor's, the first that is set counts.
var visibilityVariables = map[uint32][]string{
	vulkan.NVIDIA: {"CUDA_VISIBLE_DEVICES"},
	vulkan.AMD:    {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"},
	vulkan.Intel:  {"ZE_AFFINITY_MASK"},
}

// withholds says why the process may not use an adapter, which is its vendor's ordinal-th, or "".
func (env environment) withholds(a *vulkan.Adapter, ordinal int) string {
	if a.Kind == vulkan.Software {
		return ""
	}
	for _, name := range visibilityVariables[a.Vendor] {
		if list, set := env(name); set {
			return excludedBy(name, list, ordinal, uuidText(a.UUID))
		}
	}
	if env.anySet("SLURM_JOB_ID") && !env.anySet("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_ON_NODE") {
		return "this Slurm job was given no GPU (ask for one with --gpus=1)"
	}
	return ""
}

func (env environment) anySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		value, _ := env(name)
		return value != ""
	})
}

// excludedBy reads a list as CUDA does: ordinals or leading parts of UUIDs, up to the first
// entry that is neither.
func excludedBy(variable, list string, ordinal int, uuid string) string {
	for entry := range strings.SplitSeq(strings.ToLower(list), ",") {
		entry = strings.TrimSpace(entry)
		if prefix, isUUID := strings.CutPrefix(entry, "gpu-"); isUUID && prefix != "" {
			if strings.HasPrefix(uuid, prefix) {
				return ""
			}
			continue
		}
		if strings.HasPrefix(entry, "mig-") {
			return variable + " names a MIG slice, which Vulkan cannot use"
		}
		card, _, _ := strings.Cut(entry, ".") // Intel's entries may name a tile of the card
		number, err := strconv.Atoi(card)
		if err != nil || number < 0 {
			break
		}
		if number == ordinal {
			return ""
		}
	}
	return variable + " leaves it out"
}
