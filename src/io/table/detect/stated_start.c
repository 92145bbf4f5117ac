/* The start time that a table's header states, as in "Start Date 6/14/2018" and "Start Time 11:27:00". */
#include "io/table/table.h"
#include "io/table/text/words.h"

#include <math.h>

#define MAX_SEARCHED 256 /* the most bytes searched in a line */

typedef struct start {
    datetime date, clock;
    unsigned orders; /* a bit for each date_order that the header allows */
} start;

/* Finds the longest date or time that starts at a number, or at a month's name before it. */
static bool find_datetime(span text, datetime *s)
{
    for (const char *at = text.begin; at < text.end; at++) {
        if ((at > text.begin && (is_digit(at[-1]) || is_letter(at[-1]))) || !(is_digit(*at) || is_letter(*at)))
            continue;
        for (const char *end = MIN(text.end, at + MAX_DATETIME); end > at; end--)
            if ((end == text.end || is_among(*end, ",;\t\"' ")) && datetime_read((span){ at, end }, s) &&
                (s->n_date || datetime_has_field(s, FIELD_HOUR) || s->vague))
                return true;
    }
    return false;
}

/* Whether a line states the start time. A bare "Date" may be the date of the export, so it counts only in formats that
 * define it as the start. */
static bool states_start(const table *t, span line)
{
    if (span_starts(line, "TIMESERIES"))
        return true;
    if (t->labview)
        return span_is(next_word(&line), "date|time") && line.begin < line.end && *line.begin == t->delimiter;
    span key = { line.begin, line.begin };
    while (key.end < line.end && !is_digit(*key.end))
        key.end++;
    return has_word(key, "start|started|starttime|startdate|startzeit|startdatum|begin|beginn") &&
           !has_word(key, "end|stop|export|download|calibration");
}

/* The date_order bits that a line names, as in "date format M/d/yyyy". */
static unsigned orders_named(span line)
{
    for (span word; span_size(word = next_word(&line));) {
        if (!span_is(word, "date") || !span_is(next_word(&line), "format"))
            continue;
        word = next_word(&line);
        return span_is(word, "m|mm") ? 1U << ORDER_MDY : span_is(word, "d|dd") ? 1U << ORDER_DMY : 0;
    }
    return 0;
}

/* The first start time counts, except in a LabVIEW file, where the segment's time follows the file's creation time. */
static void read_line(const table *t, span line, start *found)
{
    datetime s;
    const unsigned named = orders_named(line);
    found->orders = named ? named : found->orders;
    if (!states_start(t, line) || !find_datetime(line, &s))
        return;
    if (s.n_date && (!found->date.n_date || t->labview))
        found->date = s;
    if (s.has_clock && (!found->clock.has_clock || t->labview))
        found->clock = s;
}

void table_find_stated_start(table *t, const sample *s)
{
    start found = { .orders = ~0U };
    for (int i = 0; i < s->body; i++)
        read_line(t, (span){ s->lines[i].begin, MIN(s->lines[i].end, s->lines[i].begin + MAX_SEARCHED) }, &found);
    date_order order;
    found.date.orders &= __builtin_popcount(found.date.orders) > 1 ? found.orders : ~0U;
    if (!isnan(t->stated_start) || !datetime_only_order(&found.date, &order) || !found.clock.has_clock)
        return;
    const datetime *clock = &found.clock;
    const int64_t seconds = clock->vague ? 60 * clock->seconds : clock->seconds; /* 11:27 is a time of day here */
    t->stated_start = (double)(datetime_days(&found.date, order) * DAY + seconds - clock->zone) + clock->fraction;
}
