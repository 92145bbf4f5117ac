/* The page of filter --plot. A row is a channel: a strip of time for each stage, one above the other, and beside them
 * both spectra in one panel. All distances are in pixels. */
#include "verbs/filter/plot/measurements.h"

#include "plot/common.h"
#include "plot/graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define CAPTION_HEIGHT 32 /* above each row */
#define CAPTION_RISE   8
#define LABELS_HEIGHT  18 /* under each row */
#define STRIP_GAP      14
#define COLUMN_GAP     30
#define FOOTER_GAP     8
#define KEY_WIDTH      84 /* of an entry in the legend */
#define SWATCH_WIDTH   20
#define THIN           1.0  /* the width of a line through an envelope */
#define DOT            5.0  /* of a line through a single sample */
#define BROAD          2.5  /* of the input's spectrum */
#define NARROW         1.25 /* of the output's spectrum */
#define SPARSE         180  /* frames, up to which the line is a plain curve */
#define GAP_TONE       (PLOT_PAPER + 5)

static const char *const stage_names[STAGES] = { "Before", "After" };

typedef struct row {
    plot_axis values[STAGES], density;
    plot_ticks value_ticks[STAGES], density_ticks;
    bool start_cut;
} row;

typedef struct page {
    filter_picture *picture;
    plot_figure figure;
    row rows[FILTER_PLOT_ROWS];
    plot_ticks time[FILTER_PLOT_ROWS], frequency[FILTER_PLOT_ROWS]; /* for each part */
    int strip_height, time_x, spectrum_x;
} page;

static uint8_t ink_of(plot_stage stage)
{
    return stage == BEFORE ? (uint8_t)(plot_ink(2) - PLOT_SHADES / 3) : plot_ink(0);
}

static int row_height(const page *p)
{
    return STAGES * p->strip_height + STRIP_GAP;
}

static void make_ticks(page *p, plot_axis axis, plot_ticks *ticks)
{
    if (!p->figure.status)
        p->figure.status = plot_ticks_make(&axis, p->figure.fonts, ticks);
}

static bool has_power(const channel_trace *trace)
{
    for (int i = 0; i < trace->n_spectrum; i++)
        if (isfinite(trace->spectrum[i].y))
            return true;
    return false;
}

static void scale_row(page *p, const plot_part *part, int index)
{
    channel_trace *before = &p->picture->traces[BEFORE][index], *after = &p->picture->traces[AFTER][index];
    row *r = &p->rows[index];
    channel_trace_connect(before, part->rates[BEFORE]);
    if (part->rates[AFTER] > 0)
        channel_trace_connect(after, part->rates[AFTER]);
    r->start_cut = filter_plot_value_axes(before, after, r->values);
    for (plot_stage s = BEFORE; s < STAGES; s++) {
        r->values[s].name = stage_names[s];
        r->values[s].length = p->strip_height;
        make_ticks(p, r->values[s], &r->value_ticks[s]);
        if (!p->picture->traces[s][index].n_line)
            r->value_ticks[s].count = 0;
    }
    r->density = filter_plot_density_axis(before, after);
    r->density.name = "";
    r->density.length = row_height(p);
    make_ticks(p, r->density, &r->density_ticks);
    if (!has_power(before) && !has_power(after))
        r->density_ticks.count = 0;
}

