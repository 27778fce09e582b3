// What the e-means shaders share, as in compute/emeans*.go.
#include "mixture.glsl"

const int EPOCHS = 5;
const int CHUNK = 256;

uint keyedHash(uint x, uint key) {
    x = (x + key) * 0x9e3779b1u;
    return (x ^ x >> 15) * 0x85ebca6bu;
}

// The item at a position of this epoch's permutation of 0..n-1.
int shuffled(int position, int n) {
    int bits = findMSB(uint(n - 1)) + 1, lowBits = bits / 2;
    uint lowMask = (1u << lowBits) - 1, highMask = (1u << (bits - lowBits)) - 1;
    uint value = position;
    do {
        uint low = value & lowMask, high = value >> lowBits;
        [[unroll]] for (int key = 0; key < 4; key += 2) {
            high ^= keyedHash(low, keyedHash(4 * epoch + key, seed)) >> 16 & highMask;
            low ^= keyedHash(high, keyedHash(4 * epoch + key + 1, seed)) >> 16 & lowMask;
        }
        value = high << lowBits | low;
    } while (value >= n);
    return int(value);
}

// The number of points in the batch of this turn.
int batchPoints(Problem p) { return clamp(p.points - turn * p.batchSize, 0, p.batchSize); }
