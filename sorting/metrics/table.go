package metrics

import "math"

// Metric indexes Table and Values.
type Metric int

// The metrics. Table describes each.
const (
	FiringRate Metric = iota
	PresenceRatio
	SNR
	FalseSpikes
	MissedSpikes
	ISIViolationsRatio
	ISIViolationsCount
	RPContamination
	RPViolations
	SlidingRPViolation
	AmplitudeMedian
	AmplitudeCutoff
	NoiseCutoff
	NoiseRatio
	IBLNoiseCutoff
	DriftPTP
	DriftSTD
	DriftMAD
	SyncSpike2
	SyncSpike4
	SyncSpike8
	IsolationDistance // from here to Silhouette, rivals' features count
	LRatio
	DPrime
	NNHitRate
	NNMissRate
	Silhouette
	TemplateNorm
	PeakToTroughDuration
	TroughHalfWidth
	PeakHalfWidth
	TroughWidth
	PeakBeforeWidth
	RepolarizationSlope
	RecoverySlope
	NumPositivePeaks
	NumNegativePeaks
	PeakBeforeToTroughRatio
	PeakAfterToTroughRatio
	PeakBeforeToPeakAfterRatio
	MainPeakToTroughRatio
	WaveformBaselineFlatness
	Spread
	ExpDecay
	VelocityAbove
	VelocityBelow

	// Count is the number of metrics.
	Count
)

// Definition describes a metric. Name is SpikeInterface's, where it has the metric.
type Definition struct{ Name, Unit, Help string }

// Table declares every metric.
var Table = [Count]Definition{
	FiringRate:                 {"firing_rate", "Hz", "Spikes per second of sorted time"},
	PresenceRatio:              {"presence_ratio", "", "Share of whole minutes that hold a spike"},
	SNR:                        {"snr", "", "Template extremum over the noise of its channel"},
	FalseSpikes:                {"false_spikes", "", "Estimated share of the unit's spikes that are not its neuron's"},
	MissedSpikes:               {"missed_spikes", "", "Estimated share of the neuron's spikes that the unit lacks"},
	ISIViolationsRatio:         {"isi_violations_ratio", "", "Rate of intervals under 1.5 ms relative to chance"},
	ISIViolationsCount:         {"isi_violations_count", "", "Intervals under 1.5 ms"},
	RPContamination:            {"rp_contamination", "", "Contamination implied by pairs of spikes within 1 ms"},
	RPViolations:               {"rp_violations", "", "Pairs of spikes within 1 ms"},
	SlidingRPViolation:         {"sliding_rp_violation", "", "Least contamination ruled out with 90% confidence at some refractory period"},
	AmplitudeMedian:            {"amplitude_median", "µV", "Median spike amplitude; negative for a trough"},
	AmplitudeCutoff:            {"amplitude_cutoff", "", "Share of spikes missing from the low end of the amplitude histogram"},
	NoiseCutoff:                {"noise_cutoff", "SD", "Height of the amplitude histogram's low end above its high tail"},
	NoiseRatio:                 {"noise_ratio", "", "Height of the amplitude histogram's low end over its peak"},
	IBLNoiseCutoff:             {"ibl_noise_cutoff", "SD", "The International Brain Laboratory's form of noise_cutoff"},
	DriftPTP:                   {"drift_ptp", "µm", "Range of the median depth per minute"},
	DriftSTD:                   {"drift_std", "µm", "Standard deviation of the median depth per minute"},
	DriftMAD:                   {"drift_mad", "µm", "Median absolute deviation of the median depth per minute"},
	SyncSpike2:                 {"sync_spike_2", "", "Share of spikes on a sample that holds at least 2 spikes"},
	SyncSpike4:                 {"sync_spike_4", "", "Share of spikes on a sample that holds at least 4 spikes"},
	SyncSpike8:                 {"sync_spike_8", "", "Share of spikes on a sample that holds at least 8 spikes"},
	IsolationDistance:          {"isolation_distance", "", "Squared Mahalanobis radius that holds as many foreign spikes as own"},
	LRatio:                     {"l_ratio", "", "Foreign spikes weighted by their closeness, per own spike"},
	DPrime:                     {"d_prime", "SD", "Separation from foreign spikes along the Fisher discriminant"},
	NNHitRate:                  {"nn_hit_rate", "", "Share of own spikes among the nearest neighbours of own spikes"},
	NNMissRate:                 {"nn_miss_rate", "", "Share of own spikes among the nearest neighbours of foreign spikes"},
	Silhouette:                 {"silhouette", "", "How much nearer spikes are to their centroid than to the closest other, -1 to 1"},
	TemplateNorm:               {"template_norm", "SD", "Length of the whitened template: how far spikes stand out of the noise"},
	PeakToTroughDuration:       {"peak_to_trough_duration", "s", "Time from the trough to the following peak"},
	TroughHalfWidth:            {"trough_half_width", "s", "Width of the trough at half its depth"},
	PeakHalfWidth:              {"peak_half_width", "s", "Width of the main peak at half its height"},
	TroughWidth:                {"trough_width", "s", "Width of the trough at half its prominence"},
	PeakBeforeWidth:            {"peak_before_width", "s", "Width of the peak before the trough at half its prominence"},
	RepolarizationSlope:        {"repolarization_slope", "µV/s", "Slope from the trough back to baseline"},
	RecoverySlope:              {"recovery_slope", "µV/s", "Slope over 0.7 ms from the peak after the trough"},
	NumPositivePeaks:           {"num_positive_peaks", "", "Peaks that stand out by 0.3 of the extremum"},
	NumNegativePeaks:           {"num_negative_peaks", "", "Troughs that stand out by 0.3 of the extremum"},
	PeakBeforeToTroughRatio:    {"peak_before_to_trough_ratio", "", "Peak before the trough over the trough's depth"},
	PeakAfterToTroughRatio:     {"peak_after_to_trough_ratio", "", "Peak after the trough over the trough's depth"},
	PeakBeforeToPeakAfterRatio: {"peak_before_to_peak_after_ratio", "", "Peak before the trough over the peak after it"},
	MainPeakToTroughRatio:      {"main_peak_to_trough_ratio", "", "Highest peak over the trough's depth"},
	WaveformBaselineFlatness:   {"waveform_baseline_flatness", "", "Largest deviation from the baseline up to 0.5 ms before the spike, over the largest of all"},
	Spread:                     {"spread", "µm", "Extent in depth of the channels above 20% of the largest"},
	ExpDecay:                   {"exp_decay", "1/µm", "Exponential decay of amplitude with distance"},
	VelocityAbove:              {"velocity_above", "µm/ms", "Speed at which the trough travels up the probe"},
	VelocityBelow:              {"velocity_below", "µm/ms", "Speed at which the trough travels down the probe"},
}

// Values holds one number per metric, NaN where it is undefined.
type Values [Count]float64

// Undefined is all NaN.
func Undefined() Values {
	var v Values
	for i := range v {
		v[i] = math.NaN()
	}
	return v
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
