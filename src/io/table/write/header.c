#include "io/table/write/header.h"

#include "io/recording/iso_time.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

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

static bool is_requoted(const text_writer *out, const table *t, const cell *c)
{
    return out->delimiter != t->delimiter && !cell_is_quoted(c);
}

void print_cell(text_writer *out, const table *t, const cell *c)
{
    if (is_requoted(out, t, c))
        print_quoted(out, "", c->text);
    else
        print_span(out, out->delimiter == t->delimiter ? c->raw : span_trim(c->raw));
}

static void print_guarded(text_writer *out, const table *t, const cell *c)
{
    const bool quoted = is_requoted(out, t, c) && memchr(c->text.begin, out->delimiter, span_size(c->text));
    const span raw = out->delimiter == t->delimiter ? c->raw : span_trim(c->raw);
    if (quoted)
        print_char(out, '"');
    print_span(out, (span){ raw.begin, c->text.begin });
    print_char(out, '\'');
    for (const char *at = c->text.begin; at < raw.end; at++) {
        print_char(out, *at);
        if (quoted && *at == '"')
            print_char(out, '"');
    }
    if (quoted)
        print_char(out, '"');
}

void print_aside(text_writer *out, const table *t, span line)
{
    /* Blanks in a comment or a title do not separate cells. */
    const bool prose = t->delimiter == BLANKS && (comment_of(line).begin || cells_count(line, BLANKS) != t->width);
    for (const char *at = line.begin; at;) {
        cell c;
        at = cell_read(at, line.end, (char)(prose ? ONE_COLUMN : t->delimiter), &c);
        if (is_formula(c.text))
            print_guarded(out, t, &c);
        else
            print_cell(out, t, &c);
        if (at)
            print_char(out, (char)(out->delimiter == t->delimiter ? at[-1] : out->delimiter));
    }
    print_eol(out);
}

static char *write_duration(char *to, double seconds)
{
    datetime_style style = { .text = "00:00:00", .size = 8, .mark = '.', .places = 9 };
    datetime_read(span_of(style.text), &style.model);
    int64_t count = llround(fmin(seconds, 1e9) * 1e9);
    for (; style.places && count % 10 == 0; style.places--)
        count /= 10;
    const int64_t second = (int64_t)powers_of_ten[style.places];
    return datetime_write(to, &style, count / second, count % second);
}

/* Writes `value` with as many decimals as `old` has, if they are enough. */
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
    if (s->kind == STATES_LENGTH) /* a stated length below the row count is the length of a block */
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

void print_foreign_text(text_writer *out, span text)
{
    print_quoted(out, is_formula(text) ? "'" : "", text);
}

void print_comment(text_writer *out, span text)
{
    print_span(out, span_of("# "));
    for (const char *at = text.begin; at < text.end; at++) {
        print_char(out, *at);
        const char *next = at + 1 + (at + 1 < text.end && at[1] == '"');
        const char *end = is_among(*at, ",;\t") ? memchr(next, *at, (size_t)(text.end - next)) : at;
        if (end != at && is_formula((span){ next, end ? end : text.end }))
            print_char(out, '\'');
    }
    print_eol(out);
}

void print_start(text_writer *out, double start)
{
    char time[ISO_TIME_SIZE], text[64];
    if (!iso_time_print(start, time))
        return;
    const char *fraction = strchr(time, '.');
    snprintf(text, sizeof(text), "start: %.*s%s", (int)(fraction - time), time,
             strcmp(fraction, ".000000Z") ? fraction : "Z");
    print_comment(out, span_of(text));
}

/* Copies a line of the header up to `old`, a unit within it, and then writes `unit`. If `unit` is empty, the brackets
 * are removed too. */
static char *replace_unit(char *to, span *line, span old, const char *unit)
{
    if (!*unit && old.begin > line->begin && is_among(old.begin[-1], "([")) {
        old = (span){ old.begin - 1, old.end + is_among(*old.end, ")]") };
        old.begin -= old.begin > line->begin && old.begin[-1] == ' ';
    }
    to = stpcpy(mempcpy(to, line->begin, (size_t)(old.begin - line->begin)), unit);
    line->begin = old.end;
    return to;
}

