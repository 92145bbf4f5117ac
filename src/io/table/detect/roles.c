/* Gives each column of a table a first role, from its name and its first cells. */
#include "io/table/rows.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ROWS  256
#define MOST_CELLS (1 << 18)

typedef struct profile {
    int numbers, datetimes, texts, named_gaps;
    int measured;    /* texts that are measurements, such as "12 V" */
    int last_filled; /* the last row with a cell, from 1 */
    datetime last_datetime;
    span opening, previous; /* the first cell and the latest */
    int changes, returns;   /* changes to another text, and those that return to the first text */

    /* Statistics of the numbers. */
    double first, last;
    bool fractional;
    int rises, repeats, ones; /* steps that are positive, 0 and 1 */
    int steady;               /* steps that are near the previous step */
    double step;
} profile;

static void add_number(profile *p, double value)
{
    const double step = value - p->last;
    if (p->numbers++) {
        p->rises += step > 0;
        p->repeats += step == 0;
        p->ones += step == 1;
        p->steady += step > 0 && (p->numbers == 2 || fabs(step - p->step) <= 0.6 * fmax(step, p->step));
        p->step = step;
    } else {
        p->first = value;
    }
    p->last = value;
    p->fractional |= value != floor(value);
}

static void add_turn(profile *p, span text)
{
    if (!p->opening.begin) {
        p->opening = text;
    } else if (!span_equals(text, p->previous)) {
        p->changes++;
        p->returns += span_equals(text, p->opening);
    }
    p->previous = text;
}

/* Whether `text` is a number with a unit or a mark, such as "12 V", "45%", "<0.5", "(1.5)" or "1.5-". */
static bool is_measurement(span text, char mark)
{
    const char *number = text.begin + is_among(*text.begin, "(<>"), *end = number_scan(number, mark, &(double){ 0 });
    if (!end || end > text.end)
        return false;
    const span rest = span_trim((span){ end, text.end });
    /* A code such as 3A. */
    const bool code = span_size(rest) == 1 && is_letter(*end) && !memchr(number, mark, (size_t)(end - number));
    return !span_size(rest) || span_is(rest, ")") || (is_unit(rest) && *rest.begin != '/' && !code);
}

static void add_cell(table *t, column *c, profile *p, span text, int row)
{
    double value;
    datetime s;
    if (number_read(text, t->mark, &value)) {
        add_number(p, value);
    } else if (number_is_missing(text)) {
        c->sparse = true;
        p->named_gaps += span_size(text) > 2;
        if (span_size(text) && span_size(text) < sizeof(t->missing) && !*t->missing)
            memcpy(t->missing, text.begin, span_size(text));
        return;
    } else if (datetime_read(text, &s)) {
        p->repeats += p->datetimes++ && s.seconds == p->last_datetime.seconds &&
                      s.fraction == p->last_datetime.fraction && !memcmp(s.date, p->last_datetime.date, sizeof(s.date));
        p->last_datetime = s;
    } else {
        p->texts++;
        p->measured += is_measurement(text, t->mark);
    }
    add_turn(p, text);
    p->last_filled = row;
}

static int make_profiles(table *t, const sample *s, cell *cells, profile *profiles)
{
    int rows = 0;
    for (int i = s->body; i < s->count && rows < MIN(MOST_ROWS, MOST_CELLS / t->width); i++) {
        if (line_kind_of(t, s->lines[i]) != LINE_ROW)
            continue;
        cells_split(s->lines[i], t->delimiter, cells, t->width);
        rows++;
        for (int c = 0; c < t->width; c++) {
            if (!profiles[c].last_filled) {
                t->columns[c].padded = c && cells[c].raw.begin < cells[c].raw.end && *cells[c].raw.begin == ' ';
                t->columns[c].quoted = cell_is_quoted(&cells[c]);
            }
            add_cell(t, &t->columns[c], &profiles[c], cells[c].text, rows);
        }
    }
    return rows;
}

gsig_status column_make_ticking(const table *t, column *c, column_role role, const char *why)
{
    c->role = role;
    c->why = why;
    if (!c->time_reader && !(c->time_reader = malloc(sizeof(time_reader))))
        return fail_memory();
    *c->time_reader = (time_reader){
        .datetimes = c->datetimes, .counts = role == ROLE_INDEX, .mark = t->mark, .split = c->split, .barred = c->barred
    };
    return GSIG_OK;
}

static bool stops_early(const profile *p, int rows)
{
    return p->last_filled && p->last_filled <= SETTINGS_ROWS && p->last_filled + 8 < rows;
}

/* Whether a column holds an instrument's settings: labels, or their values and units, beside the first rows only. */
static bool holds_settings(const table *t, const profile *profiles, int c, int rows)
{
    if (*t->columns[c].name || !stops_early(&profiles[c], rows))
        return false;
    return (c && t->columns[c - 1].role == ROLE_SETTINGS) ||
           (profiles[c].texts > 1 && c + 1 < t->width && stops_early(&profiles[c + 1], rows));
}

