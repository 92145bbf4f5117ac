/* Finds where a table's rows start. The longest run of similar lines defines what a row looks like, and the first line
 * that fits starts the rows. So a bad row among them is an error later, and is not taken for the end of a header. */
#include "io/table/table.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <inttypes.h>
#include <stdlib.h>

#define PICKS 16

typedef struct run {
    int begin, end, count;
} run;

typedef struct pattern {
    int width;
    int needed; /* columns up to the last that has values */
    int n_valued;
    int *valued; /* by column: picked lines with a value there, less those with text */
    bool whole;  /* every value is a whole number */
    cell *cells; /* scratch space for a line's cells */
} pattern;

static bool is_aside(const table *t, span line)
{
    if (comment_of(line).begin || (t->labview && (is_letter(*line.begin) || *line.begin == '*')))
        return true;
    while (line.begin < line.end && (is_blank(*line.begin) || *line.begin == t->delimiter || *line.begin == '"'))
        line.begin++;
    return line.begin == line.end;
}

static int first_value(const table *t, span line)
{
    int index = 0;
    for (const char *at = line.begin; at; index++) {
        cell c;
        at = cell_read(at, line.end, t->delimiter, &c);
        if (table_is_value(t, c.text))
            return index;
    }
    return NO_COLUMN;
}

static run longest_run(const table *t, const sample *s)
{
    run best = { 0 }, now = { 0 };
    int kind = NO_COLUMN;
    for (int i = s->first; i < s->count && 2 * best.count < s->count + 2 * PICKS; i++) {
        if (is_aside(t, s->lines[i]))
            continue;
        const int next = first_value(t, s->lines[i]);
        if (next != kind)
            now = (run){ .begin = i };
        kind = next;
        now.end = i + 1;
        if (kind != NO_COLUMN && ++now.count >= best.count)
            best = now;
    }
    return best;
}

static gsig_status fail_too_wide(const table *t, int64_t line, int count)
{
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: line %" PRId64 " has %d columns, and the limit is %d", t->name, line,
                count, MAX_COLUMNS);
}

static void tally(const table *t, pattern *p, span line)
{
    const int count = cells_split(line, t->delimiter, p->cells, p->width);
    for (int c = 0; c < count; c++) {
        const span text = p->cells[c].text;
        const bool value = table_is_value(t, text);
        p->valued[c] += value ? 1 : -!number_is_missing(text);
        for (const char *at = text.begin; value && at < text.end; at++)
            p->whole &= is_digit(*at) || *at == '-';
    }
}

static gsig_status learn_pattern(table *t, const sample *s, run r, pattern *p)
{
    int picks[PICKS], count = 0;
    for (int i = r.end - 1; i >= r.begin && count < PICKS; i--) {
        if (is_aside(t, s->lines[i]))
            continue;
        const int width = cells_count(s->lines[i], t->delimiter);
        if (width > MAX_COLUMNS)
            return fail_too_wide(t, s->places[i].line, width);
        p->width = MAX(p->width, width);
        picks[count++] = i;
        i -= r.count / (2 * PICKS);
    }
    p->valued = calloc((size_t)p->width + 1, sizeof(int));
    p->cells = calloc((size_t)p->width + 1, sizeof(cell));
    if (!p->valued || !p->cells)
        return fail_memory();
    p->whole = true;
    for (int i = 0; i < count; i++)
        tally(t, p, s->lines[picks[i]]);

    /* A column counts if most rows have it, so that a single truncated or overlong row has no effect. */
    t->key = first_value(t, s->lines[r.begin]);
    p->valued[t->key] = count;
    for (int c = 0; c < p->width; c++) {
        p->valued[c] = 2 * p->valued[c] > count;
        p->n_valued += p->valued[c];
        p->needed = p->valued[c] ? c + 1 : p->needed;
    }
    int widths[2] = { 0 }; /* the commonest width, by majority vote, and its lead */
    for (int i = 0; i < count; i++) {
        const int width = cells_count(s->lines[picks[i]], t->delimiter);
        widths[0] = widths[1] ? widths[0] : width;
        widths[1] += width == widths[0] ? 1 : -1;
    }
    t->width = t->row_width = MAX(widths[0], p->needed);
    return GSIG_OK;
}

