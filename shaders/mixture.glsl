// What the mixture and e-means shaders share; compute/mixture.go describes the buffers.
// A workgroup's y is its problem, and its x an item of that problem.

const int TILE = 64;
const int MAX_COMPONENTS = 64;
const int MAX_DIMS = 120;
const float EMPTY_COST = 1e20;
const float BARRED_COST = 1e30;
const int FROM_LABELS = 1;
const int FROM_COMPONENTS = 2;

struct Problem {
    int points, components;
    int firstTile, firstComponent, firstShare, firstPartial;
    int blockTiles, batchSize;
    float rate, logVolume;
};

layout(push_constant) uniform Constants {
    int dims, padded, width;
    int firstItem, itemStride;
    bool diagonal;
    int start;
    bool constrained, isFinal;
    int epoch, turn;
    uint seed;
    float slack, priorPoints, outliers;
};

IN(0, Problem, problems);

int item() { return firstItem + int(gl_WorkGroupID.x) * itemStride; }
int tilesOf(Problem p) { return ceilDiv(p.points, TILE); }
int blocksOf(Problem p) { return ceilDiv(tilesOf(p), p.blockTiles); }

// In floats, all multiples of 4.
int factorSize() { return 4 + padded + padded * (padded / 2 + 3); }
int momentsSize() { return padded * padded + width + 4; }
int tallySize() { return padded + 4; }

// A long sum is carried as sum + lost, which stands in for float64 (Knuth's two-sum).
void addExactly(inout vec4 sum, inout vec4 lost, vec4 value) {
    precise vec4 rounded = sum + value;
    precise vec4 taken = rounded - sum;
    precise vec4 error = (sum - (rounded - taken)) + (value - taken);
    sum = rounded;
    lost += error;
}

// Where row i starts in a packed lower triangle.
int triangle(int i) { return i * (i + 1) / 2; }
