#version 460
// Reference: a workgroup takes 256 / lanes samples of one set, with the rows dealt among the
// lanes. A thread keeps its first 24 rows in registers between the passes.
#include "common.glsl"

const int THREADS = 256, HELD = 24;
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { int setCount, samples, stride, lanes; float width; };
INOUT(0, float, signal);
IN(1, ivec2, sets);

shared vec2 partial[2][THREADS]; // by pass

// weighted gives a value times its weight, and the weight.
vec2 weighted(float value, float centre) {
    float off = value - centre;
    return vec2(value, 1) * (width * width / (width * width + off * off));
}

void main() {
    int thread = int(gl_LocalInvocationID.x), times = THREADS / lanes, time = thread % times, tiles = ceilDiv(samples, times);
    if (groupIndex() >= setCount * tiles) return;
    ivec2 set = sets[groupIndex() / tiles];
    int t = groupIndex() % tiles * times + time, first = t < samples ? set.x + thread / times : set.y, unheld = first + HELD * lanes;

    float held[HELD];
    [[unroll]] for (int i = 0; i < HELD; i++) {
        held[i] = first + i * lanes < set.y ? signal[(first + i * lanes) * stride + t] : 0;
    }
    float centre = 0;
    [[unroll]] for (int pass = 0; pass < 2; pass++) {
        vec2 sum = vec2(0);
        [[unroll]] for (int i = 0; i < HELD; i++) {
            if (first + i * lanes < set.y) sum += weighted(held[i], centre);
        }
        for (int row = unheld; row < set.y; row += lanes) sum += weighted(signal[row * stride + t], centre);
        partial[pass][thread] = sum;
        barrier();
        sum = vec2(0);
        for (int i = time; i < THREADS; i += times) sum += partial[pass][i];
        centre = sum.x / sum.y;
    }
    [[unroll]] for (int i = 0; i < HELD; i++) {
        if (first + i * lanes < set.y) signal[(first + i * lanes) * stride + t] = held[i] - centre;
    }
    for (int row = unheld; row < set.y; row += lanes) signal[row * stride + t] -= centre;
}
