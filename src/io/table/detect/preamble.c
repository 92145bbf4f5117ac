/* Headers of bare numbers, which look like rows: a start time and a rate, as Empatica's wristbands write them, and a
 * count of the rows, as BIOPAC and many small programs do. */
#include "io/table/table.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include "core/params/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define COMPARED_ROWS 64
#define MIN_COUNT     16 /* rows, so that a first sample is unlikely to equal their count by chance */

/* If all of a line's filled cells have the same text, gives that text and returns their count; else returns 0. */
static int repeated_text(const table *t, span line, span *text)
{
    int count = 0;
    for (const char *at = line.begin; at;) {
        cell c;
        at = cell_read(at, line.end, t->delimiter, &c);
        if (span_size(c.text) && count++ && !span_equals(c.text, *text))
            return 0;
        *text = span_size(c.text) ? c.text : *text;
    }
    return count;
}

/* Statistics of all the numbers in some lines. */
typedef struct spread {
    int count;
    int like; /* numbers with as many decimals as a given number */
    int whole;
    double low, high;
} spread;

static int decimals_of(const table *t, span text)
{
    int exponent = 0;
    number_read_long(text, t->mark, &(long double){ 0 }, &exponent);
    return -exponent;
}

static spread spread_from(const table *t, const sample *s, int line, span model)
{
    const int decimals = decimals_of(t, model);
    spread r = { .low = INFINITY, .high = -INFINITY };
    for (int i = line; i < MIN(line + COMPARED_ROWS, s->count); i++) {
        for (const char *at = s->lines[i].begin; at;) {
            cell c;
            double value;
            at = cell_read(at, s->lines[i].end, t->delimiter, &c);
            if (!number_read(c.text, t->mark, &value))
                continue;
            r.count++;
            r.like += decimals_of(t, c.text) == decimals;
            r.whole += value == floor(value);
            r.low = fmin(r.low, value);
            r.high = fmax(r.high, value);
        }
    }
    return r;
}

static bool is_outside(const spread *r, double value)
{
    return r->count && (value > 2 * r->high - r->low || value < 2 * r->low - r->high);
}

static void move_body(table *t, sample *s, int line)
{
    while (line < s->count && !span_size(span_trim(s->lines[line])))
        line++;
    if (line < s->count)
        t->body = s->places[s->body = line];
}

static void state_in_each_cell(table *t, const sample *s, int line, statement_kind kind)
{
    for (const char *at = s->lines[line].begin; at;) {
        cell c;
        at = cell_read(at, s->lines[line].end, t->delimiter, &c);
        table_add_statement(t, s, line, c.text, kind, 1);
    }
}

/* ---- A start time, and perhaps a rate ---- */

static double start_in(const table *t, span text)
{
    double value;
    datetime when;
    date_order order;
    if (number_read(text, t->mark, &value))
        return value > 1e9 && value < 2.1e9 ? value : NAN; /* below 2^31 - 1, which stands for no value */
    if (!datetime_read(text, &when) || !when.has_clock || !datetime_only_order(&when, &order))
        return NAN;
    return (double)(datetime_days(&when, order) * DAY + when.seconds - when.zone) + when.fraction;
}

typedef enum verdict { IS_SAMPLE, IS_DOUBTFUL, IS_RATE } verdict;

/* Whether the line below a start time is a rate or a sample. */
static verdict judge_rate(const table *t, const sample *s, int line)
{
    span text = { 0 };
    double value;
    const int cells = repeated_text(t, s->lines[line], &text);
    if (!cells || !number_read(text, t->mark, &value) || !(value > 0))
        return IS_SAMPLE;
    const spread rest = spread_from(t, s, line + 1, text);
    const bool whole = value == floor(value);
    if (cells > 1 || !rest.like || is_outside(&rest, value) || (whole && 2 * rest.whole < rest.count))
        return IS_RATE;
    return whole ? IS_DOUBTFUL : IS_SAMPLE;
}

