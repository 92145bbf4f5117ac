/* Panels of levels, one above another, that share their axes, with or without a colour bar. */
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
    bool own_bars;            /* each panel has a colour bar; else the first panel's levels apply to all */
    plot_axis x, y;
    const char *title;
    const char *const *notes;
    int n_notes;
} plot_heatmap;

/* Sizes an empty figure and draws into it. */
void plot_heatmap_draw(plot_figure *figure, const plot_heatmap *map);

/* As plot_heatmap_draw(), but draws only the panels' pixels. */
void plot_heatmap_draw_raw(plot_figure *figure, const plot_heatmap *map);

#endif
