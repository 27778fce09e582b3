#version 460
// The second half of Score: each workgroup takes listed events in turn. It projects the residual,
// shifts the features to every lag, and tries the candidates 32 at a time.
#include "pursuit.glsl"

layout(push_constant) uniform Constants { PURSUIT_SIZES, turn; };
#include "project.glsl"
#include "worklist.glsl"

const float MIN_IMPROVEMENT = 1;
const int LAG_QUADS = LAGS * 2; // a site's 8 scored components at every lag
const int TRIED = 32, SUMS = LAGS + 1; // the dot at each lag, then the template's energy

shared vec4 lagged[SITES * LAG_QUADS];
shared float partial[SUMS][THREADS + 1], dots[TRIED][SUMS + 1];
shared int bestGain, bestRank;
shared float ownGain;

int thread;

// shift sets lagged = features × shifts. A thread takes one quad of columns on every third site.
void shift() {
    const int EACH = (SITES + 2) / 3;
    if (thread >= 3 * LAG_QUADS) return;
    int column = thread % LAG_QUADS, firstSite = thread / LAG_QUADS;
    vec4 sums[EACH];
    [[unroll]] for (int i = 0; i < EACH; i++) sums[i] = vec4(0);
    [[unroll]] for (int quad = 0; quad < 4; quad++) {
        int at = 4 * quad * LAG_QUADS + column;
        vec4 a = shifts[at], b = shifts[at + LAG_QUADS], c = shifts[at + 2 * LAG_QUADS], d = shifts[at + 3 * LAG_QUADS];
        [[unroll]] for (int i = 0; i < EACH; i++) {
            vec4 f = features[min(firstSite + 3 * i, SITES - 1) * 4 + quad];
            sums[i] = sums[i] + f.x * a + f.y * b + f.z * c + f.w * d;
        }
    }
    [[unroll]] for (int i = 0; i < EACH; i++) {
        if (firstSite + 3 * i < SITES) lagged[(firstSite + 3 * i) * LAG_QUADS + column] = sums[i];
    }
}

float addDot(float sum, vec4 a, vec4 b) { return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// correlate fills dots for the count candidates from that index on. Eight threads share four
// candidates, each with four components of every fourth site.
void correlate(int from, int count, int first) {
    int side = thread % 2, part = thread % 8, team = thread / 8;
    int origin[4], offset[4]; // where the template starts, and the window's first site within it
    float sums[4][SUMS];
    [[unroll]] for (int j = 0; j < 4; j++) {
        int unit = candidates[from + min(team + 8 * j, count - 1)];
        origin[j] = unit * wideWindow * 4 + side, offset[j] = first - units[unit].first;
        [[unroll]] for (int i = 0; i < SUMS; i++) sums[j][i] = 0;
    }
    for (int site = part / 2; site < window; site += 4) {
        vec4 values[4], signal[LAGS];
        [[unroll]] for (int j = 0; j < 4; j++) {
            int at = offset[j] + site;
            values[j] = 8 * j < count && uint(at) < uint(wideWindow) ? templates[origin[j] + 4 * at] : vec4(0);
        }
        [[unroll]] for (int lag = 0; lag < LAGS; lag++) signal[lag] = lagged[site * LAG_QUADS + 2 * lag + side];
        [[unroll]] for (int j = 0; j < 4; j++) {
            if (8 * j >= count) continue;
            [[unroll]] for (int lag = 0; lag < LAGS; lag++) sums[j][lag] = addDot(sums[j][lag], values[j], signal[lag]);
            sums[j][LAGS] = addDot(sums[j][LAGS], values[j], values[j]);
        }
    }
    [[unroll]] for (int j = 0; j < 4; j++) {
        if (8 * j >= count) continue;
        [[unroll]] for (int i = 0; i < SUMS; i++) partial[i][thread] = sums[j][i];
        barrier();
        for (int i = part; i < SUMS; i += 8) {
            float total = 0;
            [[unroll]] for (int p = 0; p < 8; p++) total += partial[i][8 * team + p];
            dots[team + 8 * j][i] = total;
        }
        barrier();
    }
}

float gain(Unit unit, float scale, float product, float energy) {
    return scale * (2 * product - scale * energy) - unit.stiffness * (scale - 1) * (scale - 1) - unit.penalty;
}

// bestFit places this thread's candidate, scored at that tick.
Fit bestFit(int id, Unit unit, int tick) {
    int lag = 0;
    float product = dots[thread][0], energy = dots[thread][LAGS], offset = 0;
    [[unroll]] for (int i = 1; i < LAGS; i++) {
        if (dots[thread][i] > product) lag = i, product = dots[thread][i];
    }
    if (lag > 0 && lag < LAGS - 1) {
        vec2 top = vertex(dots[thread][lag - 1], product, dots[thread][lag + 1]);
        offset = top.x, product = top.y;
    }
    float scale = min(max((product + unit.stiffness) / (energy + unit.stiffness), unit.minScale), unit.maxScale);
    return Fit(id, tick + nearest((lag - LAGS / 2 + offset) * lagTicks), scale, gain(unit, scale, product, energy));
}

void score(int slot) {
    Fit own = events[slot].fit;
    if (own.unit == NO_UNIT) own.tick = events[slot].tick;
    int site = events[slot].site, peakTick = events[slot].time * TICKS;
    int first = windows[site], begin = candidateStarts[site], end = candidateStarts[site + 1];
    project(own, first, window);
    shift();
    if (thread == 0) bestGain = 0, bestRank = end, ownGain = own.gain;
    memoryBarrierBuffer();
    barrier();

    Fit best = NO_FIT;
    int rank = end;
    for (int from = begin; from < end; from += TRIED) {
        int count = min(TRIED, end - from);
        correlate(from, count, first);
        int id = candidates[from + min(thread, count - 1)];
        Unit unit = units[id];
        if (thread < count && unit.first < first + window && unit.first + wideWindow > first) {
            if (id == own.unit) ownGain = gain(unit, own.scale, dots[thread][LAGS / 2], dots[thread][LAGS]);
            Fit fit = bestFit(id, unit, own.tick);
            if (fit.gain > best.gain && abs(fit.tick - peakTick) <= MAX_WANDER * TICKS) best = fit, rank = from + thread;
        }
    }

    // Positive floats order as their bits do.
    if (best.unit != NO_UNIT) atomicMax(bestGain, floatBitsToInt(best.gain));
    barrier();
    if (best.unit != NO_UNIT && floatBitsToInt(best.gain) == bestGain) atomicMin(bestRank, rank);
    barrier();
    if (bestRank == end ? thread == 0 : rank == bestRank) {
        events[slot].fit.gain = ownGain;
        events[slot].other = best;
        if (best.gain - ownGain > MIN_IMPROVEMENT) events[slot].improvement = best.gain - ownGain;
    }
}

void main() {
    thread = int(gl_LocalInvocationID.x);
    for (int i = int(gl_WorkGroupID.x); i < listed[turn]; i += int(gl_NumWorkGroups.x)) score(worklist[i]);
}
