#version 460
// y ← SCALE·y + x + offset, in wrapping integers. It exercises the back end: the result shows
// any launch that was dropped, reordered or given the wrong buffer or constant.
#include "common.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint SCALE = 1;
layout(push_constant) uniform Constants { int count; uint offset; };
IN(0, uint, x);
INOUT(1, uint, y);

void main() {
    int i = groupIndex() * 64 + int(gl_LocalInvocationID.x);
    if (i < count) y[i] = SCALE * y[i] + x[i] + offset;
}
