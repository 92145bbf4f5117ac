/* From a sonogram's columns to its picture: the range of the colours, the axes and the footer. */
#include "spectrogram.h"

#include "plot/common.h"
#include "plot/heatmap.h"
#include "plot/parallel.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_NOTES 8
#define HEADROOM  7.0F      /* dB: full-scale input can read up to 6 dB high, as a square wave or a constant does */
#define SILENCE   (-370.0F) /* dB: zero power reads as the smallest float */
#define TILE      64        /* pixels a side that are turned from columns into rows at a time: a cache line */
#define LANES     256
#define MIN_POWER 1e-30F /* below it a peak is no top for the colours */
#define HUGE_PAGE ((size_t)2 << 20)

typedef struct colour_range {
    double lo, hi; /* at the outer edges of the first colour and the last */
    float peak;    /* of the finite levels */
    int64_t missing;
} colour_range;

typedef struct colouring {
    const spectrogram_picture *picture;
    const colour_range *range;
    uint8_t *pixels; /* (channels, rows from the top, columns) */
} colouring;

typedef struct footer {
    char texts[MAX_NOTES][192];
    const char *notes[MAX_NOTES];
    int count;
} footer;

static size_t column_size(const spectrogram_picture *picture)
{
    return gsig_format_frame_size(gsig_op_output_format(picture->op)) / sizeof(float);
}

gsig_status spectrogram_picture_reserve(spectrogram_picture *picture, int64_t columns)
{
    /* Huge pages spare a thousand page faults, a twentieth of the time of a short job. */
    const size_t size = ((size_t)columns * column_size(picture) * sizeof(float) / HUGE_PAGE + 1) * HUGE_PAGE;
    picture->levels = aligned_alloc(HUGE_PAGE, size);
    if (!picture->levels)
        return plot_fail_memory();
    madvise(picture->levels, size, MADV_HUGEPAGE);
    return GSIG_OK;
}

gsig_status spectrogram_picture_append(void *picture, const gsig_block *block)
{
    spectrogram_picture *p = picture;
    memcpy(p->levels + p->width * column_size(p), block->data, (size_t)block->frames * column_size(p) * sizeof(float));
    p->width += (int)block->frames;
    return GSIG_OK;
}

static bool is_linear(const spectrogram_plan *plan)
{
    return plan->analysis.units == GSIG_UNITS_POWER;
}

static bool is_density(const spectrogram_plan *plan)
{
    return plan->analysis.scaling == GSIG_SCALING_DENSITY;
}

/* A peak for each of LANES columns of the data lets the loop vectorise. */
static void survey(const float *levels, size_t count, colour_range *range)
{
    float peaks[LANES];
    int missing = 0;
    for (int lane = 0; lane < LANES; lane++)
        peaks[lane] = -FLT_MAX;
    for (size_t i = 0; i < count; i += LANES) {
        const size_t lanes = count - i < LANES ? count - i : LANES;
        for (size_t lane = 0; lane < lanes; lane++) {
            const float level = levels[i + lane], finite = level == INFINITY ? -FLT_MAX : level;
            missing += isnan(level) ? 1 : 0;
            peaks[lane] = finite > peaks[lane] ? finite : peaks[lane];
        }
    }
    range->missing = missing;
    range->peak = -FLT_MAX;
    for (int lane = 0; lane < LANES; lane++)
        range->peak = fmaxf(range->peak, peaks[lane]);
}

/* dBFS keeps one scale, so that pictures compare. Other levels have no natural top, and take it from the peak. */
static colour_range choose_range(const spectrogram_picture *picture)
{
    const spectrogram_plan *plan = picture->plan;
    colour_range range = { .hi = plan->top };
    survey(picture->levels, picture->width * column_size(picture), &range);
    if (is_linear(plan)) {
        range.hi = !isnan(plan->top) ? pow(10, plan->top / 10) : range.peak > MIN_POWER ? range.peak : 1;
        return range;
    }
    if (isnan(plan->top))
        range.hi = range.peak > (is_density(plan) ? SILENCE : HEADROOM) ? 10 * ceil(range.peak / 10.0) : 0;
    range.lo = range.hi - plan->range;
    return range;
}

static void quantise(const float *restrict levels, size_t count, const colour_range *range, uint8_t *restrict colours)
{
    const float lo = (float)range->lo, scale = (float)(PLOT_LEVELS / (range->hi - range->lo));
    const float last = PLOT_LEVELS - 1;
    for (size_t i = 0; i < count; i++) {
        const float exact = (levels[i] - lo) * scale, above = exact > 0 ? exact : 0;
        const int colour = (int)(above < last ? above : last);
        colours[i] = (uint8_t)(isnan(exact) ? PLOT_MISSING : colour);
    }
}