typedef enum fit { FIT_NONE, FIT_NAMES, FIT_DOUBTFUL, FIT_ROW } fit;

/* Whether the line is 0, 1, 2 and so on: the names that pandas and spreadsheets give to unnamed columns. */
static bool counts_columns(const table *t, const pattern *p)
{
    const int first = !span_size(p->cells[0].text);
    double start = -1, value;
    for (int c = first; c < p->needed; c++) {
        const span text = p->cells[c].text;
        if (span_size(text) > 5 || !is_digit(text.end[-!!span_size(text)]) || !number_read(text, t->mark, &value))
            return false;
        start = c == first ? value : start;
        const int digits = 1 + (value > 9) + (value > 99) + (value > 999);
        if (value != start + c - first || span_size(text) != (size_t)digits)
            return false;
    }
    return (start == 0 || start == 1) && p->needed > (p->whole && !first ? 3 : 1);
}

/* Whether `text` is a malformed number such as "1.5-" or "(1.5)", which is never a column's name. */
static bool is_misspelt_number(span text)
{
    bool fraction = false;
    for (const char *c = text.begin; c < text.end; c++) {
        if (!is_digit(*c) && !is_among(*c, "()<>+-.,"))
            return false;
        fraction |= is_among(*c, ".,") && is_digit(c[1]);
    }
    return fraction;
}

/* Whether `text` is an approximate value, such as "about 0.3", "~0.3" or "0.3?". A number beside any other word may be
 * a name, as "PM 2.5" is. */
static bool is_estimate(const table *t, span text)
{
    span word = { text.begin, text.begin };
    while (word.end < text.end && is_letter(*word.end))
        word.end++;
    if (!span_is(word, "|about|approx|approximately|around|roughly|nearly|almost|circa|ca|est|maybe"))
        return false;
    span number = { word.end + (span_size(word) && word.end < text.end && *word.end == '.'), text.end };
    const bool parted = number.begin < number.end && is_blank(*number.begin);
    number.begin += span_size(number) && *number.begin == '~';
    number.end -= span_size(number) && number.end[-1] == '?';
    return (span_size(word) ? parted : span_size(number) < span_size(text)) && table_is_value(t, span_trim(number));
}

static fit fit_of(const table *t, const pattern *p, span line)
{
    const int count = cells_split(line, t->delimiter, p->cells, p->width);
    int values = 0, texts = 0, spelt = 0;
    for (int c = 0; c < p->needed; c++) {
        const span text = p->cells[c].text;
        const bool value = table_is_value(t, text), missing = !value && number_is_missing(text);
        values += p->valued[c] && value;
        texts += p->valued[c] && !value && !missing;
        spelt += p->valued[c] && missing && span_size(text) > 2;
    }
    const span key = p->cells[t->key].text;
    if (is_estimate(t, t->delimiter == BLANKS && p->needed == 1 ? span_trim(line) : key))
        return FIT_ROW;
    if (table_is_value(t, key))
        return count < p->needed || texts > values || counts_columns(t, p) ? FIT_DOUBTFUL : FIT_ROW;
    if (values && span_size(key) && is_among(key.end[-1], "=:")) /* a setting */
        return FIT_NONE;
    if (count >= p->needed && is_misspelt_number(key))
        return FIT_DOUBTFUL;
    if (count >= p->needed && !texts && values + spelt)
        return span_size(key) ? FIT_ROW : FIT_DOUBTFUL;
    if (count >= p->needed && values >= texts && values)
        return FIT_DOUBTFUL;
    return count >= p->needed - 1 && 2 * texts > p->n_valued ? FIT_NAMES : FIT_NONE;
}

/* Whether the lines from `line` down to the run are rows except for their first value, and have no label in place of
 * that value. */