static void set_role(column *c, column_role role, const char *why)
{
    c->role = role;
    c->why = why;
}

/* Whether a column of text is mostly measurements. It must not be copied through unfiltered, so it becomes a signal,
 * whose first bad cell stops the reading. A label such as "10 mg" changes too seldom to count. */
static bool has_measurements(const profile *p, int rows)
{
    if (2 * (p->numbers + p->measured) > p->numbers + p->texts + p->datetimes)
        return 4 * p->changes > rows;
    return p->fractional && 8 * p->numbers > p->texts && p->numbers - p->repeats > 8;
}

static gsig_status sort_by_cells(table *t, const profile *profiles, int index, int rows)
{
    const profile *p = &profiles[index];
    column *c = &t->columns[index];
    c->first = p->first;
    c->usual = p->numbers > 1 ? (p->last - p->first) / (p->numbers - 1) : 0;
    c->repeats = (double)p->repeats / MAX(p->numbers + p->datetimes - 1, 1);
    if (!p->last_filled && !p->named_gaps) {
        set_role(c, ROLE_EMPTY, "it has no cells");
    } else if (holds_settings(t, profiles, index, rows)) {
        set_role(c, ROLE_SETTINGS, "it has labels and values in the first rows only");
    } else if (p->datetimes > p->numbers + p->texts) {
        c->datetimes = true;
        c->seconds = !p->last_datetime.vague;
        c->unit_why = "it has dates or times of day";
        const profile *before = index ? p - 1 : p;
        if (!p->last_datetime.n_date && before->last_datetime.n_date && !before->last_datetime.has_clock &&
            c[-1].role == ROLE_TIME) {
            set_role(c - 1, ROLE_DATE, "it has the dates of the times beside it");
            c->seconds = 1;
        }
        return column_make_ticking(t, c, ROLE_TIME, c->unit_why);
    } else if (t->labview && !strcmp(c->name, "Comment")) {
        set_role(c, ROLE_TEXT, "it has comments");
    } else if (p->texts + p->datetimes > p->numbers && !has_measurements(p, rows)) {
        set_role(c, ROLE_TEXT, "its cells are not numbers");
    } else {
        set_role(c, ROLE_CHANNEL, "its cells are numbers");
    }
    return GSIG_OK;
}

#define TIME_WORDS                                                                                                     \
    "time|times|timestamp|timestamps|timer|datetime|elapsed|epoch|unix|uptime|zeit|zeitstempel|temps|tiempo|tempo|"    \
    "tijd|czas|aika|zaman|время|Время|时间|時間|時刻|시간"
#define INDEX_WORDS                                                                                                    \
    "index|idx|sample|samples|n|i|no|nr|num|number|row|line|frame|count|counter|seq|sequence|packet|scan|record|"      \
    "unnamed"

/* Seconds in the time unit that a column's name gives: in brackets, in the row of units, or a word as in time_ms. */
static double seconds_by_name(const column *c)
{
    span name = span_of(c->name), unit = span_of(c->unit);
    double seconds = 0;
    for (span word; !seconds && span_size(word = next_word(&unit));)
        seconds = strpbrk(c->unit, "/*") ? 0 : seconds_in(word);
    if (span_is(name, "x_value")) /* LabVIEW's time column */
        return 1;
    if (!*c->unit && span_size(name) > 1 && seconds_in(name))
        return seconds_in(name);
    const bool timely = has_word(name, TIME_WORDS "|t|ts");
    for (span word; !seconds && !*c->unit && span_size(word = next_word(&name));)
        seconds = timely ? seconds_in(word) : 0;
    return seconds;
}

static bool most_steps(int count, const profile *p)
{
    return p->numbers > 1 && 5 * count >= 4 * (p->numbers - 1);
}

static bool only_rises(const profile *p)
{
    return p->rises && 10 * (p->rises + p->repeats) >= 9 * (p->numbers - 1);
}

static bool follows_a_time(const table *t, int index)
{
    while (--index >= 0 && t->columns[index].role != ROLE_TIME)
        continue;
    return index >= 0;
}

/* Whether a column looks like a receiver's Unix timestamps. Only 2014 to 2039 count, which excludes most signals with
 * large offsets. */
static bool is_recent_unix_time(const column *c, const profile *p)
{
    const double seconds = p->first * unix_unit(p->first);
    return !*c->unit && p->numbers >= 32 && only_rises(p) && seconds > 1.4e9 && seconds < 2.2e9;
}

/* Whether a column is named as a time. After the first time column, a name such as "Reaction time" is a measurement,
 * unless its numbers never fall. */
