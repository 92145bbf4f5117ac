/* The rate and the length that a table's header states, as in "Sampling Rate (Hz):= 1000", "Sample Interval,4e-9,s",
 * "0.5 msec/sample" or "Record Length,5208". */
#include "io/table/table.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <math.h>
#include <string.h>

#define SETTINGS_ROWS 64

typedef struct key {
    const char *words; /* a space stands for a space, a hyphen, an underscore or nothing */
    bool interval;
    bool length;
    bool needs_unit;
    bool opens_cell; /* the key must start a cell, so that "heart rate" does not match */
    bool opens_line; /* the key must start a line, else it may be the unit of the cell before */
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
    { .words = "epoch period", .interval = true, .needs_unit = true },
    { .words = "epoch length", .interval = true, .needs_unit = true },
    { .words = "logging interval", .interval = true, .needs_unit = true },
    { .words = "log interval", .interval = true, .needs_unit = true },
    { .words = "recording interval", .interval = true, .needs_unit = true },
    { .words = "measurement interval", .interval = true, .needs_unit = true },
    { .words = "storage interval", .interval = true, .needs_unit = true },
    { .words = "abtastintervall", .interval = true, .needs_unit = true },
    { .words = "messintervall", .interval = true, .needs_unit = true },
    { .words = "record length", .length = true },
    { .words = "memory length", .length = true },
    { .words = "number of data points", .length = true, .opens_cell = true },
    { .words = "number of points", .length = true, .opens_cell = true },
    { .words = "number of samples", .length = true, .opens_cell = true },
    { .words = "number of rows", .length = true, .opens_cell = true },
    { .words = "sample count", .length = true, .opens_cell = true },
    { .words = "data points", .length = true, .opens_line = true },
    { .words = "num samples", .length = true, .opens_line = true },
    { .words = "n samples", .length = true, .opens_line = true },
    { .words = "npts", .length = true },
    { .words = "samples", .length = true, .opens_line = true },
    { .words = "points", .length = true, .opens_line = true },
    { .words = "interval", .interval = true, .opens_cell = true, .needs_unit = true },
};

static const char *skip(const char *at, const char *end, const char *set)
{
    while (at < end && is_among(*at, set))
        at++;
    return at;
}

/* Returns what follows the key, or NULL. */
static const char *match(const key *k, const char *at, span line)
{
    const char *before = at;
    while (before > line.begin && before[-1] == ' ')
        before--;
    if (k->opens_cell && before > line.begin && is_letter(before[-1]))
        return NULL;
    if (k->opens_line && skip(line.begin, at, " \t\"#%/") != at)
        return NULL;
    for (const char *c = k->words; *c; c++) {
        if (*c == ' ')
            at += at < line.end && is_among(*at, " _-");
        else if (at == line.end || (*at++ | 32) != *c)
            return NULL;
    }
    return at < line.end && is_letter(*at) && *at >= 'a' ? NULL : at;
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

/* Whether a number such as "1.000" may have a thousands separator. */
static bool may_be_grouped(const table *t, span number)
{
    const bool shaped = span_size(number) > 4 && span_size(number) < 8 && number.end[-4] == '.' && *number.begin != '0';
    return shaped && !t->fractions && !t->reader->params.decimal &&
           (t->delimiter == ';' || (t->delimiter != ',' && span_size(number) == 5));
}

/* Whether `number` is only the start of "10 000", "1/256" or "0:30". */
static bool goes_on(span number, const char *end)
{
    const char *at = skip(number.end, end, " ");
    if (at < end && is_among(*at, "/:'") && is_digit(*skip(at + 1, end, " ")))
        return true;
    const char *digits = skip(at, end, "0123456789");
    return at == number.end + 1 && digits == at + 3 && span_size(number) <= 3;
}

/* `unit` is as read_unit() gives it. */
static void add_statement(table *t, const sample *s, int line, const key *k, span number, double unit)
{
    if (unit > 0 || (unit < 0 && !k->needs_unit))
        table_add_statement(t, s, line, number,
                            k->length     ? STATES_LENGTH
                            : k->interval ? STATES_INTERVAL
                                          : STATES_RATE,
                            fabs(unit));
}

/* Records the repeats of a statement, which LabVIEW and others give once for each channel. */
static void add_repeats(table *t, const sample *s, int line, const key *k, span number, double unit)
{
    const char *end = s->lines[line].end;
    for (span next = number; next.end < end && *next.end == t->delimiter;) {
        cell c;
        cell_read(next.end + 1, end, t->delimiter, &c);
        if (!span_equals(next = c.text, number))
            return;
        add_statement(t, s, line, k, next, unit);
    }
}

/* Reads the value of a key from the cell below it, in the next line. */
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
        add_statement(t, s, line + 1, k, c.text, unit);
}

