#version 460
// compute.Copy and compute.Spin, which measure what a device can do.
#include "common.glsl"

const int THREADS = 256, AT_ONCE = 4;
layout(local_size_x = THREADS) in;
layout(constant_id = 0) const bool SPIN = false;
layout(push_constant) uniform Constants { int count, rounds; };
IN(0, vec4, from);
OUT(1, vec4, to);

void main() {
    if (SPIN) {
        int i = groupIndex() * THREADS + int(gl_LocalInvocationID.x);
        vec4 a = vec4(i, 1, 2, 3), b = a + 4, x = vec4(1.0 / (i + 2));
        for (int left = rounds; left > 0; left--) [[unroll]] for (int j = 0; j < 12; j++) {
            a = fma(a, x, vec4(0.5));
            b = fma(b, x, vec4(0.5));
        }
        if (i < count) to[i] = a + b;
        return;
    }
    [[unroll]] for (int j = 0; j < AT_ONCE; j++) {
        int i = (groupIndex() * AT_ONCE + j) * THREADS + int(gl_LocalInvocationID.x);
        if (i < count) to[i] = from[i];
    }
}
