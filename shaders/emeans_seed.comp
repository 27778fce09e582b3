#version 460
// compute.SeedCentre: a workgroup picks a problem's centre number `turn`. A candidate is drawn
// by its place in a tile, then by its tile. A thread has four places of every sixteenth tile.
#include "common.glsl"
#include "emeans.glsl"

const int LANES = TILE / 4, TEAMS = 16, THREADS = LANES * TEAMS, CANDIDATES = 8, SEED_TILES = THREADS;
const int QUADS = MAX_DIMS / 4, LIST = THREADS + 1; // an odd stride spreads the lists over banks
layout(local_size_x = THREADS) in;
IN(1, vec4, points);
IN(2, vec4, tiles);
INOUT(3, vec4, weights);
OUT(4, vec4, centres);

shared float lists[(CANDIDATES + 1) * LIST]; // one for each candidate, and the weight of each place
shared int drawn[CANDIDATES];
shared vec4 candidates[CANDIDATES * QUADS];

Problem p;
int sampledTiles;

int sampled(int s) { return s * tilesOf(p) / sampledTiles; }

vec4 weightsAt(int s, int lane) {
    if (turn > 0) return weights[(p.firstTile + sampled(s)) * LANES + lane];
    return 1e30 * vec4(lessThan(sampled(s) * TILE + 4 * lane + ivec4(0, 1, 2, 3), ivec4(p.points)));
}

float sumOf(int first, int n, int stride) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += lists[first + j * stride];
    return sum;
}

int drawByWeight(int first, int n, int draw) {
    float target = sumOf(first, n, 1) * (float(keyedHash(draw, ~seed) >> 8) / (1 << 24)), before = 0;
    int index = 0;
    for (int j = 0; j < n; j++) {
        if (before <= target && lists[first + j] > 0) index = j;
        before += lists[first + j];
    }
    return index;
}

mat4 featuresAt(int s, int lane, int quad) {
    int row = ((p.firstTile + sampled(s)) * width + 4 * quad) * LANES + lane;
    return mat4(tiles[row], tiles[row + LANES], tiles[row + 2 * LANES], tiles[row + 3 * LANES]);
}

void addSquares(inout vec4 sum, mat4 x, vec4 centre) {
    [[unroll]] for (int f = 0; f < 4; f++) sum += (x[f] - centre[f]) * (x[f] - centre[f]);
}

vec4 discount(vec4 weight, vec4 squares) { return min(weight, max(squares - slack, squares / 64)); }

void main() {
    p = problems[gl_WorkGroupID.y];
    if (turn >= p.components) return;
    sampledTiles = min(tilesOf(p), SEED_TILES);
    int i = int(gl_LocalInvocationID.x), lane = i % LANES, team = i / LANES, quads = padded / 4;

    vec4 own = vec4(0);
    for (int s = team; s < sampledTiles; s += TEAMS) own += weightsAt(s, lane);
    [[unroll]] for (int j = 0; j < 4; j++) lists[4 * i + j] = own[j];
    barrier();
    if (i < TILE) lists[CANDIDATES * LIST + i] = sumOf(i, TEAMS, TILE);
    barrier();
    int draw = 2 * (turn * CANDIDATES + i);
    if (i < CANDIDATES) drawn[i] = drawByWeight(CANDIDATES * LIST, TILE, draw);
    barrier();
    if (i < sampledTiles) [[unroll]] for (int c = 0; c < CANDIDATES; c++) lists[c * LIST + i] = weightsAt(i, drawn[c] / 4)[drawn[c] % 4];
    barrier();
    if (i < CANDIDATES) drawn[i] += (p.firstTile + sampled(drawByWeight(i * LIST, sampledTiles, draw + 1))) * TILE;
    barrier();
    if (i < candidates.length() && i % QUADS < quads) candidates[i] = points[drawn[i / QUADS] * (width / 4) + i % QUADS];
    barrier();

    float remaining[CANDIDATES];
    [[unroll]] for (int c = 0; c < CANDIDATES; c++) remaining[c] = 0;
    for (int s = team; s < sampledTiles; s += TEAMS) {
        vec4 weight = weightsAt(s, lane), squares[CANDIDATES];
        [[unroll]] for (int c = 0; c < CANDIDATES; c++) squares[c] = vec4(0);
        for (int quad = 0; quad < quads; quad++) {
            mat4 x = featuresAt(s, lane, quad);
            [[unroll]] for (int c = 0; c < CANDIDATES; c++) addSquares(squares[c], x, candidates[c * QUADS + quad]);
        }
        [[unroll]] for (int c = 0; c < CANDIDATES; c++) remaining[c] += dot(discount(weight, squares[c]), vec4(1));
    }
    [[unroll]] for (int c = 0; c < CANDIDATES; c++) lists[c * LIST + i] = remaining[c];
    barrier();
    if (team < CANDIDATES) lists[team * LIST + lane] = sumOf(team * LIST + lane, TEAMS, LANES);
    barrier();
    if (i < CANDIDATES) lists[i * LIST] = sumOf(i * LIST, LANES, 1);
    barrier();
    int best = 0;
    [[unroll]] for (int c = 1; c < CANDIDATES; c++) if (lists[c * LIST] < lists[best * LIST]) best = c;

    if (i < quads) centres[(p.firstComponent + turn) * quads + i] = candidates[best * QUADS + i];
    for (int s = team; s < sampledTiles; s += TEAMS) {
        vec4 squares = vec4(0);
        for (int quad = 0; quad < quads; quad++) addSquares(squares, featuresAt(s, lane, quad), candidates[best * QUADS + quad]);
        weights[(p.firstTile + sampled(s)) * LANES + lane] = discount(weightsAt(s, lane), squares);
    }
}
