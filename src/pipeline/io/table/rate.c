/* A table's rate, from its header or its clock, and what becomes of rows that are not evenly spaced. */
#include "pipeline/io/table/number.h"
#include "pipeline/io/table/table.h"
#include "pipeline/io/table/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define AGREEMENT   0.05 /* between the header and the clock */
#define MAX_STRETCH 100  /* frames to a row that regridding may make */

/* The fewest significant digits that come within a relative tolerance; 0 if that takes over `most`. */
static double round_within(double value, double tolerance, int most, int *digits)
{
    *digits = 0;
    if (!(value > 0 && isfinite(value)))
        return 0;
    const int top = (int)floor(log10(value));
    for (*digits = 1; *digits <= most; ++*digits) {
        const int places = *digits - 1 - top;
        const long double scale = power_of_ten(abs(places));
        const double near = (double)(places < 0 ? roundl(value / scale) * scale : roundl(value * scale) / scale);
        if (fabs(near - value) <= tolerance * value)
            return near;
    }
    return 0;
}

/* Times that were rounded, such as milliseconds at 360 Hz, give back the round rate or period that they came from. */
static double tidy_rate(double rate, double tolerance)
{
    int rate_digits, period_digits;
    tolerance = fmin(fmax(tolerance, 1e-10), 1e-3);
    const double by_rate = round_within(rate, tolerance, 6, &rate_digits);
    const double period = round_within(1 / rate, tolerance, 4, &period_digits);
    if (!period || (by_rate && rate_digits <= period_digits + 1))
        return by_rate ? by_rate : rate;
    return 1 / period;
}

/* Rows to a unit of the clock, over `steps` that took `time`. */
static double rate_over(const column *c, const timeline *line, double steps, double time)
{
    const double resolution = ticker_resolution(c->ticker), spread = line->longest - line->shortest;
    const bool rounded = spread <= 2.5 * resolution && spread > 1e-9 * line->usual && line->shortest > 0;
    const double unit = c->seconds ? c->seconds : 1;
    return tidy_rate(steps / time / unit, rounded ? 1.01 * resolution / time : 0);
}

/* In hertz, or with no unit, in rows to the clock's unit. Dropped rows count. */
static double nominal_rate(const column *c, const timeline *line)
{
    if (line->widest > 100 * line->usual && line->best_span > 0)
        return rate_over(c, line, (double)line->best_run, line->best_span);
    return rate_over(c, line, fmax((double)line->rows - 1 + line->missing, 1), line->span);
}

static void describe_fault(const table *t, int index, const timeline *line, char *text, size_t size)
{
    const column *c = &t->columns[index];
    const double unit = c->seconds ? c->seconds : 1, step = line->fault_step * unit, usual = line->usual * unit;
    const char *s = c->seconds ? " s" : "";
    const int used = snprintf(text, size, "line %" PRId64 ": %s ", line->fault_line, title_of(t, index).text);
    text += used;
    size -= (size_t)used;
    if (line->fault == TIMELINE_BACKWARD)
        snprintf(text, size, "goes back by %.6g%s", -step, s);
    else if (line->fault == TIMELINE_DRIFTS)
        snprintf(text, size, "moves by %.4g%s a row from here, but by %.4g%s over the table, so the rate changes", step,
                 s, line->span * unit / (double)(line->rows - 1), s);
    else if (line->fault == TIMELINE_REPEATED)
        snprintf(text, size, "stands still, so a row is repeated (%" PRId64 " in all)", line->faults);
    else
        snprintf(text, size,
                 "jumps by %.6g%s where %.4g%s is usual, so rows were dropped (about %.0f, in %" PRId64 " place%s)",
                 step, s, usual, s, fmax(line->missing, 1), line->faults, line->faults == 1 ? "" : "s");
}

static bool agree(double a, double b)
{
    return fabs(a / b - 1) <= AGREEMENT;
}