/* The widest labels of all rows place the columns, so that the columns line up. */
static void lay_out(page *p)
{
    const filter_picture *picture = p->picture;
    p->strip_height = picture->rows == 1 ? 190 : picture->rows <= 3 ? 120 : 84;
    int overhang = 0, values = 0, densities = 0;
    for (int i = 0; i < picture->n_parts; i++) {
        const plot_part *part = &picture->parts[i];
        make_ticks(p, filter_plot_time_axis(part), &p->time[i]);
        make_ticks(p, filter_plot_frequency_axis(part), &p->frequency[i]);
        overhang = MAX(overhang, MAX(p->time[i].widest, p->frequency[i].widest) / 2);
        for (int c = 0; c < part->rows; c++)
            scale_row(p, part, part->first_row + c);
    }
    for (const row *r = p->rows; r < p->rows + picture->rows; r++) {
        values = MAX(values, MAX(r->value_ticks[BEFORE].widest, r->value_ticks[AFTER].widest));
        densities = MAX(densities, r->density_ticks.widest);
    }
    for (row *r = p->rows; r < p->rows + picture->rows; r++)
        r->value_ticks[BEFORE].widest = r->value_ticks[AFTER].widest = values;
    p->time_x = PLOT_MARGIN + plot_axis_depth(p->rows[0].value_ticks);
    p->spectrum_x = p->time_x + TIME_WIDTH + COLUMN_GAP + MAX(densities, 2 * overhang - COLUMN_GAP / 2);
    p->figure.width = p->spectrum_x + SPECTRUM_WIDTH + overhang + PLOT_MARGIN;
}

static void draw_axes(plot_figure *figure, plot_box box, const plot_ticks *x, const plot_ticks *y)
{
    plot_frame(figure, box);
    plot_marks(figure, box, PLOT_BOTTOM, x);
    plot_marks(figure, box, PLOT_LEFT, y);
    plot_labels(figure, box, PLOT_LEFT, y);
}

static void say_within(plot_figure *figure, plot_box box, const char *text)
{
    plot_add(figure, (plot_item){ .box = { .x = box.x + box.width / 2, .y = box.y + box.height / 2 - 4 },
                                  .text = text,
                                  .style = PLOT_LABEL,
                                  .colour = PLOT_FAINT,
                                  .anchor = PLOT_MIDDLE });
}

/* A band for each run of cells from a gap to the next sample, so that one missing sample in a day shows. */
static void draw_gaps(plot_figure *figure, plot_box box, const time_cell *cells)
{
    for (int begin = 0, end = 1; begin < TIME_CELLS; begin = end++) {
        if (!cells[begin].gap)
            continue;
        while (end < TIME_CELLS && (cells[end].gap || !cells[end].filled))
            end++;
        const int left = begin * box.width / TIME_CELLS, right = (end * box.width + TIME_CELLS - 1) / TIME_CELLS;
        plot_add(figure, (plot_item){ .box = { box.x + left, box.y, right - left, box.height },
                                      .colour = right - left > 2 ? GAP_TONE : PLOT_FAINT });
    }
}

static void draw_strip(page *p, int part_index, int index, plot_stage stage, plot_box box)
{
    const plot_part *part = &p->picture->parts[part_index];
    channel_trace *trace = &p->picture->traces[stage][index];
    const plot_ticks *y = &p->rows[index].value_ticks[stage];
    const plot_axis x = filter_plot_time_axis(part);
    const double stroke = trace->n_line == 2 ? DOT : trace->n_line <= 2 * SPARSE ? PLOT_CURVE_WIDTH : THIN;
    plot_grid(&p->figure, box, &p->time[part_index], y);
    draw_gaps(&p->figure, box, trace->cells);
    plot_curve(&p->figure, &x, &(plot_panel){ p->rows[index].values[stage], trace->line, trace->n_line },
               (plot_item){ .box = box, .colour = ink_of(stage), .stroke = stroke });
    if (!trace->n_line)
        say_within(&p->figure, box, "no samples");
    draw_axes(&p->figure, box, &p->time[part_index], y);
    plot_axis_title(&p->figure, box, PLOT_LEFT, y);
}

/* The input's line is the wider, so that it shows on both sides of an output that follows it. */
static void draw_spectra(page *p, int part_index, int index, plot_box box)
{
    const plot_axis x = filter_plot_frequency_axis(&p->picture->parts[part_index]);
    const row *r = &p->rows[index];
    plot_grid(&p->figure, box, &p->frequency[part_index], &r->density_ticks);
    for (plot_stage s = BEFORE; s < STAGES; s++) {
        channel_trace *trace = &p->picture->traces[s][index];
        plot_curve(&p->figure, &x, &(plot_panel){ r->density, trace->spectrum, trace->n_spectrum },
                   (plot_item){ .box = box, .colour = ink_of(s), .stroke = s == BEFORE ? BROAD : NARROW });
    }
    if (!r->density_ticks.count)
        say_within(&p->figure, box, p->picture->traces[BEFORE][index].n_spectrum ? "no power" : "too few samples");
    draw_axes(&p->figure, box, &p->frequency[part_index], &r->density_ticks);
}

