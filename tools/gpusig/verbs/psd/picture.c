/* Draws a spectrum, with a panel for each channel. */
#include "verbs/psd/psd.h"

#include "plot/channel.h"
#include "plot/common.h"
#include "plot/graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define WIDTH     1000        /* pixels */
#define CELLS     (2 * WIDTH) /* in each cell, only the lowest and the highest level are drawn */
#define POINTS    (2 * (CELLS + 2))
#define MIN_DEPTH 20.0 /* dB under the peak that are shown */
#define MAX_DEPTH 160.0
#define MARGIN    0.06   /* padding beyond the data, as a share of its range */
#define SMALLEST  1e-280 /* so that the steps of an axis are normal numbers */
#define LARGEST   1e300

_Static_assert(PSD_MAX_PANELS <= PLOT_MAX_PANELS, "a graph holds them");

typedef struct page {
    int count; /* of panels */
    plot_channel names[PSD_MAX_PANELS];
    char captions[PSD_MAX_PANELS][PLOT_TEXT_SIZE];
    plot_panel panels[PSD_MAX_PANELS];
    plot_point points[PSD_MAX_PANELS][POINTS];
} page;

static bool is_shown(const psd_view *view, double hz)
{
    return hz >= view->lo && hz <= view->hi;
}

/* Bins outside the view share a cell on each side. */
static int cell_of(const psd_view *view, double hz)
{
    if (!is_shown(view, hz))
        return hz < view->lo ? -1 : CELLS;
    return (int)fmin(gsig_freq_to_position(view->scale, view->lo, view->hi, hz) * CELLS, CELLS - 1);
}

/* Two points for each cell, so that a narrow peak keeps its height. The line leaves the view toward the next bin. */
static int list_points(const psd_spectrum *s, const psd_view *view, int channel, plot_point *points)
{
    int count = 0;
    for (int64_t begin = view->scale == GSIG_FREQ_LOG, end = begin; begin < s->bins; begin = end) {
        const int cell = cell_of(view, psd_hz(s, begin));
        int64_t low = begin, high = begin;
        for (; end < s->bins && cell_of(view, psd_hz(s, end)) == cell; end++) {
            low = psd_level(s, channel, end) < psd_level(s, channel, low) ? end : low;
            high = psd_level(s, channel, end) > psd_level(s, channel, high) ? end : high;
        }
        if (cell < 0 || cell == CELLS)
            low = high = cell < 0 ? end - 1 : begin;
        const int64_t bins[] = { low < high ? low : high, low < high ? high : low };
        for (int i = 0; i < COUNT(bins); i++)
            points[count++] = (plot_point){ psd_hz(s, bins[i]), psd_level(s, channel, bins[i]) };
    }
    return count;
}

static plot_axis level_axis(const psd_spectrum *s, const psd_view *view, const plot_panel *panel)
{
    double lo = INFINITY, hi = -INFINITY;
    for (const plot_point *p = panel->points; p < panel->points + panel->n_points; p++) {
        if (isfinite(p->y) && is_shown(view, p->x)) {
            lo = fmin(lo, p->y);
            hi = fmax(hi, p->y);
        }
    }
    if (s->linear)
        return (plot_axis){ .name = "Density", .hi = hi > SMALLEST ? (1 + MARGIN) * fmin(hi, LARGEST) : 1 };
    const double top = isfinite(hi) ? hi : 0, depth = fmin(fmax(top - lo, MIN_DEPTH), MAX_DEPTH);
    return (plot_axis){
        .name = "dB", .quantity = PLOT_VALUE, .lo = top - (1 + MARGIN) * depth, .hi = top + MARGIN * depth
    };
}

static void fill_panel(page *p, const psd_spectrum *s, const psd_view *view, int c)
{
    plot_channel *name = &p->names[c];
    char level[PLOT_LEVEL_SIZE];
    plot_channel_describe(s->source, c, s->first_channel + c, name);
    if (!*name->unit && !gsig_source_describe(s->source)->measured)
        snprintf(name->unit, sizeof(name->unit), "FS");
    plot_channel_level(name, "power spectral density", !s->linear, "²/Hz", level);
    snprintf(p->captions[c], PLOT_TEXT_SIZE, "%s: %s", name->caption, level);

    plot_panel *panel = &p->panels[c];
    *panel = (plot_panel){ .points = p->points[c], .n_points = list_points(s, view, c, p->points[c]) };
    panel->y = level_axis(s, view, panel);
    panel->y.length = p->count == 1 ? 440 : p->count <= 3 ? 260 : 140;
}

static void take_notes(const psd_spectrum *s, int shown, plot_notes *notes)
{
    const gsig_welch_params *p = &s->params;
    char time[PLOT_LABEL_SIZE], rate[PLOT_LABEL_SIZE], bin[PLOT_LABEL_SIZE];
    plot_format_quantity(PLOT_SECONDS, (double)s->frames / s->rate, 4, time);
    plot_format_quantity(PLOT_HERTZ, s->rate, 7, rate);
    plot_format_quantity(PLOT_HERTZ, s->rate / (double)p->nperseg, 3, bin);
    if (shown < s->channels)
        plot_note(notes, "the first %d of %d channels", shown, s->channels);
    plot_note(notes, "%s at %s", time, rate);
    plot_note(notes, "Welch's method, %s window of %" PRId64 " (%s a bin), hop %" PRId64, p->window, p->nperseg, bin,
              p->hop);
    plot_note(notes, "mean of %" PRId64, (s->frames - p->nperseg) / p->hop + 1);
}

static void draw(plot_figure *figure, const page *p, const psd_spectrum *s, const psd_view *view, const char *title)
{
    const char *captions[PSD_MAX_PANELS];
    plot_notes notes = { .count = 0 };
    for (int c = 0; c < p->count; c++)
        captions[c] = p->captions[c];
    take_notes(s, p->count, &notes);
    const plot_axis x = { .name = "Frequency",
                          .quantity = PLOT_HERTZ,
                          .scale = view->scale,
                          .lo = view->lo,
                          .hi = view->hi,
                          .length = WIDTH };
    plot_graph_draw(figure, &(plot_graph){ .x = x,
                                           .panels = p->panels,
                                           .captions = captions,
                                           .n_panels = p->count,
                                           .title = title,
                                           .notes = notes.lines,
                                           .n_notes = notes.count });
}

gsig_status psd_write_picture(const psd_spectrum *s, const psd_view *view, gsig_output *output)
{
    page *p = calloc(1, sizeof(*p));
    if (!p)
        return plot_fail_memory();
    p->count = s->channels < PSD_MAX_PANELS ? s->channels : PSD_MAX_PANELS;
    if (p->count < s->channels)
        cli_warn("%s: the picture shows the first %d of %d channels", s->name, p->count, s->channels);
    for (int c = 0; c < p->count; c++)
        fill_panel(p, s, view, c);

    char title[PLOT_TEXT_SIZE];
    plot_text_clean(view->title, title);
    plot_palette palette;
    plot_palette_make_inks(view->light, &palette);
    plot_figure figure = { .palette = &palette };
    figure.status = plot_channel_fonts(title, p->names, p->count, &figure.fonts);
    if (!figure.status)
        draw(&figure, p, s, view, title);
    const gsig_status status = plot_figure_finish(&figure, view->svg, output);
    free(p);
    return status;
}
