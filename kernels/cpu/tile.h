/* Tiles: stretches of lanes side by side, so that a vector holds the same frame of several lanes. A kernel on a tile
 * needs no shuffles, and its loads are aligned. */
#ifndef KERNELS_CPU_TILE_H
#define KERNELS_CPU_TILE_H

#include "kernels/cpu/lanes.h"

#define TILE_WIDTH 16 /* columns */
#define TILE_UNIT  4  /* a tile has room for a multiple of this many rows */

/* Row n of the column is frame first + n of its lane. Only the rows from `begin` to `end` are stored. */
typedef struct tile_column {
    int lane;
    int64_t first, begin, end;
} tile_column;

typedef struct tile {
    void *data; /* rows of TILE_WIDTH values */
    bool wide;  /* double, not float */
    int used;   /* columns in use */
    tile_column columns[TILE_WIDTH];
} tile;

/* Both move `count` rows, starting at row `at` of the columns and at the first row of `data`. */
void tile_load(const tile *t, const kernel_stream *from, int64_t at, int64_t count);
void tile_store(const tile *t, const kernel_signal *to, int64_t at, int64_t count);

#endif