/* Reads an interval written as a clock time, as in "Epoch Period (hh:mm:ss) 00:00:15". */
static bool read_duration(table *t, const sample *s, int line, const char *key_end)
{
    const char *end = s->lines[line].end, *at = skip(key_end, end, " \t:=\",;|([])hHmMsS");
    const span text = { at, skip(at, end, "0123456789:.") };
    datetime clock;
    if (!datetime_read(text, &clock) || !datetime_has_field(&clock, FIELD_HOUR))
        return false;
    table_add_statement(t, s, line, text, STATES_DURATION, 1);
    return true;
}

static void read_length(table *t, const sample *s, int line, const key *k, const char *key_end)
{
    const char *end = s->lines[line].end, *at = skip(key_end, end, " \t:=\"',;|");
    const span number = number_at(t, at, end);
    span rest = { skip(number.end, end, " "), end };
    const bool has_other_unit = is_letter(*rest.begin) && !span_is(next_word(&rest), "points|pts|samples|dt");
    if (has_other_unit || goes_on(number, end))
        return;
    add_statement(t, s, line, k, number, -1);
    add_repeats(t, s, line, k, number, -1);
}

static void read_value(table *t, const sample *s, int line, const key *k, const char *key_end)
{
    const char *end = s->lines[line].end, *at = key_end;
    if (k->interval && read_duration(t, s, line, key_end))
        return;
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
    if (other_kind || compound || goes_on(number, end) || (fabs(unit) == 1 && may_be_grouped(t, number))) {
        t->statement_unclear = true;
        return;
    }
    add_statement(t, s, line, k, number, unit);
    add_repeats(t, s, line, k, number, unit);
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
            (k->length ? read_length : read_value)(t, s, line, k, key_end);
            at = key_end - 1;
        }
    }
}

/* Reads the time unit from a line such as "Horizontal Units,ms". */
static void look_for_time_unit(table *t, span line)
{
    if (!span_is(next_word(&line), "horizontal|time|x") || !span_is(next_word(&line), "unit|units"))
        return;
    const double seconds = seconds_in(next_word(&line));
    if (seconds)
        t->stated_unit = seconds;
}

/* Reads a number with no key, whose unit says what it is: "40 sps", "0.5 msec/sample", or ActiGraph's "at 40 Hz". */
static void read_by_unit(table *t, const sample *s, int line, span number, bool opens_cell)
{
    const span text = s->lines[line];
    span unit = { skip(number.end, text.end, " "), text.end };
    for (unit.end = unit.begin; unit.end < text.end && !is_among(*unit.end, " \t,;|\")]");)
        unit.end++;
    const char *slash = memchr(unit.begin, '/', span_size(unit));
    const double seconds = slash ? seconds_in((span){ unit.begin, slash }) : 0;
    const bool hertz = span_size(unit) >= 2 && span_is((span){ unit.end - 2, unit.end }, "hz");
    if (opens_cell && span_is(unit, "samples") && span_starts(text, "TIMESERIES"))
        table_add_statement(t, s, line, number, STATES_LENGTH, 1);
    if (t->stated_rate || t->statement_unclear)
        return;
    if (seconds && span_is((span){ slash + 1, unit.end }, "sample|point|pt|scan"))
        table_add_statement(t, s, line, number, STATES_INTERVAL, seconds);
    else if (hertz_in(unit) && (hertz ? has_word(text, "acti|actigraph") : opens_cell && !span_is(unit, "fps|1/s")))
        table_add_statement(t, s, line, number, STATES_RATE, hertz_in(unit));
}

static void search_by_units(table *t, const sample *s, int line)
{
    const span text = s->lines[line];
    for (const char *at = text.begin; at < text.end; at++) {
        if (!is_digit(*at) || (at > text.begin && !is_among(at[-1], " \t,;|\"(#%")))
            continue;
        const span before = span_trim((span){ text.begin, at });
        const span number = { at, skip(at, text.end, t->mark == ',' ? "0123456789.," : "0123456789.") };
        const bool grouped = at - text.begin > 1 && is_digit(at[-2]); /* the end of "10 000" or "1,000" */
        if (!grouped)
            read_by_unit(t, s, line, number, !span_size(before) || is_among(before.end[-1], "\t,;|\"#%"));
        at = number.end - 1;
    }
}

static void forget_rates(table *t)
{
    int kept = 0;
    for (int i = 0; i < t->n_statements; i++)
        if (t->statements[i].kind == STATES_LENGTH)
            t->statements[kept++] = t->statements[i];
    t->n_statements = kept;
    t->stated_rate = 0;
}

void table_find_statements(table *t, const sample *s)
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
    for (int line = 0; line < s->body; line++)
        search_by_units(t, s, line);
    if (t->statements_differ)
        forget_rates(t);
}
