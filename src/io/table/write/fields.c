#include "io/table/write/fields.h"

#include "io/formats.h"
#include "io/source/source.h"
#include "io/table/write/header.h"

#define MOST_FRAMES ((int64_t)1 << 36) /* the frames that the time format leaves room for, if the length is unknown */

static gsig_status add_time_writer(const row_writer *rw, field *f, const time_reader *like, double step)
{
    f->filling = FILL_TIME;
    if (!(f->times = malloc(sizeof(time_writer))))
        return fail_memory();
    const int64_t count = rw->format->length == GSIG_UNKNOWN ? MOST_FRAMES : rw->format->length;
    time_writer_start(f->times, like, step, count, rw->text_writer->mark);
    return GSIG_OK;
}

static gsig_status plan_field(const row_writer *rw, const writer *w, int index)
{
    const table *t = rw->table;
    const column *c = &t->columns[index];
    field *f = &rw->fields[index];
    /* The input's rate was only in its header. */
    if (t->labview && !index && c->role == ROLE_EMPTY && writer_has_rate(w))
        return add_time_writer(rw, f, NULL, 1 / w->format.rate);
    if (!rw->aligned && (c->role == ROLE_TIME || c->role == ROLE_TIME_PART || c->role == ROLE_INDEX))
        return add_time_writer(rw, f, c->time_reader, c->role == ROLE_INDEX ? 1 : c->step * rw->ratio);
    f->filling = rw->aligned                                       ? FILL_COPY
                 : c->role == ROLE_DATE                            ? FILL_NEXT
                 : c->role == ROLE_SETTINGS                        ? FILL_SETTINGS
                 : c->role == ROLE_EMPTY && !(t->labview && index) ? FILL_NOTHING
                                                                   : FILL_NEAREST;
    return GSIG_OK;
}

/* Whether a rearranged table has no place for a column that is not given by the chain. */
static bool is_dropped(const row_writer *rw, int index)
{
    const table *t = rw->table;
    const column *c = &t->columns[index];
    const bool of_clock =
        index == t->clock || c->role == ROLE_TIME_PART || (c->role == ROLE_DATE && index + 1 == t->clock);
    const bool mixed_away = c->role == ROLE_CHANNEL && c->verdict.role == GSIG_ROLE_SIGNAL;
    const bool empty = c->role == ROLE_EMPTY && !(t->labview && index);
    return (of_clock && rw->clock.times) || mixed_away || empty || c->role == ROLE_SETTINGS;
}

static gsig_status plan_fields(row_writer *rw, const writer *w)
{
    const table *t = rw->table;
    for (int i = 0, channel = 0; i < rw->width; i++) {
        const column *c = &t->columns[i];
        field *f = &rw->fields[i];
        *f = (field){ .padded = c->padded && rw->text_writer->delimiter == t->delimiter && !rw->rearranged,
                      .quoted = c->quoted,
                      .sparse = c->sparse,
                      .channel = channel,
                      .cells = 1 };
        while (channel < w->format.channels && column_is_read(c) && w->channels[channel].origin == c->channel)
            channel++;
        if (channel > f->channel && (w->channels[f->channel].filtered || c->left_out)) {
            f->cells = channel - f->channel;
        } else if (rw->rearranged && is_dropped(rw, i)) {
            f->filling = FILL_NOTHING;
            f->cells = 0;
        } else {
            TRY(plan_field(rw, w, i));
        }
    }
    return GSIG_OK;
}

static gsig_status plan_runs(row_writer *rw)
{
    if (rw->aligned || rw->format->length == GSIG_UNKNOWN)
        return GSIG_OK;
    if (!(rw->runs = calloc((size_t)rw->width, sizeof(*rw->runs))))
        return fail_memory();
    for (int i = 0; i < rw->width; i++)
        rw->runs[i].wanted = rw->fields[i].filling == FILL_NEAREST;
    TRY(runs_collect(rw->table, rw->runs, rw->ratio, rw->format->length));
    for (int i = 0; i < rw->width; i++)
        rw->fields[i].filling = rw->runs[i].tracked ? FILL_RUNS : rw->fields[i].filling;
    return GSIG_OK;
}

