#version 460
// Features: a workgroup projects one request and packs it in bytes.
#include "pursuit.glsl"

layout(push_constant) uniform Constants { PURSUIT_SIZES, requestCount, keptSites, keptComponents; };
#include "project.glsl"

struct Request { Fit fit; int first, groupFirst, groupEnd, spare; };
IN(13, Request, requests);
OUT(14, uint, packed);
OUT(15, float, steps);

shared int largestBits; // of a positive float, which order as it does

// kept is the four stored features of a word.
vec4 kept(Request request, int word) {
    vec4 values;
    [[unroll]] for (int i = 0; i < 4; i++) {
        int site = (4 * word + i) / keptComponents, component = (4 * word + i) % keptComponents, at = request.first + site;
        bool inside = site < keptSites && at >= request.groupFirst && at < request.groupEnd;
        values[i] = inside ? features[site * 4 + component / 4][component % 4] : 0;
    }
    return values;
}

void main() {
    int thread = int(gl_LocalInvocationID.x), index = groupIndex(), words = ceilDiv(keptSites * keptComponents, 4);
    if (index >= requestCount) return;
    Request request = requests[index];
    if (thread == 0) largestBits = floatBitsToInt(1e-20);
    project(request.fit, request.first, keptSites);

    const int WORDS_EACH = (FEATURE_QUADS + THREADS - 1) / THREADS;
    vec4 values[WORDS_EACH], sizes = vec4(0);
    [[unroll]] for (int i = 0; i < WORDS_EACH; i++) {
        values[i] = kept(request, thread + i * THREADS);
        sizes = max(sizes, abs(values[i]));
    }
    atomicMax(largestBits, floatBitsToInt(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w))));
    barrier();

    float largest = intBitsToFloat(largestBits);
    if (thread == 0) steps[index] = largest / 127;
    [[unroll]] for (int i = 0; i < WORDS_EACH; i++) {
        uvec4 bytes = uvec4(ivec4(roundEven(values[i] * (127 / largest)))) & 0xffu;
        int word = thread + i * THREADS;
        if (word < words) packed[index * words + word] = bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
    }
}
