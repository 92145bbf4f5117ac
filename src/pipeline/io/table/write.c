/* Writes a text table. If the samples came from one, it is read again beside them, for all that was not filtered. */
#include "pipeline/io/table/counter.h"
#include "pipeline/io/table/formats.h"
#include "pipeline/io/table/gzip.h"
#include "pipeline/io/table/header.h"
#include "pipeline/io/table/number.h"
#include "pipeline/io/table/rows.h"
#include "pipeline/io/table/speller.h"
#include "pipeline/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FRAMES ((int64_t)1 << 36) /* that times leave room for, if the length is unknown */

typedef enum filling {
    FILL_SIGNAL,
    FILL_COPY,    /* from the same row */
    FILL_NEAREST, /* from the rows that are nearest in time */
    FILL_COUNTER,
    FILL_NOTHING,
    FILL_NEXT, /* a date, which the next column's counter writes */
} filling;

typedef struct field {
    filling filling;
    bool padded, quoted, sparse;
    bool gap; /* its text only spells one */
    counter *counter;
    char *text; /* of the nearest row, as a cell of the input */
    size_t size, room;
} field;

typedef struct table_writer {
    const table *table; /* or NULL */
    row_cursor rows;
    bool aligned; /* a frame to a row */
    bool nearest; /* some field is filled so */
    double ratio; /* frames read to a frame written */
    field *fields;
    int width;
    int split;  /* cells of a row that are needed */
    int needed; /* fields up to the last that is not copied */
    const char *missing;
    int64_t frame, lost; /* the next; and texts that found no row */
    speller speller;
    printer printer;
} table_writer;

/* The input's own, unless the output's extension is another and calls for another. */
static char choose_delimiter(const writer *w, const table *t)
{
    const char asked = (char)w->variant;
    if (!t)
        return (char)(asked ? asked : '\t');
    if (!asked || asked == separator_by_name(t->name) || t->delimiter == ONE_COLUMN ||
        (asked == ',' && t->delimiter == ';'))
        return t->delimiter;
    return (char)(asked == ',' && t->mark == ',' ? ';' : asked);
}

static gsig_status add_counter(const writer *w, field *f, const ticker *like, double step)
{
    f->filling = FILL_COUNTER;
    if (!(f->counter = malloc(sizeof(counter))))
        return fail_memory();
    const int64_t count = w->format.length == GSIG_UNKNOWN ? MOST_FRAMES : w->format.length;
    counter_start(f->counter, like, step, count, ((table_writer *)w->state)->printer.mark);
    return GSIG_OK;
}

static gsig_status plan_field(const writer *w, int index)
{
    table_writer *tw = w->state;
    const table *t = tw->table;
    const column *c = &t->columns[index];
    field *f = &tw->fields[index];
    *f = (field){ .padded = c->padded && tw->printer.delimiter == t->delimiter,
                  .quoted = c->quoted,
                  .sparse = c->sparse };
    if (c->role == ROLE_SIGNAL)
        return GSIG_OK;
    if (t->labview && !index && c->role == ROLE_EMPTY &&
        writer_has_rate(w)) /* its rate was in the header, which is left out */
        return add_counter(w, f, NULL, 1 / w->format.rate);
    if (tw->aligned) {
        f->filling = FILL_COPY;
        return GSIG_OK;
    }
    if (c->role == ROLE_TIME || c->role == ROLE_TIME_PART || c->role == ROLE_INDEX)
        return add_counter(w, f, c->ticker, c->role == ROLE_INDEX ? 1 : c->step * tw->ratio);
    const bool blank = c->role == ROLE_SETTINGS || (c->role == ROLE_EMPTY && !(t->labview && index));
    f->filling = c->role == ROLE_DATE ? FILL_NEXT : blank ? FILL_NOTHING : FILL_NEAREST;
    return GSIG_OK;
}

static gsig_status open_copy(writer *w)
{
    table_writer *tw = w->state;
    const table *t = tw->table;
    printer *p = &tw->printer;
    tw->ratio = gsig_source_format(w->like)->rate / w->format.rate;
    tw->aligned = tw->ratio == 1 && !t->regridded;
    bool only_signals = true;
    for (int i = 0; i < tw->width; i++) {
        TRY(plan_field(w, i));
        const filling fill = tw->fields[i].filling;
        tw->nearest |= fill == FILL_NEAREST;
        tw->split = fill == FILL_COPY || fill == FILL_NEAREST ? i + 1 : tw->split;
        tw->needed = fill != FILL_COPY && (fill != FILL_NOTHING || i < t->row_width) ? i + 1 : tw->needed;
        only_signals &= fill == FILL_SIGNAL || t->columns[i].sparse;
    }
    tw->missing = *t->missing ? t->missing : only_signals || p->delimiter == BLANKS ? "NaN" : "";
    TRY(rows_start(&tw->rows, t));

    if (t->bom)
        print_span(p, span_of("\xEF\xBB\xBF"));
    TRY(print_lines(p, t, t->header, t->body.offset, writer_has_rate(w) ? &w->format : NULL));
    return tw->nearest ? rows_next(&tw->rows, false) : GSIG_OK;
}