static gsig_status pass_start(table *t, sample *s)
{
    span text = { 0 };
    const int cells = s->body + 2 < s->count ? repeated_text(t, s->lines[s->body], &text) : 0;
    const double start = cells ? start_in(t, text) : NAN;
    const spread rest = isnan(start) ? (spread){ 0 } : spread_from(t, s, s->body + 1, text);
    if (!rest.count || fmax(rest.high, -rest.low) > 1e8 ||
        rest.count > cells * MIN(COMPARED_ROWS, s->count - s->body - 1))
        return GSIG_OK;
    const int next = s->body + 1;
    const verdict rate = judge_rate(t, s, next);
    const int64_t line = s->places[next].line;
    if (rate != IS_RATE && s->names >= 0)
        return GSIG_OK;
    if (rate == IS_DOUBTFUL)
        return FAIL(GSIG_ERROR_INVALID,
                    "%s: line %" PRId64 ", below a start time, may be the rate or a sample; give `rate`, and "
                    "`skip_rows=%" PRId64 "` or %" PRId64,
                    t->name, line, line, line - 1);
    t->stated_start = start;
    if (rate == IS_RATE)
        state_in_each_cell(t, s, next, STATES_RATE);
    move_body(t, s, next + (rate == IS_RATE));
    return GSIG_OK;
}

/* ---- A count of the rows ---- */

static gsig_status count_lines(const table *t, place from, int64_t most, int64_t *count)
{
    lines l = lines_start(&t->reader->input, t->eol, from, t->reader->input.size);
    gsig_status status;
    *count = 0;
    for (span line; !(status = lines_next(&l, &line)) && line.begin && *count <= most;)
        *count += span_size(span_trim(line)) > 0;
    lines_free(&l);
    return status;
}

/* Reads a row count from a line of equal cells, or from a line such as "400 2" above two columns. */
static bool read_count(const table *t, span line, span *text, double *count)
{
    cell cells[3];
    double width;
    if (!repeated_text(t, line, text)) {
        if (cells_split(line, t->delimiter, cells, 3) != 2 || !number_read(cells[1].text, t->mark, &width) ||
            width != t->row_width)
            return false;
        *text = cells[0].text;
    }
    return number_read(*text, t->mark, count) && *count == floor(*count) && *count >= MIN_COUNT &&
           *count <= (double)t->reader->input.size;
}

static gsig_status pass_count(table *t, sample *s)
{
    span text = { 0 };
    double value;
    if (s->body + 1 >= s->count || !read_count(t, s->lines[s->body], &text, &value))
        return GSIG_OK;
    const spread rest = spread_from(t, s, s->body + 1, text);
    int64_t count = 0;
    if (!rest.like || value < rest.low || value > rest.high + 1)
        TRY(count_lines(t, s->places[s->body + 1], (int64_t)value, &count));
    if (count != (int64_t)value)
        return GSIG_OK;
    if (repeated_text(t, s->lines[s->body], &(span){ 0 }))
        state_in_each_cell(t, s, s->body, STATES_LENGTH);
    else
        table_add_statement(t, s, s->body, text, STATES_LENGTH, 1);
    move_body(t, s, s->body + 1);
    return GSIG_OK;
}

/* ---- Other settings ---- */

/* A saturated converter's code, or a logger's code for no value. */
static bool is_full_scale(double value)
{
    const double power = log2(value + 1), digits = log10(value + 1);
    return power == round(power) || digits == round(digits);
}

