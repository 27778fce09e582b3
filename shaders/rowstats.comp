#version 460
// compute.RowStats: a workgroup takes a row. Each thread folds sixteen values at a time into its
// Welford sums, and the threads' sums are merged in a tree.
#include "common.glsl"

const int THREADS = 256, AT_ONCE = 16;
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { int offset, rows, count, stride; };
IN(0, float, values);
OUT(1, vec2, result);

shared vec3 tree[THREADS];

// Sums are a count, a mean and the sum of squared deviations from it.
vec3 merge(vec3 a, vec3 b) {
    float n = a.x + b.x, delta = b.y - a.y, share = b.x / max(n, 1);
    return vec3(n, a.y + delta * share, a.z + b.z + delta * delta * a.x * share);
}

void main() {
    int row = groupIndex(), i = int(gl_LocalInvocationID.x), first = offset + row * stride, j = i;
    if (row >= rows) return;
    vec3 sums = vec3(0);
    for (; j + (AT_ONCE - 1) * THREADS < count; j += AT_ONCE * THREADS) {
        float x[AT_ONCE], mean = 0, squares = 0;
        [[unroll]] for (int k = 0; k < AT_ONCE; k++) x[k] = values[first + j + k * THREADS];
        [[unroll]] for (int k = 1; k < AT_ONCE; k++) mean += x[k] - x[0];
        mean = x[0] + mean / AT_ONCE;
        [[unroll]] for (int k = 0; k < AT_ONCE; k++) squares += (x[k] - mean) * (x[k] - mean);
        sums = j == i ? vec3(AT_ONCE, mean, squares) : merge(sums, vec3(AT_ONCE, mean, squares));
    }
    for (; j < count; j += THREADS) sums = j == i ? vec3(1, values[first + j], 0) : merge(sums, vec3(1, values[first + j], 0));
    for (int width = THREADS / 2; width > 0; width /= 2) {
        tree[i] = sums;
        barrier();
        if (i < width) sums = merge(sums, tree[i + width]);
        barrier();
    }
    if (i == 0) result[row] = vec2(sums.y, sqrt(sums.z / max(sums.x, 1)));
}
