#version 460
// Filter: a workgroup takes 2,048 samples of one row, and a thread 16 consecutive ones.
#include "common.glsl"

const int THREADS = 128, QUADS = 4 * THREADS, MAX_TAPS = 256;
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { int rows, phases, samples, inStride, outStride, tapCount, tapStride, square; };
IN(0, vec4, source);
OUT(1, vec4, target);
IN(2, float, taps);

shared vec4 tile[(QUADS + MAX_TAPS / 4) / 4 * 5];
shared vec4 tapQuads[MAX_TAPS / 4];

// padded leaves a gap after each thread's four quads, so that threads use different banks.
int padded(int quad) { return quad + (quad >> 2); }

vec4 sums[4] = {vec4(0), vec4(0), vec4(0), vec4(0)};

// addPhase adds to the sums the filtering of the quads from one index on by the taps from another.
void addPhase(int thread, int quads, int firstQuad, int firstTap) {
    [[unroll]] for (int i = 0; i < 5; i++) {
        int quad = thread + i * THREADS;
        if (quad < quads + tapCount / 4) tile[padded(quad)] = source[firstQuad + quad];
    }
    if (thread < tapCount / 4) {
        int at = firstTap + 4 * thread;
        tapQuads[thread] = vec4(taps[at], taps[at + 1], taps[at + 2], taps[at + 3]);
    }
    barrier();

    if (4 * thread < quads) {
        vec4 window[8];
        [[unroll]] for (int i = 0; i < 4; i++) window[i] = tile[5 * thread + i];
        for (int block = 0; block < tapCount / 16; block++) {
            [[unroll]] for (int i = 0; i < 4; i++) window[4 + i] = tile[5 * (thread + block + 1) + i];
            [[unroll]] for (int j = 0; j < 4; j++) {
                vec4 tap = tapQuads[4 * block + j];
                [[unroll]] for (int i = 0; i < 4; i++) {
                    vec4 a = window[i + j], b = window[i + j + 1];
                    sums[i] += tap.x * a;
                    sums[i] += tap.y * vec4(a.yzw, b.x);
                    sums[i] += tap.z * vec4(a.zw, b.xy);
                    sums[i] += tap.w * vec4(a.w, b.xyz);
                }
            }
            [[unroll]] for (int i = 0; i < 4; i++) window[i] = window[4 + i];
        }
    }
    barrier();
}

void main() {
    int thread = int(gl_LocalInvocationID.x), tiles = ceilDiv(samples / 4, QUADS);
    int row = groupIndex() / tiles, start = groupIndex() % tiles * QUADS;
    if (row >= rows) return;
    int quads = min(QUADS, samples / 4 - start);
    for (int phase = 0; phase < phases; phase++) {
        addPhase(thread, quads, (row * phases + phase) * (inStride / 4) + start, row * tapStride + phase * tapCount);
    }

    // Back through the tile, so that neighbouring threads store neighbouring quads.
    [[unroll]] for (int i = 0; i < 4; i++) tile[5 * thread + i] = square != 0 ? sums[i] * sums[i] : sums[i];
    barrier();
    [[unroll]] for (int i = 0; i < 4; i++) {
        int quad = thread + i * THREADS;
        if (quad < quads) target[row * (outStride / 4) + start + quad] = tile[padded(quad)];
    }
}
