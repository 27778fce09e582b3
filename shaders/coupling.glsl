// How events find the others within reach. It follows the push constants.

// placeOf is an event's sample and site.
ivec2 placeOf(int slot) { return ivec2(events[slot].time, events[slot].site); }

// coupling is that of another event to one's own; −1 if it is out of reach.
float coupling(ivec2 own, ivec2 other) {
    int apart = abs(other.x - own.x), offset = other.y - own.y;
    if (apart >= CELL_SAMPLES || abs(offset) > reach) return -1;
    return timeCoupling[apart] * spaceCoupling[own.y * (2 * reach + 1) + offset + reach];
}

// nearbyCell is the i-th of the 3 × 5 cells that hold everything within reach of a cell; −1 if
// there is no such cell. So a cell's 16 threads can take one each.
int nearbyCell(int cell, int i) {
    int row = cell / columns + i / 5 - 1, column = cell % columns + i % 5 - 2;
    return i < 15 && uint(row) < uint(rows) && uint(column) < uint(columns) ? row * columns + column : -1;
}
