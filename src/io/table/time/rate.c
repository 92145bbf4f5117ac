/* Finds a table's rate, from its header or its clock, and refuses, regrids or accepts rows that are not evenly
 * spaced. */
#include "io/table/time/time_steps.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define HEADER_SLACK 0.005 /* the fraction by which a stated rate may differ from the times, and still be used */
#define MAX_STRETCH  100   /* the most frames per row that regridding may make */
#define MAX_HELD     1e10  /* the most frames that levels may be held for, at a rate that the caller gave */

/* The rate in hertz, or in rows per clock unit if the unit is unknown. Dropped rows count as rows. */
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
        snprintf(text, size, "does not advance, so a row is repeated (%" PRId64 " in all)", line->faults);
    else
        snprintf(text, size,
                 "jumps by %.6g%s where %.4g%s is usual, so rows were dropped (about %.0f, in %" PRId64 " place%s)",
                 step, s, usual, s, fmax(line->missing, 1), line->faults, line->faults == 1 ? "" : "s");
}

static void explain_no_rate(table *t)
{
    char *text = t->rate_fault;
    const size_t size = sizeof(t->rate_fault);
    if (t->clock != NO_COLUMN && !t->columns[t->clock].seconds) {
        snprintf(text, size, "the unit of %s is not stated", title_of(t, t->clock).text);
        t->reader->rate_advice = "; give `time_unit` (such as ms), or give `rate`";
    } else if (t->clock != NO_COLUMN) {
        snprintf(text, size, "the time in %s advances too seldom to measure the rate", title_of(t, t->clock).text);
    } else {
        t->reader->rate_advice = "; give `rate`, or give `time_column`";
        snprintf(text, size, "%s and no column is known to be time",
                 t->statements_differ   ? "the header states several"
                 : t->statement_unclear ? "the rate in the header is not a plain number with its unit,"
                                        : "the header states none");
    }
    t->reader->rate_fault = text;
}

/* A rate in hertz, or 0, and its relative uncertainty. */
typedef struct estimate {
    double rate, doubt;
} estimate;

/* Where rows share a time, the first and the last packet may be partial, so the rate is taken between packets' starts.
 */
static estimate measure_rate(const column *c, const timeline *line)
{
    if (!c || !c->seconds || !(line->span > 0))
        return (estimate){ 0 };
    const double resolution = time_reader_resolution(c->time_reader), grain = line->longest / line->span;
    const bool packed =
        line->packets && !line->fault && line->shortest <= line->usual / 10 && line->longest > 3 * line->usual;
    if (!packed || grain < (line->n_packets < 8 ? 0.01 : 0.001)) {
        const double doubt = fmax(resolution, line->longest - line->shortest) / line->span;
        return (estimate){ rate_over(c, line, (double)line->rows - 1, line->span), doubt };
    }
    const double rows = (double)(line->last_packet.row - line->first_packet.row);
    const double time = line->last_packet.time - line->first_packet.time;
    if (!(time > 0))
        return (estimate){ 0 };
    /* The jitter of a packet's start, in packets. */
    const double jitter = line->longest <= 1.01 * resolution ? 0.05 : 0.5;
    return (estimate){ tidy_rate(rows / time / c->seconds, 1 / rows), 1 / rows + jitter * line->longest / time };
}

/* Whether the stated rate fits the times. Rows that were dropped, by the clock or by the index, lower the measured rate
 * without making the header wrong. */
static bool header_fits(const table *t, estimate measured, const timeline *line, const timeline *by_index)
{
    const column *c = &t->columns[t->clock];
    const double slack = fmax(HEADER_SLACK, measured.doubt) + (line->fault && line->packets ? AGREEMENT / 2 : 0);
    const double rates[] = { measured.rate, line->fault ? nominal_rate(c, line) : 0,
                             by_index->fault ? by_index->span / line->span / c->seconds : 0 };
    for (int i = 0; i < COUNT(rates); i++)
        if (fabs(rates[i] / t->stated_rate - 1) <= slack)
            return true;
    return false;
}

static bool uses_stated_rate(const table *t)
{
    return t->stated_rate && t->reader->format.rate == tidy_rate(t->stated_rate, 0);
}

static void choose_rate(table *t, const timeline *line, const timeline *by_index)
{
    reader *r = t->reader;
    const estimate measured = measure_rate(t->clock == NO_COLUMN ? NULL : &t->columns[t->clock], line);
    r->rate_from = t->rate_from;
    if (t->stated_rate && (!measured.rate || header_fits(t, measured, line, by_index))) {
        r->format.rate = tidy_rate(t->stated_rate, 0);
        snprintf(t->rate_from, sizeof(t->rate_from), "the header, line %" PRId64, t->rate_line);
    } else if (measured.rate) {
        r->format.rate = measured.rate;
        snprintf(t->rate_from, sizeof(t->rate_from), "the time in %s", title_of(t, t->clock).text);
        if (t->stated_rate && r->params.rate == GSIG_AUTO)
            reader_warn(r, "line %" PRId64 " states a rate of %.9g Hz, but its times give %.9g Hz, which is used",
                        t->rate_line, t->stated_rate, measured.rate);
    } else {
        r->format.rate = GSIG_UNKNOWN;
        explain_no_rate(t);
    }
}

