/* Writes a text table. If the samples came from a table, that table is read again alongside, for the cells that were
 * not filtered. */
#include "io/formats.h"
#include "io/source/source.h"
#include "io/table/write/fields.h"
#include "io/table/write/header.h"
#include "io/table/write/interleave.h"
#include "io/table/write/preface.h"

typedef struct table_writer {
    const table *whole; /* the input with all its groups, or NULL */
    int part;           /* the part that `rows` is writing */
    row_writer rows;
    annotation_column annotations; /* used if the input is not a table */
    interleaver interleaver;
    number_format number_format;
    text_writer text_writer;
} table_writer;

/* The separator that a table's extension stands for, or 0. */
static char separator_by_name(const char *path)
{
    const char *extension = extension_of(path);
    const container *c = extension ? format_container(extension) : NULL;
    return (char)(c && c->writer == &writer_table ? c->variant : 0);
}

/* The input's delimiter, unless the output has another extension that calls for another delimiter. */
static char choose_delimiter(const writer *w, const table *t)
{
    const char asked = (char)w->variant;
    if (t && !w->parts->remade &&
        (!asked || asked == separator_by_name(t->name) || t->delimiter == ONE_COLUMN ||
         (asked == ',' && t->delimiter == ';')))
        return t->delimiter;
    return (char)(!asked ? '\t' : asked == ',' && t && t->mark == ',' ? ';' : asked);
}

static gsig_status print_own_header(const writer *w, const table *t)
{
    table_writer *tw = w->state;
    const char **units = calloc((size_t)t->width, sizeof(*units));
    if (!units)
        return fail_memory();
    for (int i = 0; i < t->width; i++) {
        const field *f = &tw->rows.fields[i];
        units[i] = f->filling == FILL_SIGNAL ? w->channels[f->channel].info.unit : NULL;
    }
    const gsig_status status = print_header(&tw->text_writer, tw->whole, writer_has_rate(w) ? &w->format : NULL, units);
    free(units);
    return status;
}

static gsig_status open_table(writer *w)
{
    table_writer *tw = w->state;
    const table *t = table_in(w->parts->like);
    text_writer *out = &tw->text_writer;
    tw->whole = t ? table_whole(t) : NULL;
    out->delimiter = choose_delimiter(w, tw->whole);
    out->mark = (char)(t ? t->mark : '.');
    out->eol = t && t->crlf ? "\r\n" : t && t->eol == '\r' ? "\r" : "\n";
    TRY(row_writer_start(&tw->rows, w, t, out));
    TRY(text_writer_start(out, w->output, w->extension, t ? t->encoding : NULL));
    if (tw->rows.rearranged)
        return print_preface(out, w, &tw->rows, &tw->annotations);
    if (t) {
        TRY(print_own_header(w, t));
        return w->n_parts > 1 && t->groups->sorted.size ? interleave_start(&tw->interleaver, t->groups, out) : GSIG_OK;
    }
    if (table_in(w->origin))
        source_warn(w->origin, "%s has different channels from the input, so no column is copied from the input",
                    w->name);
    TRY(annotations_start(&tw->annotations, w));
    return print_preface(out, w, &tw->rows, &tw->annotations);
}

static gsig_status write_rows(const writer *w, const number_text *values, int64_t count)
{
    table_writer *tw = w->state;
    for (const number_text *end = values + count; values < end; values += w->format.channels) {
        TRY(print_row(&tw->rows, values));
        if (tw->annotations.width)
            print_annotation_cells(&tw->text_writer, &tw->annotations);
        print_eol(&tw->text_writer);
        if (tw->interleaver.groups)
            interleave_end_row(&tw->interleaver, w->part, &tw->text_writer);
    }
    return GSIG_OK;
}

static gsig_status write_table(writer *w, const void *data, size_t count)
{
    _Static_assert(NUMBER_FORMAT_BATCH >= MAX_COLUMNS, "a batch holds whole rows");
    table_writer *tw = w->state;
    if (tw->part != w->part) {
        tw->part = w->part;
        row_writer_free(&tw->rows);
        TRY(row_writer_start(&tw->rows, w, table_in(w->like), &tw->text_writer));
    }
    const int64_t batch = (int64_t)NUMBER_FORMAT_BATCH / w->format.channels * w->format.channels;
    for (int64_t done = 0; done < (int64_t)count; done += batch) {
        const int64_t n = MIN((int64_t)count - done, batch);
        TRY(number_format_batch(&tw->number_format, (const double *)data + done, n, tw->text_writer.mark));
        TRY(write_rows(w, tw->number_format.texts, n));
    }
    return text_writer_flush(&tw->text_writer);
}

static gsig_status finish_table(writer *w)
{
    table_writer *tw = w->state;
    const table *t = tw->whole;
    if (tw->interleaver.groups)
        TRY(interleave_finish(&tw->interleaver, &tw->text_writer));
    if (!t)
        TRY(print_other_annotations(&tw->text_writer, w, &tw->annotations));
    else if (!t->labview && !tw->rows.rearranged)
        TRY(print_footer(&tw->text_writer, t));
    return text_writer_finish(&tw->text_writer);
}

static void close_table(writer *w)
{
    table_writer *tw = w->state;
    row_writer_free(&tw->rows);
    annotations_free(&tw->annotations);
    interleave_free(&tw->interleaver);
    number_format_free(&tw->number_format);
    text_writer_free(&tw->text_writer);
}

static bool has_groups(gsig_source *like)
{
    return table_in(like) && table_in(like)->groups;
}

const writer_class writer_table = {
    .state_size = sizeof(table_writer),
    .copies_columns = true,
    .open = open_table,
    .write = write_table,
    .finish = finish_table,
    .close = close_table,
    .takes_parts = has_groups,
};
