/* The layout of a graph. All distances are in pixels. */
#include "plot/graph.h"

#include <math.h>
#include <stdlib.h>

#define TITLE_GAP      10
#define PANEL_GAP      20
#define CAPTION_HEIGHT 18
#define CAPTION_RISE   8
#define FOOTER_GAP     8
#define OVERSHOOT      8   /* a curve that leaves its panel is followed this far */
#define FINEST         0.2 /* points nearer than this to the last are left out */

void plot_curve(plot_figure *figure, const plot_axis *x, const plot_panel *panel, plot_item item)
{
    const plot_box box = item.box;
    plot_point *points = panel->points;
    int count = 0;
    bool shows = false;
    for (const plot_point *p = points; p < points + panel->n_points; p++) {
        const double down = box.height * ((panel->y.hi - p->y) / (panel->y.hi - panel->y.lo));
        const plot_point pixel = { box.width * gsig_freq_to_position(x->scale, x->lo, x->hi, p->x),
                                   isnan(down) ? NAN : fmin(fmax(down, -OVERSHOOT), box.height + OVERSHOOT) };
        shows |= !isnan(down);
        const bool begins = count < 2 || isnan(points[count - 2].y); /* this point may be part of a dot */
        if (begins || !(hypot(pixel.x - points[count - 1].x, pixel.y - points[count - 1].y) < FINEST))
            points[count++] = pixel;
    }
    item.points = points;
    item.n_points = count;
    if (shows)
        plot_add(figure, item);
}

static void draw_panel(plot_figure *figure, const plot_graph *graph, int index, const plot_ticks *x,
                       const plot_ticks *y, plot_box box)
{
    const plot_panel *panel = &graph->panels[index];
    plot_grid(figure, box, x, y);
    plot_curve(figure, &graph->x, panel,
               (plot_item){ .box = box, .colour = plot_ink(index % PLOT_INKS), .stroke = PLOT_CURVE_WIDTH });
    plot_frame(figure, box);
    plot_marks(figure, box, PLOT_BOTTOM, x);
    plot_marks(figure, box, PLOT_LEFT, y);
    plot_labels(figure, box, PLOT_LEFT, y);
    plot_axis_title(figure, box, PLOT_LEFT, y);
    if (graph->captions)
        plot_caption(figure,
                     (plot_item){ .box = { .x = box.x, .y = box.y - CAPTION_RISE },
                                  .text = graph->captions[index],
                                  .style = PLOT_CAPTION,
                                  .colour = PLOT_INK },
                     box.width);
}

static void draw_page(plot_figure *figure, const plot_graph *graph, const plot_ticks *x, plot_ticks *y)
{
    int widest = 0; /* the widest label of all panels, so that their titles line up */
    for (int i = 0; i < graph->n_panels; i++)
        widest = y[i].widest > widest ? y[i].widest : widest;
    for (int i = 0; i < graph->n_panels; i++)
        y[i].widest = widest;

    plot_box box = { .x = PLOT_MARGIN + plot_axis_depth(y), .width = graph->x.length };
    figure->width = box.x + box.width + x->widest / 2 + PLOT_MARGIN;
    box.y = plot_title(figure, box.x, PLOT_MARGIN, graph->title) + TITLE_GAP;
    for (int i = 0; i < graph->n_panels; i++) {
        box.y += (i ? box.height + PANEL_GAP : 0) + (graph->captions ? CAPTION_HEIGHT : 0);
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
    plot_ticks x, y[PLOT_MAX_PANELS] = { 0 };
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
