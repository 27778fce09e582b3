#version 460
// Collect: a workgroup lists the events of 256 cells. It adds up the counts before them itself,
// which costs less than a second launch.
#include "pursuit.glsl"

const int THREADS = 256;
layout(local_size_x = THREADS) in;
layout(push_constant) uniform Constants { PURSUIT_SIZES, skip, room; };
OUT(13, Event, list);
OUT(14, int, total);

shared int earlier, running[THREADS];

void main() {
    int thread = int(gl_LocalInvocationID.x), firstCell = groupIndex() * THREADS, cell = firstCell + thread;
    int count = cell < rows * columns ? counts[cell] : 0;
    if (thread == 0) earlier = 0;
    running[thread] = count;
    barrier();

    int sum = 0;
    for (int i = thread; i < min(firstCell, rows * columns); i += THREADS) sum += counts[i];
    atomicAdd(earlier, sum);
    [[unroll]] for (int distance = 1; distance < THREADS; distance *= 2) {
        int more = thread >= distance ? running[thread - distance] : 0;
        barrier();
        running[thread] += more;
        barrier();
    }

    int end = earlier + running[thread];
    if (cell == max(rows * columns - 1, 0)) total[0] = end;
    for (int i = 0; i < count; i++) {
        int at = end - count + i - skip;
        if (uint(at) < uint(room)) list[at] = events[cell * CELL_EVENTS + i];
    }
}
