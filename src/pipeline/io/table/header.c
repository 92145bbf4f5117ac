#include "pipeline/io/table/header.h"

#include "pipeline/io/table/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_formula(span text)
{
    text = span_trim(text);
    return span_size(text) > 1 && is_among(*text.begin, "=+-@") && !number_read(text, '.', &(double){ 0 }) &&
           !number_read(text, ',', &(double){ 0 });
}

static bool is_requoted(const printer *p, const table *t, const cell *c)
{
    return p->delimiter != t->delimiter && !cell_is_quoted(c);
}

void print_cell(printer *p, const table *t, const cell *c)
{
    if (is_requoted(p, t, c))
        print_text(p, c->text);
    else
        print_span(p, p->delimiter == t->delimiter ? c->raw : span_trim(c->raw));
}

static void print_guarded(printer *p, const table *t, const cell *c)
{
    const bool quoted = is_requoted(p, t, c) && memchr(c->text.begin, p->delimiter, span_size(c->text));
    const span raw = p->delimiter == t->delimiter ? c->raw : span_trim(c->raw);
    if (quoted)
        print_char(p, '"');
    print_span(p, (span){ raw.begin, c->text.begin });
    print_char(p, '\'');
    for (const char *at = c->text.begin; at < raw.end; at++) {
        print_char(p, *at);
        if (quoted && *at == '"')
            print_char(p, '"');
    }
    if (quoted)
        print_char(p, '"');
}

void print_aside(printer *p, const table *t, span line)
{
    /* Blanks in a comment or a title part no cells. */
    const bool prose = t->delimiter == BLANKS && (comment_of(line).begin || cells_count(line, BLANKS) != t->width);
    for (const char *at = line.begin; at;) {
        cell c;
        at = cell_read(at, line.end, (char)(prose ? ONE_COLUMN : t->delimiter), &c);
        if (is_formula(c.text))
            print_guarded(p, t, &c);
        else
            print_cell(p, t, &c);
        if (at)
            print_char(p, (char)(p->delimiter == t->delimiter ? at[-1] : p->delimiter));
    }
    print_eol(p);
}

static char *write_duration(char *to, double seconds)
{
    stamp_style style = { .text = "00:00:00", .size = 8, .mark = '.', .places = 9 };
    stamp_read(span_of(style.text), &style.model);
    int64_t count = llround(fmin(seconds, 1e9) * 1e9);
    for (; style.places && count % 10 == 0; style.places--)
        count /= 10;
    const int64_t second = (int64_t)powers_of_ten[style.places];
    return stamp_write(to, &style, count / second, count % second);
}

/* With the decimals of `old`, if they are enough. */
static char *write_like(char *to, double value, span old, char mark)
{
    const char *point = memchr(old.begin, mark, span_size(old));
    const int places = point ? (int)MIN(scan_digits(point + 1, &(uint64_t){ 0 }) - point - 1, 9) : 0;
    const double count = round(value * powers_of_ten[places]);
    return count < 1e18 && count / powers_of_ten[places] == value ? number_write_fixed(to, (int64_t)count, places, mark)
                                                                  : number_write(to, value, mark);
}

static bool is_stale(const table *t, const statement *s, const gsig_format *output)
{
    if (s->kind == STATES_LENGTH) /* one that is below the count of rows is a block's */
        return output->length != GSIG_UNKNOWN && output->length != t->rows && t->stated_rows >= t->rows;
    return fabs(output->rate / t->stated_rate - 1) > 1e-9;
}

span restate(const table *t, span line, int64_t offset, const gsig_format *output, char *to)
{
    const char *const begin = to, *copied = line.begin;
    for (const statement *s = t->statements; s < t->statements + t->n_statements; s++) {
        const int64_t at = s->at.offset - offset;
        if (at < copied - line.begin || at + s->size > (int64_t)span_size(line) || !is_stale(t, s, output))
            continue;
        const span old = { line.begin + at, line.begin + at + s->size };
        to = mempcpy(to, copied, (size_t)(old.begin - copied));
        const bool splits = s->mark == t->delimiter && (!at || old.begin[-1] != '"');
        const double value = s->kind == STATES_LENGTH ? (double)output->length
                             : s->kind == STATES_RATE ? output->rate / s->factor
                                                      : s->factor / output->rate;
        to = s->kind == STATES_DURATION ? write_duration(to, value)
                                        : write_like(to, value, old, (char)(splits ? '.' : s->mark));
        copied = old.end;
    }
    to = mempcpy(to, copied, (size_t)(line.end - copied));
    *to = '\n';
    return (span){ begin, to };
}

static gsig_status print_each(printer *p, const table *t, lines *l, const gsig_format *output)
{
    for (span line;;) {
        TRY(lines_next(l, &line));
        if (!line.begin)
            return GSIG_OK;
        const bool restated = output && t->n_statements;
        char *copy = restated ? malloc(span_size(line) + RESTATED_ROOM) : NULL;
        if (restated && !copy)
            return fail_memory();
        print_aside(p, t, copy ? restate(t, line, l->last.offset, output, copy) : line);
        free(copy);
    }
}

gsig_status print_lines(printer *p, const table *t, place from, int64_t limit, const gsig_format *output)
{
    lines l = lines_start(&t->reader->input, t->eol, from, limit);
    const gsig_status status = print_each(p, t, &l, output);
    lines_free(&l);
    return status;
}

static gsig_status print_name(printer *p, const gsig_channel_info *info, int channel)
{
    char number[32], *text;
    snprintf(number, sizeof(number), "channel %d", channel + 1);
    const char *name = info && *info->name ? info->name : number, *unit = info ? info->unit : "";
    if (asprintf(&text, *unit ? "%s%s (%s)" : "%s%s%s", is_formula(span_of(name)) ? "'" : "", name, unit) < 0)
        return fail_memory();
    print_text(p, span_of(text));
    free(text);
    return GSIG_OK;
}

gsig_status print_names(printer *p, const gsig_source *like, int channels, bool timed)
{
    if (timed)
        print_span(p, span_of("time (s)"));
    for (int c = 0; c < channels; c++) {
        if (timed || c)
            print_char(p, p->delimiter);
        TRY(print_name(p, like ? gsig_source_channel(like, c) : NULL, c));
    }
    print_eol(p);
    return GSIG_OK;
}