static void draw_captions(page *p, const plot_part *part, int index, int y)
{
    plot_channel channel = p->picture->names[index];
    char text[PLOT_TEXT_SIZE];
    plot_item item = { .box = { .x = p->time_x, .y = y }, .text = text, .style = PLOT_CAPTION, .colour = PLOT_INK };
    snprintf(text, sizeof(text), part->two_sided ? "%s, magnitude" : "%s", channel.caption);
    const plot_item remark = { .box = { .x = p->time_x + TIME_WIDTH, .y = y },
                               .text = "the filter's start-up runs off the scale",
                               .style = PLOT_NOTE,
                               .colour = PLOT_FAINT,
                               .anchor = PLOT_END };
    const int taken = p->rows[index].start_cut ? plot_caption(&p->figure, remark, TIME_WIDTH) + COLUMN_GAP : 0;
    plot_caption(&p->figure, item, TIME_WIDTH - taken);

    if (!*channel.unit && !p->picture->measured)
        snprintf(channel.unit, sizeof(channel.unit), "FS");
    plot_channel_level(&channel, "Power spectral density", true, part->has_rate ? "²/Hz" : "²·frame", text);
    item.box.x = p->spectrum_x;
    item.style = PLOT_LABEL;
    item.colour = PLOT_PLAIN;
    plot_caption(&p->figure, item, SPECTRUM_WIDTH);
}

/* Returns the y under what it drew. */
static int draw_part(page *p, int part_index, int y)
{
    const plot_part *part = &p->picture->parts[part_index];
    plot_box strip = { p->time_x, 0, TIME_WIDTH, p->strip_height },
             panel = { p->spectrum_x, 0, SPECTRUM_WIDTH, row_height(p) };
    for (int index = part->first_row; index < part->first_row + part->rows; index++) {
        strip.y = panel.y = y + CAPTION_HEIGHT;
        draw_captions(p, part, index, strip.y - CAPTION_RISE);
        draw_strip(p, part_index, index, BEFORE, strip);
        strip.y += strip.height + STRIP_GAP;
        draw_strip(p, part_index, index, AFTER, strip);
        draw_spectra(p, part_index, index, panel);
        plot_labels(&p->figure, strip, PLOT_BOTTOM, &p->time[part_index]);
        plot_labels(&p->figure, panel, PLOT_BOTTOM, &p->frequency[part_index]);
        y = panel.y + panel.height + LABELS_HEIGHT;
    }
    plot_axis_title(&p->figure, strip, PLOT_BOTTOM, &p->time[part_index]);
    plot_axis_title(&p->figure, panel, PLOT_BOTTOM, &p->frequency[part_index]);
    return panel.y + panel.height + plot_axis_depth(&p->time[part_index]);
}

/* The title, and under it the chain and the legend. Returns the y under them. */
static int draw_head(page *p, const char *title)
{
    const int y = plot_title(&p->figure, p->time_x, PLOT_MARGIN, title) + 15;
    const int legend_x = p->spectrum_x + SPECTRUM_WIDTH - STAGES * KEY_WIDTH + SWATCH_WIDTH;
    char chain[PLOT_TEXT_SIZE + 1]; /* one byte over the limit, so that longer text is cut with an ellipsis */
    snprintf(chain, sizeof(chain), "%s%s", p->picture->chain, p->picture->zero_phase ? ", at zero phase" : "");
    plot_item text = { .box = { .x = p->time_x, .y = y }, .text = chain, .style = PLOT_LABEL, .colour = PLOT_PLAIN };
    plot_caption(&p->figure, text, legend_x - p->time_x - COLUMN_GAP);
    for (plot_stage s = BEFORE; s < STAGES; s++) {
        const plot_box swatch = { legend_x + (int)s * KEY_WIDTH, y - 6, SWATCH_WIDTH, 3 };
        plot_add(&p->figure, (plot_item){ .box = swatch, .colour = ink_of(s) });
        text.box.x = swatch.x + swatch.width + 6;
        text.text = stage_names[s];
        plot_add(&p->figure, text);
    }
    return y + 4;
}

