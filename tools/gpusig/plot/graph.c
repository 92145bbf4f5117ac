/* The layout of a graph. All distances are in pixels. */
#include "plot/graph.h"

#include <math.h>
#include <stdlib.h>

#define TITLE_GAP  10
#define PANEL_GAP  20
#define FOOTER_GAP 8
#define OVERSHOOT  8   /* a curve that leaves its panel is followed this far */
#define FINEST     0.2 /* points nearer than this to the last are left out */

static int to_pixels(const plot_axis *x, const plot_panel *panel, plot_box box)
{
    int count = 0;
    for (const plot_point *p = panel->points; p < panel->points + panel->n_points; p++) {
        const double down = box.height * (panel->y.hi - p->y) / (panel->y.hi - panel->y.lo);
        const plot_point pixel = { box.width * gsig_freq_to_position(x->scale, x->lo, x->hi, p->x),
                                   isnan(down) ? NAN : fmin(fmax(down, -OVERSHOOT), box.height + OVERSHOOT) };
        const plot_point *last = &panel->points[count ? count - 1 : 0];
        if (!count || !(hypot(pixel.x - last->x, pixel.y - last->y) < FINEST))
            panel->points[count++] = pixel;
    }
    return count;
}

static void draw_panel(plot_figure *figure, const plot_graph *graph, int index, const plot_ticks *x,
                       const plot_ticks *y, plot_box box)
{
    const plot_panel *panel = &graph->panels[index];
    plot_grid(figure, box, x, y);
    plot_add(figure, (plot_item){ .box = box,
                                  .points = panel->points,
                                  .n_points = to_pixels(&graph->x, panel, box),
                                  .colour = (uint8_t)((index + 1) * PLOT_SHADES - 1) });
    plot_frame(figure, box);
    plot_marks(figure, box, PLOT_BOTTOM, x);
    plot_marks(figure, box, PLOT_LEFT, y);
    plot_labels(figure, box, PLOT_LEFT, y);
    plot_axis_title(figure, box, PLOT_LEFT, y);
}

static void draw_page(plot_figure *figure, const plot_graph *graph, const plot_ticks *x, plot_ticks *y)
{
    int widest = 0; /* of all panels, so that their titles line up */
    for (int i = 0; i < graph->n_panels; i++)
        widest = y[i].widest > widest ? y[i].widest : widest;
    for (int i = 0; i < graph->n_panels; i++)
        y[i].widest = widest;

    plot_box box = { .x = PLOT_MARGIN + plot_axis_depth(y), .width = graph->x.length };
    figure->width = box.x + box.width + x->widest / 2 + PLOT_MARGIN;
    box.y = plot_title(figure, box.x, PLOT_MARGIN, graph->title) + TITLE_GAP;
    for (int i = 0; i < graph->n_panels; i++) {
        box.y += i ? box.height + PANEL_GAP : 0;
        box.height = graph->panels[i].y.length;
        draw_panel(figure, graph, i, x, &y[i], box);
    }
    plot_labels(figure, box, PLOT_BOTTOM, x);
    plot_axis_title(figure, box, PLOT_BOTTOM, x);
    const int bottom = box.y + box.height + plot_axis_depth(x) + FOOTER_GAP;
    figure->height = plot_footer(figure, box.x, bottom, graph->notes, graph->n_notes) + PLOT_MARGIN;
}

void plot_graph_draw(plot_figure *figure, const plot_graph *graph)
{
    plot_ticks x, y[PLOT_INKS] = { 0 };
    figure->status = plot_ticks_make(&graph->x, figure->fonts, &x);
    for (int i = 0; !figure->status && i < graph->n_panels; i++) {
        plot_axis axis = graph->panels[i].y;
        axis.vertical = true;
        figure->status = plot_ticks_make(&axis, figure->fonts, &y[i]);
    }
    if (!figure->status)
        draw_page(figure, graph, &x, y);
    free(x.ticks);
    for (int i = 0; i < graph->n_panels; i++)
        free(y[i].ticks);
}
