/* The axes of a row of filter --plot, and the line through its envelope. */
#include "verbs/filter/plot/measurements.h"

#include <math.h>

#define MARGIN       0.06   /* padding beyond the data, as a share of its range */
#define MAX_SHRINK   2.5    /* the stages share a scale unless that shrinks either by more than this factor */
#define START_SHARE  20     /* a start-up transient begins within the first 1/START_SHARE of the recording */
#define DWARFS       8      /* a transient this many times larger than the rest is left off the scale */
#define FINEST       1e-13  /* relative to the values: a smaller range counts as zero */
#define LARGEST      1e300  /* so that a range is finite */
#define SMALLEST     1e-280 /* so that its steps are normal numbers */
#define MIN_DEPTH    20.0   /* dB from the top of a spectrum's panel to the bottom */
#define INPUT_DEPTH  120.0  /* the input is shown down to this many dB under its peak */
#define UNDER_INPUT  40.0   /* the output, to this many dB under that level or the input's floor */
#define OUTPUT_DEPTH 60.0   /* and to at least this many dB under its own peak */

typedef struct range {
    double lo, hi;
} range;

static const range nothing = { INFINITY, -INFINITY };

static range join(range a, range b)
{
    return (range){ fmin(a.lo, b.lo), fmax(a.hi, b.hi) };
}

static range range_of(const plot_point *points, int count)
{
    range r = nothing;
    for (const plot_point *p = points; p < points + count; p++)
        if (isfinite(p->y))
            r = join(r, (range){ p->y, p->y });
    return r;
}

void channel_trace_connect(channel_trace *trace, double rate)
{
    plot_point *point = trace->line;
    for (const time_cell *cell = trace->cells; cell < trace->cells + TIME_CELLS; cell++) {
        const plot_point least = { (double)cell->least_frame / rate, cell->least },
                         most = { (double)cell->most_frame / rate, cell->most };
        const bool rises = cell->least_frame < cell->most_frame;
        if (cell->filled) {
            *point++ = rises ? least : most;
            *point++ = rises ? most : least;
        } else if (cell->gap && point > trace->line && !isnan(point[-1].y)) {
            *point++ = (plot_point){ 0, NAN };
        }
    }
    trace->n_line = (int)(point - trace->line);
}

static plot_axis value_axis(range r)
{
    r = r.lo <= r.hi ? (range){ fmin(fmax(r.lo, -LARGEST), LARGEST), fmax(fmin(r.hi, LARGEST), -LARGEST) }
                     : (range){ 0, 0 };
    const double size = fmax(fabs(r.lo), fabs(r.hi));
    const double margin = size < SMALLEST ? 1 : r.hi - r.lo > FINEST * size ? MARGIN * (r.hi - r.lo) : MARGIN * size;
    return (plot_axis){ .quantity = PLOT_VALUE, .lo = r.lo - margin, .hi = r.hi + margin, .vertical = true };
}

/* A causal filter meets an offset as a step, and its step response can dwarf all that follows. Narrows the output's
 * range to that of its second half if the input has an offset and the excess comes at once. */
static bool leave_out_start(range input, const channel_trace *after, range *output)
{
    const int half = after->n_line / 2;
    const range start = range_of(after->line, after->n_line / START_SHARE),
                settled = range_of(after->line + half, after->n_line - half);
    const double span = output->hi - output->lo;
    const bool offset = fmax(input.lo, -input.hi) > input.hi - input.lo;
    if (!(offset && start.hi - start.lo > span / 2 && span > DWARFS * (settled.hi - settled.lo)))
        return false;
    *output = settled;
    return true;
}

bool filter_plot_value_axes(const channel_trace *before, const channel_trace *after, plot_axis axes[STAGES])
{
    const range a = range_of(before->line, before->n_line);
    range b = range_of(after->line, after->n_line);
    const bool cut = leave_out_start(a, after, &b);
    const range both = join(a, b);
    const bool shared = both.hi - both.lo <= MAX_SHRINK * fmin(a.hi - a.lo, b.hi - b.lo);
    axes[BEFORE] = value_axis(shared ? both : a);
    axes[AFTER] = value_axis(shared ? both : b);
    return cut;
}

/* A stop band falls without end, so the bottom is set by what is worth seeing. */
plot_axis filter_plot_density_axis(const channel_trace *before, const channel_trace *after)
{
    const range a = range_of(before->spectrum, before->n_spectrum), b = range_of(after->spectrum, after->n_spectrum);
    range r = join(a, b);
    if (r.lo > r.hi)
        return (plot_axis){ .quantity = PLOT_VALUE, .lo = -MIN_DEPTH, .hi = 0, .vertical = true };
    const double bottom =
        fmin(fmax(a.lo, a.hi - INPUT_DEPTH) - UNDER_INPUT, b.lo <= b.hi ? b.hi - OUTPUT_DEPTH : INFINITY);
    r.lo = fmin(fmax(r.lo, bottom), r.hi - MIN_DEPTH);
    return value_axis(r);
}

plot_axis filter_plot_time_axis(const plot_part *part)
{
    return (plot_axis){ .name = part->has_rate ? "Time" : "Frame",
                        .quantity = part->has_rate ? PLOT_SECONDS : PLOT_VALUE,
                        .hi = fmax((double)part->frames, 1) / part->rates[BEFORE],
                        .length = TIME_WIDTH };
}

plot_axis filter_plot_frequency_axis(const plot_part *part)
{
    const double top = fmax(part->rates[BEFORE], part->rates[AFTER]) / 2;
    double lowest = top / 10;
    for (plot_stage s = BEFORE; s < STAGES; s++)
        if (part->segments[s] > 1)
            lowest = fmin(lowest, part->rates[s] / (double)part->segments[s]);
    return (plot_axis){ .name = part->has_rate ? "Frequency" : "Frequency (cycles a frame)",
                        .quantity = part->has_rate ? PLOT_HERTZ : PLOT_VALUE,
                        .scale = part->two_sided ? GSIG_FREQ_LINEAR : GSIG_FREQ_LOG,
                        .lo = part->two_sided ? -top : lowest,
                        .hi = top,
                        .length = SPECTRUM_WIDTH };
}
