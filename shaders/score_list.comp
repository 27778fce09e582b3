#version 460
// The first half of Score: clears each event's flags, and lists the stale ones that are not barred.
#include "pursuit.glsl"

const int CELLS = 8;
layout(local_size_x = CELL_EVENTS, local_size_y = CELLS) in;
layout(push_constant) uniform Constants { PURSUIT_SIZES, turn; float exclusion; };
#include "coupling.glsl"
#include "worklist.glsl"

shared uint unfitted[CELLS], barred[CELLS]; // a bit for each slot

void main() {
    int lane = int(gl_LocalInvocationID.x), local = int(gl_LocalInvocationID.y);
    int cell = groupIndex() * CELLS + local, slot = cell * CELL_EVENTS + lane;
    if (lane == 0) unfitted[local] = barred[local] = 0;
    barrier();

    bool stale = false;
    if (cell < rows * columns && lane < counts[cell]) {
        stale = events[slot].stale != 0;
        if (stale || events[slot].accepted != 0) {
            events[slot].improvement = 0;
            events[slot].accepted = events[slot].stale = 0;
        }
        if (stale && exclusion < 1 && events[slot].fit.unit == NO_UNIT) atomicOr(unfitted[local], 1u << lane);
    }
    barrier();

    int nearby = unfitted[local] == 0 ? -1 : nearbyCell(cell, lane);
    for (int i = nearby < 0 ? 0 : counts[nearby]; i-- > 0;) {
        int other = nearby * CELL_EVENTS + i;
        if (events[other].fit.unit == NO_UNIT) continue;
        for (uint bits = unfitted[local]; bits != 0; bits &= bits - 1) {
            int own = findLSB(bits);
            if (coupling(placeOf(cell * CELL_EVENTS + own), placeOf(other)) > exclusion) atomicOr(barred[local], 1u << own);
        }
    }
    barrier();

    if (stale && (barred[local] >> lane & 1) == 0) worklist[atomicAdd(listed[turn], 1)] = slot;
    if (slot == 0) listed[1 - turn] = 0;
}