/* Copies a header line with the new units. A unit stands in its column's name, or alone in a cell above the column.
 * LabVIEW's units are in a separate header, so they are appended to the names. */
static span relabel(const table *t, span line, const char *const *units, char *to)
{
    const char *const begin = to, *at = line.begin;
    for (int i = 0; i < t->width; i++) {
        const column *c = &t->columns[i];
        cell own;
        at = cell_read(at, line.end, t->delimiter, &own);
        at = at ? at : line.end;
        const char *unit = units[i] ? units[i] : c->unit;
        span bare;
        const span in_name = unit_of_name(span_of(c->name), &bare), alone = unbracket(own.text);
        const char *name = span_size(in_name) ? memmem(line.begin, span_size(line), c->name, strlen(c->name)) : NULL;
        const bool changes = strcmp(unit, c->unit) != 0, ahead = own.text.begin >= line.begin && span_size(own.text);
        if (name && changes)
            to = replace_unit(to, &line, (span){ name + (in_name.begin - c->name), name + (in_name.end - c->name) },
                              unit);
        else if (ahead && changes && span_equals(alone, span_of(c->unit)))
            to = replace_unit(to, &line, alone, unit);
        else if (ahead && t->labview && !name && *unit && c->role == ROLE_CHANNEL)
            to = stpcpy(stpcpy(replace_unit(to, &line, (span){ own.text.end, own.text.end }, " ("), unit), ")");
    }
    to = mempcpy(to, line.begin, span_size(line));
    *to = '\n';
    return (span){ begin, to };
}

typedef struct header_printer {
    text_writer *text_writer;
    const table *table;
    const gsig_format *output;
    const char *const *units; /* NULL for the footer */
    char *restated, *relabelled;
} header_printer;

static void print_line(const header_printer *h, span line, int64_t offset)
{
    const table *t = h->table;
    if (h->output)
        line = restate(t, line, offset, h->output, h->restated);
    if (offset >= t->header.offset) {
        print_aside(h->text_writer, t, h->units ? relabel(t, line, h->units, h->relabelled) : line);
        return;
    }
    while (span_size(line) && line.end[-1] == t->delimiter) /* LabVIEW's header, which becomes comments */
        line.end--;
    if (span_size(line) && *line.begin != '*')
        print_comment(h->text_writer, line);
}

static gsig_status print_lines(header_printer h, place from, int64_t limit)
{
    const table *t = h.table;
    const size_t longest = (size_t)MIN(limit - from.offset, MAX_LINE) + RESTATED_ROOM;
    size_t added = 0;
    for (int i = 0; h.units && i < t->width; i++)
        added += strlen(h.units[i] ? h.units[i] : t->columns[i].unit) + sizeof(" ()");
    h.restated = malloc(longest);
    h.relabelled = malloc(longest + added);
    gsig_status status = h.restated && h.relabelled ? GSIG_OK : fail_memory();
    lines l = lines_start(t->input, t->eol, from, limit);
    for (span line; !status && !(status = lines_next(&l, &line)) && line.begin;)
        print_line(&h, line, l.last.offset);
    lines_free(&l);
    free(h.restated);
    free(h.relabelled);
    return status;
}

gsig_status print_header(text_writer *out, const table *t, const gsig_format *output, const char *const *units)
{
    if (t->bom)
        print_span(out, span_of("\xEF\xBB\xBF"));
    if (t->labview)
        print_start(out, t->reader->start_time);
    const header_printer h = { .text_writer = out, .table = t, .output = output, .units = units };
    return print_lines(h, t->labview ? (place){ t->bom, 1 } : t->header, t->body.offset);
}

gsig_status print_footer(text_writer *out, const table *t)
{
    return print_lines((header_printer){ .text_writer = out, .table = t }, t->footer, t->end);
}
