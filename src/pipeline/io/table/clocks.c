/* Columns of time that a name and the first cell do not show: split times, a spreadsheet's day numbers, a device's own
 * clock beside the host's, and an unnamed time that is not the first column. */
#include "pipeline/io/table/number.h"
#include "pipeline/io/table/rows.h"
#include "pipeline/io/table/words.h"

#include <math.h>

#define MIN_EVEN_ROWS 16 /* that show an unnamed column to be time */

#define SPREADSHEET_1970 25569 /* the day number of 1 January 1970 */
#define MATLAB_1970      719529

/* Of a column's numbers in the first rows. */
typedef struct trend {
    int count;
    double first, last, shortest, longest; /* values, and steps */
    bool fractional;
    int padded; /* the width of a whole part that has a leading zero, or 0 */
} trend;

static trend trend_of(const table *t, const first_rows *rows, int index)
{
    trend r = { .shortest = INFINITY, .longest = -INFINITY };
    for (int row = 0; row < rows->count; row++) {
        const span text = first_row(t, rows, row)[index].text;
        double value;
        if (!number_read(text, t->mark, &value))
            continue;
        if (r.count++) {
            r.shortest = fmin(r.shortest, value - r.last);
            r.longest = fmax(r.longest, value - r.last);
        } else {
            r.first = value;
        }
        r.last = value;
        r.fractional |= value != floor(value);
        if (*text.begin == '0' && is_digit(text.begin[1]))
            r.padded = (int)MIN(scan_digits(text.begin, &(uint64_t){ 0 }) - text.begin, 9);
    }
    return r;
}

static double mean_step(const trend *r)
{
    return r->count > 1 ? (r->last - r->first) / (r->count - 1) : 0;
}

/* ---- Split times ---- */

static time_part part_of_word(span word)
{
    static const char *const words[] = {
        [PART_YEAR] = "year|yr|yy|yyyy|jahr|année|annee|año|ano|anno|jaar|rok|年",
        [PART_MONTH] = "month|mon|mo|mm|monat|mois|mes|mês|mese|maand|月",
        [PART_DAY] = "day|dy|dd|doy|yday|jday|tag|jour|día|dia|giorno|dag|日",
        [PART_HOUR] = "hh|stunde|heure|hora|ora|uur|時|时",
        [PART_MINUTE] = "mn|mi|minuto|minuut|分",
        [PART_SECOND] = "ss|sekunde|seconde|segundo|secondo|秒",
        [PART_MILLI] = "milli",
        [PART_MICRO] = "micro",
        [PART_NANO] = "nano|nsecs|nanosecs",
    };
    static const double seconds[TIME_PARTS] = { [PART_HOUR] = 3600,  [PART_MINUTE] = 60,  [PART_SECOND] = 1,
                                                [PART_MILLI] = 1e-3, [PART_MICRO] = 1e-6, [PART_NANO] = 1e-9 };
    for (time_part part = PART_YEAR; part < TIME_PARTS; part++)
        if (span_is(word, words[part]) || (seconds[part] && seconds[part] == seconds_in(word)))
            return part;
    return TIME_PARTS;
}

/* By the last word of the name, as in "header.stamp.nanosec"; TIME_PARTS if that names no part. */
static time_part part_by_name(const column *c)
{
    span name, last = span_of("");
    unit_of_name(span_of(c->name), &name);
    if (has_word(name, "day") && has_word(name, "year|julian"))
        return PART_DAY;
    for (span word; span_size(word = next_word(&name));)
        last = word;
    const time_part part = part_of_word(last);
    return part == TIME_PARTS && c->role == ROLE_TIME ? part_of_word(span_of(c->unit)) : part;
}

/* The finest part that a column of stamps has. */
static time_part finest_of_stamps(const table *t, const first_rows *rows, int index)
{
    stamp s;
    if (!stamp_read(time_text(t, first_row(t, rows, 0), index), &s) || s.places)
        return PART_NANO;
    return !s.has_clock ? PART_DAY : stamp_has_field(&s, FIELD_SECOND) ? PART_SECOND : PART_MINUTE;
}

/* The parts of a date come in any order, and the others descend from it without skipping a unit down to seconds. */
static bool may_follow(const split_time *s, time_part finest, time_part part)
{
    if (part <= PART_DAY)
        return finest <= PART_DAY && s->parts[0] != PART_STAMP && !split_time_has(s, part);
    return part < TIME_PARTS && (part <= PART_SECOND ? part == finest + 1 : finest >= PART_SECOND && part > finest);
}

