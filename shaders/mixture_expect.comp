#version 460
// compute.Expect: a workgroup scores a tile. First each thread costs four points against every
// eighth component, then each of 64 threads turns one point's costs into responsibilities.
#include "common.glsl"
#include "mixture.glsl"

const int LANES = TILE / 4, TEAMS = 8;
layout(local_size_x = LANES * TEAMS) in;
IN(1, vec4, tiles);
IN(2, vec4, factors);
IN(3, uint, allowed);
OUT(4, float, shares);
OUT(5, int, labels);
OUT(6, float, logLikelihood);
OUT(7, float, distances);

shared vec4 costs[MAX_COMPONENTS * LANES];

// Columns are four features from row on, of the thread's four points.
mat4 featuresAt(int row) { return mat4(tiles[row], tiles[row + LANES], tiles[row + 2 * LANES], tiles[row + 3 * LANES]); }

vec4 cost(int row, int factor) {
    int quads = padded / 4, next = factor + 1 + quads;
    vec4 sum = vec4(factors[factor].x);
    for (int quad = 0; quad < quads; quad++) {
        mat4 z; // column r: row 4·quad + r of the whitened points
        if (diagonal) {
            mat4 x = featuresAt(row + 4 * quad * LANES);
            vec4 a = factors[next++], b = factors[next++];
            z = mat4(a.x * x[0] - a.y, a.z * x[1] - a.w, b.x * x[2] - b.y, b.z * x[3] - b.w);
        } else {
            vec4 bias = factors[next++];
            z = mat4(bias.xxxx, bias.yyyy, bias.zzzz, bias.wwww);
            for (int left = 0; left <= quad; left++, next += 4) {
                mat4 x = featuresAt(row + 4 * left * LANES);
                [[unroll]] for (int f = 0; f < 4; f++) {
                    vec4 column = factors[next + f];
                    [[unroll]] for (int r = 0; r < 4; r++) z[r] += column[r] * x[f];
                }
            }
        }
        [[unroll]] for (int r = 0; r < 4; r++) sum += z[r] * z[r];
        if (width > padded) sum += featuresAt(row + (padded + 4 * quad) * LANES) * factors[factor + 1 + quad];
    }
    return sum;
}

float allowedCost(int c, int i, uint bits) { return (bits >> (c & 31) & 1) != 0 ? costs[c * LANES + i / 4][i % 4] : BARRED_COST; }

void main() {
    Problem p = problems[gl_WorkGroupID.y];
    int tile = item(), i = int(gl_LocalInvocationID.x), size = factorSize() / 4;
    if (tile >= tilesOf(p)) return;
    for (int c = i / LANES; c < p.components; c += TEAMS)
        costs[c * LANES + i % LANES] = cost((p.firstTile + tile) * width * LANES + i % LANES, (p.firstComponent + c) * size);
    barrier();
    if (i >= TILE) return;

    int point = (p.firstTile + tile) * TILE + i, label = 0;
    uint bits = constrained ? allowed[point] : ~0u;
    float best = allowedCost(0, i, bits), background = bits >> 31 != 0 ? factors[p.firstComponent * size].y : BARRED_COST;
    for (int c = 1; c < p.components; c++) {
        float value = allowedCost(c, i, bits);
        if (value < best) { best = value; label = c; }
    }
    float least = min(best, background), total = exp((least - background) / 2);
    for (int c = 0; c < p.components; c++) total += exp((least - allowedCost(c, i, bits)) / 2);
    for (int c = 0; c < p.components; c++)
        shares[(p.firstShare + tile * p.components + c) * TILE + i] = exp((least - allowedCost(c, i, bits)) / 2) / total;
    if (isFinal) {
        labels[point] = background < best ? -1 : label;
        logLikelihood[point] = log(total) - least / 2;
        distances[point] = max(best - factors[(p.firstComponent + label) * size].x, 0);
    }
}
