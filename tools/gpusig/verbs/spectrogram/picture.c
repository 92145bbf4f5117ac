/* Draws a sonogram's columns as a picture, with its colours, axes and footer. */
#include "verbs/spectrogram/spectrogram.h"

#include "plot/common.h"
#include "plot/heatmap.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define TILE      64 /* the side, in pixels, of the tiles that are transposed: a cache line */
#define HUGE_PAGE ((size_t)2 << 20)

typedef struct colouring {
    const spectrogram_picture *picture;
    const spectrogram_range *ranges; /* for each panel */
    uint8_t *pixels;                 /* (channels, rows from the top, columns) */
} colouring;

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

static void quantise(const float *restrict levels, size_t count, const spectrogram_range *range,
                     uint8_t *restrict colours)
{
    const float lo = (float)range->lo, scale = (float)(PLOT_LEVELS / (range->hi - range->lo));
    const float last = PLOT_LEVELS - 1;
    for (size_t i = 0; i < count; i++) {
        const float exact = (levels[i] - lo) * scale, above = exact > 0 ? exact : 0;
        const int colour = (int)(above < last ? above : last);
        colours[i] = (uint8_t)(isnan(exact) ? PLOT_MISSING : colour);
    }
}

/* Turns TILE columns of one panel's levels into rows of palette indices. */
static void colour_strip(void *user, int index)
{
    const colouring *c = user;
    const gsig_format *format = gsig_op_output_format(c->picture->op);
    const size_t rows = column_size(c->picture), width = (size_t)c->picture->width, height = (size_t)format->bins;
    const size_t channel = (size_t)(index % format->channels), left = (size_t)(index / format->channels) * TILE;
    const size_t across = width - left < TILE ? width - left : TILE;
    for (size_t bottom = 0; bottom < height; bottom += TILE) {
        const size_t up = height - bottom < TILE ? height - bottom : TILE;
        uint8_t tile[TILE][TILE];
        for (size_t x = 0; x < across; x++)
            quantise(c->picture->levels + (left + x) * rows + channel * height + bottom, up, &c->ranges[channel],
                     tile[x]);
        for (size_t y = 0; y < up; y++) {
            uint8_t *row = c->pixels + ((channel + 1) * height - 1 - bottom - y) * width + left;
            for (size_t x = 0; x < across; x++)
                row[x] = tile[x][y];
        }
    }
}

static void name_levels(const spectrogram_picture *picture, const plot_channel *channel, char name[PLOT_LEVEL_SIZE])
{
    static const char *const full_scale[2][2] = { { "Level (dBFS)", "Density (dB/Hz)" },
                                                  { "Amplitude², FS²", "Density, FS²/Hz" } };
    const bool linear = is_linear(picture->plan), density = is_density(picture->plan);
    if (!picture->measured)
        snprintf(name, PLOT_LEVEL_SIZE, "%s", full_scale[linear][density]);
    else if (density)
        plot_channel_level(channel, "Density", !linear, "²/Hz", name);
    else
        plot_channel_level(channel, linear ? "Amplitude²" : "Amplitude", !linear, linear ? "²" : "", name);
}

static void note_peak(const spectrogram_picture *picture, float peak, plot_notes *notes)
{
    const char *unit = picture->measured ? "dB" : is_density(picture->plan) ? "dB/Hz" : "dBFS";
    char text[PLOT_LABEL_SIZE];
    if (picture->own_colours && gsig_op_output_format(picture->op)->channels > 1) {
        plot_note(notes, "a colour scale for each panel");
    } else if (is_linear(picture->plan) && peak > 0) {
        plot_note(notes, "peak %.3g", peak);
    } else if (!is_linear(picture->plan) && peak > spectrogram_silence(picture)) {
        plot_format_fixed(peak, 1, text);
        plot_note(notes, "peak %s %s", text, unit);
    }
}