/* Makes the frames a grid of `c->step`, in the unit of column `index`. */
static gsig_status lay_grid(table *t, int index, const char *fault)
{
    const column *c = &t->columns[index];
    t->clock = index;
    t->regridded = true;
    t->tolerance = fmax(
        time_reader_resolution(c->time_reader) < c->step / 2 ? time_reader_resolution(c->time_reader) / c->step : 0,
        1e-6);
    const double frames = floor(c->span / c->step + t->tolerance) + 1;
    const bool asked = t->edges && t->reader->params.rate != GSIG_AUTO;
    if (!(frames <= (asked ? MAX_HELD : MAX_STRETCH * (double)t->rows + 1e6)))
        return FAIL(GSIG_ERROR_DATA, "%s: %s; regridding would make %.3g frames of %" PRId64 " rows%s", t->name, fault,
                    frames, t->rows, failure_phrase(t->edges ? "; give a lower `rate`" : ""));
    t->frames = (int64_t)frames;
    t->reader->frames_from = "regridding";
    reader_warn(t->reader, "%s; its %" PRId64 " rows were regridded to %" PRId64, fault, t->rows, t->frames);
    return GSIG_OK;
}

/* Regrids at the clock's own rate, unless the caller has asked for another rate. */
static gsig_status regrid(table *t, int index, const timeline *line, const char *fault)
{
    reader *r = t->reader;
    column *c = &t->columns[index];
    const double own = nominal_rate(c, line), unit = c->seconds ? c->seconds : 1;
    if (c->seconds && !uses_stated_rate(t))
        r->format.rate = own;
    const double grid = !c->seconds                   ? own
                        : r->params.rate != GSIG_AUTO ? r->params.rate
                        : agree(own, r->format.rate)  ? own
                                                      : r->format.rate;
    c->step = 1 / (grid * unit);
    t->packets = line->packets && line->shortest < line->usual / 10;
    t->spacing = grid / own;
    return lay_grid(t, index, fault);
}

static gsig_status hold_levels(table *t, const char *fault)
{
    reader *r = t->reader;
    column *c = &t->columns[t->clock];
    if (c->seconds && r->params.rate != GSIG_AUTO)
        c->step = 1 / (r->params.rate * c->seconds);
    else
        TRY(table_find_edge_step(t, &c->step));
    if (c->seconds)
        r->format.rate = tidy_rate(1 / (c->step * c->seconds), 0);
    t->spacing = 1;
    return lay_grid(t, t->clock, fault);
}

static gsig_status refuse_uneven(const table *t, const char *fault, const char *advice)
{
    if (t->reader->params.uneven != GSIG_UNEVEN_ACCEPT)
        return FAIL(GSIG_ERROR_DATA, "%s: %s%s", t->name, fault, failure_phrase(advice));
    reader_warn(t->reader, "%s%s", fault, SPELL(advice));
    return GSIG_OK;
}

/* Whether the times of a table whose every row is an edge are uneven by more than their rounding. */
static bool are_edges_uneven(const table *t, const timeline *line)
{
    if (t->clock == NO_COLUMN || !(line->span > 0) || line->fault == TIMELINE_BACKWARD || line->shortest < 0)
        return false;
    const double rounding = 1.5 * time_reader_resolution(t->columns[t->clock].time_reader);
    return line->fault || line->longest - line->shortest > fmax(rounding, line->shortest / 10);
}

static gsig_status treat_edges(table *t)
{
    const char *fault = "it has a row only where a level changes, so its rows are not evenly spaced";
    if (t->reader->params.uneven == GSIG_UNEVEN_REGRID)
        return hold_levels(t, fault);
    return refuse_uneven(t, fault, "; give `uneven=regrid` to hold each level on even times");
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
    const char *advice = !backward   ? "; give `uneven=regrid` to interpolate onto even times"
                         : times > 1 ? "; name another `time_column`, or sort or split the table"
                                     : "; give `by` if a column names several recordings, or sort the table, or give "
                                       "`time_column=none` and `rate`";
    if (r->params.uneven == GSIG_UNEVEN_REGRID && !backward)
        return regrid(t, index, line, fault);
    return refuse_uneven(t, fault, advice);
}

/* Whether an apparent fault is only rounding. Steps of two last digits among steps of one may be dropped rows or
 * rounding; a given rate that fits the span shows them to be rounding. */
static bool is_only_rounded(const table *t, const timeline *line)
{
    const column *c = &t->columns[t->clock];
    return (t->reader->params.rate != GSIG_AUTO || uses_stated_rate(t)) && line->fault == TIMELINE_DROPPED &&
           line->faults > 2 && line->widest < 2.5 * time_reader_resolution(c->time_reader) &&
           step_by_rate(t, c, (double)line->rows - 1, 0);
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
    choose_rate(t, by_clock, by_index);

    /* An index is exact where times only jitter, but it does not show a pause. */
    const bool index_leads =
        !by_clock->fault || (by_clock->packets && by_clock->widest <= by_index->widest * by_clock->usual * 2);
    t->edges = t->edges && are_edges_uneven(t, by_clock);
    if (t->edges) {
        TRY(treat_edges(t));
    } else if (by_index->fault && index_leads) {
        TRY(treat_fault(t, t->index, by_index));
        if (t->regridded && clock != NO_COLUMN && !uses_stated_rate(t) && t->reader->format.rate > 0)
            t->reader->format.rate = rate_over(&t->columns[clock], by_clock, by_index->span, by_clock->span);
    } else if (by_clock->fault && !is_only_rounded(t, by_clock)) {
        TRY(treat_fault(t, clock, by_clock));
    }
    return table_set_time_steps(t, by_clock, clock);
}
