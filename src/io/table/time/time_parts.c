#include "io/table/time/time_parts.h"

#include "io/table/detect/trend.h"
#include "io/table/rows.h"
#include "io/table/text/words.h"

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

/* The time_part that the last word of a column's name gives, as in "header.stamp.nanosec"; TIME_PARTS if none. */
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

/* The finest part that a column of dates or times has. */
static time_part finest_of_stamps(const table *t, const first_rows *rows, int index)
{
    datetime s;
    if (!datetime_read(time_text(t, first_row(t, rows, 0), index), &s) || s.places)
        return PART_NANO;
    return !s.has_clock ? PART_DAY : datetime_has_field(&s, FIELD_SECOND) ? PART_SECOND : PART_MINUTE;
}

/* Whether `part` may follow `coarser`. Down to seconds no unit may be skipped, except the month before a day of the
 * year. */
static bool may_follow(time_part coarser, time_part part)
{
    if (part > PART_SECOND)
        return coarser >= PART_SECOND && coarser < part;
    return part == coarser + 1 || (part == PART_DAY && coarser == PART_YEAR);
}

static bool ever_repeats(const table *t, const first_rows *rows, int index)
{
    for (int row = 1; row < rows->count; row++)
        if (span_equals(first_row(t, rows, row)[index].text, first_row(t, rows, row - 1)[index].text))
            return true;
    return false;
}

/* Whether two columns are named alike, as "sec" and "nanosec" are, or "stamp.sec" and "stamp.nanosec". */
static bool are_named_alike(const column *first, const column *next)
{
    span a = span_of(first->name), b = span_of(next->name);
    const span stem = next_word(&b);
    return !*first->unit && part_by_name(first) != TIME_PARTS &&
           (!span_size(next_word(&b)) || span_equals(next_word(&a), stem));
}

/* Whether column `index` refines the time in column `coarser`. Beside a time that is complete without it, a column such
 * as "sun hours" or "ping ms" is a measurement. */
static bool adds_to_time(const table *t, const first_rows *rows, int coarser, int index)
{
    const column *c = &t->columns[coarser];
    return !trend_of(t, rows, coarser).fractional &&
           (ever_repeats(t, rows, coarser) || (!c->datetimes && are_named_alike(c, &t->columns[index])));
}

/* Whether each part refines the next larger part. The parts may come in any order. */
static bool parts_nest(const table *t, const first_rows *rows, int index, const split_time *s)
{
    for (int i = 0; i < s->count; i++) {
        const int coarser = split_time_coarser(s, i);
        if (coarser < 0)
            continue;
        const time_part above =
            s->parts[coarser] == PART_DATETIME ? finest_of_stamps(t, rows, index) : s->parts[coarser];
        if (!may_follow(above, s->parts[i]) || !adds_to_time(t, rows, index + coarser, index + i))
            return false;
    }
    return true;
}

/* The run of columns from `index` on that are named as different parts. */
static split_time split_by_names(const table *t, int index)
{
    const column *first = &t->columns[index];
    split_time s = { 0 };
    for (const column *c = first; c < t->columns + t->width && s.count < MAX_TIME_PARTS; c++) {
        time_part part = c == first && c->datetimes ? PART_DATETIME : c->datetimes ? TIME_PARTS : part_by_name(c);
        if (c == first && part == TIME_PARTS && c->role == ROLE_TIME && !c->guessed)
            part = PART_SECOND;
        if (c > first && s.parts[s.count - 1] == PART_HOUR && span_is(span_of(c->name), "mm"))
            part = PART_MINUTE;
        if (part == TIME_PARTS || split_time_has(&s, part))
            break;
        s.parts[s.count++] = (uint8_t)part;
    }
    return s;
}

/* Whether the parts make a time that moves forward in the first rows. Their names may also be those of measurements. */
static bool split_advances(const table *t, const first_rows *rows, int index, const split_time *s)
{
    time_reader k = { .datetimes = t->columns[index].datetimes, .mark = t->mark, .split = *s };
    double elapsed = 0, previous = 0;
    int faults = 0, repeats = 0;
    for (int row = 0; row < rows->count; row++) {
        faults += !time_read(t, first_row(t, rows, row), index, &k, &elapsed) || elapsed < previous;
        repeats += row && elapsed == previous;
        previous = elapsed;
    }
    return k.started && 16 * faults <= rows->count && (elapsed > 0 || repeats == rows->count - 1);
}

gsig_status table_join_time_parts(table *t, const first_rows *rows, int index)
{
    column *c = &t->columns[index];
    if (c->role == ROLE_DATE || c->role == ROLE_TIME_PART || (c->datetimes && c->role != ROLE_TIME))
        return GSIG_OK;
    split_time s = split_by_names(t, index);
    while (s.count > 1 && !(parts_nest(t, rows, index, &s) && split_advances(t, rows, index, &s)))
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
    c->unit_why = "its columns are named as parts of a date or time";
    c->repeats = 0;
    return column_make_ticking(t, c, ROLE_TIME, "it is the first part of a time that continues in the next column");
}