static void note_part(const plot_part *part, plot_notes *notes)
{
    const int64_t *segments = part->segments;
    char in[PLOT_LABEL_SIZE], out[PLOT_LABEL_SIZE], bin[PLOT_LABEL_SIZE], time[PLOT_LABEL_SIZE];
    plot_format_quantity(PLOT_HERTZ, part->rates[BEFORE], 7, in);
    plot_format_quantity(PLOT_HERTZ, part->rates[AFTER], 7, out);
    plot_format_quantity(PLOT_HERTZ, part->rates[BEFORE] / fmax((double)segments[BEFORE], 1), 3, bin);
    plot_format_quantity(PLOT_SECONDS, (double)part->frames / part->rates[BEFORE], 4, time);
    if (!part->has_rate)
        plot_note(notes, "%" PRId64 " frames with no rate, segments of %" PRId64, part->frames, segments[BEFORE]);
    else if (part->rates[AFTER] > 0 && part->rates[AFTER] != part->rates[BEFORE])
        plot_note(notes, "%s at %s, segments of %" PRId64 " (%s a bin); after, %s and %" PRId64, time, in,
                  segments[BEFORE], bin, out, segments[AFTER]);
    else
        plot_note(notes, "%s at %s, segments of %" PRId64 " (%s a bin)", time, in, segments[BEFORE], bin);
    if (part->two_sided && isfinite(part->center)) {
        plot_format_quantity(PLOT_HERTZ, part->center, 10, in);
        plot_note(notes, "0 Hz of the input is %s", in);
    }
}

static void note_gaps(const filter_picture *picture, plot_notes *notes)
{
    bool gaps = false, bridged = false;
    for (plot_stage s = BEFORE; s < STAGES; s++) {
        for (const channel_trace *t = picture->traces[s]; t < picture->traces[s] + picture->rows; t++) {
            bridged |= t->bridged;
            for (int i = 0; i < TIME_CELLS; i++)
                gaps |= t->cells[i].gap;
        }
    }
    if (gaps)
        plot_note(notes, "gaps are grey; spectra %s",
                  bridged ? "bridge them with lines where they are many" : "leave out the segments that hold one");
}

static void draw(page *p, const char *title)
{
    const filter_picture *picture = p->picture;
    plot_notes notes = { .count = 0 };
    if (picture->channels > picture->rows)
        plot_note(&notes, "the first %d of %" PRId64 " channels", picture->rows, picture->channels);
    plot_note(&notes, "Welch's method, Hann window, half overlap");
    note_gaps(picture, &notes);

    int y = draw_head(p, title);
    for (int i = 0; i < picture->n_parts; i++) {
        y = draw_part(p, i, y);
        note_part(&picture->parts[i], &notes);
    }
    p->figure.height = plot_footer(&p->figure, p->time_x, y + FOOTER_GAP, notes.lines, notes.count) + PLOT_MARGIN;
}

gsig_status filter_picture_write(filter_picture *picture, bool svg, gsig_output *output)
{
    char title[PLOT_TEXT_SIZE];
    plot_text_clean(picture->title, title);
    plot_palette palette;
    plot_palette_make_inks(true, &palette);
    page p = { .picture = picture, .figure.palette = &palette };

    p.figure.status = plot_channel_fonts(title, picture->names, picture->rows, &p.figure.fonts);
    lay_out(&p);
    if (!p.figure.status)
        draw(&p, title);
    const gsig_status status = plot_figure_finish(&p.figure, svg, output);

    for (int i = 0; i < FILTER_PLOT_ROWS; i++) {
        free(p.time[i].ticks);
        free(p.frequency[i].ticks);
        free(p.rows[i].value_ticks[BEFORE].ticks);
        free(p.rows[i].value_ticks[AFTER].ticks);
        free(p.rows[i].density_ticks.ticks);
    }
    return status;
}
