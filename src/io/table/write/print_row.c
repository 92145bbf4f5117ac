/* Printing one row of a table. */
#include "io/table/text/number.h"
#include "io/table/write/fields.h"
#include "io/table/write/header.h"

#include <math.h>

/* Offers the current input row's cells to the columns that change too often to be tracked as runs. A column that is
 * always filled takes the nearest row's cell. A column that is often empty, such as a slow sensor's, gives each cell to
 * one frame at most. */
static gsig_status take_nearest(row_writer *rw, bool nearer)
{
    cells_split(rw->rows.line, rw->table->delimiter, rw->rows.cells, rw->split);
    for (int i = 0; i < rw->split; i++) {
        field *f = &rw->fields[i];
        const cell *c = &rw->rows.cells[i];
        if (f->filling != FILL_NEAREST)
            continue;
        const bool gap = number_is_missing(c->text), held = f->nearest.size && !f->gap;
        f->sparse |= gap;
        double value;
        const bool analog = rw->table->columns[i].verdict.analog && number_read(c->text, rw->table->mark, &value);
        if (analog ? pulse_offer(&f->pulses, value) : f->sparse ? !held : nearer) {
            f->gap = gap;
            TRY(cell_copy_set(&f->nearest, c->raw));
        }
    }
    return GSIG_OK;
}

static void print_comment_row(const row_writer *rw)
{
    if (!rw->table->labview) /* LabVIEW's comments are the headers of segments */
        print_aside(rw->text_writer, rw->table, rw->rows.line);
}

/* Consumes the input's rows that are nearer to this frame than to the next. */
static gsig_status follow_rows(row_writer *rw, double reach)
{
    const double centre = (double)rw->frame * rw->ratio;
    for (int i = 0; i < rw->split; i++) {
        rw->fields[i].nearest.size *= !rw->fields[i].sparse;
        pulse_take(&rw->fields[i].pulses);
    }
    for (double least = INFINITY; rw->rows.line.begin && rw->rows.position + rw->rows.is_comment < reach;) {
        const double distance = fabs(rw->rows.position - centre);
        if (rw->rows.is_comment) {
            print_comment_row(rw);
        } else {
            TRY(take_nearest(rw, distance < least));
            least = fmin(least, distance);
        }
        TRY(rows_next(&rw->rows, true));
    }
    return GSIG_OK;
}

/* Reads the next input row. `count` gets the number of its cells, up to those that are needed. */
static gsig_status take_row(row_writer *rw, int *count)
{
    for (;;) {
        TRY(rows_next(&rw->rows, true));
        if (!rw->rows.line.begin)
            return FAIL(GSIG_ERROR_INVALID, "there are more frames to write than %s has rows", rw->table->name);
        if (!rw->rows.is_comment)
            break;
        print_comment_row(rw);
    }
    *count = cells_split(rw->rows.line, rw->table->delimiter, rw->rows.cells, rw->split);
    return GSIG_OK;
}

/* Reads the settings beside the next row. Past SETTINGS_ROWS, the cells are left empty. */
static gsig_status take_settings(row_writer *rw)
{
    row_cursor *rows = &rw->settings;
    span line = span_of("");
    if (rw->frame < SETTINGS_ROWS)
        TRY(rows_next(rows, false));
    if (rw->frame < SETTINGS_ROWS && rows->line.begin)
        line = restate(rw->table, rows->line, rows->lines.last.offset, rw->format, rw->restated);
    cells_split(line, rw->table->delimiter, rows->cells, rw->width);
    return GSIG_OK;
}

static void print_generated(row_writer *rw, const field *f, const number_text *value)
{
    text_writer *out = rw->text_writer;
    const bool is_datetime = f->times && f->times->datetimes;
    const bool quoted = f->quoted || (out->mark == out->delimiter && !is_datetime);
    char *to = text_writer_ready(out);
    if (f->padded)
        *to++ = ' ';
    if (quoted)
        *to++ = '"';
    if (f->times)
        to = time_writer_write(f->times, rw->frame, to);
    else
        to = value->size ? (char *)memcpy(to, value->text, sizeof(value->text)) + value->size : stpcpy(to, rw->missing);
    if (quoted)
        *to++ = '"';
    out->at = to;
}

/* Prints a date column and a time column, which are generated as one text with the input's delimiter between them. */
static void print_date_and_time(row_writer *rw, const field *f)
{
    text_writer *out = rw->text_writer;
    field both = f[1];
    both.padded = f->padded;
    char *at = text_writer_ready(out);
    print_generated(rw, &both, &(number_text){ 0 });
    for (; at < out->at; at++)
        if (*at == rw->table->delimiter)
            *at = out->delimiter;
}

/* With blanks as the delimiter an empty cell would vanish, so it is printed as a missing value. */
static void print_input_cell(const row_writer *rw, cell c)
{
    if (!span_size(c.raw) && rw->text_writer->delimiter == BLANKS)
        print_span(rw->text_writer, span_of(rw->missing));
    else
        print_cell(rw->text_writer, rw->table, &c);
}

/* `split` counts the cells of the input's row that have been found. Those of signals are looked for only at a gap. */
static void print_own_gap(row_writer *rw, int index, int *split)
{
    if (index >= *split)
        cells_split(rw->rows.line, rw->table->delimiter, rw->rows.cells, *split = rw->table->width);
    if (span_size(rw->rows.cells[index].text))
        print_cell(rw->text_writer, rw->table, &rw->rows.cells[index]);
    else
        print_generated(rw, &rw->fields[index], &(number_text){ 0 });
}

static void print_cells(row_writer *rw, const number_text *values, int count)
{
    text_writer *out = rw->text_writer;
    bool begun = rw->clock.times;
    if (begun)
        print_generated(rw, &rw->clock, values);
    for (int i = 0, split = rw->split; i < count; i++) {
        const field *f = &rw->fields[i];
        if (!f->cells)
            continue;
        if (begun)
            print_char(out, out->delimiter);
        begun = true;
        if (f->filling == FILL_SIGNAL && rw->copies && !values[f->channel].size)
            print_own_gap(rw, i, &split);
        else if (f->filling == FILL_SIGNAL || f->filling == FILL_TIME)
            print_generated(rw, f, f->times ? values : values + f->channel);
        else if (f->filling == FILL_COPY)
            print_cell(out, rw->table, &rw->rows.cells[i]);
        else if (f->filling == FILL_NEXT)
            print_date_and_time(rw, &rw->fields[i++]);
        else if (f->filling == FILL_SETTINGS)
            print_cell(out, rw->table, &rw->settings.cells[i]);
        else if (f->filling == FILL_RUNS)
            print_input_cell(rw, runs_next(rw->table, &rw->runs[i]));
        else if (f->filling == FILL_NEAREST)
            print_input_cell(rw, cell_copy_get(&f->nearest, rw->table->delimiter));
        for (int band = 1; band < f->cells; band++) {
            print_char(out, out->delimiter);
            print_generated(rw, f, values + f->channel + band);
        }
    }
}

gsig_status print_row(row_writer *rw, const number_text *values)
{
    int cells = 0;
    if (rw->aligned)
        TRY(take_row(rw, &cells));
    if (rw->follows)
        TRY(follow_rows(rw, rw->frame + 1 == rw->format->length ? INFINITY : ((double)rw->frame + 0.5) * rw->ratio));
    if (rw->restated && rw->frame <= SETTINGS_ROWS)
        TRY(take_settings(rw));
    print_cells(rw, values, MAX(cells, rw->needed));
    rw->frame++;
    return GSIG_OK;
}
