#version 460
// Select: each of a cell's threads holds its proposals against those of one nearby cell.
#include "pursuit.glsl"

const float BLOCKING_SHARE = 0.05;
const int CELLS = 8;
layout(local_size_x = CELL_EVENTS, local_size_y = CELLS) in;
layout(push_constant) uniform Constants { PURSUIT_SIZES; };
#include "coupling.glsl"

shared uint proposed[CELLS], blocked[CELLS]; // a bit for each slot

void main() {
    int lane = int(gl_LocalInvocationID.x), local = int(gl_LocalInvocationID.y);
    int cell = groupIndex() * CELLS + local, slot = cell * CELL_EVENTS + lane;
    if (lane == 0) proposed[local] = blocked[local] = 0;
    barrier();
    if (cell < rows * columns && lane < counts[cell] && events[slot].improvement > 0) atomicOr(proposed[local], 1u << lane);
    barrier();

    int nearby = proposed[local] == 0 ? -1 : nearbyCell(cell, lane);
    for (int i = nearby < 0 ? 0 : counts[nearby]; i-- > 0;) {
        int other = nearby * CELL_EVENTS + i;
        float theirs = events[other].improvement;
        for (uint bits = theirs > 0 ? proposed[local] : 0; bits != 0; bits &= bits - 1) {
            int own = cell * CELL_EVENTS + findLSB(bits);
            float ours = events[own].improvement;
            bool better = theirs > ours || theirs == ours && other < own;
            if (better && coupling(placeOf(own), placeOf(other)) * theirs > BLOCKING_SHARE * ours) {
                atomicOr(blocked[local], 1u << findLSB(bits));
            }
        }
    }
    barrier();

    if (((proposed[local] & ~blocked[local]) >> lane & 1) != 0) {
        Fit replaced = events[slot].fit;
        events[slot].fit = events[slot].other;
        events[slot].other = replaced;
        events[slot].accepted = 1;
    }
}
