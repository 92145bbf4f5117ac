/* A figure: a list of boxes, texts, images and curves in one palette, which can be written as PNG or SVG. */
#ifndef PLOT_FIGURE_H
#define PLOT_FIGURE_H

#include "plot/text.h"

#include <gpusig/output.h>

/* The palette: the colour map, a colour for missing values, and tones from the paper to the ink. With 256 colours
 * in all, a PNG is a third of the bytes to compress. */
enum {
    PLOT_LEVELS = 224,
    PLOT_INKS = 3, /* for curves, in place of the map: each is PLOT_SHADES steps from the paper to its full colour */
    PLOT_SHADES = PLOT_LEVELS / PLOT_INKS,
    PLOT_MISSING = PLOT_LEVELS,
    PLOT_PAPER,
    PLOT_INK = 255,
    PLOT_FINE_GRID = PLOT_PAPER + 1,
    PLOT_GRID = PLOT_PAPER + 3,
    PLOT_FRAME = PLOT_PAPER + 9,
    PLOT_FAINT = PLOT_PAPER + 19,
    PLOT_PLAIN = PLOT_PAPER + 26,
};

typedef struct plot_palette {
    uint8_t rgb[256][3];
} plot_palette;

/* On a light background the map is reversed if needed, so that its lowest level is its light end. */
gsig_status plot_palette_make(const char *colormap, bool light, plot_palette *palette);
void plot_palette_make_inks(bool light, plot_palette *palette);

typedef struct plot_box {
    int x, y, width, height; /* pixels from the top left */
} plot_box;

#define PLOT_CURVE_WIDTH 1.75 /* pixels */

/* The palette index of an ink's full colour. */
static inline uint8_t plot_ink(int index)
{
    return (uint8_t)((index + 1) * PLOT_SHADES - 1);
}

typedef struct plot_point {
    double x, y; /* a y of NaN breaks the curve; a point that is given twice, alone, is a dot */
} plot_point;

typedef enum plot_anchor { PLOT_START, PLOT_MIDDLE, PLOT_END } plot_anchor;

typedef struct plot_item {
    plot_box box;             /* for a text, only x and y: its anchor point on the baseline */
    uint8_t colour;           /* a text takes a tone, and a curve a shade of an ink */
    const uint8_t *pixels;    /* an image: rows of palette indices from the top, borrowed until the figure is written */
    const plot_point *points; /* a curve: from the top left of its box, which clips it; borrowed too */
    int n_points;
    double stroke;    /* the curve's width in pixels */
    const char *text; /* a text: copied */
    plot_style style;
    plot_anchor anchor;
    bool upward; /* reads from the bottom to the top */
} plot_item;

/* Zero-initialise it, then set the palette and fonts. */
typedef struct plot_figure {
    int width, height;
    const plot_palette *palette;
    plot_fonts *fonts; /* may be NULL if there is no text */
    plot_item *items;
    int count, capacity;
    gsig_status status; /* the first failure to add an item, which the writers report */
} plot_figure;

/* Appends an item, which is drawn over the earlier items. */
void plot_add(plot_figure *figure, plot_item item);
void plot_figure_free(plot_figure *figure);

gsig_status plot_write_png(const plot_figure *figure, gsig_output *output);
gsig_status plot_write_svg(const plot_figure *figure, gsig_output *output);

/* Writes a figure unless it has failed; then frees it, its fonts and their caches. */
gsig_status plot_figure_finish(plot_figure *figure, bool svg, gsig_output *output);

/* Encodes an image item as a PNG, and hands its bytes to `write`. */
typedef gsig_status (*plot_write_fn)(void *user, const void *data, size_t size);
gsig_status plot_encode_png(const plot_item *image, const plot_palette *palette, plot_write_fn write, void *user);

#endif
