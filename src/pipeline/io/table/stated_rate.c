/* The rate that a table's header states, as in "Sampling Rate (Hz):= 1000" or "Sample Interval,4e-9,s". */
#include "pipeline/io/table/number.h"
#include "pipeline/io/table/table.h"
#include "pipeline/io/table/words.h"

#include <math.h>
#include <string.h>

#define SETTINGS_ROWS 64

typedef struct key {
    const char *words; /* a space stands for a space, a hyphen, an underscore or nothing */
    bool interval;
    bool needs_unit;
    bool opens_cell; /* else it would be part of "heart rate" */
} key;

static const key keys[] = {
    { .words = "sampling rate" },
    { .words = "sample rate" },
    { .words = "samp rate" },
    { .words = "sampling frequency" },
    { .words = "sample frequency" },
    { .words = "sampling freq" },
    { .words = "sample freq" },
    { .words = "samples per second" },
    { .words = "scan rate" },
    { .words = "acquisition rate" },
    { .words = "abtastrate" },
    { .words = "srate" },
    { .words = "sfreq" },
    { .words = "data rate", .needs_unit = true },
    { .words = "sampled at", .needs_unit = true },
    { .words = "fs", .opens_cell = true },
    { .words = "rate", .opens_cell = true, .needs_unit = true },
    { .words = "sample interval", .interval = true },
    { .words = "sampling interval", .interval = true },
    { .words = "sample period", .interval = true },
    { .words = "sampling period", .interval = true },
    { .words = "delta x", .interval = true },
    { .words = "x increment", .interval = true },
    { .words = "increment", .interval = true, .opens_cell = true },
    { .words = "time step", .interval = true, .needs_unit = true },
    { .words = "delta t", .interval = true, .needs_unit = true },
    { .words = "dt", .interval = true, .opens_cell = true, .needs_unit = true },
    { .words = "interval", .interval = true, .opens_cell = true, .needs_unit = true },
};

/* Returns what follows the key, or NULL. */
static const char *match(const key *k, const char *at, span line)
{
    const char *before = at;
    while (before > line.begin && before[-1] == ' ')
        before--;
    if (k->opens_cell && before > line.begin && is_letter(before[-1]))
        return NULL;
    for (const char *c = k->words; *c; c++) {
        if (*c == ' ')
            at += at < line.end && is_among(*at, " _-");
        else if (at == line.end || (*at++ | 32) != *c)
            return NULL;
    }
    return at < line.end && is_letter(*at) && *at >= 'a' ? NULL : at;
}

static const char *skip(const char *at, const char *end, const char *set)
{
    while (at < end && is_among(*at, set))
        at++;
    return at;
}

/* The unit that stands at `*at`, if it is of the key's kind; 0 if it is another word, and -1 if there is none. */
static double read_unit(const key *k, const char **at, const char *end)
{
    span word = { skip(*at, end, " _/(["), end };
    word.begin += span_starts(word, "in ") ? 3 : 0;
    for (word.end = word.begin; word.end < end && (is_letter(*word.end) || *word.end == '/' || *word.end & 0x80);)
        word.end++;
    if (!span_size(word))
        return -1;
    *at = skip(word.end, end, ")]");
    return k->interval ? seconds_in(word) : hertz_in(word);
}

static span number_at(const table *t, const char *at, const char *end)
{
    const bool quoted = at[-1] == '"';
    span number = { at, skip(at, end, "0123456789.,+-") };
    if (number.end + 1 < end && (*number.end | 32) == 'e' && is_among(number.end[1], "0123456789+-"))
        number.end = skip(number.end + 1, end, "0123456789+-");
    const char *comma = memchr(at, ',', span_size(number));
    const bool unit_follows = number.end < end && number.end[-1] != ',' && is_letter(*skip(number.end, end, " "));
    if (comma && t->delimiter == ',' && !quoted && !unit_follows)
        number.end = comma;
    while (span_size(number) && !is_digit(number.end[-1]))
        number.end--;
    return number;
}

/* Whether "1.000" may be a thousand. */
static bool may_be_grouped(const table *t, span number)
{
    const bool shaped = span_size(number) > 4 && span_size(number) < 8 && number.end[-4] == '.' && *number.begin != '0';
    return shaped && !t->fractions && !t->reader->params.decimal &&
           (t->delimiter == ';' || (t->delimiter != ',' && span_size(number) == 5));
}

