/* Panels with a curve each, one above another, that share their horizontal axis. */
#ifndef PLOT_GRAPH_H
#define PLOT_GRAPH_H

#include "plot/axes.h"

#define PLOT_MAX_PANELS 16

typedef struct plot_panel {
    plot_axis y;
    plot_point *points; /* in the axes' units; drawing turns them into pixels, which the figure borrows */
    int n_points;
} plot_panel;

typedef struct plot_graph {
    plot_axis x;
    const plot_panel *panels;
    const char *const *captions; /* one above each panel, or NULL */
    int n_panels;
    const char *title;
    const char *const *notes;
    int n_notes;
} plot_graph;

/* Adds a panel's curve, with the box, colour and stroke of `item`. */
void plot_curve(plot_figure *figure, const plot_axis *x, const plot_panel *panel, plot_item item);

/* Sizes an empty figure, whose palette is from plot_palette_make_inks(), and draws the graph into it. */
void plot_graph_draw(plot_figure *figure, const plot_graph *graph);

#endif
