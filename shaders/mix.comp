#version 460
// Mix: a thread takes a block of 4 rows over 8 samples. A workgroup takes 8 consecutive blocks
// over 256 samples, so that the inputs they share come from the cache.
#include "common.glsl"

const int LANES = 32, BLOCKS = 8, BLOCK = 4;
layout(local_size_x = LANES, local_size_y = BLOCKS) in;
layout(push_constant) uniform Constants { int rows, width, samples, inStride, outStride; };
IN(0, vec4, source);
OUT(1, vec4, target);
IN(2, int, firsts);
IN(3, float, weights);

void main() {
    int down = ceilDiv(rows, BLOCKS * BLOCK), quads = samples / 4;
    int block = groupIndex() % down * BLOCKS + int(gl_LocalInvocationID.y), row = block * BLOCK;
    int early = groupIndex() / down * 2 * LANES + int(gl_LocalInvocationID.x), late = min(early + LANES, quads - 1);
    if (row >= rows || early >= quads) return;

    vec4 sums[BLOCK][2];
    int weightsOf[BLOCK];
    [[unroll]] for (int r = 0; r < BLOCK; r++) {
        sums[r][0] = sums[r][1] = vec4(0);
        weightsOf[r] = min(row + r, rows - 1) * width;
    }
    int at = firsts[block] * (inStride / 4);
    for (int j = 0; j < width; j++, at += inStride / 4) {
        vec4 a = source[at + early], b = source[at + late];
        [[unroll]] for (int r = 0; r < BLOCK; r++) {
            float weight = weights[weightsOf[r] + j];
            sums[r][0] += weight * a;
            sums[r][1] += weight * b;
        }
    }
    [[unroll]] for (int r = 0; r < BLOCK; r++) {
        if (row + r < rows) {
            target[(row + r) * (outStride / 4) + early] = sums[r][0];
            if (early + LANES < quads) target[(row + r) * (outStride / 4) + late] = sums[r][1];
        }
    }
}
