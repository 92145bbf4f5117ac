#include "io/table/time/time_steps.h"

#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <stdlib.h>

/* The share of rows in which a second clock stands still, above which it is too coarse to regenerate. */
#define COARSE 0.75

/* Rounds to the fewest significant digits that come within a relative tolerance; 0 if that takes over `most` digits. */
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

double tidy_rate(double rate, double tolerance)
{
    int rate_digits, period_digits;
    tolerance = fmin(fmax(tolerance, 1e-10), 1e-3);
    const double by_rate = round_within(rate, tolerance, 6, &rate_digits);
    const double period = round_within(1 / rate, tolerance, 4, &period_digits);
    if (!period || (by_rate && rate_digits <= period_digits + 1))
        return by_rate ? by_rate : rate;
    return 1 / period;
}

double rate_over(const column *c, const timeline *line, double steps, double time)
{
    const double resolution = fmax(time_reader_resolution(c->time_reader), line->resolution),
                 spread = line->longest - line->shortest;
    const bool rounded = spread <= 2.5 * resolution && spread > 1e-9 * line->usual && line->shortest > 0;
    const double unit = c->seconds ? c->seconds : 1;
    return tidy_rate(steps / time / unit, rounded ? 1.01 * resolution / time : 0);
}

double step_by_rate(const table *t, const column *c, double steps, double grain)
{
    const reader *r = t->reader;
    const double rate = r->params.rate != GSIG_AUTO ? r->params.rate : r->format.rate;
    if (!c->seconds || !(rate > 0))
        return 0;
    const double step = 1 / (rate * c->seconds);
    return fabs(step * steps - c->span) <= 1.01 * fmax(grain, time_reader_resolution(c->time_reader)) ? step : 0;
}

static double start_of(const column *c)
{
    const datetime_style *style = &c->time_reader->style;
    const double first = (double)c->time_reader->first;
    date_order order = style->order;
    if (c->datetimes && style->model.n_date &&
        (c->time_reader->order_known || datetime_only_order(&style->model, &order)))
        return (double)(datetime_days(&style->model, order) * DAY - style->model.zone) + first;
    if (split_time_has(&c->split, PART_YEAR))
        return split_time_to_unix(&c->split, first);
    if (c->value_at_1970) /* a double holds a day number only to some microseconds */
        return round((double)(c->time_reader->first - c->value_at_1970) * c->seconds * 1e3) / 1e3;
    return !c->datetimes && c->seconds == unix_unit(first) && c->seconds && first * c->seconds < 2.5e9
               ? first * c->seconds
               : NAN;
}

static bool is_time_of_day(const column *c)
{
    const datetime *model = &c->time_reader->style.model;
    return c->datetimes && c->seconds && !model->n_date && model->fields[0].kind == FIELD_HOUR;
}

static bool is_bare_date(const column *c)
{
    if (c->role != ROLE_TIME || c->split.count)
        return false;
    return c->datetimes ? !c->time_reader->style.model.has_clock
                        : c->value_at_1970 && c->seconds == DAY && c->time_reader->finest >= 0;
}

/* Ties to the clock any date column that does not stand just before it, so that the date changes at the clock's
 * midnight. */
static gsig_status attach_dates(table *t, const column *clock, const timeline *line)
{
    if (!clock->datetimes || !clock->seconds || !clock->time_reader->style.model.has_clock)
        return GSIG_OK;
    for (column *c = t->columns; c < t->columns + t->width; c++) {
        if (!is_bare_date(c) || !c->time_reader->started)
            continue;
        const double days = floor(((double)clock->time_reader->first + line->span) / DAY),
                     own = c->span * c->seconds / DAY;
        if (days == own) {
            c->time_reader->first += clock->time_reader->first / c->seconds;
            c->time_reader->whole_days = true;
        } else if (is_time_of_day(clock) && t->reader->params.uneven != GSIG_UNEVEN_ACCEPT) {
            return FAIL(
                GSIG_ERROR_DATA,
                "%s: %s advances by %.0f days, but the times of day by %.0f; put the date just before the time, "
                "or give `time_column=none` and `rate`",
                t->name, title_of(t, (int)(c - t->columns)).text, own, days);
        }
    }
    return GSIG_OK;
}

static void pass_through(const table *t, column *c, const char *why)
{
    c->role = ROLE_TEXT;
    c->why = why;
    if (c > t->columns && c[-1].role == ROLE_DATE)
        c[-1].role = ROLE_TEXT;
}

/* Sets the step of a second column of time, or has the column copied through if it cannot be regenerated. `lead` may be
 * NULL. */
static void follow_clock(const table *t, column *c, const column *lead, double steps)
{
    const bool comparable = lead && c->seconds && lead->seconds;
    if (comparable && is_time_of_day(c) && start_of(lead) > 0)
        c->time_reader->period = DAY;
    if (lead && c->repeats > COARSE && lead->repeats < COARSE && !c->time_reader->whole_days) {
        pass_through(t, c, "its times change much less often than once a row");
        return;
    }
    const bool keeps_up = comparable && (c->datetimes || c->time_reader->whole_days ||
                                         agree(c->span * c->seconds, lead->span * lead->seconds));
    c->step = keeps_up ? lead->step * lead->seconds / c->seconds : step_by_rate(t, c, steps, 0);
    if (c->step)
        return;
    if (comparable || (c->seconds && !c->datetimes && fabs(c->usual) > 4 * fabs(c->span) / steps))
        pass_through(t, c, "its times do not advance in step with the rows");
    else
        c->step = c->span / steps;
}

/* Each column of time keeps to its own clock, which may run a little off the stated rate. */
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
    for (column *c = t->columns; c < t->columns + t->width; c++)
        if (c->role == ROLE_TIME && !c->step)
            follow_clock(t, c, lead, steps);
}

/* The clock that gave the rate gives the start time, since another clock may be in local time. */
static void set_start(table *t, int clock)
{
    double start = NAN;
    for (int i = -1; i < t->width && isnan(start); i++) {
        const column *c = &t->columns[i < 0 ? MAX(clock, 0) : i];
        if (c->role == ROLE_TIME && c->time_reader->started)
            start = start_of(c);
    }
    t->reader->start_time = isnan(start) ? t->stated_start : start;
}

/* Each part of a split time is written from the whole time, and is copied through if the whole time is. */
static void share_with_parts(table *t)
{
    for (column *c = t->columns; c < t->columns + t->width; c++) {
        for (int i = 1; i < c->split.count; i++) {
            *c[i].time_reader = *c->time_reader;
            c[i].time_reader->part = i;
            c[i].step = c->step;
            c[i].role = c->role == ROLE_TIME ? ROLE_TIME_PART : c->role;
        }
    }
}

gsig_status table_set_time_steps(table *t, const timeline *by_clock, int clock)
{
    if (clock != NO_COLUMN)
        TRY(attach_dates(t, &t->columns[clock], by_clock));
    set_start(t, clock);
    set_steps(t, by_clock, clock);
    share_with_parts(t);
    return GSIG_OK;
}
