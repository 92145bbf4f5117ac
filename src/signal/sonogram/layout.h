/* The geometry of a sonogram: which windows and bins lie under which pixels. All on the host. */
#ifndef SIGNAL_SONOGRAM_LAYOUT_H
#define SIGNAL_SONOGRAM_LAYOUT_H

#include "core/common.h"
#include "kernels/spectral/canvas.h"

#include <gpusig/sonogram.h>

/* Window j is centred (j + 1/2) hops after `first`, and belongs to the column that holds its centre. */
typedef struct sonogram_span {
    int64_t first;      /* the frame at the left edge */
    int64_t limit;      /* the most frames that may be shown, or GSIG_UNKNOWN for no limit */
    int64_t expected;   /* the frames that will probably be shown, or GSIG_UNKNOWN */
    double pixel;       /* frames in a pixel, if the time scale is set or expected; else 0 */
    bool whole_windows; /* leave out the windows that run past an end of the input */
} sonogram_span;

/* Checks the params against the input, and fills in everything that was left to choose. */
gsig_status sonogram_choose(const gsig_sonogram_params *params, const gsig_format *input, sonogram_span *span,
                            gsig_sonogram_info *info);

/* Fills `height` taps, and up to 3 * height + 1 edges of the bands that they use. Returns the number of bands. */
int64_t sonogram_rows(const gsig_sonogram_params *params, const gsig_format *input, const gsig_sonogram_info *info,
                      canvas_tap *taps, int32_t *edges);

/* The tap of a pixel from `lo` to `hi`, on an axis with cell i at i, for i in [first, last]. A pixel pools the cells
 * that it holds; if it holds none, it lies between two cells, or beyond the last. */
canvas_tap sonogram_tap(double lo, double hi, int64_t first, int64_t last);

/* Fills the taps of `width` pixels, each `ratio` columns wide, on a canvas of `columns` drawn from `first` on. */
void sonogram_columns(int64_t width, double ratio, int64_t first, int64_t columns, canvas_tap *taps);

#endif