static gsig_status open_new(writer *w)
{
    table_writer *tw = w->state;
    if (source_reader(w->origin, &reader_table))
        source_warn(w->origin,
                    "%s has other channels, so it is a new table: no column is copied, and any time starts at 0",
                    w->name);
    tw->needed = tw->width;
    tw->missing = writer_has_rate(w) ? "" : "NaN";
    if (writer_has_rate(w))
        TRY(add_counter(w, &tw->fields[0], NULL, 1 / w->format.rate));
    return print_names(&tw->printer, w->like, w->format.channels, writer_has_rate(w));
}

static gsig_status open_table(writer *w)
{
    table_writer *tw = w->state;
    const reader *r = source_reader(w->like, &reader_table);
    const table *t = tw->table = r ? table_of(r) : NULL;
    printer *p = &tw->printer;
    p->delimiter = choose_delimiter(w, t);
    p->mark = (char)(t ? t->mark : '.');
    p->eol = t && t->crlf ? "\r\n" : t && t->eol == '\r' ? "\r" : "\n";
    tw->width = t ? t->width : w->format.channels + writer_has_rate(w);
    if (tw->width > MAX_COLUMNS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %d columns, and a table has at most %d; write .npy", w->name,
                    tw->width, MAX_COLUMNS);
    if (!(tw->fields = calloc((size_t)tw->width, sizeof(field))))
        return fail_memory();
    TRY(printer_start(p, w->output, t ? t->encoding : NULL));
    return t ? open_copy(w) : open_new(w);
}

static gsig_status keep_text(field *f, span raw)
{
    if (span_size(raw) >= f->room) {
        char *text = realloc(f->text, f->room = 2 * span_size(raw) + 16);
        if (!text)
            return fail_memory();
        f->text = text;
    }
    *(char *)mempcpy(f->text, raw.begin, f->size = span_size(raw)) = '\n';
    return GSIG_OK;
}

/* A column that is always filled is a state, and has the nearest row's. One that is often empty marks events, so each
 * goes to one frame. */
static gsig_status take_texts(table_writer *tw, bool nearer)
{
    cells_split(tw->rows.line, tw->table->delimiter, tw->rows.cells, tw->split);
    for (int i = 0; i < tw->split; i++) {
        field *f = &tw->fields[i];
        const cell *c = &tw->rows.cells[i];
        if (f->filling != FILL_NEAREST)
            continue;
        const bool gap = number_is_missing(c->text), held = f->size && !f->gap;
        f->sparse |= gap;
        if (f->sparse ? !held : nearer) {
            f->gap = gap;
            TRY(keep_text(f, c->raw));
        } else if (f->sparse && !gap) {
            tw->lost += f->size != span_size(c->raw) || memcmp(f->text, c->raw.begin, f->size) != 0;
        }
    }
    return GSIG_OK;
}

static gsig_status gather_texts(const writer *w)
{
    table_writer *tw = w->state;
    const double centre = (double)tw->frame * tw->ratio;
    const double reach = tw->frame + 1 == w->format.length ? INFINITY : centre + tw->ratio / 2;
    for (int i = 0; i < tw->split; i++)
        tw->fields[i].size *= !tw->fields[i].sparse;
    for (double least = INFINITY; tw->rows.line.begin && tw->rows.position < reach;) {
        const double distance = fabs(tw->rows.position - centre);
        TRY(take_texts(tw, distance < least));
        least = fmin(least, distance);
        TRY(rows_next(&tw->rows, false));
    }
    return GSIG_OK;
}

