/* Draws a response as three panels: magnitude, phase and delay. */
#include "verbs/response/response.h"

#include "plot/common.h"
#include "plot/graph.h"

#include <stdio.h>
#include <stdlib.h>

#define WIDTH     1000 /* pixels */
#define MIN_DEPTH 10.0 /* dB under the peak that are shown */
#define MAX_DEPTH 140.0
#define STOPPED   100.0 /* beyond this many dB under the peak, phase and delay are not drawn */
#define PASSED    1e-3  /* of the peak gain: delays at lower gains do not set the delay's range */
#define MARGIN    0.06  /* padding beyond the data, as a share of its range */

enum { MAGNITUDE, PHASE, DELAY, PANELS };

static plot_axis magnitude_axis(const response_curve *curve)
{
    const double peak = response_db(response_peak(curve));
    double depth = MIN_DEPTH;
    for (int i = 0; i < curve->count; i++)
        depth = fmax(depth, (1 + MARGIN) * (peak - response_db(curve->points[i].size)));
    depth = fmin(depth, MAX_DEPTH);
    return (plot_axis){ .name = "Magnitude (dB)", .lo = peak - depth, .hi = peak + MARGIN * depth, .length = 320 };
}

static plot_axis delay_axis(const response_view *view)
{
    const response_curve *curve = view->curve;
    const double least = PASSED * response_peak(curve);
    double lo = 0, hi = 0;
    for (const response_point *p = curve->points; p < curve->points + curve->count; p++) {
        if (p->size > least && isfinite(p->delay)) {
            lo = fmin(lo, p->delay);
            hi = fmax(hi, p->delay);
        }
    }
    const double margin = fmax(MARGIN * (hi - lo), 0.5 / gsig_op_input_format(view->op)->rate);
    return (plot_axis){
        .name = "Group delay", .quantity = PLOT_SECONDS, .lo = lo - margin, .hi = hi + margin, .length = 150
    };
}

/* Phase and delay are left out where the gain is almost zero, and the curve breaks where the phase wraps. */
static int list_points(const response_curve *curve, int panel, double floor_db, plot_point *points)
{
    int count = 0;
    for (const response_point *p = curve->points; p < curve->points + curve->count; p++) {
        const double db = response_db(p->size), value = panel == PHASE ? p->phase * 180 / M_PI : p->delay;
        if (panel == PHASE && count && fabs(p->phase - p[-1].phase) > 1.1 * M_PI)
            points[count++] = (plot_point){ p->hz, NAN };
        points[count++] = (plot_point){ p->hz, panel == MAGNITUDE ? db : db > floor_db ? value : NAN };
    }
    return count;
}

static void describe_rates(const gsig_op *op, char *text, size_t size)
{
    const double from = gsig_op_input_format(op)->rate, to = gsig_op_output_format(op)->rate;
    char in[PLOT_LABEL_SIZE], out[PLOT_LABEL_SIZE];
    plot_format_quantity(PLOT_HERTZ, from, 7, in);
    plot_format_quantity(PLOT_HERTZ, to, 7, out);
    snprintf(text, size, from == to ? "%s" : "%s in, %s out", in, out);
}

/* `points` has room for twice the curve in each panel. */
static void draw(plot_figure *figure, const response_view *view, const char *title, plot_point *points)
{
    const response_curve *curve = view->curve;
    plot_panel panels[PANELS] = {
        [MAGNITUDE].y = magnitude_axis(curve),
        [PHASE].y = { .name = "Phase", .quantity = PLOT_DEGREES, .lo = -200, .hi = 200, .length = 150 },
        [DELAY].y = delay_axis(view),
    };
    for (int i = 0; i < PANELS; i++, points += 2 * (size_t)curve->count) {
        panels[i].points = points;
        panels[i].n_points = list_points(curve, i, response_db(response_peak(curve)) - STOPPED, points);
    }

    char rates[2 * PLOT_LABEL_SIZE + 16];
    describe_rates(view->op, rates, sizeof(rates));
    const char *const notes[] = { rates, view->zero_phase ? "zero phase" : "one pass", gsig_chain_describe(view->op) };
    const plot_axis x = { .name = "Frequency",
                          .quantity = PLOT_HERTZ,
                          .scale = view->scale,
                          .lo = view->lo,
                          .hi = view->hi,
                          .length = WIDTH };
    plot_graph_draw(
        figure,
        &(plot_graph){
            .x = x, .panels = panels, .n_panels = PANELS, .title = title, .notes = notes, .n_notes = COUNT(notes) });
}

gsig_status response_write_picture(const response_view *view, bool svg, gsig_output *output)
{
    char title[PLOT_TEXT_SIZE];
    plot_text_clean(view->title, title);
    plot_palette palette;
    plot_palette_make_inks(view->light, &palette);
    plot_figure figure = { .palette = &palette };
    plot_point *points = malloc((size_t)view->curve->count * 2 * PANELS * sizeof(*points));

    figure.status = points ? plot_fonts_open(title, &figure.fonts) : plot_fail_memory();
    if (!figure.status)
        draw(&figure, view, title, points);
    const gsig_status status = plot_figure_finish(&figure, svg, output);
    free(points);
    return status;
}
