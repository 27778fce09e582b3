#version 460
// Subtract, as a gather: a workgroup owns one cell's part of the residual, and adds to it in slot
// order every accepted fit that overlaps. It also marks the cell's own events as stale.
#include "pursuit.glsl"

const float STALE_ENERGY = 3;
const int THREADS = 64; // also at least the 6 × 9 cells whose fits can reach one
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { PURSUIT_SIZES; };
INOUT(12, float, residual);
#include "coupling.glsl"

shared uint overlapping[THREADS]; // for each scanned cell, two bits a slot: its Other and its Fit
shared uint busy[THREADS / 32], stale;

int start, firstSite;
vec4 sums[4]; // four sites at each of four samples, 16 apart

bool overlaps(Fit fit) {
    if (fit.unit == NO_UNIT) return false;
    int from = fit.tick / TICKS - before - start;
    if (from >= CELL_SAMPLES || from + waveLength <= 0) return false;
    int top = units[fit.unit].first - firstSite;
    return top < CELL_SITES && top + wideWindow > 0;
}

// scan finds a cell's overlapping fits, and which of the ownCount events from slot own on they disturb.
uint scan(int cell, int own, int ownCount) {
    uint found = 0, disturbed = 0;
    for (int i = counts[cell]; i-- > 0;) {
        int slot = cell * CELL_EVENTS + i;
        if (events[slot].accepted == 0) continue;
        Fit fit = events[slot].fit, other = events[slot].other;
        found |= (uint(overlaps(other)) | uint(overlaps(fit)) << 1) << 2 * i;
        for (int j = 0; j < ownCount; j++) {
            bool again;
            if (own + j == slot) {
                int scoredAt = other.unit == NO_UNIT ? events[slot].tick : other.tick;
                again = fit.unit != NO_UNIT && abs(fit.tick - scoredAt) > 2 * lagTicks;
            } else {
                again = coupling(placeOf(slot), placeOf(own + j)) * events[slot].improvement > STALE_ENERGY;
            }
            disturbed |= uint(again) << j;
        }
    }
    if (disturbed != 0) atomicOr(stale, disturbed);
    return found;
}

void add(Fit fit, float scale, int time, int site) {
    int top = site - units[fit.unit].first, into = time - (fit.tick / TICKS - before);
    if (top <= -4 || top >= wideWindow) return;
    int shape = fit.tick % TICKS * COMPONENTS * waveLength + into;
    [[unroll]] for (int quad = 0; quad < 4; quad++) {
        mat4 values; // a column for each site
        [[unroll]] for (int s = 0; s < 4; s++) {
            values[s] = uint(top + s) < uint(wideWindow) ? templates[(fit.unit * wideWindow + top + s) * 4 + quad] : vec4(0);
        }
        values = transpose(values);
        [[unroll]] for (int i = 0; i < 4; i++) {
            bool within = uint(into + 16 * i) < uint(waveLength);
            [[unroll]] for (int c = 0; c < 4; c++) {
                sums[i] += values[c] * (within ? scale * shapes[shape + (4 * quad + c) * waveLength + 16 * i] : 0);
            }
        }
    }
}

void main() {
    int thread = int(gl_LocalInvocationID.x), row = groupIndex() / columns, column = groupIndex() % columns;
    start = row * CELL_SAMPLES, firstSite = column * CELL_SITES;
    if (thread == 0) busy[0] = busy[1] = stale = 0;
    barrier();

    int own = groupIndex() * CELL_EVENTS, ownCount = row < rows ? counts[groupIndex()] : 0;
    int earliest = row - ceilDiv(waveLength - before + MAX_WANDER, CELL_SAMPLES), latest = row + ceilDiv(before + MAX_WANDER, CELL_SAMPLES);
    int aside = ceilDiv(max(wideWindow, reach), CELL_SITES), scannedRow = earliest + thread / 9, scannedColumn = column + thread % 9 - 4;
    if (scannedRow <= latest && uint(scannedRow) < uint(rows) && abs(scannedColumn - column) <= aside && uint(scannedColumn) < uint(columns)) {
        overlapping[thread] = scan(scannedRow * columns + scannedColumn, own, ownCount);
        if (overlapping[thread] != 0) atomicOr(busy[thread / 32], 1u << thread % 32);
    }
    barrier();
    if (thread < ownCount && (stale >> thread & 1) != 0) events[own + thread].stale = 1;
    if ((busy[0] | busy[1]) == 0) return;

    int time = start + thread % 16, site = firstSite + thread / 16 * 4;
    [[unroll]] for (int i = 0; i < 4; i++) sums[i] = vec4(0);
    for (int word = 0; word < 2; word++) {
        for (uint cells = busy[word]; cells != 0; cells &= cells - 1) {
            int scanned = 32 * word + findLSB(cells), cell = (earliest + scanned / 9) * columns + column + scanned % 9 - 4;
            for (uint bits = overlapping[scanned]; bits != 0; bits &= bits - 1) {
                int slot = cell * CELL_EVENTS + findLSB(bits) / 2;
                bool restored = findLSB(bits) % 2 == 0;
                Fit fit = restored ? events[slot].other : events[slot].fit;
                add(fit, restored ? fit.scale : -fit.scale, time, site);
            }
        }
    }

    // What no fit covers is not touched. All loads come before the stores, to be in flight together.
    vec4 current[4];
    bvec4 changed[4];
    [[unroll]] for (int i = 0; i < 4; i++) {
        [[unroll]] for (int s = 0; s < 4; s++) {
            changed[i][s] = sums[i][s] != 0 && site + s < sites && time + 16 * i < stride;
            current[i][s] = changed[i][s] ? residual[(site + s) * stride + time + 16 * i] : 0;
        }
    }
    [[unroll]] for (int i = 0; i < 4; i++) {
        [[unroll]] for (int s = 0; s < 4; s++) {
            if (changed[i][s]) residual[(site + s) * stride + time + 16 * i] = current[i][s] + sums[i][s];
        }
    }
}