/* Turns TILE columns of levels into rows of palette indices. */
static void colour_strip(void *user, int index)
{
    const colouring *c = user;
    const size_t rows = column_size(c->picture), width = (size_t)c->picture->width, left = (size_t)index * TILE;
    const size_t height = (size_t)gsig_op_output_format(c->picture->op)->bins;
    const size_t across = width - left < TILE ? width - left : TILE;
    for (size_t bottom = 0; bottom < rows; bottom += TILE) {
        const size_t up = rows - bottom < TILE ? rows - bottom : TILE;
        uint8_t tile[TILE][TILE];
        for (size_t x = 0; x < across; x++)
            quantise(c->picture->levels + (left + x) * rows + bottom, up, c->range, tile[x]);
        for (size_t y = 0; y < up; y++) {
            const size_t channel = (bottom + y) / height, bin = (bottom + y) % height;
            uint8_t *row = c->pixels + ((channel + 1) * height - 1 - bin) * width + left;
            for (size_t x = 0; x < across; x++)
                row[x] = tile[x][y];
        }
    }
}

__attribute__((format(printf, 2, 3))) static void add_note(footer *f, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(f->texts[f->count], sizeof(f->texts[0]), format, args);
    va_end(args);
    f->notes[f->count] = f->texts[f->count];
    f->count++;
}

static const char *level_name(const spectrogram_plan *plan)
{
    if (is_linear(plan))
        return is_density(plan) ? "Density, FS²/Hz" : "Amplitude², FS²";
    return is_density(plan) ? "Density (dB/Hz)" : "Level (dBFS)";
}

static void write_footer(const spectrogram_picture *picture, const colour_range *range, footer *f)
{
    const spectrogram_plan *plan = picture->plan;
    const gsig_sonogram_info *info = gsig_sonogram_describe(picture->op);
    const double rate = gsig_op_input_format(picture->op)->rate;
    char text[PLOT_LABEL_SIZE];

    plot_format_quantity(PLOT_HERTZ, rate, 7, text);
    add_note(f, "%s", text);
    plot_format_quantity(PLOT_SECONDS, info->duration, 4, text);
    add_note(f, "%s", text);
    plot_format_quantity(PLOT_SECONDS, (double)info->nperseg / rate, 3, text);
    add_note(f, "%s window of %" PRId64 " (%s), hop %" PRId64, plan->window, info->nperseg, text, info->hop);
    plot_format_quantity(PLOT_HERTZ, rate / (double)info->nfft, 3, text);
    add_note(f, "FFT %" PRId64 " (%s a bin)", info->nfft, text);
    if (plan->analysis.detrend != GSIG_DETREND_NONE)
        add_note(f, "%s removed", plan->analysis.detrend == GSIG_DETREND_LINEAR ? "linear trend" : "mean");
    add_note(f, "%s pooling", plan->analysis.pool == GSIG_POOL_MAX ? "max" : "mean");

    if (is_linear(plan) && range->peak > 0) {
        add_note(f, "peak %.3g", range->peak);
    } else if (!is_linear(plan) && range->peak > SILENCE) {
        plot_format_fixed(range->peak, 1, text);
        add_note(f, "peak %s %s", text, is_density(plan) ? "dB/Hz" : "dBFS");
    }
    if (range->missing)
        add_note(f, "NaN in a colour off the scale");
}

static plot_heatmap describe(const spectrogram_picture *picture, const colour_range *range)
{
    const spectrogram_plan *plan = picture->plan;
    const gsig_sonogram_info *info = gsig_sonogram_describe(picture->op);
    const gsig_format *format = gsig_op_output_format(picture->op);
    return (plot_heatmap){
        .panels = format->channels,
        .panel_name = "Channel",
        .first_number = plan->channel == GSIG_AUTO ? 1 : (int)plan->channel + 1,
        .x = { .name = "Time",
               .quantity = PLOT_SECONDS,
               .lo = info->start,
               .hi = info->start + info->duration,
               .length = picture->width },
        .y = { .name = "Frequency",
               .quantity = PLOT_HERTZ,
               .scale = plan->analysis.freq_scale,
               .lo = info->freq_lo,
               .hi = info->freq_hi,
               .length = (int)format->bins,
               .vertical = true },
        .level = { .name = level_name(plan), .lo = range->lo, .hi = range->hi, .vertical = true },
        .title = picture->title,
    };
}

gsig_status spectrogram_picture_write(const spectrogram_picture *picture, gsig_output *output)
{
    const colour_range range = choose_range(picture);
    if (range.missing)
        cli_warn("%s: NaN or infinite samples reach %" PRId64 " pixels, which are drawn in a colour off the scale",
                 picture->input, range.missing);
    uint8_t *pixels = malloc(picture->width * column_size(picture));
    if (!pixels)
        return plot_fail_memory();
    plot_parallel((picture->width + TILE - 1) / TILE, colour_strip, &(colouring){ picture, &range, pixels });

    footer f = { .count = 0 };
    write_footer(picture, &range, &f);
    plot_heatmap map = describe(picture, &range);
    map.pixels = pixels;
    map.notes = f.notes;
    map.n_notes = f.count;

    plot_figure figure = { .palette = &picture->plan->palette, .fonts = picture->fonts };
    (picture->plan->raw ? plot_heatmap_draw_raw : plot_heatmap_draw)(&figure, &map);
    const gsig_status status =
        (picture->plan->type == SPECTROGRAM_SVG ? plot_write_svg : plot_write_png)(&figure, output);
    plot_figure_free(&figure);
    free(pixels);
    return status ? status : gsig_output_commit(output);
}