static bool is_named_time(const column *c, const profile *p, bool leads, bool second)
{
    span rest, name = span_of(c->name);
    unit_of_name(name, &rest);
    const bool foreign = *c->unit && !seconds_by_name(c) && is_unit(span_of(c->unit));
    const bool likely = only_rises(p) || (leads && !foreign && (!second || p->repeats == p->numbers - 1));
    if (span_is(rest, TIME_WORDS "|x_value") || (has_word(rest, TIME_WORDS) && likely))
        return true;
    if (has_word(rest, "stamp|clock|ticks|utc|millis|micros|tow|itow") && most_steps(p->rises, p) && only_rises(p))
        return true;
    const bool hinted = seconds_by_name(c) || (span_is(rest, "t|ts|tick|ticks|date") && !foreign);
    return hinted && (leads ? only_rises(p) || p->numbers < 2 : most_steps(p->steady, p));
}

static bool copies_a_time(const table *t, const profile *profiles, int index)
{
    const profile *p = &profiles[index];
    for (int c = 0; c < index && p->rises; c++)
        if (t->columns[c].role == ROLE_TIME && profiles[c].first == p->first && profiles[c].last == p->last)
            return !*t->columns[index].name;
    return false;
}

/* Whether a name is that of an identifier, such as "Subject no". "Subject HR" is a measurement. */
static bool is_named_identifier(span name)
{
    return has_word(name, "id") || match_name(name, "subject|participant|trial|session|label|class",
                                              "no|nr|num|number|index|idx|code|type") >= MATCH_HEAD;
}

/* Finds the role of a column of numbers. `leads` is true if no signal comes before the column. */
static gsig_status sort_numbers(table *t, const profile *profiles, int index, bool leads)
{
    column *c = &t->columns[index];
    const profile *p = &profiles[index];
    const span name = span_of(c->name);
    const bool counts = !p->fractional && most_steps(p->ones, p), first = index == t->key;
    const bool named_index = has_word(name, INDEX_WORDS) || has_word(span_of(c->unit), INDEX_WORDS) || *c->name == '#';
    const bool skips = !p->fractional && 2 * p->ones > p->numbers && only_rises(p);
    if ((counts || skips) && named_index && !seconds_by_name(c) && !has_word(name, TIME_WORDS))
        return column_make_ticking(t, c, ROLE_INDEX, "it counts the rows, and is named as an index");
    if (named_index && p->ones > 2 && p->ones + p->repeats == p->numbers - 1 && p->repeats && !*c->unit &&
        !has_word(name, TIME_WORDS)) {
        set_role(c, ROLE_TEXT, "it counts groups of rows, and is named as an index");
        return GSIG_OK;
    }
    if (is_named_time(c, p, leads, follows_a_time(t, index))) {
        c->seconds = seconds_by_name(c);
        c->unit_why = "the header says so";
        return column_make_ticking(t, c, ROLE_TIME, "it is named as a time");
    }
    if (!p->fractional && is_named_identifier(name)) {
        set_role(c, ROLE_TEXT, "it is named as a label");
        c->label = true;
        return GSIG_OK;
    }
    c->guessed = true;
    if (first && counts && p->numbers > 2)
        return column_make_ticking(t, c, ROLE_INDEX, "it counts the rows");
    const bool after_index = index == t->key + 1 && t->columns[t->key].role == ROLE_INDEX && !*c->name;
    const bool rises = most_steps(p->steady, p) || (only_rises(p) && unix_unit(p->first));
    if ((first || after_index) && p->numbers > 2 && rises)
        return column_make_ticking(t, c, ROLE_TIME, "it is the first column, and rises steadily");
    if (is_recent_unix_time(c, p))
        return column_make_ticking(t, c, ROLE_TIME, "it rises, and is near today's Unix time");
    return copies_a_time(t, profiles, index) ? column_make_ticking(t, c, ROLE_TIME, "it repeats the time") : GSIG_OK;
}

static gsig_status sort_columns(table *t, const sample *s, cell *cells, profile *profiles)
{
    const int rows = make_profiles(t, s, cells, profiles);
    int numeric = 0;
    for (int c = 0; c < t->width; c++) {
        TRY(sort_by_cells(t, profiles, c, rows));
        numeric += t->columns[c].role == ROLE_CHANNEL;
    }
    bool leads = true;
    for (int c = 0; c < t->width; c++) {
        const span name = span_of(t->columns[c].name);
        const bool plainly_time =
            only_rises(&profiles[c]) && (has_word(name, TIME_WORDS) || (t->width > 1 && span_is(name, "t")));
        if (t->columns[c].role == ROLE_CHANNEL && (numeric > 1 || plainly_time))
            TRY(sort_numbers(t, profiles, c, leads));
        leads &= t->columns[c].role != ROLE_CHANNEL;
        t->fractions |= profiles[c].fractional;
        t->columns[c].takes_turns = 4 * profiles[c].changes >= rows && profiles[c].returns >= 2;
    }
    return GSIG_OK;
}

gsig_status table_find_roles(table *t, const sample *s)
{
    cell *cells = calloc((size_t)t->width, sizeof(cell));
    profile *profiles = calloc((size_t)t->width, sizeof(profile));
    const gsig_status status = cells && profiles ? sort_columns(t, s, cells, profiles) : fail_memory();
    free(cells);
    free(profiles);
    return status;
}
