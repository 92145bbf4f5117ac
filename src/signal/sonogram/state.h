/* The sonogram operator's state, shared by sonogram.c, live.c and level.c. */
#ifndef SIGNAL_SONOGRAM_STATE_H
#define SIGNAL_SONOGRAM_STATE_H

#include "signal/op/op.h"
#include "signal/sonogram/layout.h"
#include "signal/spectral/short_time.h"

#define MAX_COLUMN 0x1p29 /* windows; a declared length cannot make a column wider at the start */

__extension__ typedef __int128 int128;

typedef struct sonogram {
    gsig_op op;
    stft stft;
    gsig_sonogram_params params;
    gsig_sonogram_info info;
    sonogram_span span;

    canvas canvas;
    int64_t capacity; /* columns */
    void *spectra;
    int64_t max_rows; /* the rows that `spectra` holds */
    void *edges, *x_taps, *y_taps, *weights;
    canvas_tap *host_taps; /* room for either axis */
    float *host_weights;

    /* The stream so far. */
    int64_t cell_step;    /* windows in a cell, times GRID_ONE */
    int64_t column_cells; /* cells in a column */
    int64_t position;     /* of the next input, in frames on the blocks' clock */
    int64_t windows;      /* windows on the canvas, plus those left out before them */
    int64_t left_out;     /* windows that start before the input does, if only whole windows are drawn */
    bool whole_only;
    int64_t max_windows;
    int64_t width; /* the picture's width, once drained */
    bool levelled; /* the window's gain is settled */
    int shift;     /* the window's gain, as a power of two */

    /* For a live sonogram. */
    int64_t base;    /* the column at the start of the canvas */
    gsig_block *out; /* during a call */
} sonogram;

/* Where run `run` starts, and which run holds an item, when runs are `step` / GRID_ONE items long. */
static inline int64_t run_start(int64_t step, int64_t run)
{
    return (int64_t)(((int128)run * step + GRID_ONE / 2) >> 32);
}

static inline int64_t run_holding(int64_t step, int64_t item)
{
    return (int64_t)(((int128)item * GRID_ONE + GRID_ONE / 2 - 1) / step);
}

static inline int64_t column_step(const sonogram *s)
{
    return s->cell_step * s->column_cells;
}

static inline int64_t columns_used(const sonogram *s)
{
    return s->windows ? run_holding(column_step(s), s->windows - 1) + 1 : 0;
}

/* How many more windows the canvas can take. */
static inline int64_t canvas_room(const sonogram *s)
{
    return run_start(column_step(s), s->base + s->capacity) - s->windows;
}

/* Decibels that undo the window's gain. */
static inline double sonogram_correction(const sonogram *s)
{
    return -20 * log10(2) * s->shift;
}

/* Fits the window's gain to a block, unless an earlier block has settled the gain. Until the gain is settled, each call
 * waits for the device. */
gsig_status sonogram_level(sonogram *s, kernel_signal in, int64_t frames);
gsig_status sonogram_level_reset(sonogram *s);

/* Puts the windows that these frames complete on the canvas. */
gsig_status sonogram_push(sonogram *s, const kernel_signal *in, int64_t frames);

/* Uploads `width` taps from s->host_taps, and the weights of the columns on the canvas. */
gsig_status sonogram_upload_columns(sonogram *s, int64_t width);

/* Appends `width` columns of pixels to `out`, by the uploaded taps from `first` on. */
gsig_status sonogram_draw(sonogram *s, int64_t first, int64_t width, gsig_block *out);

/* Changes an ordinary plan to a live sonogram's. */
gsig_status sonogram_live_plan(sonogram *s);

/* Appends the pixels that are complete to s->out, as far as it has room. */
gsig_status sonogram_live_give(sonogram *s);

/* As sonogram_live_give() for a full canvas, and then drops the columns that are no longer needed. */
gsig_status sonogram_live_slide(sonogram *s);

gsig_status sonogram_live_drain(sonogram *s);

#endif