static bool reaches_run(const table *t, const sample *s, const pattern *p, int line, run r)
{
    for (; line < r.begin; line++) {
        if (is_aside(t, s->lines[line]))
            continue;
        if (fit_of(t, p, s->lines[line]) < FIT_DOUBTFUL || cells_count(s->lines[line], t->delimiter) < p->needed)
            return false;
        const span first = p->cells[t->key].text;
        if (!number_is_missing(first) && !is_among(*first.begin, "+-(<>0123456789"))
            return false;
    }
    return true;
}

/* Finds the first row. A doubtful line is a row only straight after the names, or among similar lines at the very top.
 * With text in the first column, a setting such as "Gain,1,2" fits too, so names that come soon after it start the rows
 * again. */
static void find_body(const table *t, sample *s, const pattern *p, run r)
{
    fit before = FIT_NONE;
    for (int i = s->first; i < r.end; i++) {
        if (is_aside(t, s->lines[i]))
            continue;
        const fit next = fit_of(t, p, s->lines[i]);
        const bool opens = before == FIT_NAMES || (i == s->first && i + 1 < r.begin);
        const bool torn = next == FIT_DOUBTFUL && opens && !counts_columns(t, p);
        if (s->body < 0 && (next == FIT_ROW || (torn && (i + 1 >= r.begin || reaches_run(t, s, p, i, r)))))
            s->body = i;
        if (s->body >= 0 && (!t->key || i > s->body + 32 || i >= r.begin))
            return;
        if (next == FIT_NAMES)
            s->body = -1;
        before = next;
    }
    s->body = s->body < 0 ? r.begin : s->body;
}

/* Skips a short table with its own names, such as a list of markers, that comes before the table of samples. */
static void pass_sections(const table *t, sample *s, const pattern *p, run r)
{
    int names = r.begin - 1, rows = 0;
    while (names > s->body && is_aside(t, s->lines[names]))
        names--;
    if (names <= s->body || fit_of(t, p, s->lines[names]) != FIT_NAMES)
        return;
    bool named = false;
    for (int i = s->first; i < names; i++) {
        if (span_equals(s->lines[i], s->lines[names]))
            return;
        const bool valued = first_value(t, s->lines[i]) != NO_COLUMN;
        named |= i < s->body && !valued && cells_count(s->lines[i], t->delimiter) > 1;
        rows += i >= s->body && valued;
    }
    if (named && 4 * rows <= r.count)
        s->body = r.begin;
}

/* Refuses rows of whole numbers with more cells than there are names, since some commas may be decimal marks. */
static gsig_status check_split_numbers(const table *t, const sample *s, const pattern *p)
{
    if (t->delimiter != ',' || t->reader->params.delimiter || !p->whole || s->body == s->first || s->names >= 0)
        return GSIG_OK;
    const span above = s->lines[s->body - 1];
    const int names = cells_count(above, ',');
    if (is_aside(t, above) || names < 2 || names >= p->needed)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_DATA,
                "%s: line %" PRId64 " has %d names, but the next has %d numbers; if some commas are decimal marks, "
                "save it with semicolons; if not, give `delimiter=,`",
                t->name, s->places[s->body - 1].line, names, p->needed);
}

static gsig_status lay_out(table *t, sample *s, pattern *p)
{
    const run r = longest_run(t, s);
    const bool prose = r.count == 1 && t->delimiter == BLANKS && first_value(t, s->lines[r.begin]) > 0;
    if (!r.count || prose)
        return GSIG_OK;
    TRY(learn_pattern(t, s, r, p));
    find_body(t, s, p, r);
    pass_sections(t, s, p, r);
    t->body = s->places[s->body];
    TRY(table_find_names(t, s, p->needed));
    return check_split_numbers(t, s, p);
}

gsig_status table_find_layout(table *t, sample *s)
{
    pattern p = { 0 };
    const gsig_status status = lay_out(t, s, &p);
    free(p.valued);
    free(p.cells);
    return status;
}