/* Whether it is only the start of "10 000", "1/256" or "0:30". */
static bool goes_on(span number, const char *end)
{
    const char *at = skip(number.end, end, " ");
    if (at < end && is_among(*at, "/:'") && is_digit(*skip(at + 1, end, " ")))
        return true;
    const char *digits = skip(at, end, "0123456789");
    return at == number.end + 1 && digits == at + 3 && span_size(number) <= 3;
}

static void add_statement(table *t, const key *k, span number, double unit, place at)
{
    statement s = { .at = at, .size = (int)span_size(number), .interval = k->interval, .mark = t->mark };
    double value;
    if (!number_read(number, s.mark, &value) && !number_read(number, s.mark ^= '.' ^ ',', &value))
        return;
    if (!unit || (unit < 0 && k->needs_unit) || !(value > 0) || t->n_statements == MAX_STATEMENTS)
        return;
    s.factor = unit < 0 ? 1 : k->interval ? 1 / unit : unit;
    const double rate = k->interval ? s.factor / value : s.factor * value;
    if (!(rate > 1e-12 && rate < 1e16))
        return;
    t->statements_differ |= t->stated_rate && fabs(rate / t->stated_rate - 1) > 1e-3;
    if (!t->stated_rate)
        t->stated_rate = rate;
    t->statements[t->n_statements++] = s;
}

static place place_of(const sample *s, int line, span number)
{
    return (place){ s->places[line].offset + (number.begin - s->lines[line].begin), s->places[line].line };
}

/* A key that heads a cell of the next line. */
static void look_below(table *t, const sample *s, int line, const key *k, const char *key_end, double unit)
{
    if (line + 1 >= s->body || t->delimiter == BLANKS)
        return;
    const int index = cells_count((span){ s->lines[line].begin, key_end }, t->delimiter);
    const span below = s->lines[line + 1];
    cell c = { 0 };
    int count = 0;
    for (const char *at = below.begin; at && count < index; count++)
        at = cell_read(at, below.end, t->delimiter, &c);
    if (count == index)
        add_statement(t, k, c.text, unit, place_of(s, line + 1, c.text));
}

static void read_value(table *t, const sample *s, int line, const key *k, const char *key_end)
{
    const char *end = s->lines[line].end, *at = key_end;
    double unit = read_unit(k, &at, end);
    at = skip(at, end, " \t:=\"',;|");
    const span number = number_at(t, at, end);
    if (!span_size(number)) {
        look_below(t, s, line, k, key_end, unit);
        return;
    }
    at = skip(number.end, end, "\"");
    const bool next_cell = at < end && *at == t->delimiter && t->delimiter != BLANKS;
    at = skip(at + next_cell, end, "\"");
    const char *word = at;
    const bool other_kind = read_unit(&(key){ .interval = !k->interval }, &word, end) > 0;
    const double after = read_unit(k, &at, end);
    const bool compound = k->interval && after > 0 && is_digit(*skip(at, end, " ")); /* as in "1 min 30 s" */
    if (unit < 0 && (after || !next_cell))
        unit = after;
    if (other_kind || compound || goes_on(number, end) || (fabs(unit) == 1 && may_be_grouped(t, number)))
        t->statement_unclear = true;
    else
        add_statement(t, k, number, unit, place_of(s, line, number));
}

static void search_line(table *t, const sample *s, int line)
{
    const span text = s->lines[line];
    for (const char *at = text.begin; at < text.end && t->n_statements < MAX_STATEMENTS; at++) {
        if (!is_letter(*at) || (at > text.begin && is_letter(at[-1])))
            continue;
        const char *key_end = NULL;
        const key *k = keys;
        while (k < keys + COUNT(keys) && !(key_end = match(k, at, text)))
            k++;
        if (key_end) {
            read_value(t, s, line, k, key_end);
            at = key_end - 1;
        }
    }
}

/* As in "Horizontal Units,ms". */
static void look_for_time_unit(table *t, span line)
{
    if (!span_is(next_word(&line), "horizontal|time|x") || !span_is(next_word(&line), "unit|units"))
        return;
    const double seconds = seconds_in(next_word(&line));
    if (seconds)
        t->stated_unit = seconds;
}

void table_find_stated_rate(table *t, const sample *s)
{
    int end = s->body;
    for (int c = 0; c < t->width; c++)
        if (t->columns[c].role == ROLE_SETTINGS)
            end = MIN(s->body + SETTINGS_ROWS, s->count);
    for (int line = 0; line < end; line++) {
        search_line(t, s, line);
        if (line != s->names)
            look_for_time_unit(t, s->lines[line]);
    }
    if (t->statements_differ)
        t->stated_rate = t->n_statements = 0;
}
