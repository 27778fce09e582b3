#version 460
// Reference: a workgroup takes 16 samples of one set, with the rows dealt among 16 lanes.
// The first 384 rows stay in registers between the passes.
#include "common.glsl"

const int TIMES = 16, LANES = 16, HELD = 24;
layout(local_size_x = TIMES, local_size_y = LANES) in;
layout(push_constant) uniform Constants { int setCount, samples, stride; float width; };
INOUT(0, float, signal);
IN(1, ivec2, sets);

shared vec2 partial[2][LANES][TIMES]; // by pass

// weighted gives a value times its weight, and the weight.
vec2 weighted(float value, float centre) {
    float off = value - centre;
    return vec2(value, 1) * (width * width / (width * width + off * off));
}

void main() {
    int time = int(gl_LocalInvocationID.x), lane = int(gl_LocalInvocationID.y), tiles = samples / TIMES;
    if (groupIndex() >= setCount * tiles) return;
    ivec2 set = sets[groupIndex() / tiles];
    int t = groupIndex() % tiles * TIMES + time, first = set.x + lane, unheld = first + HELD * LANES;

    float held[HELD];
    [[unroll]] for (int i = 0; i < HELD; i++) {
        held[i] = first + i * LANES < set.y ? signal[(first + i * LANES) * stride + t] : 0;
    }
    float centre = 0;
    [[unroll]] for (int pass = 0; pass < 2; pass++) {
        vec2 sum = vec2(0);
        [[unroll]] for (int i = 0; i < HELD; i++) {
            if (first + i * LANES < set.y) sum += weighted(held[i], centre);
        }
        for (int row = unheld; row < set.y; row += LANES) sum += weighted(signal[row * stride + t], centre);
        partial[pass][lane][time] = sum;
        barrier();
        sum = vec2(0);
        [[unroll]] for (int i = 0; i < LANES; i++) sum += partial[pass][i][time];
        centre = sum.x / sum.y;
    }
    [[unroll]] for (int i = 0; i < HELD; i++) {
        if (first + i * LANES < set.y) signal[(first + i * LANES) * stride + t] = held[i] - centre;
    }
    for (int row = unheld; row < set.y; row += LANES) signal[row * stride + t] -= centre;
}