/* Refuses a first row of whole numbers far above the fractions below it, which may be a rate or gains. */
static gsig_status check_first_row(const table *t, const sample *s)
{
    const span line = s->lines[s->body];
    span text = { 0 };
    double highest = 0;
    for (const char *at = line.begin; at;) {
        cell c;
        uint64_t value = 0;
        at = cell_read(at, line.end, t->delimiter, &c);
        if (span_size(c.text) > 9 || scan_digits(c.text.begin, &value) < c.text.end || (span_size(c.text) && !value))
            return GSIG_OK;
        text = (double)value > highest ? c.text : text;
        highest = fmax(highest, (double)value);
    }
    if (!highest || is_full_scale(highest) || t->reader->params.skip_rows || t->reader->params.columns)
        return GSIG_OK;
    const spread rest = spread_from(t, s, s->body + 1, text);
    if (rest.count < COMPARED_ROWS || 8 * rest.whole > rest.count ||
        highest < rest.high + 10 * (rest.high - rest.low) || highest < 2 * rest.high)
        return GSIG_OK;
    return FAIL(GSIG_ERROR_INVALID,
                "%s: line %" PRId64 ": '%.*s' is far above the samples below it, so it may be a setting such as the "
                "rate; leave it out with `skip_rows=%" PRId64 "`, or keep it by naming the signals in `columns`",
                t->name, t->body.line, SHOWN(text), t->body.line);
}

/* ---- BIOPAC: "2 channels", a line each for every name and unit, a line such as "CH1 CH2", and the counts ---- */

static span first_cell(const table *t, span line)
{
    cell c;
    cell_read(line.begin, line.end, (char)(t->delimiter == BLANKS ? ONE_COLUMN : t->delimiter), &c);
    return c.text;
}

static bool has_only_counts(const table *t, span line)
{
    int counts = 0;
    for (const char *at = line.begin; at;) {
        cell c;
        double value;
        at = cell_read(at, line.end, t->delimiter, &c);
        if (!number_read(c.text, t->mark, &value))
            continue;
        if (value < 1 || value != floor(value))
            return false;
        counts++;
    }
    return counts;
}

/* The count in a line such as "2 channels", or 0. */
static int count_channels(const table *t, span line)
{
    uint64_t count = 0;
    const span text = first_cell(t, line), word = span_trim((span){ scan_digits(text.begin, &count), text.end });
    return span_is(word, "channel|channels") && count <= (uint64_t)t->width ? (int)count : 0;
}

static gsig_status replace_text(char **text, span with)
{
    free(*text);
    *text = text_to_utf8(with.begin, span_size(with));
    return *text ? GSIG_OK : fail_memory();
}

static gsig_status pass_biopac(table *t, sample *s, bool *passed)
{
    int top = s->first + 1;
    while (top < s->body && !count_channels(t, s->lines[top]))
        top++;
    if (top >= s->body || !has_word(s->lines[top - 1], "sample"))
        return GSIG_OK;
    const int count = count_channels(t, s->lines[top]), counts_line = top + 2 * count + 2;
    const int first = !span_starts(first_cell(t, s->lines[MIN(counts_line - 1, s->count - 1)]), "CH");
    if (counts_line + 1 >= s->count || first + count > t->width || s->body < counts_line || s->body > counts_line + 2)
        return GSIG_OK;
    for (int i = 0; i < count; i++) {
        TRY(replace_text(&t->columns[first + i].name, first_cell(t, s->lines[top + 1 + 2 * i])));
        TRY(replace_text(&t->columns[first + i].unit, first_cell(t, s->lines[top + 2 + 2 * i])));
    }
    int line = counts_line;
    while (line < s->body && !has_only_counts(t, s->lines[line]))
        line++;
    if (has_only_counts(t, s->lines[line])) {
        state_in_each_cell(t, s, line, STATES_LENGTH);
        move_body(t, s, MAX(line + 1, s->body));
    }
    *passed = true;
    return GSIG_OK;
}

gsig_status table_pass_preamble(table *t, sample *s)
{
    bool passed = false;
    TRY(pass_biopac(t, s, &passed));
    if (passed)
        return GSIG_OK;
    const int body = s->body;
    TRY(pass_start(t, s));
    TRY(pass_count(t, s));
    return s->body == body ? check_first_row(t, s) : GSIG_OK;
}
