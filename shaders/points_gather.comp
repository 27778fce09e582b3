#version 460
// compute.GatherPoints: a workgroup fills a tile, four features of a point to a thread.
#include "common.glsl"

layout(local_size_x = 64, local_size_y = 4) in;
layout(push_constant) uniform Constants { int count, width; bool indexed; int firstTile, tileStride; };
IN(0, vec4, points);
IN(1, int, index);
OUT(2, float, tiles);

void main() {
    int tile = firstTile + groupIndex() * tileStride, lane = int(gl_LocalInvocationID.x);
    if (tile >= count) return;
    int point = tile * 64 + lane, quads = width / 4;
    if (indexed) point = index[point];
    for (int quad = int(gl_LocalInvocationID.y); quad < quads; quad += 4) {
        vec4 x = points[point * quads + quad];
        [[unroll]] for (int f = 0; f < 4; f++) tiles[(tile * width + 4 * quad + f) * 64 + lane] = x[f];
    }
}