static void advise(table *t)
{
    char *text = t->rate_advice;
    const size_t size = sizeof(t->rate_advice);
    if (t->clock != NO_COLUMN && !t->columns[t->clock].seconds)
        snprintf(text, size, "the unit of %s is not stated; give --time-unit (such as ms) or --rate",
                 title_of(t, t->clock).text);
    else if (t->clock != NO_COLUMN)
        snprintf(text, size, "the time in %s does not advance; give --rate", title_of(t, t->clock).text);
    else
        snprintf(text, size, "%s and no column is known to be time; give --rate or --time-column",
                 t->statements_differ   ? "the header states several"
                 : t->statement_unclear ? "the header's is not a plain number with its unit,"
                                        : "the header states none");
    t->reader->rate_advice = text;
}

static void choose_rate(table *t, const timeline *line)
{
    reader *r = t->reader;
    const column *c = t->clock == NO_COLUMN ? NULL : &t->columns[t->clock];
    const bool timed = c && c->seconds && line->span > 0;
    const double measured = timed ? rate_over(c, line, (double)line->rows - 1, line->span) : 0;
    const bool coarse = line->packets && !line->fault && line->longest > line->span / 100;
    const bool trusted = t->stated_rate && (!timed || coarse || agree(t->stated_rate, measured) ||
                                            agree(t->stated_rate, nominal_rate(c, line)));
    r->rate_from = t->rate_from;
    if (trusted) {
        r->format.rate = tidy_rate(t->stated_rate, 0);
        snprintf(t->rate_from, sizeof(t->rate_from), "the header, line %" PRId64, t->statements[0].at.line);
    } else if (timed) {
        r->format.rate = measured;
        snprintf(t->rate_from, sizeof(t->rate_from), "the time in %s", title_of(t, t->clock).text);
    } else {
        r->format.rate = GSIG_UNKNOWN;
        advise(t);
    }
    if (trusted || !timed || r->params.rate != GSIG_AUTO)
        return;
    if (t->stated_rate)
        reader_warn(r, "line %" PRId64 " states a rate of %.9g Hz, but its times give %.9g Hz, which is used",
                    t->statements[0].at.line, t->stated_rate, measured);
    else if (coarse)
        reader_warn(r, "its times are coarse, so the rate of %.6g Hz may be off by %.0f%%; --rate gives it", measured,
                    100 * line->longest / line->span);
}

/* The grid is the clock's own, unless the caller has asked for another rate. */
static gsig_status regrid(table *t, int index, const timeline *line, const char *fault)
{
    reader *r = t->reader;
    column *c = &t->columns[index];
    const double own = nominal_rate(c, line), unit = c->seconds ? c->seconds : 1;
    const bool stated = t->stated_rate && r->format.rate == tidy_rate(t->stated_rate, 0);
    if (c->seconds && !stated)
        r->format.rate = own;
    const double grid = !c->seconds                   ? own
                        : r->params.rate != GSIG_AUTO ? r->params.rate
                        : agree(own, r->format.rate)  ? own
                                                      : r->format.rate;
    c->step = 1 / (grid * unit);
    t->clock = index;
    t->regridded = true;
    t->packets = line->packets && line->shortest < line->usual / 10;
    t->spacing = grid / own;
    t->tolerance = fmax(ticker_resolution(c->ticker) < c->step / 2 ? ticker_resolution(c->ticker) / c->step : 0, 1e-6);
    const double frames = floor(line->span / c->step + t->tolerance) + 1;
    if (!(frames <= MAX_STRETCH * (double)t->rows + 1e6))
        return FAIL(GSIG_ERROR_DATA, "%s: %s; regridding would make %.3g frames of %" PRId64 " rows", t->name, fault,
                    frames, t->rows);
    t->frames = (int64_t)frames;
    r->frames_from = "regridding";
    reader_warn(r, "%s; its %" PRId64 " rows were regridded to %" PRId64, fault, t->rows, t->frames);
    return GSIG_OK;
}

static gsig_status treat_fault(table *t, int index, const timeline *line)
{
    reader *r = t->reader;
    char fault[400];
    describe_fault(t, index, line, fault, sizeof(fault));
    const bool backward = line->fault == TIMELINE_BACKWARD || !(line->span > 0);
    int times = 0;
    for (int c = 0; c < t->width; c++)
        times += t->columns[c].role == ROLE_TIME;
    const char *advice = !backward   ? "give --regrid to interpolate onto even times"
                         : times > 1 ? "name another --time-column, or sort or split the table"
                                     : "sort or split the table, or give --time-column none and --rate";
    if (r->params.uneven == GSIG_UNEVEN_REGRID && !backward)
        return regrid(t, index, line, fault);
    if (r->params.uneven != GSIG_UNEVEN_ACCEPT)
        return FAIL(GSIG_ERROR_DATA, "%s: %s; %s", t->name, fault, advice);
    reader_warn(r, "%s; to filter it, %s", fault, advice);
    return GSIG_OK;
}

