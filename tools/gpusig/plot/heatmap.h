/* Panels of levels, one above another, that share their axes and a colour bar. */
#ifndef PLOT_HEATMAP_H
#define PLOT_HEATMAP_H

#include "plot/axes.h"

typedef struct plot_heatmap {
    const uint8_t *pixels; /* palette indices, as (panels, y.length, x.length), top row first */
    int panels;
    const char *panel_name; /* "Channel" */
    int first_number;       /* of the top panel */
    plot_axis x, y;
    plot_axis level; /* its length is left to the layout */
    const char *title;
    const char *const *notes;
    int n_notes;
} plot_heatmap;

/* Sizes an empty figure and draws into it. */
void plot_heatmap_draw(plot_figure *figure, const plot_heatmap *map);

/* The same, with nothing but the panels' pixels. */
void plot_heatmap_draw_raw(plot_figure *figure, const plot_heatmap *map);

#endif
