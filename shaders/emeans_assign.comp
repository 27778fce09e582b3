#version 460
// compute.AssignBatch: a workgroup takes a chunk of the shuffled batch. Each thread finds one
// point's nearest centre, then sums four features of one centre's points, in order.
#include "common.glsl"
#include "emeans.glsl"

const int WORDS = CHUNK / 32, AT_ONCE = 8;
layout(local_size_x = CHUNK) in;
IN(1, vec4, points);
IN(2, vec4, centres);
OUT(3, int, labels);
OUT(4, vec4, partials);

shared uint members[MAX_COMPONENTS * WORDS];
shared int rows[CHUNK];

int nearestCentre(Problem p, int row) {
    int quads = padded / 4, nearest = 0;
    float least = 3e38;
    for (int first = 0; first < p.components; first += AT_ONCE) {
        float sums[AT_ONCE];
        [[unroll]] for (int c = 0; c < AT_ONCE; c++) sums[c] = 0;
        for (int quad = 0; quad < quads; quad++) {
            vec4 x = points[row + quad];
            [[unroll]] for (int c = 0; c < AT_ONCE; c++) {
                vec4 gap = x - centres[(p.firstComponent + min(first + c, p.components - 1)) * quads + quad];
                [[unroll]] for (int f = 0; f < 4; f++) sums[c] = fma(gap[f], gap[f], sums[c]);
            }
        }
        [[unroll]] for (int c = 0; c < AT_ONCE; c++)
            if (sums[c] < least && first + c < p.components) { least = sums[c]; nearest = first + c; }
    }
    return nearest;
}

void main() {
    Problem p = problems[gl_WorkGroupID.y];
    int chunk = item(), i = int(gl_LocalInvocationID.x), n = batchPoints(p) - chunk * CHUNK;
    if (n <= 0) return;
    for (int word = i; word < p.components * WORDS; word += CHUNK) members[word] = 0;
    barrier();
    if (i < n) {
        int point = p.firstTile * TILE + shuffled(turn * p.batchSize + chunk * CHUNK + i, p.points);
        rows[i] = point * (width / 4);
        int c = nearestCentre(p, rows[i]);
        atomicOr(members[c * WORDS + i / 32], 1u << i % 32);
        if (epoch == EPOCHS - 1) labels[point] = c;
    }
    barrier();

    int size = tallySize() / 4; // the last quad counts
    for (int task = i; task < p.components * size; task += CHUNK) {
        int c = task / size, quad = task % size;
        vec4 sum = vec4(0);
        for (int word = 0; word < WORDS; word++)
            for (uint bits = members[c * WORDS + word]; bits != 0; bits &= bits - 1)
                sum += quad < size - 1 ? points[rows[32 * word + findLSB(bits)] + quad] : vec4(1, 0, 0, 0);
        partials[p.firstPartial / 4 + chunk * p.components * size + task] = sum;
    }
}
