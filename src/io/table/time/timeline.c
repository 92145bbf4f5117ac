#include "io/table/time/timeline.h"

#include <math.h>
#include <stdlib.h>

#define LEARNED_ROWS 2048
#define MAX_REACH    1024 /* the most rows on each side of a long step that are checked for catching up */
#define MIN_STRIDE   32   /* the fewest rows over which the mean step of packets is taken */
#define MIN_ROUNDED  64   /* rows needed to show that times are only rounded */
#define MIN_DOUBLED  0.02 /* share of one-digit steps that rounding must double, to be told from dropped rows */
#define PICKS        127  /* strides that are sampled for their quantiles */

#define DRIFT          0.05 /* the fraction of the mean step by which a part of the table may be off */
#define MIN_DRIFT_ROWS 64   /* the fewest rows in a part that is checked for drift */

static double time_at(const timeline *t, int64_t row)
{
    return t->times[row & (TIMELINE_RING - 1)];
}

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double mean_step(const timeline *t, int64_t row, int64_t stride)
{
    return (time_at(t, row + stride) - time_at(t, row)) / (double)stride;
}

/* Sets the usual step from the mean steps over `stride` rows, and returns whether most strides agree. */
static bool learn_stride(timeline *t, int64_t stride)
{
    const int64_t choices = t->rows - stride, count = MIN(choices, PICKS);
    double steps[PICKS];
    for (int64_t i = 0; i < count; i++) /* golden-ratio spacing aliases with no packet size */
        steps[i] =
            mean_step(t, count == choices ? i : (int64_t)(fmod((double)i * 0.6180339887, 1) * (double)choices), stride);
    qsort(steps, (size_t)count, sizeof(*steps), compare);
    const double median = steps[(count - 1) / 2];

    double sum = 0, near = 0;
    for (int64_t row = 0; row < choices; row++) {
        const double step = mean_step(t, row, stride);
        if (fabs(step - median) <= 0.45 * median) {
            sum += step;
            near++;
        }
    }
    t->usual = median > 0 && near ? sum / near : 0;

    /* Many long steps are dropped rows, unless rounding to a coarse digit makes them. */
    const bool coarse = t->resolution > median / 4 || stride > 1;
    return median > 0 && steps[count / 20] > 0.7 * median && steps[count * (coarse ? 17 : 12) / 20] < 1.3 * median;
}

/* The median of the steps that are longer than usual. */
static double learn_packet(const timeline *t)
{
    double steps[PICKS] = { t->usual };
    size_t count = 0;
    for (int64_t row = 0; row + 1 < t->rows && count < PICKS; row++)
        if (mean_step(t, row, 1) > t->usual)
            steps[count++] = mean_step(t, row, 1);
    qsort(steps, count, sizeof(*steps), compare);
    return steps[(count - !!count) / 2];
}

/* Whether double steps, which are `share` of all steps, come as evenly as rounding makes them: any stretch of rows then
 * has n or n + 1 double steps. Dropped rows come at random. */
static bool doubles_are_regular(const timeline *t, double share)
{
    const int64_t length = (int64_t)fmin(ceil(4 / share), (double)t->rows / 3);
    double counts[16] = { 0 }, most = 0;
    for (int64_t row = 0; row + length < t->rows; row++) {
        const double doubles = (time_at(t, row + length) - time_at(t, row)) / t->resolution - (double)length;
        counts[lround(fmin(fmax(doubles, 0), COUNT(counts) - 1))]++;
    }
    for (int i = 0; i + 1 < COUNT(counts); i++)
        most = fmax(most, counts[i] + counts[i + 1]);
    const double agreeing = most / (double)(t->rows - length);
    if (share >= 0.15)
        return agreeing >= 0.62;
    /* Rarer double steps may also be every tenth row dropped, so only a clock that may count milliseconds is
     * believed. */
    const bool milliseconds = t->resolution == 1 || fabs(t->resolution - 1e-3) < 1e-12;
    return milliseconds && agreeing >= 0.9 && share * (double)t->rows >= 12;
}

/* An even clock that is rounded to a coarse digit steps by k or k + 1 digits, as milliseconds do at 360 Hz. Jitter
 * would add as many steps of k + 2 as of k. Steps of 2 among those of 1 are dropped rows if they are rare or random. */
