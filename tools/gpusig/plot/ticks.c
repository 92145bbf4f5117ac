/* An axis that is nearly straight takes one round step. A log or mel axis takes the roundest values that fit. */
#include "plot/ticks.h"

#include "plot/common.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Minimum distances, in pixels. */
#define PITCH_ACROSS 64 /* between labels on a horizontal axis */
#define PITCH_UP     28 /* on a vertical axis */
#define PITCH_TIGHT  15 /* on a vertical axis that would otherwise have too few labels */
#define PITCH_MINOR  5
#define LABEL_GAP    20

#define SLACK     1e-6 /* of a step or a pixel: a tick this near an end is on it */
#define MAX_BEND  5    /* an axis is curved if its scale varies by more than this factor */
#define MINUTE    60.0
#define HOUR      3600.0
#define DAY       86400.0
#define MANY_DAYS (3 * DAY) /* a longer span is not counted in hours */

typedef struct unit {
    double size; /* in seconds or hertz */
    int fields;  /* 2 for m:ss, 3 for h:mm:ss, else 0 */
    char name[24];
    char suffix[16]; /* follows each label but zero */
} unit;

typedef struct step {
    double size;
    int parts; /* how many parts the minor ticks cut it into */
} step;

static int decade_of(double value)
{
    return value > 0 ? (int)floor(log10(value) + 1e-9) : 0;
}

/* The power of 1000 at or below `value`, with its SI prefix. */
static unit prefixed(double value, const char *name)
{
    static const char *const prefixes[] = { "p", "n", "µ", "m", "", "k", "M", "G", "T" };
    const int power = (int)fmin(fmax(floor(decade_of(value) / 3.0), -4), 4);
    unit u = { .size = pow(1000, power) };
    snprintf(u.name, sizeof(u.name), "%s%s", prefixes[power + 4], name);
    return u;
}

/* A narrow band far from zero reads better as 1090.5 MHz than as 1.0905 GHz. */
static unit hertz_for(double largest, double span)
{
    const unit u = prefixed(largest >= 0.1 ? fmax(largest, 1) : largest, "Hz");
    return u.size > 1 && span < u.size / 20 && largest < 10 * u.size ? prefixed(largest / 1000, "Hz") : u;
}

/* Chooses a power of ten for labels. A small span on a large offset needs all its digits anyway, so it switches to an
 * exponent later. */
static unit value_for(double largest, double span)
{
    unit u = { .size = 1 };
    const int decade = decade_of(largest);
    if (decade < -3 || decade > (span < largest / 1000 ? 11 : 5)) {
        u.size = pow(10, decade);
        snprintf(u.suffix, sizeof(u.suffix), "e%s%d", decade < 0 ? PLOT_MINUS : "", abs(decade));
    }
    return u;
}

static unit unit_for(plot_quantity quantity, double largest, double span)
{
    if (quantity == PLOT_HERTZ)
        return hertz_for(largest, span);
    if (quantity == PLOT_VALUE)
        return value_for(largest, span);
    if (quantity == PLOT_SECONDS && span > MANY_DAYS)
        return (unit){ .size = DAY, .name = "days" };
    if (quantity == PLOT_SECONDS)
        return largest >= HOUR    ? (unit){ .size = 1, .fields = 3, .name = "h:mm:ss" }
               : largest > MINUTE ? (unit){ .size = 1, .fields = 2, .name = "m:ss" }
                                  : prefixed(largest, "s");
    if (quantity == PLOT_DEGREES)
        return (unit){ .size = 1, .name = "degrees" };
    unit u = { .size = 1 };
    const int decade = decade_of(largest);
    if (decade < -2 || decade > 4) {
        u.size = pow(10, decade);
        snprintf(u.name, sizeof(u.name), "×1e%s%d", decade < 0 ? PLOT_MINUS : "", abs(decade));
    }
    return u;
}

void plot_format_fixed(double value, int decimals, char text[PLOT_LABEL_SIZE])
{
    const bool negative = round(value * pow(10, decimals)) < 0;
    snprintf(text, PLOT_LABEL_SIZE, "%s%.*f", negative ? PLOT_MINUS : "", decimals, fabs(value));
}

static void format_in(const unit *u, double value, int decimals, char text[PLOT_LABEL_SIZE])
{
    if (!u->fields) {
        plot_format_fixed(value / u->size, *u->suffix && value == 0 ? 0 : decimals, text);
        const size_t used = strlen(text);
        snprintf(text + used, PLOT_LABEL_SIZE - used, "%s", value == 0 ? "" : u->suffix);
        return;
    }
    const double scale = pow(10, decimals), seconds = round(fabs(value) * scale) / scale;
    const double minutes = floor(seconds / MINUTE);
    const int width = decimals ? decimals + 3 : 2;
    if (u->fields == 2)
        snprintf(text, PLOT_LABEL_SIZE, "%.0f:%0*.*f", minutes, width, decimals, fmod(seconds, MINUTE));
    else
        snprintf(text, PLOT_LABEL_SIZE, "%.0f:%02.0f:%0*.*f", floor(minutes / 60), fmod(minutes, 60), width, decimals,
                 fmod(seconds, MINUTE));
}