static gsig_status start_copy(row_writer *rw, const writer *w)
{
    const table *t = rw->table;
    rw->ratio = gsig_source_format(w->parts[w->part].like)->rate / w->format.rate;
    rw->aligned = rw->ratio == 1 && !t->regridded && !rw->rearranged;
    rw->copies = rw->aligned && output_processing(w->output)->copies;
    TRY(plan_fields(rw, w));
    TRY(plan_runs(rw));

    bool only_signals = true, settings = false;
    rw->follows = !rw->aligned && !t->only_rows;
    for (int i = 0; i < rw->width; i++) {
        const filling fill = rw->fields[i].filling;
        rw->follows |= fill == FILL_NEAREST;
        settings |= fill == FILL_SETTINGS;
        rw->split = fill == FILL_COPY || fill == FILL_NEAREST ? i + 1 : rw->split;
        rw->needed = fill != FILL_COPY && (fill != FILL_NOTHING || i < t->row_width) ? i + 1 : rw->needed;
        only_signals &= fill == FILL_SIGNAL || t->columns[i].sparse;
    }
    rw->missing = *t->missing ? t->missing : only_signals || rw->text_writer->delimiter == BLANKS ? "NaN" : "";
    TRY(rows_start(&rw->rows, t));
    if (settings) {
        TRY(rows_start(&rw->settings, t));
        TRY((rw->restated = malloc(MAX_LINE + RESTATED_ROOM)) ? GSIG_OK : fail_memory());
    }
    return rw->follows ? rows_next(&rw->rows, true) : GSIG_OK;
}

const table *table_in(gsig_source *source)
{
    const reader *r = source_reader(source, &reader_table);
    return r ? table_of(r) : NULL;
}

/* The clock of a new table, in seconds. It continues the clock of an input table, unless the header gives the start. */
static time_reader new_clock(const writer *w)
{
    const table *t = table_in(w->origin);
    const column *c = t && t->clock != NO_COLUMN ? &t->columns[t->clock] : NULL;
    if (!c || c->role != ROLE_TIME || !c->time_reader || !(c->seconds > 0) ||
        !isnan(gsig_source_describe(w->origin)->start_time))
        return (time_reader){ 0 };
    const int exponent = c->time_reader->first_exponent + (int)floor(log10(c->seconds) + 1e-9);
    return (time_reader){ .first = c->time_reader->first * c->seconds, .first_exponent = exponent, .finest = exponent };
}

gsig_status row_writer_start(row_writer *rw, const writer *w, const table *t, text_writer *out)
{
    const bool timed = writer_has_rate(w);
    *rw = (row_writer){
        .table = t, .format = &w->format, .text_writer = out, .width = t ? t->width : w->format.channels + timed
    };
    rw->rearranged = t && w->parts->remade;
    const int columns = rw->width + (rw->rearranged ? w->format.channels : 0);
    if (columns > MAX_COLUMNS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: %d columns, and a table has at most %d; write .npy", w->name, columns,
                    MAX_COLUMNS);
    if (!(rw->fields = calloc((size_t)rw->width, sizeof(field))))
        return fail_memory();
    const time_reader clock = new_clock(w);
    if (rw->rearranged && timed)
        TRY(add_time_writer(rw, &rw->clock, &clock, 1 / w->format.rate));
    if (t)
        return start_copy(rw, w);
    rw->needed = rw->width;
    rw->missing = timed ? "" : "NaN";
    for (int i = 0; i < rw->width; i++)
        rw->fields[i] = (field){ .channel = i - timed, .cells = 1 };
    return timed ? add_time_writer(rw, &rw->fields[0], &clock, 1 / w->format.rate) : GSIG_OK;
}

void row_writer_free(row_writer *rw)
{
    for (int i = 0; rw->fields && i < rw->width; i++) {
        free(rw->fields[i].times);
        free(rw->fields[i].nearest.text);
    }
    free(rw->fields);
    free(rw->clock.times);
    free(rw->restated);
    runs_free(rw->table, rw->runs);
    rows_free(&rw->rows);
    rows_free(&rw->settings);
    *rw = (row_writer){ 0 };
}