static bool learn_rounded(timeline *t)
{
    double counts[6] = { 0 };
    for (int64_t row = 0; row + 1 < t->rows && t->resolution > 0; row++)
        counts[lround(fmin(fmax(mean_step(t, row, 1) / t->resolution, 0), COUNT(counts) - 1))]++;
    const int k = counts[1] ? 1 : 2;
    const double both = counts[k] + counts[k + 1], steps = (double)t->rows - 1;
    if (counts[0] || both < 0.85 * steps || 2 * counts[k + 2] >= counts[k] ||
        (k == 1 && counts[2] < MIN_DOUBLED * steps))
        return false;
    const double share = counts[k + 1] / both;
    const bool dropped = k == 1 && share < 0.5 && !doubles_are_regular(t, share);
    t->usual = (k + share * !dropped) * t->resolution;
    t->least_shift = (t->usual - (counts[k + 1] && !dropped ? t->resolution : 0)) / 2;
    t->least_reach = k == 1 && !dropped ? 1.5 / share : 0;
    return true;
}

static void learn_strides(timeline *t)
{
    int64_t stride = 1;
    while ((!learn_stride(t, stride) || (stride > 1 && stride < MIN_STRIDE)) && 8 * stride <= t->rows)
        stride *= 2;
    t->packets = stride > 1;
    t->packet = t->packets && t->rows / 4 >= MIN_STRIDE ? learn_packet(t) : 0;
    t->least_shift = t->usual / 2;
}

/* Whole numbers that were saved as floating point, as in "12.0", have a decimal that says nothing. */
static void learn_resolution(timeline *t)
{
    bool whole = fabs(t->resolution - 0.1) < 1e-9;
    for (int64_t row = 0; row < t->rows && whole; row++)
        whole = time_at(t, row) == floor(time_at(t, row));
    t->resolution = whole ? 1 : t->resolution;
}

static void learn(timeline *t)
{
    learn_resolution(t);
    if (t->rows < MIN_ROUNDED || !learn_rounded(t))
        learn_strides(t);
    t->shortest = INFINITY;
    t->judged = 1;
}

static double lateness(const timeline *t, int64_t row)
{
    return time_at(t, row) - (double)row * t->usual;
}

/* Whether every row near and after `row` is later (sign 1) or earlier (-1) than every row near and before it. */
static bool shift_lasts(const timeline *t, int64_t row, int64_t reach, double sign)
{
    double before = -INFINITY, after = INFINITY;
    for (int64_t i = 0; i < reach && after - before > t->least_shift; i++) {
        before = fmax(before, sign * lateness(t, MAX(row - 1 - i, 0)));
        after = fmin(after, sign * lateness(t, MIN(row + i, t->rows - 1)));
    }
    return after - before > t->least_shift;
}

/* Packets make lateness a sawtooth. Whether both its peaks and its troughs have risen by about a packet. */
static bool packet_is_lost(const timeline *t, int64_t row, int64_t reach)
{
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY };
    for (int64_t i = MAX(row - reach, 0); i < MIN(row + reach, t->rows); i++) {
        low[i >= row] = fmin(low[i >= row], lateness(t, i));
        high[i >= row] = fmax(high[i >= row], lateness(t, i));
    }
    return fmin(low[1] - low[0], high[1] - high[0]) > 0.75 * t->packet;
}

static bool is_usual(const timeline *t, int64_t row)
{
    return row < 1 || row >= t->rows || fabs(mean_step(t, row - 1, 1) - t->usual) < t->usual / 2;
}

static timeline_fault judge_step(const timeline *t, int64_t row, double step)
{
    if (step < -4 * t->usual)
        return TIMELINE_BACKWARD;
    if (!t->usual)
        return TIMELINE_EVEN;
    if (step > 1.5 * t->usual) {
        /* Catching up takes about as many rows as were waited for. */
        const int64_t reach = (int64_t)fmin(fmax(4 * step / t->usual + 4, t->least_reach), MAX_REACH);
        const bool lost = t->packet ? step > 1.5 * t->packet && packet_is_lost(t, row, MAX(reach, MIN_STRIDE))
                                    : shift_lasts(t, row, reach, 1);
        return lost ? TIMELINE_DROPPED : TIMELINE_EVEN;
    }
    const bool alone = !t->packets && is_usual(t, row - 1) && is_usual(t, row + 1);
    return alone && step < t->usual / 8 && shift_lasts(t, row, 12, -1) ? TIMELINE_REPEATED : TIMELINE_EVEN;
}

static void end_run(timeline *t, int64_t row)
{
    if (row - t->run_begin > t->best_run) {
        t->best_run = row - t->run_begin;
        t->best_span = time_at(t, row) - t->run_time;
    }
}

