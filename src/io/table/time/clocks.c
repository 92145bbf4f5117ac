/* Finds time columns that the name and the first cell do not reveal: split times, dates that are numbers, a device's
 * own clock beside the host's, and an unnamed time that is not the first column. */
#include "io/table/detect/trend.h"
#include "io/table/rows.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"
#include "io/table/time/time_parts.h"

#include <math.h>

#define MIN_TICKS     1e6 /* the least first value of a clock that is known only by its steps */
#define MIN_EVEN_ROWS 16  /* even rows needed to take an unnamed column as time */

#define SPREADSHEET_1970 25569 /* the day number of 1 January 1970 */
#define MATLAB_1970      719529

/* The longest step in days, forward or back, if the dates are in this order; INT64_MAX if they cannot be. */
static int64_t longest_step(const table *t, const first_rows *rows, int index, date_order order)
{
    int64_t longest = 0, previous = INT64_MIN;
    for (int row = 0; row < rows->count; row++) {
        datetime s;
        if (!datetime_read(time_text(t, first_row(t, rows, row), index), &s))
            continue;
        if (!(s.orders & 1U << order))
            return INT64_MAX;
        const int64_t days = datetime_days(&s, order);
        longest = previous == INT64_MIN ? 0 : MAX(longest, MAX(days - previous, previous - days));
        previous = days;
    }
    return longest;
}

/* Rules out the date order that gives the longer steps. Monthly rows such as 01/01, 02/01 and 03/01 look daily until
 * the year turns. */
static void bar_date_order(const table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    const int64_t month_first = longest_step(t, rows, index, ORDER_MDY);
    const int64_t day_first = month_first == INT64_MAX ? month_first : longest_step(t, rows, index, ORDER_DMY);
    if (day_first != INT64_MAX && day_first != month_first)
        c->time_reader->barred = c->barred = 1U << (day_first < month_first ? ORDER_MDY : ORDER_DMY);
}

/* ---- Dates that are numbers ---- */

/* Whether a step in days is a usual logging interval. Times of day in seconds have other steps. */
static bool is_logging_step(double days)
{
    static const double steps[] = { 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600 };
    const double seconds = days * DAY;
    for (int i = 0; i < COUNT(steps); i++)
        if (fabs(seconds - steps[i]) <= 0.01 * steps[i])
            return true;
    return seconds > 0 && seconds < 1;
}

static bool is_named_date(const column *c)
{
    return has_word(span_of(c->name), "date|datetime|datenum|datum|fecha");
}

static gsig_status make_time(const table *t, column *c, double seconds, const char *why)
{
    c->seconds = seconds;
    c->unit_why = why;
    c->guessed = false;
    return column_make_ticking(t, c, ROLE_TIME, why);
}

/* Finds dates that are written with no separators, as in 2024030112. */
static gsig_status find_digit_dates(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    if (c->datetimes || !(c->role == ROLE_TIME || c->role == ROLE_INDEX || is_named_date(c)) ||
        (c->seconds && c->seconds != DAY) || rows->count < 3)
        return GSIG_OK;
    for (int row = 0; row < rows->count; row++) {
        datetime s;
        const span text = first_row(t, rows, row)[index].text;
        if (span_size(text) && !(datetime_read(text, &s) && s.only_digits && s.date[0] >= 1850 && s.date[0] < 2100))
            return GSIG_OK;
    }
    c->datetimes = trend_of(t, rows, index).longest > 0;
    return c->datetimes ? make_time(t, c, 1, "its digits are dates") : GSIG_OK;
}

/* Windows counts ticks of 100 ns, from the year 1 in .NET and from 1601 in files. */
static gsig_status find_windows_ticks(table *t, column *c)
{
    static const double origins[] = { 621355968e9, 116444736e9 };
    for (int i = 0; i < COUNT(origins) && c->role == ROLE_TIME && !c->seconds; i++) {
        const double unix_time = (c->first - origins[i]) * 1e-7;
        if (unix_time > 1e9 && unix_time < 2.2e9) {
            c->value_at_1970 = origins[i];
            return make_time(t, c, 1e-7, "it has Windows' ticks of 100 ns");
        }
    }
    return GSIG_OK;
}

static gsig_status find_day_numbers(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    const bool named = is_named_date(c);
    if (c->datetimes || c->role == ROLE_TIME_PART || c->split.count || !(named || c->role == ROLE_TIME) ||
        (c->seconds && c->seconds != DAY) ||
        (is_unit(span_of(c->unit)) && !c->seconds && !span_is(span_of(c->unit), "ts")))
        return GSIG_OK;
    const trend r = trend_of(t, rows, index);
    const double origin = r.first > MATLAB_1970 ? MATLAB_1970 : SPREADSHEET_1970;
    const double year = 1970 + (r.first - origin) / 365.25;
    if (r.count < 2 || year < (named ? 1970 : 2000) || year > 2050 || r.shortest < 0 || !(r.longest > 0) ||
        !(named || is_logging_step(trend_step(&r))))
        return GSIG_OK;
    c->value_at_1970 = origin;
    return make_time(t, c, DAY,
                     origin == MATLAB_1970 ? "it has MATLAB's day numbers" : "it has a spreadsheet's day numbers");
}