static bool ever_repeats(const table *t, const first_rows *rows, int index)
{
    for (int row = 1; row < rows->count; row++)
        if (span_equals(first_row(t, rows, row)[index].text, first_row(t, rows, row - 1)[index].text))
            return true;
    return false;
}

/* As "sec" and "nanosec" are, or "stamp.sec" and "stamp.nanosec". */
static bool are_named_alike(const column *first, const column *next)
{
    span a = span_of(first->name), b = span_of(next->name);
    const span stem = next_word(&b);
    return !*first->unit && part_by_name(first) != TIME_PARTS &&
           (!span_size(next_word(&b)) || span_equals(next_word(&a), stem));
}

/* Beside a time that is complete without it, a column such as "sun hours" or "ping ms" is a measurement. */
static bool adds_to_time(const table *t, const first_rows *rows, int first, int index)
{
    const column *c = &t->columns[first];
    return !trend_of(t, rows, index - 1).fractional &&
           (ever_repeats(t, rows, index - 1) || (!c->stamps && are_named_alike(c, &t->columns[index])));
}

static split_time split_by_names(const table *t, const first_rows *rows, int index)
{
    const column *c = &t->columns[index];
    time_part finest = c->stamps ? finest_of_stamps(t, rows, index) : part_by_name(c);
    if (finest == TIME_PARTS && c->role == ROLE_TIME && !c->guessed)
        finest = PART_SECOND;
    split_time s = { .count = 1, .parts = { (uint8_t)(c->stamps ? PART_STAMP : finest) } };
    for (c++; finest < PART_NANO && c < t->columns + t->width && s.count < MAX_TIME_PARTS; c++) {
        time_part part = part_by_name(c);
        if (part == PART_MONTH && finest == PART_HOUR) /* "mm" */
            part = PART_MINUTE;
        if (!may_follow(&s, finest, part) || !adds_to_time(t, rows, index, index + s.count))
            break;
        s.parts[s.count++] = (uint8_t)part;
        finest = MAX(finest, part);
    }
    return s;
}

/* Whether the parts make a time that moves forward in the first rows. Their names may also be those of measurements. */
static bool split_advances(const table *t, const first_rows *rows, int index, const split_time *s)
{
    ticker k = { .stamps = t->columns[index].stamps, .mark = t->mark, .split = *s };
    double elapsed = 0, previous = 0;
    int faults = 0, repeats = 0;
    for (int row = 0; row < rows->count; row++) {
        faults += !time_read(t, first_row(t, rows, row), index, &k, &elapsed) || elapsed < previous;
        repeats += row && elapsed == previous;
        previous = elapsed;
    }
    return k.started && 16 * faults <= rows->count && (elapsed > 0 || repeats == rows->count - 1);
}

static gsig_status join_parts(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    if (c->role == ROLE_DATE || c->role == ROLE_TIME_PART || (c->stamps && c->role != ROLE_TIME))
        return GSIG_OK;
    split_time s = split_by_names(t, rows, index);
    while (s.count > 1 && !split_advances(t, rows, index, &s))
        s.count--;
    if (s.count < 2)
        return GSIG_OK;
    for (int i = 0; i < s.count; i++) {
        const trend r = trend_of(t, rows, index + i);
        s.digits[i] = (uint8_t)(s.parts[i] == PART_YEAR && r.first < 100 ? 2 : r.padded);
        c[i].guessed = false;
        if (i)
            TRY(column_make_ticking(t, c + i, ROLE_TIME_PART, "it is named as a part of the time before it"));
    }
    c->split = s;
    c->seconds = 1;
    c->unit_why = "its parts are named so";
    c->repeats = 0;
    return column_make_ticking(t, c, ROLE_TIME, "it starts a time that goes on in the next column");
}

/* ---- Day numbers ---- */

/* Whether a step in days is one that a logger would be set to. Times of day in seconds have other steps. */
static bool is_logging_step(double days)
{
    static const double steps[] = { 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600 };
    const double seconds = days * DAY;
    for (int i = 0; i < COUNT(steps); i++)
        if (fabs(seconds - steps[i]) <= 0.01 * steps[i])
            return true;
    return seconds > 0 && seconds < 1;
}