static void note_fault(timeline *t, timeline_fault fault, int64_t line, double step)
{
    t->faults++;
    if (t->fault && (fault != TIMELINE_BACKWARD || t->fault == fault))
        return;
    t->fault = fault;
    t->fault_line = line;
    t->fault_step = step;
}

static void note_packet(timeline *t, int64_t row)
{
    t->last_packet = (struct timeline_packet){ row, time_at(t, row) };
    if (!t->n_packets++)
        t->first_packet = t->last_packet;
}

static void judge_next(timeline *t)
{
    const int64_t row = t->judged++;
    const double step = time_at(t, row) - time_at(t, row - 1);
    const timeline_fault fault = fabs(step - t->usual) <= t->usual / 2 ? TIMELINE_EVEN : judge_step(t, row, step);
    if (!fault) {
        t->shortest = MIN(t->shortest, step);
        t->longest = MAX(t->longest, step);
        if (t->packets && step > 1.5 * t->usual)
            note_packet(t, row);
        return;
    }
    note_fault(t, fault, t->lines[row & (TIMELINE_RING - 1)], step);
    t->missing += t->usual ? round((step - MAX(t->packet, t->usual)) / t->usual) : 0;
    t->widest = MAX(t->widest, step);
    end_run(t, row - 1);
    t->run_begin = row;
    t->run_time = time_at(t, row);
}

static void mark(timeline *t, double time, int64_t line)
{
    if (t->rows >> t->mark_shift == TIMELINE_MARKS) {
        for (size_t i = 1; i < TIMELINE_MARKS / 2; i++)
            t->marks[i] = t->marks[2 * i];
        t->mark_shift++;
    }
    t->marks[t->rows >> t->mark_shift] = (struct timeline_mark){ time, line };
}

static inline void append(timeline *t, double time, int64_t line)
{
    if (!(t->rows & (((int64_t)1 << t->mark_shift) - 1)))
        mark(t, time, line);
    t->times[t->rows & (TIMELINE_RING - 1)] = t->span = time;
    t->lines[t->rows++ & (TIMELINE_RING - 1)] = line;
    if (t->rows == LEARNED_ROWS)
        learn(t);
    while (t->rows >= LEARNED_ROWS && t->judged + MAX_REACH < t->rows)
        judge_next(t);
}

static void fill_untimed(timeline *t, double step, int64_t next_line)
{
    const double from = t->span;
    for (int64_t i = 1; i <= t->untimed; i++)
        append(t, from + (double)i * step, next_line - 1 - t->untimed + i);
    t->untimed = 0;
    t->has_untimed = true;
}

void timeline_add(timeline *t, double time, int64_t line)
{
    if (t->untimed) {
        /* A single untimed row keeps the previous step, since dividing the time evenly would hide a dropped row next to
         * it. */
        const double apart = time - t->span, shared = apart / (double)(t->untimed + 1);
        const double kept = t->untimed == 1 && t->rows > 1 ? fmin(mean_step(t, t->rows - 2, 1), apart) : shared;
        fill_untimed(t, fabs(kept - shared) > fabs(kept) / 4 ? kept : shared, line);
    }
    append(t, time, line);
}

/* Reports the part of the table whose rate is furthest from the mean. */
static void look_for_drift(timeline *t)
{
    const int64_t apart = MAX(MIN_DRIFT_ROWS >> t->mark_shift, 2), last = (t->rows - 1) >> t->mark_shift;
    const double rows = (double)(apart << t->mark_shift), expected = rows * t->span / (double)(t->rows - 1);
    double worst = DRIFT * expected + 3 * t->longest;
    for (int64_t i = 0; i + apart <= last; i++) {
        const double taken = t->marks[i + apart].time - t->marks[i].time;
        if (fabs(taken - expected) > worst) {
            worst = 1.01 * fabs(taken - expected);
            t->fault = TIMELINE_DRIFTS;
            t->fault_line = t->marks[i].line;
            t->fault_step = taken / rows;
        }
    }
}

void timeline_end(timeline *t)
{
    if (t->rows < 2)
        return;
    if (t->untimed)
        fill_untimed(t, t->span / (double)(t->rows - 1),
                     t->lines[(t->rows - 1) & (TIMELINE_RING - 1)] + t->untimed + 1);
    if (t->rows < LEARNED_ROWS)
        learn(t);
    while (t->judged < t->rows)
        judge_next(t);
    end_run(t, t->rows - 1);
    if (!t->fault)
        look_for_drift(t);
    t->lead_in = (double)t->leading * (t->fault ? t->usual : t->span / (double)(t->rows - 1));
    t->span += t->lead_in;
    t->rows += t->leading;
}
