// Projection of the residual on the temporal components, by a workgroup of 64. It follows the push
// constants. Each thread sums 8 components of SITES_EACH sites over a quarter of the samples.

const int THREADS = 64, CHUNK = 32;
layout(local_size_x = THREADS) in;
layout(constant_id = 0) const int SITES_EACH = 1;
const int SITES = 8 * SITES_EACH, FEATURE_QUADS = SITES * COMPONENTS / 4;
IN(12, float, residual);

shared float chunk[SITES * (CHUNK + 4)];
shared vec4 features[FEATURE_QUADS]; // sites × components

// project sets features for the count sites from first on, with the fit put back.
void project(Fit fit, int first, int count) {
    int thread = int(gl_LocalInvocationID.x), lane = thread % 8, side = thread / 8 % 2, quarter = thread / 16;
    int start = fit.tick / TICKS - before, phase = fit.tick % TICKS * waveLength;
    vec4 sums[SITES_EACH][2];
    [[unroll]] for (int i = 0; i < SITES_EACH; i++) sums[i][0] = sums[i][1] = vec4(0);

    for (int done = 0; done < waveLength; done += CHUNK) {
        int time = start + min(done + thread % CHUNK, waveLength - 1);
        float loaded[SITES / 2];
        [[unroll]] for (int i = 0; i < SITES / 2; i++) loaded[i] = residual[(first + min(2 * i + thread / CHUNK, count - 1)) * stride + time];
        barrier();
        [[unroll]] for (int i = 0; i < SITES / 2; i++) chunk[(2 * i + thread / CHUNK) * (CHUNK + 4) + thread % CHUNK] = loaded[i];
        barrier();
        if (done + 8 * quarter < waveLength) {
            [[unroll]] for (int step = 0; step < 8; step++) {
                int t = 8 * quarter + step, at = (phase + done + t) * 4 + 2 * side;
                vec4 low = basis[at], high = basis[at + 1];
                [[unroll]] for (int i = 0; i < SITES_EACH; i++) {
                    float value = chunk[(lane + 8 * i) * (CHUNK + 4) + t];
                    sums[i][0] += value * low;
                    sums[i][1] += value * high;
                }
            }
        }
    }

    int firstOfUnit = fit.unit == NO_UNIT ? 0 : units[fit.unit].first;
    for (int at = thread; at < FEATURE_QUADS; at += THREADS) {
        int site = first + at / 4 - firstOfUnit;
        bool covered = fit.unit != NO_UNIT && uint(site) < uint(wideWindow);
        features[at] = covered ? fit.scale * templates[(fit.unit * wideWindow + site) * 4 + at % 4] : vec4(0);
    }
    [[unroll]] for (int turn = 0; turn < 4; turn++) {
        barrier();
        if (quarter == turn) {
            [[unroll]] for (int i = 0; i < SITES_EACH; i++) {
                int at = (lane + 8 * i) * 4 + 2 * side;
                features[at] += sums[i][0];
                features[at + 1] += sums[i][1];
            }
        }
    }
    barrier();
}
