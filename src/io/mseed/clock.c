/* A digitiser's clock drifts, so a record seldom starts exactly where the stated rate puts it, and the offsets may add
 * up. A trace's times are therefore fitted by as few segments, each with one rate, as keep every sample within half a
 * period of the time that its record gives it. */
#include "io/mseed/index.h"

#include <math.h>

#define TOLERANCE (0.5 - MSEED_RUN_TOLERANCE) /* in sample periods */

/* The range of sample periods, in seconds, that keeps a segment's samples so far within tolerance. */
typedef struct period_range {
    double least, most;
} period_range;

static bool allows(period_range range, double period)
{
    return period >= range.least && period <= range.most;
}

/* Seconds from the trace's start. */
static double time_of(const mseed_trace *t, const mseed_run *run, int64_t sample)
{
    return (double)(run->head.start - t->runs->head.start) * 1e-6 + (double)(sample - run->first) / run->head.rate;
}

static void narrow(period_range *range, const mseed_trace *t, const mseed_segment *s, const mseed_run *run,
                   int64_t sample)
{
    if (sample <= s->first)
        return;
    const double seconds = time_of(t, run, sample) - s->time, count = (double)(sample - s->first);
    const double slack = fmax(TOLERANCE / run->head.rate, run->head.tick * 1e-6);
    range->least = fmax(range->least, (seconds - slack) / count);
    range->most = fmin(range->most, (seconds + slack) / count);
}

/* The next run that adds samples, or NULL. */
static const mseed_run *next_run(const mseed_trace *t, const mseed_run *run)
{
    while (++run < t->runs + t->n_runs)
        if (run->repeated < run->samples)
            return run;
    return NULL;
}

/* Fits the segment that begins with `run`, at a preferred rate if one fits. Returns the run that follows it, or NULL.
 */
static const mseed_run *fit_segment(const mseed_trace *t, mseed_segment *s, const mseed_run *run,
                                    const double preferred[2])
{
    const double rates[] = { preferred[0], preferred[1], run->head.rate };
    period_range range = { 0, INFINITY };
    const mseed_run *corner = NULL; /* the latest run whose start the segment can end at exactly */
    double period = 1 / run->head.rate;
    for (;;) {
        narrow(&range, t, s, run, run->first);
        narrow(&range, t, s, run, run->first + run->samples - 1);
        if (corner && range.least > range.most)
            break;
        s->samples = run->first + run->samples - s->first;
        run = next_run(t, run);
        if (!run || !run->follows) {
            s->rate = 1 / fmin(fmax(period, range.least), range.most);
            for (int i = COUNT(rates) - 1; i >= 0; i--)
                s->rate = allows(range, 1 / rates[i]) ? rates[i] : s->rate;
            return run;
        }
        const double reach = (time_of(t, run, run->first) - s->time) / (double)(run->first - s->first);
        if (!corner || allows(range, reach)) {
            corner = run;
            period = reach;
        }
    }
    s->samples = corner->first - s->first;
    s->rate = 1 / period;
    return corner;
}

/* Sets the trace's rate to that of its fastest segment, and returns the rate of its longest. */
static double fit_trace(mseed_trace *t, double first_choice, double second_choice)
{
    const mseed_segment *longest = t->segments;
    t->n_segments = 0;
    double fastest = 0;
    t->drifts = false;
    for (const mseed_run *run = t->runs; run;) {
        mseed_segment *s = &t->segments[t->n_segments++];
        *s = (mseed_segment){ .first = run->first + run->repeated, .follows = run->follows, .gap = run->gap };
        s->time = time_of(t, run, s->first);
        run = fit_segment(t, s, run, (double[]){ first_choice, second_choice });
        longest = s->samples > longest->samples ? s : longest;
        fastest = fmax(fastest, s->rate);
        t->drifts |= s->rate != t->runs->head.rate;
    }
    t->rate[FRAMES_NATIVE] = t->rate[FRAMES_ON_GRID] = fastest;
    return longest->rate;
}

int64_t mseed_frame_of(const mseed_place *place, int64_t sample)
{
    return (int64_t)floor(place->origin + (double)sample * place->step + 0.5);
}

/* No segment is faster than the grid, so no two samples fall on one frame. A slower segment skips a frame now and
 * then. */
static void place_on_grid(mseed_trace *t)
{
    double end = 0; /* where the latest segment's next sample would be */
    int64_t frames = 0;
    const double rate = t->rate[FRAMES_BY_SPAN] = t->rate[FRAMES_ON_GRID];
    for (mseed_segment *s = t->segments; s < t->segments + t->n_segments; s++) {
        mseed_place *place = &s->place[FRAMES_ON_GRID];
        place->step = rate / s->rate;
        place->origin = s->follows ? end : fmax(s->time * rate, (double)frames);
        s->place[FRAMES_BY_SPAN] = *place;
        end = place->origin + (double)s->samples * place->step;
        frames = mseed_frame_of(place, s->samples - 1) + 1;
    }
    t->frames[FRAMES_ON_GRID] = t->frames[FRAMES_BY_SPAN] = frames;
}

void mseed_place_natively(mseed_trace *t, int64_t longest_gap)
{
    int64_t frames = 0;
    for (mseed_segment *s = t->segments; s < t->segments + t->n_segments; s++) {
        frames += MIN(s->gap, longest_gap);
        s->place[FRAMES_NATIVE] = (mseed_place){ .origin = (double)frames, .step = 1 };
        frames += s->samples;
    }
    t->frames[FRAMES_NATIVE] = frames;
}

/* Whether two traces are channels of one station, at one stated rate and at the same time. */
static bool share_a_clock(const mseed_trace *a, const mseed_trace *b)
{
    const mseed_record *first = &a->runs->head, *second = &b->runs->head;
    return first->rate == second->rate && first->start < b->runs[b->n_runs - 1].head.end &&
           second->start < a->runs[a->n_runs - 1].head.end && !strcmp(first->id.station, second->id.station);
}

/* Channels with one clock must be on one grid to share their frames. */
static void share_grid(mseed_trace *traces, int count, const mseed_trace *drifting)
{
    double rate = 0;
    for (const mseed_trace *t = traces; t < traces + count; t++)
        rate = share_a_clock(t, drifting) ? fmax(rate, t->rate[FRAMES_ON_GRID]) : rate;
    for (mseed_trace *t = traces; t < traces + count; t++)
        if (share_a_clock(t, drifting))
            t->rate[FRAMES_ON_GRID] = rate;
}

void mseed_fit_clocks(mseed_trace *traces, int count)
{
    for (mseed_trace *t = traces; t < traces + count; t++) {
        const double usual = fit_trace(t, t->runs->head.rate, t->runs->head.rate);
        if (!t->drifts)
            continue;
        const mseed_trace *sibling = traces;
        while (sibling < t && !(sibling->drifts && share_a_clock(sibling, t)))
            sibling++;
        fit_trace(t, sibling < t ? sibling->rate[FRAMES_NATIVE] : usual, usual);
    }
    for (int i = 0; i < count; i++)
        if (traces[i].drifts)
            share_grid(traces, count, &traces[i]);
    for (int i = 0; i < count; i++)
        place_on_grid(&traces[i]);
}
