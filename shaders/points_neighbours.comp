#version 460
// compute.FindNeighbours: a thread answers a query. The threads of a workgroup walk the tiles in
// step, so they all read the same targets, sixteen at a time.
#include "common.glsl"

const int TILE = 64, LANES = TILE / 4, MAX_NEIGHBOURS = 32;
struct Query { int point, group; float least, limit; int near; };
struct Neighbour { float squares; int target; };

layout(local_size_x = TILE) in;
layout(push_constant) uniform Constants { int padded, tileCount, count, wanted, firstChunk, chunkStride; };
IN(0, vec4, points);
IN(1, vec4, tiles);
IN(2, vec4, boxes);
IN(3, vec4, floors);
IN(4, ivec4, groups);
IN(5, int, tileGroups);
IN(6, Query, queries);
OUT(7, Neighbour, found);

shared float listSquares[MAX_NEIGHBOURS][TILE];
shared int listTargets[MAX_NEIGHBOURS][TILE];

float toBox(int row, int tile) {
    float sum = 0;
    for (int quad = 0; quad < padded / 4; quad++) {
        vec4 x = points[row + quad], a = boxes[tile * padded / 2 + 2 * quad], b = boxes[tile * padded / 2 + 2 * quad + 1];
        vec4 gap = x - clamp(x, vec4(a.xz, b.xz), vec4(a.yw, b.yw));
        sum += dot(gap, gap);
    }
    return sum;
}

// Returns the list's new limit.
float insert(float squares, int target) {
    int i = int(gl_LocalInvocationID.x), j = wanted - 1;
    for (; j > 0 && listSquares[j - 1][i] > squares; j--) {
        listSquares[j][i] = listSquares[j - 1][i];
        listTargets[j][i] = listTargets[j - 1][i];
    }
    listSquares[j][i] = squares;
    listTargets[j][i] = target;
    return listSquares[wanted - 1][i];
}

void main() {
    int i = int(gl_LocalInvocationID.x), first = (firstChunk + groupIndex() * chunkStride) * TILE;
    if (first + i >= count) return;
    Query query = queries[first + i];
    int row = query.point * padded / 4, home = queries[first].near;
    float limit = query.limit;
    for (int j = 0; j < wanted; j++) {
        listSquares[j][i] = limit;
        listTargets[j][i] = -1;
    }
    for (int turn = 0; turn < 1 << (findMSB(uint(tileCount - 1)) + 1) && limit > query.least; turn++) {
        int tile = home ^ turn;
        if (tile >= tileCount || tileGroups[tile] == query.group || toBox(row, tile) >= limit) continue;
        for (int lane = 0; lane < LANES; lane += 4) {
            mat4 squares = mat4(0);
            for (int quad = 0; quad < padded / 4; quad++) {
                vec4 x = points[row + quad];
                [[unroll]] for (int f = 0; f < 4; f++) [[unroll]] for (int v = 0; v < 4; v++) {
                    vec4 gap = tiles[(tile * padded + 4 * quad + f) * LANES + lane + v] - x[f];
                    squares[v] += gap * gap;
                }
            }
            uint nearer = 0;
            [[unroll]] for (int v = 0; v < 4; v++) {
                squares[v] = max(max(squares[v], floors[tile * LANES + lane + v]), query.least);
                ivec4 group = groups[tile * LANES + lane + v];
                [[unroll]] for (int j = 0; j < 4; j++) if (squares[v][j] < limit && group[j] != query.group) nearer |= 1u << (4 * v + j);
            }
            for (; nearer != 0; nearer &= nearer - 1) {
                int j = findLSB(nearer);
                if (squares[j / 4][j % 4] < limit) limit = insert(squares[j / 4][j % 4], tile * TILE + 4 * lane + j);
            }
        }
    }
    for (int j = 0; j < wanted; j++) found[(first + i) * wanted + j] = Neighbour(listSquares[j][i], listTargets[j][i]);
}
