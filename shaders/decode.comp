#version 460
// Decode: transposes a tile of 64 frames × 64 columns through shared memory.
#include "common.glsl"

const int TILE = 64, THREADS = 256;
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { int isFloat, columns, samples, stride; };
IN(0, int, frames);
IN(1, int, rowOf);
OUT(2, vec4, rows);

shared float tile[TILE][TILE + 1]; // by column, then frame

void main() {
    int thread = int(gl_LocalInvocationID.x), across = ceilDiv(columns, TILE);
    int firstColumn = groupIndex() % across * TILE, start = groupIndex() / across * TILE;

    int column = thread % TILE;
    if (firstColumn + column < columns && start < samples) {
        [[unroll]] for (int i = 0; i < TILE * TILE / THREADS; i++) {
            int t = thread / TILE + i * (THREADS / TILE);
            int at = min(start + t, samples - 1) * columns + firstColumn + column;
            int word = frames[isFloat != 0 ? at : at >> 1];
            tile[column][t] = isFloat != 0 ? intBitsToFloat(word) : float(bitfieldExtract(word, (at & 1) * 16, 16));
        }
    }
    barrier();

    int t = thread % (TILE / 4) * 4;
    [[unroll]] for (int i = 0; i < TILE * TILE / 4 / THREADS; i++) {
        column = thread / (TILE / 4) + i * (THREADS * 4 / TILE);
        int row = firstColumn + column < columns ? rowOf[firstColumn + column] : -1;
        if (row >= 0 && start + t < samples) {
            rows[row * (stride / 4) + (start + t) / 4] =
                vec4(tile[column][t], tile[column][t + 1], tile[column][t + 2], tile[column][t + 3]);
        }
    }
}
