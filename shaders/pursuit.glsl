// The constants, types and bindings that the pursuit shaders share. They mirror compute/events.go
// and compute/gpu_pursuit.go. Each shader declares binding 12 onward, and uses what it needs.
#include "common.glsl"

const int COMPONENTS = 16, LAGS = 9, TICKS = 16;
const int CELL_SAMPLES = 64, CELL_SITES = 16, CELL_EVENTS = 16;
const int MAX_WANDER = 8, NO_UNIT = -1;

struct Unit { int first; float penalty, minScale, maxScale, stiffness; };
struct Fit { int unit, tick; float scale, gain; };
struct Event {
    int time, site, tick;
    float strength;
    Fit fit, other;
    float improvement;
    int accepted, stale, spare;
};
const Fit NO_FIT = Fit(NO_UNIT, 0, 0, 0);

// PURSUIT_SIZES starts each shader's push constants. stride is that of its signal.
#define PURSUIT_SIZES int sites, window, wideWindow, waveLength, before, lagTicks, reach, rows, columns, stride

INOUT(0, int, counts);
INOUT(1, Event, events);
IN(2, float, spaceCoupling);
IN(3, float, timeCoupling);
IN(4, int, windows);
IN(5, vec4, basis);
IN(6, float, shapes);
IN(7, vec4, shifts);
IN(8, Unit, units);
IN(9, vec4, templates);
IN(10, int, candidates);
IN(11, int, candidateStarts);

// vertex gives the place and height of the top of the parabola through values at −1, 0 and 1.
vec2 vertex(float early, float middle, float late) {
    float bend = 2 * middle - early - late, offset = bend > 0 ? (late - early) / (2 * bend) : 0;
    return vec2(offset, middle + (late - early) * offset / 4);
}

int nearest(float x) { return int(x + 256.5) - 256; }