void plot_format_quantity(plot_quantity quantity, double value, int digits, char text[PLOT_LABEL_SIZE])
{
    const unit u = unit_for(quantity, fabs(value), fabs(value));
    if (u.fields)
        format_in(&u, value, 0, text);
    else
        snprintf(text, PLOT_LABEL_SIZE, "%.*g %s", digits, value / u.size, u.name);
}

/* The smallest round step that is at least `least`. */
static step step_from(double least, const unit *u)
{
    static const step decimal[] = { { 1, 5 }, { 2, 4 }, { 5, 5 }, { 10, 5 } };
    static const step sexagesimal[] = {
        { 10, 5 },         { 15, 3 },          { 30, 6 },          { MINUTE, 6 },      { 2 * MINUTE, 4 },
        { 5 * MINUTE, 5 }, { 10 * MINUTE, 5 }, { 15 * MINUTE, 3 }, { 30 * MINUTE, 6 }, { HOUR, 6 },
        { 2 * HOUR, 4 },   { 3 * HOUR, 3 },    { 6 * HOUR, 6 },    { 12 * HOUR, 4 },   { DAY, 4 },
    };
    const bool clock = u->fields > 0;
    least *= 1 - SLACK;
    for (int i = 0; clock && least > 5 && i < COUNT(sexagesimal); i++)
        if (sexagesimal[i].size >= least)
            return sexagesimal[i];

    const double base = u->size == DAY || (clock && least > DAY) ? DAY : 1,
                 decade = base * pow(10, decade_of(least / base));
    int i = 0;
    while (i < COUNT(decimal) - 1 && decimal[i].size * decade < least)
        i++;
    return (step){ decimal[i].size * decade, decimal[i].parts };
}

static double offset_of(const plot_axis *axis, double value)
{
    return axis->length * gsig_freq_to_position(axis->scale, axis->lo, axis->hi, value);
}

/* The smallest and the largest range of values that one pixel spans. */
static void pixel_spans(const plot_axis *axis, double *least, double *most)
{
    enum { PIECES = 64 };
    *least = INFINITY;
    *most = 0;
    double from = axis->lo;
    for (int i = 1; i <= PIECES; i++) {
        const double to = gsig_freq_from_position(axis->scale, axis->lo, axis->hi, (double)i / PIECES);
        *least = fmin(*least, (to - from) * PIECES / axis->length);
        *most = fmax(*most, (to - from) * PIECES / axis->length);
        from = to;
    }
}

static void add_tick(plot_ticks *ticks, double offset, const char *label)
{
    if (ticks->count == ticks->capacity)
        return;
    plot_tick *tick = &ticks->ticks[ticks->count++];
    tick->offset = offset;
    snprintf(tick->label, sizeof(tick->label), "%s", label);
}

static int decimals_for(const unit *u, step s)
{
    return (int)fmax(-decade_of(s.size / u->size), 0);
}

static int64_t first_multiple(const plot_axis *axis, double size)
{
    return (int64_t)ceil(axis->lo / size - SLACK);
}

static int64_t last_multiple(const plot_axis *axis, double size)
{
    return (int64_t)floor(axis->hi / size + SLACK);
}

/* The pixels from one label to the next that a horizontal axis needs. The longest label is at an end. */
static int pitch_across(const plot_axis *axis, plot_fonts *fonts, const unit *u, step s)
{
    char lo[PLOT_LABEL_SIZE], hi[PLOT_LABEL_SIZE];
    format_in(u, axis->lo, decimals_for(u, s), lo);
    format_in(u, axis->hi, decimals_for(u, s), hi);
    return LABEL_GAP + plot_text_width(fonts, PLOT_LABEL, strlen(lo) > strlen(hi) ? lo : hi);
}

static step choose_step(const plot_axis *axis, plot_fonts *fonts, const unit *u, double per_pixel)
{
    if (axis->quantity == PLOT_DEGREES)
        return (step){ 90, 3 };
    const double roomy = axis->vertical ? fmax(PITCH_UP, axis->length / 14.0) : PITCH_ACROSS;
    step s = step_from(roomy * per_pixel, u);
    if (last_multiple(axis, s.size) - first_multiple(axis, s.size) < 2)
        s = step_from((axis->vertical ? PITCH_TIGHT : PITCH_ACROSS / 2) * per_pixel, u);
    while (!axis->vertical && s.size < pitch_across(axis, fonts, u, s) * per_pixel)
        s = step_from(s.size * 1.1, u);
    return s;
}