/* The table's own step in a column's unit, if the column is too coarse to tell it from that; else 0. */
static double step_by_rate(const table *t, const column *c, double steps, double grain)
{
    const reader *r = t->reader;
    const double rate = r->params.rate != GSIG_AUTO ? r->params.rate : r->format.rate;
    if (!c->seconds || !(rate > 0))
        return 0;
    const double step = 1 / (rate * c->seconds);
    return fabs(step * steps - c->span) <= 1.01 * fmax(grain, ticker_resolution(c->ticker)) ? step : 0;
}

/* Each column of time keeps to its own clock, which may run a little off the stated rate. One that does not keep up
 * with the rest, such as the milliseconds within each second, is passed through. */
static void set_steps(table *t, const timeline *by_clock, int clock)
{
    const bool timed = clock != NO_COLUMN && by_clock->span > 0;
    column *lead = timed ? &t->columns[clock] : NULL;
    const double steps =
        t->regridded ? t->columns[t->clock].span / t->columns[t->clock].step : (double)MAX(t->rows - 1, 1);
    if (lead && !lead->step && by_clock->packets)
        lead->step = step_by_rate(t, lead, steps, by_clock->longest);
    if (lead && !lead->step)
        lead->step = 1 / (rate_over(lead, by_clock, steps, by_clock->span) * (lead->seconds ? lead->seconds : 1));
    for (column *c = t->columns; c < t->columns + t->width; c++) {
        if (c->role != ROLE_TIME || c->step)
            continue;
        const bool comparable = lead && c->seconds && lead->seconds;
        if (comparable && (c->stamps || agree(c->span * c->seconds, lead->span * lead->seconds))) {
            c->step = lead->step * lead->seconds / c->seconds;
        } else if ((c->step = step_by_rate(t, c, steps, 0))) {
            continue;
        } else if (comparable || (c->seconds && !c->stamps && fabs(c->usual) > 4 * fabs(c->span) / steps)) {
            c->role = ROLE_TEXT;
            c->why = "its time does not keep up with the rows";
        } else {
            c->step = c->span / steps;
        }
    }
}

static void set_start(table *t)
{
    for (const column *c = t->columns; c < t->columns + t->width && isnan(t->reader->start_time); c++) {
        if (c->role != ROLE_TIME || !c->ticker->started)
            continue;
        const stamp_style *style = &c->ticker->style;
        const double first = (double)c->ticker->first;
        if (c->stamps && style->model.n_date && c->ticker->order_known)
            t->reader->start_time = (double)(stamp_days(&style->model, style->order) * DAY - style->model.zone) + first;
        else if (!c->stamps && c->seconds == unix_unit(first) && c->seconds && first * c->seconds < 2.5e9)
            t->reader->start_time = first * c->seconds;
    }
}

gsig_status table_find_rate(table *t, const timeline *by_clock, const timeline *by_index)
{
    const int clock = t->clock;
    if (clock != NO_COLUMN)
        t->columns[clock].span = by_clock->span;
    if (t->index != NO_COLUMN)
        t->columns[t->index].span = by_index->span;
    t->frames = t->rows;
    t->reader->frames_from = "counting the rows";
    choose_rate(t, by_clock);

    /* An index is exact where times only jitter, but it does not show a pause. */
    if (by_index->fault &&
        (!by_clock->fault || (by_clock->packets && by_clock->widest <= by_index->widest * by_clock->usual * 2))) {
        TRY(treat_fault(t, t->index, by_index));
        if (t->regridded && clock != NO_COLUMN && !t->stated_rate && t->reader->format.rate > 0)
            t->reader->format.rate = rate_over(&t->columns[clock], by_clock, by_index->span, by_clock->span);
    } else if (by_clock->fault) {
        TRY(treat_fault(t, clock, by_clock));
    }
    set_steps(t, by_clock, clock);
    set_start(t);
    return GSIG_OK;
}
