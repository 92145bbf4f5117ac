/* Panels of levels, one above another, that share their axes, and a colour bar or not. */
#ifndef PLOT_HEATMAP_H
#define PLOT_HEATMAP_H

#include "plot/axes.h"

typedef struct plot_layer {
    const char *caption;
    plot_axis level; /* its length is left to the layout */
} plot_layer;

typedef struct plot_heatmap {
    const uint8_t *pixels; /* palette indices, as (panels, y.length, x.length), top row first */
    int panels;
    const plot_layer *layers; /* one for each panel */
    bool own_bars;            /* else the first panel's levels stand for all */
    plot_axis x, y;
    const char *title;
    const char *const *notes;
    int n_notes;
} plot_heatmap;

/* Sizes an empty figure and draws into it. */
void plot_heatmap_draw(plot_figure *figure, const plot_heatmap *map);

/* The same, with nothing but the panels' pixels. */
void plot_heatmap_draw_raw(plot_figure *figure, const plot_heatmap *map);

#endif