static void note_settings(const spectrogram_picture *picture, plot_notes *notes)
{
    const spectrogram_plan *plan = picture->plan;
    const gsig_sonogram_info *info = gsig_sonogram_describe(picture->op);
    const double rate = gsig_op_input_format(picture->op)->rate;
    char text[PLOT_LABEL_SIZE];

    plot_format_quantity(PLOT_HERTZ, rate, 7, text);
    plot_note(notes, "%s", text);
    plot_format_quantity(PLOT_HERTZ, picture->center, 10, text);
    if (picture->center != 0)
        plot_note(notes, plan->analysis.freq_scale == GSIG_FREQ_LINEAR ? "centre %s" : "frequencies above %s", text);
    plot_format_quantity(PLOT_SECONDS, info->duration, 4, text);
    plot_note(notes, "%s", text);
    plot_format_quantity(PLOT_SECONDS, (double)info->nperseg / rate, 3, text);
    plot_note(notes, "%s window of %" PRId64 " (%s), hop %" PRId64, plan->window, info->nperseg, text, info->hop);
    plot_format_quantity(PLOT_HERTZ, rate / (double)info->nfft, 3, text);
    plot_note(notes, "FFT %" PRId64 " (%s a bin)", info->nfft, text);
    if (picture->detrend != GSIG_DETREND_NONE)
        plot_note(notes, "%s removed", picture->detrend == GSIG_DETREND_LINEAR ? "linear trend" : "mean");
    plot_note(notes, "%s pooling", plan->analysis.pool == GSIG_POOL_MAX ? "max" : "mean");
}

static plot_heatmap describe(const spectrogram_picture *picture)
{
    const gsig_freq_scale scale = picture->plan->analysis.freq_scale;
    const gsig_sonogram_info *info = gsig_sonogram_describe(picture->op);
    const gsig_format *format = gsig_op_output_format(picture->op);
    const double center = scale == GSIG_FREQ_LINEAR ? picture->center : 0;
    return (plot_heatmap){
        .panels = format->channels,
        .own_bars = picture->own_colours,
        .x = { .name = "Time",
               .quantity = PLOT_SECONDS,
               .lo = info->start,
               .hi = info->start + info->duration,
               .length = picture->width },
        .y = { .name = "Frequency",
               .quantity = PLOT_HERTZ,
               .scale = scale,
               .lo = center + info->freq_lo,
               .hi = center + info->freq_hi,
               .length = (int)format->bins,
               .vertical = true },
        .title = picture->title,
    };
}

static void draw(plot_figure *figure, const colouring *c, bool missing)
{
    const spectrogram_picture *picture = c->picture;
    plot_notes notes = { .count = 0 };
    note_settings(picture, &notes);
    note_peak(picture, c->ranges[0].peak, &notes);
    if (missing)
        plot_note(&notes, "NaN in a colour off the scale");

    plot_heatmap map = describe(picture);
    plot_layer layers[SPECTROGRAM_MAX_PANELS];
    char names[SPECTROGRAM_MAX_PANELS][PLOT_LEVEL_SIZE];
    for (int i = 0; i < map.panels; i++) {
        name_levels(picture, &picture->channels[i], names[i]);
        if (map.own_bars && c->ranges[i].peak <= (is_linear(picture->plan) ? 0 : spectrogram_silence(picture)))
            snprintf(names[i], sizeof(names[i]), "No power to draw");
        layers[i].caption = picture->channels[i].caption;
        layers[i].level = (plot_axis){ .name = names[i],
                                       .quantity = map.own_bars ? PLOT_VALUE : PLOT_NUMBER,
                                       .lo = c->ranges[i].lo,
                                       .hi = c->ranges[i].hi,
                                       .vertical = true };
    }
    map.layers = layers;
    map.pixels = c->pixels;
    map.notes = notes.lines;
    map.n_notes = notes.count;
    (picture->plan->raw ? plot_heatmap_draw_raw : plot_heatmap_draw)(figure, &map);
}

gsig_status spectrogram_picture_write(const spectrogram_picture *picture, gsig_output *output)
{
    spectrogram_range ranges[SPECTROGRAM_MAX_PANELS];
    const int64_t missing = spectrogram_choose_ranges(picture, ranges);
    if (missing)
        cli_warn("%s: NaN or infinite samples reach %" PRId64 " pixels, which are drawn in a colour off the scale",
                 picture->input, missing);
    colouring c = { picture, ranges, malloc(picture->width * column_size(picture)) };
    if (!c.pixels)
        return plot_fail_memory();
    gsig_parallel_for((picture->width + TILE - 1) / TILE * gsig_op_output_format(picture->op)->channels, PLOT_THREADS,
                      colour_strip, &c);

    plot_figure figure = { .palette = &picture->plan->palette, .fonts = picture->fonts };
    draw(&figure, &c, missing > 0);
    const gsig_status status =
        (picture->plan->type == SPECTROGRAM_SVG ? plot_write_svg : plot_write_png)(&figure, output);
    plot_figure_free(&figure);
    free(c.pixels);
    return status ? status : gsig_output_commit(output);
}
