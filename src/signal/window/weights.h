/* A periodic window on the device, scaled and placed in its frame. It is planned without a device, and designed only if
 * the context has not cached it. */
#ifndef SIGNAL_WINDOW_WEIGHTS_H
#define SIGNAL_WINDOW_WEIGHTS_H

#include "core/table.h"

/* What the window is divided by. */
typedef enum window_norm { WINDOW_NORM_NONE, WINDOW_NORM_L2, WINDOW_NORM_SUM } window_norm;

/* Part of a table's key, so it has no padding. */
typedef struct window_layout {
    int64_t size;           /* of the window */
    int64_t offset, length; /* the window's place in a frame of `length` weights, whose others are zero */
    double gain;
    window_norm norm;
    gsig_dtype dtype; /* of the weights: float32 or float64 */
} window_layout;

/* The notes of a window's table. */
typedef struct window_notes {
    double gain;  /* all that the window was multiplied by */
    int exponent; /* log2 of the weights' norm, roughly */
} window_notes;

typedef struct window_weights {
    window_layout layout; /* may be changed until the start, except for its size and norm */
    char *name;           /* NULL for given values */
    double *values;       /* until the start: the values, if they were given or the window is short */
    gsig_context *ctx;
    const device_table *table;
} window_weights;

/* Takes a copy of `values`, or if they are NULL of `name`. The caller destroys `w` even if this fails. */
gsig_status window_weights_plan(window_weights *w, const char *name, const double *values, const window_layout *layout);

/* Sets w->table. */
gsig_status window_weights_start(window_weights *w, gsig_context *ctx);
void window_weights_destroy(window_weights *w);

static inline const window_notes *window_weights_notes(const window_weights *w)
{
    return w->table->notes;
}

#endif
