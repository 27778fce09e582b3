#version 460
// Peaks: a workgroup rebuilds one cell. Each thread screens one sample of its sites, and all then
// test the few that remain against their rivals.
#include "pursuit.glsl"

const float NEAR_COUPLING = 0.5;
const int WORDS = CELL_SITES * CELL_SAMPLES / 32;
layout(local_size_x = CELL_SAMPLES) in;
layout(push_constant) uniform Constants { PURSUIT_SIZES, lead, first, end, near, shadow, reset; };
IN(12, float, energy);

// One bit for each site and sample, in that order.
shared uint hopeful[WORDS], beaten[WORDS];
shared uint hopefulWords, fitted;
shared Event old[CELL_EVENTS];

int thread, firstSite, start;

float energyAt(int site, int time) { return energy[site * stride + time - lead]; }

bool isNear(int site, int offset) {
    return abs(offset) <= reach && spaceCoupling[site * (2 * reach + 1) + offset + reach] >= NEAR_COUPLING;
}

// placeOf is the sample and site of a bit.
ivec2 placeOf(int word, int bit) { return ivec2(start + word % 2 * 32 + bit, firstSite + word / 2); }

void screen() {
    int time = start + thread;
    if (time < first || time >= end) return;
    float values[CELL_SITES];
    [[unroll]] for (int i = 0; i < CELL_SITES; i++) values[i] = firstSite + i < sites ? energyAt(firstSite + i, time) : 0;
    uint above = 0;
    [[unroll]] for (int i = 0; i < CELL_SITES; i++) above |= uint(values[i] > 1) << i;
    for (; above != 0; above &= above - 1) {
        int i = findLSB(above), site = firstSite + i;
        float value = energyAt(site, time), early = energyAt(site, time - 1), late = energyAt(site, time + 1);
        if (value <= early || value < late) continue;
        bool best = true;
        [[unroll]] for (int offset = -2; offset <= 2; offset++) {
            if (offset != 0 && isNear(site, offset) && energyAt(site + offset, time) > value) best = false;
        }
        if (best) {
            atomicOr(hopeful[2 * i + thread / 32], 1u << thread % 32);
            atomicOr(hopefulWords, 1u << 2 * i + thread / 32);
        }
    }
}

// meetsBetter is this thread's part of the test: every fourth site at every sixteenth sample.
bool meetsBetter(int time, int site) {
    float value = energyAt(site, time);
    bool lost = false;
    for (int offset = thread / 16 - reach; offset <= reach; offset += 4) {
        if (!isNear(site, offset)) continue;
        for (int later = thread % 16 - near; later <= near; later += 16) {
            float rival = energyAt(site + offset, time + later);
            if (rival > value || rival == value && (offset < 0 || offset == 0 && later < 0)) lost = true;
        }
    }
    for (int later = thread - shadow; later <= shadow; later += CELL_SAMPLES) {
        if (energyAt(site, time + later) > 2 * value) lost = true;
    }
    return lost;
}

Event peakEvent(int time, int site, int oldCount) {
    Event event = Event(time, site, 0, 0, NO_FIT, NO_FIT, 0, 0, 1, 0);
    for (int i = 0; i < oldCount; i++) {
        if (old[i].fit.unit == NO_UNIT && old[i].time == time && old[i].site == site) event = old[i];
    }
    event.strength = energyAt(site, time);
    event.tick = time * TICKS + nearest(TICKS * vertex(energyAt(site, time - 1), event.strength, energyAt(site, time + 1)).x);
    return event;
}

void main() {
    int cell = groupIndex();
    if (cell >= rows * columns) return;
    thread = int(gl_LocalInvocationID.x), firstSite = cell % columns * CELL_SITES, start = cell / columns * CELL_SAMPLES;
    int oldCount = reset != 0 ? 0 : counts[cell];
    if (thread < WORDS) hopeful[thread] = beaten[thread] = 0;
    if (thread == 0) hopefulWords = fitted = 0;
    barrier();

    screen();
    if (thread < oldCount) {
        old[thread] = events[cell * CELL_EVENTS + thread];
        if (old[thread].fit.unit != NO_UNIT) atomicOr(fitted, 1u << thread);
    }
    memoryBarrierBuffer();
    barrier();

    for (uint words = hopefulWords; words != 0; words &= words - 1) {
        int word = findLSB(words);
        for (uint bits = hopeful[word]; bits != 0; bits &= bits - 1) {
            ivec2 place = placeOf(word, findLSB(bits));
            if (meetsBetter(place.x, place.y)) atomicOr(beaten[word], 1u << findLSB(bits));
        }
    }
    barrier();

    // Thread i fills slot i, with the i-th of the fitted events and the peaks.
    if (thread >= CELL_EVENTS) return;
    int total = 0;
    for (uint bits = fitted; bits != 0; bits &= bits - 1) {
        if (total++ == thread && findLSB(bits) != thread) events[cell * CELL_EVENTS + thread] = old[findLSB(bits)];
    }
    ivec2 place = ivec2(-1);
    for (uint words = hopefulWords; words != 0; words &= words - 1) {
        int word = findLSB(words);
        for (uint bits = hopeful[word] & ~beaten[word]; bits != 0; bits &= bits - 1) {
            if (total++ == thread) place = placeOf(word, findLSB(bits));
        }
    }
    if (place.y >= 0) events[cell * CELL_EVENTS + thread] = peakEvent(place.x, place.y, oldCount);
    if (thread == 0) counts[cell] = min(total, CELL_EVENTS);
}