/* Gives the count of its cells, as far as they are needed. */
static gsig_status take_row(const writer *w, int *count)
{
    table_writer *tw = w->state;
    for (;;) {
        TRY(rows_next(&tw->rows, true));
        if (!tw->rows.line.begin)
            return FAIL(GSIG_ERROR_INVALID, "%s: there are more frames than %s has rows", w->name, tw->table->name);
        if (!tw->rows.is_comment)
            break;
        if (!tw->table->labview)
            print_aside(&tw->printer, tw->table, tw->rows.line);
    }
    *count = cells_split(tw->rows.line, tw->table->delimiter, tw->rows.cells, tw->split);
    return GSIG_OK;
}

static void print_generated(table_writer *tw, const field *f, const spelling *value)
{
    printer *p = &tw->printer;
    const bool stamped = f->counter && f->counter->stamps;
    const bool quoted = f->quoted || (p->mark == p->delimiter && !stamped);
    char *to = printer_ready(p);
    if (f->padded)
        *to++ = ' ';
    if (quoted)
        *to++ = '"';
    if (f->counter)
        to = counter_write(f->counter, tw->frame, to);
    else
        to = value->size ? (char *)memcpy(to, value->text, sizeof(value->text)) + value->size : stpcpy(to, tw->missing);
    if (quoted)
        *to++ = '"';
    p->at = to;
}

/* One text has both cells, with the input's delimiter between them. */
static void print_date_and_time(table_writer *tw, const field *f)
{
    field both = f[1];
    both.padded = f->padded;
    char *at = printer_ready(&tw->printer);
    print_generated(tw, &both, &(spelling){ 0 });
    for (; at < tw->printer.at; at++)
        if (*at == tw->table->delimiter)
            *at = tw->printer.delimiter;
}

static void print_row(table_writer *tw, const spelling *values, int count)
{
    printer *p = &tw->printer;
    for (int i = 0; i < count; i++) {
        const field *f = &tw->fields[i];
        if (i)
            print_char(p, p->delimiter);
        if (f->filling == FILL_SIGNAL || f->filling == FILL_COUNTER) {
            print_generated(tw, f, values);
            values += !f->counter;
        } else if (f->filling == FILL_COPY) {
            print_cell(p, tw->table, &tw->rows.cells[i]);
        } else if (f->filling == FILL_NEXT) {
            print_date_and_time(tw, f);
            i++;
        } else if (f->size) {
            cell c;
            cell_read(f->text, f->text + f->size, tw->table->delimiter, &c);
            print_cell(p, tw->table, &c);
        } else if (f->filling == FILL_NEAREST && p->delimiter == BLANKS) {
            print_span(p, span_of(tw->missing));
        }
    }
    print_eol(p);
}

static gsig_status write_rows(const writer *w, const spelling *values, int64_t count)
{
    table_writer *tw = w->state;
    for (const spelling *end = values + count; values < end; values += w->format.channels, tw->frame++) {
        int cells = 0;
        if (tw->aligned)
            TRY(take_row(w, &cells));
        else if (tw->nearest)
            TRY(gather_texts(w));
        print_row(tw, values, MAX(cells, tw->needed));
    }
    return GSIG_OK;
}

static gsig_status write_table(writer *w, const void *data, size_t count)
{
    _Static_assert(SPELLER_BATCH >= MAX_COLUMNS, "a batch holds whole rows");
    table_writer *tw = w->state;
    const int64_t batch = (int64_t)SPELLER_BATCH / w->format.channels * w->format.channels;
    for (int64_t done = 0; done < (int64_t)count; done += batch) {
        const int64_t n = MIN((int64_t)count - done, batch);
        TRY(speller_spell(&tw->speller, (const double *)data + done, n, tw->printer.mark));
        TRY(write_rows(w, tw->speller.spellings, n));
    }
    return printer_flush(&tw->printer);
}

static gsig_status finish_table(writer *w)
{
    table_writer *tw = w->state;
    const table *t = tw->table;
    if (t && !t->labview)
        TRY(print_lines(&tw->printer, t, t->footer, t->end, NULL));
    if (t && tw->lost)
        reader_warn(t->reader,
                    "text was left out of the output where several cells fell on one row (%" PRId64 " in all)",
                    tw->lost);
    return printer_finish(&tw->printer);
}

static void close_table(writer *w)
{
    table_writer *tw = w->state;
    for (int i = 0; tw->fields && i < tw->width; i++) {
        free(tw->fields[i].counter);
        free(tw->fields[i].text);
    }
    free(tw->fields);
    rows_free(&tw->rows);
    speller_free(&tw->speller);
    printer_free(&tw->printer);
}

const writer_class writer_table = {
    .state_size = sizeof(table_writer),
    .open = open_table,
    .write = write_table,
    .finish = finish_table,
    .close = close_table,
};