static void make_even(const plot_axis *axis, plot_fonts *fonts, const unit *u, double per_pixel, plot_ticks *ticks)
{
    step s = choose_step(axis, fonts, u, per_pixel);
    int64_t first = first_multiple(axis, s.size), last = last_multiple(axis, s.size);
    if (first > last) { /* only one label fits, and no multiple of the step is on the axis */
        s = step_from(fmax((axis->hi - axis->lo) / 4, per_pixel / 4), u);
        first = last = first_multiple(axis, s.size);
    }
    for (int64_t i = first; i <= last; i++) {
        char label[PLOT_LABEL_SIZE];
        format_in(u, (double)i * s.size, decimals_for(u, s), label);
        add_tick(ticks, offset_of(axis, (double)i * s.size), label);
    }

    const double minor = s.size / s.parts;
    if (minor >= PITCH_MINOR * per_pixel)
        for (int64_t i = first_multiple(axis, minor); i <= last_multiple(axis, minor); i++)
            if (i % s.parts)
                add_tick(ticks, offset_of(axis, (double)i * minor), "");
}

/* Adds a tick at `value` if it is on the axis and `pitch` pixels from those already there. */
static void offer(const plot_axis *axis, double value, int pitch, bool labelled, plot_ticks *ticks)
{
    const double offset = value > 0 || axis->scale != GSIG_FREQ_LOG ? offset_of(axis, value) : NAN;
    if (!(offset >= -SLACK && offset <= axis->length + SLACK))
        return;
    for (int i = 0; i < ticks->count; i++)
        if (fabs(ticks->ticks[i].offset - offset) < pitch)
            return;

    const double size = fabs(value);
    const unit u = prefixed(size >= 1e-3 ? fmax(size, 1) : size, "");
    char label[PLOT_LABEL_SIZE] = "";
    if (labelled)
        snprintf(label, sizeof(label), "%s%g%s", value < 0 ? PLOT_MINUS : "", size / u.size, u.name);
    add_tick(ticks, offset, label);
}

static void make_curved(const plot_axis *axis, double finest, plot_ticks *ticks)
{
    static const struct {
        const char *digits;
        int pitch; /* on a vertical axis; 0 is for minor ticks */
    } rounds[] = { { "1", 18 }, { "25", 18 }, { "3746", 36 }, { "234567891", 0 } };

    const int widen = axis->vertical ? 1 : 3;
    const int top = decade_of(fmax(fabs(axis->lo), fabs(axis->hi))), bottom = decade_of(finest);
    offer(axis, 0, 0, true, ticks);
    for (int r = 0; r < COUNT(rounds); r++) {
        const bool labelled = rounds[r].pitch > 0;
        const int pitch = labelled ? rounds[r].pitch * widen : PITCH_MINOR;
        for (int decade = top; decade >= bottom; decade--) {
            for (const char *digit = rounds[r].digits; *digit; digit++) {
                const double value = (*digit - '0') * pow(10, decade);
                offer(axis, value, pitch, labelled, ticks);
                offer(axis, -value, pitch, labelled, ticks);
            }
        }
    }
}

gsig_status plot_ticks_make(const plot_axis *axis, plot_fonts *fonts, plot_ticks *ticks)
{
    *ticks = (plot_ticks){ .capacity = axis->length / PITCH_MINOR + 4, .vertical = axis->vertical };
    ticks->ticks = calloc((size_t)ticks->capacity, sizeof(*ticks->ticks));
    if (!ticks->ticks)
        return plot_fail_memory();

    double least, most;
    pixel_spans(axis, &least, &most);
    const double largest = fmax(fabs(axis->lo), fabs(axis->hi));
    const bool curved = axis->scale != GSIG_FREQ_LINEAR && most > MAX_BEND * least;
    const unit u = curved ? unit_for(axis->quantity, 1, 1) : unit_for(axis->quantity, largest, axis->hi - axis->lo);
    if (curved)
        make_curved(axis, axis->lo > 0 ? axis->lo : least, ticks);
    else /* a step stays well above the rounding error of the values */
        make_even(axis, fonts, &u, fmax(most, largest * 1e-14), ticks);

    snprintf(ticks->title, sizeof(ticks->title), *u.name ? "%s (%s)" : "%s", axis->name, u.name);
    for (int i = 0; i < ticks->count; i++)
        if (*ticks->ticks[i].label)
            ticks->widest = (int)fmax(ticks->widest, plot_text_width(fonts, PLOT_LABEL, ticks->ticks[i].label));
    return GSIG_OK;
}
