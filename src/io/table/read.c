/* Reads the numbers of a text table, as doubles. */
#include "io/formats.h"
#include "io/table/detect/no_value.h"
#include "io/table/groups.h"
#include "io/table/row_parser.h"
#include "io/table/text/words.h"
#include "io/table/write/runs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct table_reader {
    table table;
    row_cursor rows;
    bool *is_channel; /* by column */
    row_parser parser;
    int64_t frame; /* the next frame to read */
    no_value_codes codes;

    /* For regridding: the rows on each side of the next frame. */
    double *values[2], positions[2];
    column_runs *runs; /* of the channels that are not signals */
} table_reader;

const table *table_of(const reader *r)
{
    return &((const table_reader *)r->state)->table;
}

static gsig_status describe_channel(reader *r, const column *c)
{
    span bare;
    const span own = unit_of_name(span_of(c->name), &bare);
    const bool has_unit = span_size(bare) && span_equals(own, span_of(c->unit));
    char *name = strndup(c->name, has_unit ? span_size(bare) : SIZE_MAX);
    const gsig_status status = name ? reader_name_channel(r, c->channel, name, c->unit) : fail_memory();
    free(name);
    TRY(status);
    channel_set_role(&r->channels[c->channel], c->verdict);
    r->channels[c->channel].unchosen = c->unchosen;
    return GSIG_OK;
}

/* Event and label codes are held, not interpolated. A table of edges holds every level anyway. */
static gsig_status prepare_regridding(table_reader *tr, int channels)
{
    const table *t = &tr->table;
    tr->values[0] = calloc((size_t)MAX(channels, 1), sizeof(double));
    tr->values[1] = calloc((size_t)MAX(channels, 1), sizeof(double));
    tr->runs = calloc((size_t)t->width, sizeof(*tr->runs));
    if (!tr->values[0] || !tr->values[1] || !tr->runs)
        return fail_memory();
    tr->positions[1] = -1;
    for (int c = 0; c < t->width; c++)
        tr->runs[c].wanted = tr->is_channel[c] && t->columns[c].verdict.role != GSIG_ROLE_SIGNAL && !t->edges;
    return runs_collect(t, tr->runs, 1, t->frames);
}

static gsig_status prepare(reader *r)
{
    table_reader *tr = r->state;
    const table *t = &tr->table;
    if (!(tr->is_channel = calloc((size_t)t->width, sizeof(bool))))
        return fail_memory();
    int channels = 0;
    for (int c = 0; c < t->width; c++) {
        t->columns[c].channel = channels;
        channels += tr->is_channel[c] = column_is_read(&t->columns[c]);
        tr->parser.required = t->columns[c].role == ROLE_CHANNEL ? c + 1 : tr->parser.required;
        tr->parser.needed = tr->is_channel[c] ? c + 1 : tr->parser.needed;
    }
    if (!tr->parser.required)
        return FAIL(GSIG_ERROR_DATA,
                    "%s: no column is a signal; name the signals in `columns`, or give `delimiter` and `decimal` to "
                    "say how numbers are written",
                    t->name);
    r->format.channels = channels;
    tr->parser.table = t;
    tr->parser.is_channel = tr->is_channel;
    tr->parser.channels = channels;
    tr->parser.plain = t->delimiter != t->mark && t->delimiter != BLANKS;
    for (int c = 0; c < t->width; c++)
        if (tr->is_channel[c])
            TRY(describe_channel(r, &t->columns[c]));
    if (t->regridded)
        TRY(prepare_regridding(tr, channels));
    TRY(no_value_start(&tr->codes, t));
    return rows_start(&tr->rows, t);
}

static gsig_status open_table(reader *r)
{
    table *t = &((table_reader *)r->state)->table;
    bool is_text = true;
    TRY(r->whole ? table_open_group(t, r, table_of(r->whole)->groups) : table_open(t, r, &is_text));
    if (!is_text)
        return GSIG_OK;
    snprintf(r->container, sizeof(r->container), t->labview ? "LabVIEW measurement" : "table");
    r->format.dtype = GSIG_FLOAT64;
    r->format.length = t->frames;
    r->length_exact = r->measured = true;
    r->regridded = t->regridded;
    r->extension = "txt";
    r->channels_from = "the columns of signals";
    return prepare(r);
}

static gsig_status read_regridded(table_reader *tr, double *values, int channels)
{
    const double frame = (double)tr->frame;
    const bool holds = tr->table.edges;
    while ((holds ? tr->positions[1] <= frame : tr->positions[1] < frame) && tr->rows.index + 1 < tr->table.rows) {
        double *spare = tr->values[0];
        tr->values[0] = tr->values[1];
        tr->positions[0] = tr->positions[1];
        TRY(parse_rows(&tr->parser, &tr->rows, 1, tr->values[1] = spare));
        TRY(no_value_replace(&tr->codes, spare, 1));
        tr->positions[1] = tr->rows.position;
    }
    const double apart = tr->positions[1] - tr->positions[0], share = (frame - tr->positions[0]) / apart;
    const bool bridged = apart <= (MAX_BRIDGED + 1.5) * tr->table.spacing;
    for (int c = 0; c < channels; c++) {
        const double before = tr->values[0][c], after = tr->values[1][c];
        values[c] = frame >= tr->positions[1] ? after
                    : holds                   ? before
                    : bridged                 ? before + share * (after - before)
                                              : NAN;
    }
    for (int i = 0; i < tr->parser.needed; i++) {
        const column *c = &tr->table.columns[i];
        if (tr->runs[i].tracked)
            TRY(parse_cell(&tr->parser, tr->rows.lines.last.line, i, runs_next(&tr->table, &tr->runs[i]).text,
                           &values[c->channel]));
        else if (tr->runs[i].wanted)
            values[c->channel] = tr->values[share >= 0.5][c->channel];
    }
    return GSIG_OK;
}

static gsig_status read_table(reader *r, void *data, int64_t frames, int64_t *got)
{
    table_reader *tr = r->state;
    const int channels = r->format.channels;
    *got = MIN(frames, tr->table.frames - tr->frame);
    if (!*got) /* free the buffer at the end, since a table may have thousands of groups open */
        lines_free(&tr->rows.lines);
    for (int64_t i = 0; tr->table.regridded && i < *got; i++, tr->frame++)
        TRY(read_regridded(tr, (double *)data + i * channels, channels));
    if (tr->table.regridded)
        return GSIG_OK;
    tr->frame += *got;
    TRY(parse_rows(&tr->parser, &tr->rows, *got, data));
    return no_value_replace(&tr->codes, data, *got);
}

static gsig_status annotate_table(reader *r)
{
    return runs_annotate(table_of(r));
}

static void close_table(reader *r)
{
    table_reader *tr = r->state;
    rows_free(&tr->rows);
    row_parser_free(&tr->parser);
    no_value_free(&tr->codes);
    runs_free(&tr->table, tr->runs);
    table_close(&tr->table);
    free(tr->is_channel);
    free(tr->values[0]);
    free(tr->values[1]);
}

const reader_class reader_table = {
    .name = "gpusig",
    .selects = true,
    .tabular = true,
    .state_size = sizeof(table_reader),
    .many_channels = true,
    .open = open_table,
    .read = read_table,
    .annotate = annotate_table,
    .close = close_table,
};