/* ---- Clocks that are known by their steps ---- */

/* Whether a column of large whole numbers ticks with `clock`, in a unit that is a power of 1000 from the clock's. */
static bool ticks_with(const trend *r, const trend *clock, bool datetimes)
{
    if (r->count < MIN_EVEN_ROWS || r->fractional || r->shortest <= 0 || r->first < MIN_TICKS)
        return false;
    if (datetimes)
        return r->longest < 1.5 * r->shortest && r->first > 1e9;
    const double ratio = trend_step(r) / trend_step(clock);
    return ratio > 0 && fabs(ratio / pow(1000, round(log10(ratio) / 3)) - 1) < 0.01;
}

static gsig_status find_second_clocks(table *t, const first_rows *rows, int clock)
{
    const trend lead = trend_of(t, rows, clock);
    for (int i = 0; i < t->width; i++) {
        double first;
        if (t->columns[i].role != ROLE_CHANNEL ||
            (number_read(first_row(t, rows, 0)[i].text, t->mark, &first) && first < MIN_TICKS))
            continue;
        const trend r = trend_of(t, rows, i);
        if (!ticks_with(&r, &lead, t->columns[clock].datetimes))
            continue;
        t->columns[i].guessed = false;
        TRY(column_make_ticking(t, &t->columns[i], ROLE_TIME, "it advances in step with the time column"));
    }
    return GSIG_OK;
}

static void make_signal(column *c)
{
    c->role = ROLE_CHANNEL;
    c->why = "its cells are numbers";
}

static bool is_even(const trend *r)
{
    return r->count >= MIN_EVEN_ROWS && r->shortest > 0 && r->longest <= 1.05 * r->shortest;
}

/* Makes a named column a signal again if it was taken for time only because a slow signal starts with a rise. */
static void demote_rising_column(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    if (c->role != ROLE_TIME || !c->guessed || !*c->name || unix_unit(c->first))
        return;
    const trend r = trend_of(t, rows, index);
    bool measured = r.shortest < 0 || (is_unit(span_of(c->unit)) && !is_even(&r));
    for (const column *other = t->columns; other < t->columns + t->width; other++)
        measured |= other->role == ROLE_TIME && !other->guessed && (r.fractional || !is_even(&r));
    if (measured)
        make_signal(c);
}

/* In a table with no names, the time may be any column. An evenly rising column wins over a first column that merely
 * rises. */
static gsig_status find_unnamed_time(table *t, const first_rows *rows, int *clock)
{
    if (*clock != NO_COLUMN) {
        const trend r = trend_of(t, rows, *clock);
        if (!t->columns[*clock].guessed || is_even(&r) || unix_unit(r.first))
            return GSIG_OK;
    }
    for (int i = 1; i < t->width; i++) {
        const trend r = t->columns[i].role == ROLE_CHANNEL ? trend_of(t, rows, i) : (trend){ 0 };
        if (!is_even(&r) || !r.fractional)
            continue;
        if (*clock != NO_COLUMN)
            make_signal(&t->columns[*clock]);
        t->columns[ *clock = i].guessed = true;
        return column_make_ticking(t, &t->columns[i], ROLE_TIME, "it has no name, and rises in equal steps");
    }
    return GSIG_OK;
}

gsig_status table_find_clocks(table *t, const sample *s, const first_rows *rows)
{
    if (t->width < 2 || !rows->count)
        return GSIG_OK;
    for (int i = 0; i < t->width; i++) {
        if (t->columns[i].datetimes && t->columns[i].role == ROLE_TIME)
            bar_date_order(t, rows, i);
        TRY(find_digit_dates(t, rows, i));
        TRY(table_join_time_parts(t, rows, i));
        TRY(find_windows_ticks(t, &t->columns[i]));
        TRY(find_day_numbers(t, rows, i));
    }
    int clock = NO_COLUMN;
    for (int i = 0; i < t->width; i++) {
        demote_rising_column(t, rows, i);
        if (clock == NO_COLUMN && t->columns[i].role == ROLE_TIME)
            clock = i;
    }
    if (s->names < 0)
        TRY(find_unnamed_time(t, rows, &clock));
    return clock == NO_COLUMN ? GSIG_OK : find_second_clocks(t, rows, clock);
}
