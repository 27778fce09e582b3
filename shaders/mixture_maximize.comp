#version 460
// compute.Maximize: a workgroup estimates and factors one component in shared memory.
#include "common.glsl"
#include "mixture.glsl"

const int COLUMNS = 16, ROWS = 8, THREADS = COLUMNS * ROWS;
const float LEAST_COUNT = 1e-3, LEAST_VARIANCE = 1e-6, MOST_OUTLIERS = 0.5, LOG_TWO_PI = 1.8378770664;
layout(local_size_x = THREADS) in;
IN(1, vec4, partials);
IN(2, float, startWeights);
OUT(3, float, weights);
INOUT(4, float, means);
INOUT(5, float, covariances);
OUT(6, float, factors);

shared float matrix[MAX_DIMS * (MAX_DIMS + 1) / 2]; // packed lower triangle
shared vec4 sums[2 * MAX_DIMS / 4];
shared float counts[MAX_COMPONENTS];
shared float line[MAX_DIMS];

#define THREAD int(gl_LocalInvocationID.x)
#define EACH_LOWER(i, j, from) \
    for (int i = from + THREAD / COLUMNS; i < dims; i += ROWS) for (int j = THREAD % COLUMNS; j <= i; j += COLUMNS)

// Adds the blocks' values of one quad of component c's moments.
vec4 addBlocks(Problem p, int c, int quad) {
    int size = momentsSize() / 4, first = p.firstPartial / 4 + c * size + quad, blocks = blocksOf(p);
    vec4 sum = vec4(0), lost = vec4(0);
    for (int block = 0; block < blocks; block += 4) {
        mat4 values; // loaded together, to wait once
        [[unroll]] for (int b = 0; b < 4; b++) values[b] = partials[first + min(block + b, blocks - 1) * p.components * size];
        [[unroll]] for (int b = 0; b < 4; b++) if (block + b < blocks) addExactly(sum, lost, values[b]);
    }
    return sum + lost;
}

void loadMoments(Problem p, int c) {
    int quads = padded / 4;
    for (int quad = THREAD; quad < padded * quads + width / 4; quad += THREADS) {
        int i = quad / quads, j = 4 * (quad % quads);
        if (i < padded && (j > i || diagonal && j + 3 < i)) continue;
        vec4 sum = addBlocks(p, c, quad);
        if (i >= padded) sums[quad - padded * quads] = sum;
        else [[unroll]] for (int k = 0; k < 4; k++) if (j + k <= i) matrix[triangle(i) + j + k] = sum[k];
    }
}

float sumAt(int i) { return sums[i / 4][i % 4]; }

// Replaces Σ by the W with WᵀW = Σ⁻¹ and returns log det Σ, as the CPU's invertRoot does.
float invertRoot(float leastPivot) {
    float logDeterminant = 0;
    for (int j = 0; j < dims; j++) {
        float pivot = max(matrix[triangle(j) + j], leastPivot);
        if (THREAD < dims) line[THREAD] = THREAD == j ? 1 : matrix[triangle(max(THREAD, j)) + min(THREAD, j)];
        barrier();
        logDeterminant += log(pivot);
        if (THREAD <= j) matrix[triangle(j) + THREAD] = line[THREAD] * inversesqrt(pivot);
        if (!diagonal) EACH_LOWER(i, c, j + 1) matrix[triangle(i) + c] = (c == j ? 0 : matrix[triangle(i) + c]) - line[i] / pivot * line[c];
        barrier();
    }
    return logDeterminant;
}

// Thread i packs row i of W and the precision of feature i; line holds the mean.
void pack(int factor, int i) {
    float inverseVariance = 0, bias = 0;
    for (int below = i; below < dims; below++) inverseVariance += matrix[triangle(below) + i] * matrix[triangle(below) + i];
    factors[factor + 4 + i] = inverseVariance;
    int quad = i / 4, first = factor + 4 + padded;
    if (diagonal) {
        float scale = i < dims ? matrix[triangle(i) + i] : 0;
        factors[first + 2 * i] = scale;
        factors[first + 2 * i + 1] = scale * line[i];
        return;
    }
    first += 4 * quad * (2 * quad + 3) + i % 4;
    for (int j = 0; j < 4 * quad + 4; j++) {
        float value = i < dims && j <= i ? matrix[triangle(i) + j] : 0;
        factors[first + 4 * j + 4] = value;
        bias -= value * line[j];
    }
    factors[first] = bias;
}

void main() {
    Problem p = problems[gl_WorkGroupID.y];
    int c = item(), index = p.firstComponent + c;
    if (c >= p.components) return;
    bool given = start == FROM_COMPONENTS;
    int counted = THREADS - 1 - THREAD; // the last threads have the least else to load
    if (counted < p.components)
        counts[counted] = given ? startWeights[p.firstComponent + counted] * p.points : addBlocks(p, counted, momentsSize() / 4 - 1).x;
    if (given) {
        EACH_LOWER(i, j, 0) matrix[triangle(i) + j] = covariances[(index * padded + i) * padded + j];
    } else {
        loadMoments(p, c);
    }
    barrier();

    float count = counts[c], perPoint = count >= LEAST_COUNT && !given ? 1 / count : 0;
    EACH_LOWER(i, j, 0) {
        float value = matrix[triangle(i) + j];
        if (!given) {
            if (i == j) value += priorPoints + (width > padded ? sumAt(padded + i) : 0);
            value = (value - sumAt(i) * perPoint * sumAt(j)) / (count + priorPoints);
        }
        if (diagonal && j < i) value = 0;
        matrix[triangle(i) + j] = value;
        covariances[(index * padded + i) * padded + j] = value;
        covariances[(index * padded + j) * padded + i] = value;
    }
    barrier();
    float logDeterminant = invertRoot(given ? LEAST_VARIANCE : priorPoints / (count + priorPoints));

    if (THREAD < padded) {
        line[THREAD] = means[index * padded + THREAD] + (given ? 0 : sumAt(THREAD) * perPoint);
        means[index * padded + THREAD] = line[THREAD];
    }
    barrier();
    int factor = index * factorSize();
    if (THREAD < padded) pack(factor, THREAD);
    if (THREAD == THREADS - 1) {
        float total = 0, background = outliers;
        for (int other = 0; other < p.components; other++) total += counts[other];
        if (outliers > 0 && start != FROM_LABELS) background = max(outliers, min(1 - total / p.points, MOST_OUTLIERS));
        float weight = count >= LEAST_COUNT ? (1 - background) * count / total : 0;
        weights[index] = weight;
        factors[factor] = weight > 0 ? dims * LOG_TWO_PI + logDeterminant - 2 * log(weight) : EMPTY_COST;
        factors[factor + 1] = background > 0 ? 2 * (p.logVolume - log(background)) : BARRED_COST;
    }
}
