"""Write reference.json: made-up spikes, templates and features, with SpikeInterface's metrics of them.

Run it in this folder, with SpikeInterface 0.105 and numba.
"""
import json
from typing import Any

import numpy as np
import spikeinterface.full as si
from numpy.typing import NDArray
from spikeinterface.metrics.quality import misc_metrics as misc
from spikeinterface.metrics.quality import pca_metrics as pca
from spikeinterface.metrics.template import metrics as shape
from scipy.signal import resample_poly

RATE, SECONDS, BEFORE, LENGTH = 30_000, 200, 30, 90
SITES = np.array([[32 * (i % 2), 20 * (i // 2)] for i in range(14)], float)
random = np.random.default_rng(1)
np.row_stack = np.vstack  # SpikeInterface still calls it, and NumPy 2.5 has dropped it
Values = dict[str, float]


def trains() -> list[dict[str, Any]]:
    """Units that are clean, contaminated and cut off, sparse and brief, and of one spike."""
    units = []
    for count, dead, end, least in [(900, 60, 1, 0), (1200, 1, 1, 85), (150, 60, 0.4, 0), (1, 0, 1, 0)]:
        times = np.sort(random.integers(0, int(SECONDS * RATE * end), count))
        times = times[np.diff(times, prepend=-dead) >= dead]
        amplitudes = random.normal(100, 15, 4 * count)
        amplitudes = -amplitudes[amplitudes > least][: len(times)]
        depths = 50 + 8 * np.sin(times / RATE / 40) + random.normal(0, 3, len(times))
        units.append({"times": times, "amplitudes": amplitudes.round(3), "depths": depths.round(1)})
    units[2]["times"][::5] = units[0]["times"][: 2 * len(units[2]["times"]) : 2][::5]
    units[2]["times"].sort()

    recording = si.generate_recording(2, RATE, [SECONDS])
    sorting = si.NumpySorting.from_unit_dict({i: unit["times"] for i, unit in enumerate(units)}, RATE)
    sorting.set_property("main_channel_id", [recording.channel_ids[0]] * len(units))
    analyzer = si.create_sorting_analyzer(sorting, recording, sparse=False)
    table = analyzer.compute(
        "quality_metrics",
        metric_names=["firing_rate", "presence_ratio", "isi_violation", "rp_violation", "sliding_rp_violation", "synchrony"],
    ).get_data()
    for i, unit in enumerate(units):
        sizes = -unit["amplitudes"].astype(np.float32).astype(float)
        values: Values = table.loc[i].astype(float).to_dict()
        values["amplitude_median"] = -np.median(sizes)
        values["amplitude_cutoff"] = misc.amplitude_cutoff(sizes)
        if len(sizes) > 1:
            values["noise_cutoff"], values["noise_ratio"] = misc._noise_cutoff(sizes)
        unit["metrics"] = values

    locations = np.zeros(sum(len(unit["times"]) for unit in units), [("x", float), ("y", float)])
    for i, unit in enumerate(units):
        locations["y"][sorting.to_spike_vector()["unit_index"] == i] = unit["depths"]
    extension = si.ComputeSpikeLocations(analyzer)
    extension.params, extension.data, extension.run_info = {}, {"spike_locations": locations}, {"run_completed": True}
    analyzer.extensions["spike_locations"] = extension
    for name, by_unit in misc.compute_drift_metrics(analyzer)._asdict().items():
        for i, unit in enumerate(units):
            unit["metrics"][name] = by_unit[i]
    return units


def template(early: float, late: float, second_trough: float) -> dict[str, Any]:
    """A spike that decays and is delayed away from its neuron."""
    distance = np.linalg.norm(SITES - [10, 55], axis=1)
    ms = (np.arange(LENGTH)[:, None] - BEFORE) / RATE * 1000 - distance / 400

    def bump(centre: float, width: float) -> NDArray[np.float64]:
        return np.exp(-0.5 * ((ms - centre) / width) ** 2)

    course = early * bump(-0.3, 0.06) - bump(0, 0.1) + late * bump(0.55, 0.22) - second_trough * bump(1.2, 0.12)
    wave = (200 * course * np.exp(-distance / 30) + random.normal(0, 0.3, ms.shape)).round(2)
    fine, rate = resample_poly(wave, 10, 1, axis=0), 10 * RATE
    main = fine[:, np.abs(wave).max(0).argmax()]
    turns = shape.get_trough_and_peak_idx(main, rate, 0.3, 0.09)
    values: Values = shape.get_waveform_ratios(main, turns) | shape.get_waveform_widths(turns, rate)
    del values["peak_after_width"]
    values["peak_to_trough_duration"] = shape.get_peak_to_trough_duration(turns, rate)
    values["trough_half_width"], values["peak_half_width"] = shape.get_half_widths(main, rate, turns)
    values["repolarization_slope"] = shape.get_repolarization_slope(main, rate, turns)
    values["recovery_slope"] = shape.get_recovery_slope(main, rate, turns, **shape.RecoverySlope.metric_params)
    values["num_positive_peaks"], values["num_negative_peaks"] = shape.get_number_of_peaks(turns)
    values["waveform_baseline_flatness"] = shape.get_waveform_baseline_flatness(main, rate)
    values["spread"] = shape.get_spread(fine, SITES, rate, depth_direction="y", **shape.Spread.metric_params)
    values["exp_decay"] = shape.get_exp_decay(fine, SITES, rate, **shape.ExpDecay.metric_params)
    values["velocity_above"], values["velocity_below"] = shape.get_velocity_fits(
        fine, SITES, rate, depth_direction="y", **shape.VelocityFits.metric_params
    )
    return {"microvolts": wave.T.ravel(), "metrics": values}


def clusters() -> list[dict[str, Any]]:
    """Three overlapping clusters on two sites, few enough that nothing is subsampled."""
    sizes = [60, 30, 25]
    counts = np.concatenate([random.normal(random.normal(8, 9, 12), 10, (n, 12)) for n in sizes]).round().astype(int)
    points, labels = counts.reshape(-1, 2, 6)[:, :, :5].reshape(-1, 10) * 0.1, np.repeat(range(3), sizes)
    units = []
    for label in range(3):
        values: Values = {"d_prime": abs(pca.d_prime_metric(points, labels, label)), "silhouette": pca.simplified_silhouette_score(points, labels, label)}
        values["isolation_distance"], values["l_ratio"] = pca.mahalanobis_metrics(points, labels, label)
        values["nn_hit_rate"], values["nn_miss_rate"] = pca.nearest_neighbors_metrics(points, labels, label, 10_000, 5)
        units.append({"features": counts[labels == label].ravel(), "metrics": values})
    return units


def plain(value: Any) -> Any:
    """Lists for arrays, and null for NaN."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, np.ndarray)):
        return [plain(item) for item in value]
    if isinstance(value, (int, np.integer)):
        return int(value)
    return None if np.isnan(value) else float(value)


if __name__ == "__main__":
    templates = [template(0.05, 0.35, 0), template(1.6, 0.1, 0), template(0.5, 0.6, 0.5)]
    with open("reference.json", "w") as file:
        json.dump(plain({"trains": trains(), "templates": templates, "clusters": clusters()}), file, separators=(",", ":"))