static gsig_status find_day_numbers(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    const bool named = has_word(span_of(c->name), "date|datetime|datenum|datum|fecha");
    if (c->stamps || c->role == ROLE_TIME_PART || c->split.count || !(named || c->role == ROLE_TIME) ||
        (c->seconds && c->seconds != DAY) || (*c->unit && !c->seconds && !named))
        return GSIG_OK;
    const trend r = trend_of(t, rows, index);
    const double origin = r.first > MATLAB_1970 ? MATLAB_1970 : SPREADSHEET_1970;
    const double year = 1970 + (r.first - origin) / 365.25;
    if (r.count < 2 || year < (named ? 1970 : 2000) || year > 2050 || r.shortest < 0 || !(r.longest > 0) ||
        !(named || is_logging_step(mean_step(&r))))
        return GSIG_OK;
    c->seconds = DAY;
    c->day_of_1970 = origin;
    c->unit_why = origin == MATLAB_1970 ? "it has MATLAB's day numbers" : "it has a spreadsheet's day numbers";
    c->guessed = false;
    return column_make_ticking(t, c, ROLE_TIME, c->unit_why);
}

/* ---- Clocks that are known by their steps ---- */

/* Whether a column of large whole numbers ticks with `clock`, in a unit that is a power of 1000 from the clock's. */
static bool ticks_with(const trend *r, const trend *clock, bool stamps)
{
    if (r->count < MIN_EVEN_ROWS || r->fractional || r->shortest <= 0 || r->first < 1e6)
        return false;
    if (stamps)
        return r->longest < 1.5 * r->shortest && r->first > 1e9;
    const double ratio = mean_step(r) / mean_step(clock);
    return ratio > 0 && fabs(ratio / pow(1000, round(log10(ratio) / 3)) - 1) < 0.01;
}

static gsig_status find_second_clocks(table *t, const first_rows *rows, int clock)
{
    const trend lead = trend_of(t, rows, clock);
    for (int i = 0; i < t->width; i++) {
        if (t->columns[i].role != ROLE_SIGNAL)
            continue;
        const trend r = trend_of(t, rows, i);
        if (!ticks_with(&r, &lead, t->columns[clock].stamps))
            continue;
        t->columns[i].guessed = false;
        TRY(column_make_ticking(t, &t->columns[i], ROLE_TIME, "it ticks with the time"));
    }
    return GSIG_OK;
}

static bool is_even(const trend *r)
{
    return r->count >= MIN_EVEN_ROWS && r->shortest > 0 && r->longest <= 1.05 * r->shortest;
}

/* In a table with no names, the time may be any column. A first column that merely rises gives way to it. */
static gsig_status find_unnamed_time(table *t, const first_rows *rows, int *clock)
{
    if (*clock != NO_COLUMN) {
        const trend r = trend_of(t, rows, *clock);
        if (!t->columns[*clock].guessed || is_even(&r) || unix_unit(r.first))
            return GSIG_OK;
    }
    for (int i = 1; i < t->width; i++) {
        const trend r = t->columns[i].role == ROLE_SIGNAL ? trend_of(t, rows, i) : (trend){ 0 };
        if (!is_even(&r) || !r.fractional)
            continue;
        if (*clock != NO_COLUMN) {
            t->columns[*clock].role = ROLE_SIGNAL;
            t->columns[*clock].why = "its cells are numbers";
        }
        t->columns[ *clock = i].guessed = true;
        return column_make_ticking(t, &t->columns[i], ROLE_TIME, "it has no name, and rises in equal steps");
    }
    return GSIG_OK;
}

gsig_status table_find_clocks(table *t, const sample *s, const first_rows *rows)
{
    if (t->width < 2 || !rows->count)
        return GSIG_OK;
    int clock = NO_COLUMN;
    for (int i = 0; i < t->width; i++) {
        TRY(join_parts(t, rows, i));
        TRY(find_day_numbers(t, rows, i));
        if (clock == NO_COLUMN && t->columns[i].role == ROLE_TIME)
            clock = i;
    }
    if (s->names < 0)
        TRY(find_unnamed_time(t, rows, &clock));
    return clock == NO_COLUMN ? GSIG_OK : find_second_clocks(t, rows, clock);
}
