#version 460
// compute.SumMoments: a workgroup sums one block of points for one component. It lists the points
// that count, in order, and stages y = √share·(point − mean, 1). All the moments are then products
// of two quads of y. A thread sums one such 4 × 4 task over its slice of the staged points.
#include "common.glsl"
#include "mixture.glsl"

const int THREADS = 128, STRETCH = 4 * THREADS, STAGED = 512;
const float LEAST_SHARE = 1e-5;
layout(local_size_x = THREADS) in;
IN(1, vec4, points);
IN(2, vec4, shares);
IN(3, ivec4, labels);
IN(4, vec4, means);
OUT(5, vec4, partials);

shared uint members[STRETCH / 32];
shared int listed[STRETCH];
shared float roots[STRETCH];
shared vec4 staged[STAGED];

// Lists the points of a stretch that count for component c, and returns how many there are.
int list(Problem p, int c, int first, int end) {
    int i = int(gl_LocalInvocationID.x), point = first + 4 * i;
    if (i < members.length()) members[i] = 0;
    barrier();
    vec4 share = vec4(0);
    if (point < end) {
        if (start == FROM_LABELS) share = vec4(equal(labels[(p.firstTile * TILE + point) / 4], ivec4(c)));
        else share = shares[((p.firstShare + point / TILE * p.components + c) * TILE + point % TILE) / 4];
    }
    uint own = 0;
    [[unroll]] for (int j = 0; j < 4; j++) if (share[j] > LEAST_SHARE && point + j < end) own |= 1u << j;
    if (own != 0) atomicOr(members[i / 8], own << i % 8 * 4);
    barrier();
    int count = 0, place = bitCount(members[i / 8] & ((1u << i % 8 * 4) - 1));
    [[unroll]] for (int word = 0; word < members.length(); word++) {
        if (word == i / 8) place += count;
        count += bitCount(members[word]);
    }
    [[unroll]] for (int j = 0; j < 4; j++) if ((own >> j & 1) != 0) {
        listed[place] = p.firstTile * TILE + point + j;
        roots[place++] = sqrt(share[j]);
    }
    barrier();
    return count;
}

void main() {
    Problem p = problems[gl_WorkGroupID.y];
    int record = item(), i = int(gl_LocalInvocationID.x);
    if (record >= blocksOf(p) * p.components) return;
    int c = record % p.components, blockPoints = p.blockTiles * TILE, block = record / p.components;
    int quads = padded / 4, stride = width / 4 + 1;

    int scatterTasks = diagonal ? quads : triangle(quads), firstTask = int(gl_WorkGroupID.z) * THREADS;
    int tasks = min(scatterTasks + stride - firstTask, THREADS), slices = THREADS / tasks;
    int task = firstTask + i % tasks, slice = i / tasks, left = task, right = task;
    if (task >= scatterTasks) {
        left = stride - 1;
        right = task - scatterTasks;
    } else if (!diagonal) {
        left = int((sqrt(8.0 * task + 2) - 1) / 2);
        right = task - triangle(left);
    }

    mat4 sum = mat4(0);
    int end = min((block + 1) * blockPoints, p.points), capacity = STAGED / stride;
    for (int first = block * blockPoints; first < end; first += STRETCH) {
        int count = list(p, c, first, end);
        for (int done = 0; done < count; done += capacity) {
            int n = min(count - done, capacity);
            for (int j = i; j < n * stride; j += THREADS) {
                int member = done + j / stride, quad = j % stride;
                vec4 y = vec4(1, 0, 0, 0);
                if (quad < stride - 1) y = points[listed[member] * (stride - 1) + quad];
                if (quad < quads) y -= means[(p.firstComponent + c) * quads + quad];
                staged[j] = roots[member] * y;
            }
            barrier();
            if (slice < slices)
                for (int j = slice; j < n; j += slices) sum += outerProduct(staged[j * stride + right], staged[j * stride + left]);
            barrier();
        }
    }

    [[unroll]] for (int row = 0; row < 4; row++) staged[row * THREADS + i] = sum[row];
    barrier();
    int rows = task < scatterTasks ? 4 : 1, firstRow = task < scatterTasks ? 4 * left : padded;
    for (int row = slice; row < rows && slice < slices; row += slices) {
        vec4 total = vec4(0);
        for (int other = 0; other < slices; other++) total += staged[row * THREADS + other * tasks + i % tasks];
        partials[(p.firstPartial + record * momentsSize()) / 4 + (firstRow + row) * quads + right] = total;
    }
}
