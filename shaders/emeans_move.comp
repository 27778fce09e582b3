#version 460
// compute.MoveCentres: a workgroup adds one centre's chunks, in slices, and moves it.
#include "common.glsl"
#include "emeans.glsl"

const int THREADS = 128;
layout(local_size_x = THREADS) in;
IN(1, vec4, partials);
INOUT(2, vec4, centres);
INOUT(3, vec4, tallies); // the epoch's mean so far, then (its count, N)

shared vec4 sliceSums[THREADS];
shared vec2 before;

void main() {
    Problem p = problems[gl_WorkGroupID.y];
    int c = item(), i = int(gl_LocalInvocationID.x), chunks = ceilDiv(batchPoints(p), CHUNK);
    if (c >= p.components || chunks == 0) return;
    int quads = padded / 4, size = quads + 1, slices = min(THREADS / size, chunks), tally = (p.firstComponent + c) * size;

    vec4 sum = vec4(0), lost = vec4(0);
    if (i / size < slices)
        for (int chunk = i / size; chunk < chunks; chunk += slices)
            addExactly(sum, lost, partials[p.firstPartial / 4 + (chunk * p.components + c) * size + i % size]);
    sliceSums[i] = sum + lost;
    if (i == 0) before = tallies[tally + quads].xy;
    barrier();
    if (i >= quads) return;

    float count = 0;
    sum = lost = vec4(0);
    for (int slice = 0; slice < slices; slice++) {
        addExactly(sum, lost, sliceSums[slice * size + i]);
        count += sliceSums[slice * size + quads].x;
    }
    int batches = ceilDiv(p.points, p.batchSize), now = epoch * batches + turn, last = EPOCHS * batches - 1;
    float alpha = p.rate * (0.55 + 0.45 * cos(radians(180) * now / last));
    float mass = (now == 0 ? 0 : (1 - alpha) * before.y) + alpha * count, epochCount = (turn == 0 ? 0 : before.x) + count;
    vec4 centre = centres[(p.firstComponent + c) * quads + i], epochMean = turn == 0 ? vec4(0) : tallies[tally + i];
    if (count > 0) {
        vec4 mean = (sum + lost) / count;
        centre += alpha * count / mass * (mean - centre);
        epochMean += count / epochCount * (mean - epochMean);
    }
    centres[(p.firstComponent + c) * quads + i] = now == last && epochCount > 0 ? epochMean : centre;
    tallies[tally + i] = epochMean;
    if (i == 0) tallies[tally + quads] = vec4(epochCount, mass, 0, 0);
}
