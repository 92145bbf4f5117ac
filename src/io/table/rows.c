#include "io/table/rows.h"

#include "io/table/text/number.h"

#include <math.h>
#include <stdlib.h>

/* As fractions of a step: rows closer than PACKED_STEP came in one packet, and are placed UNPACKED_STEP apart. */
#define PACKED_STEP   0.1
#define UNPACKED_STEP 0.9

static line_kind kind_without_key(const table *t, span line)
{
    if (!span_size(span_trim(line)) && (t->delimiter != '\t' || !memchr(line.begin, '\t', span_size(line))))
        return t->blank_is_gap ? LINE_EMPTY : LINE_BLANK;
    if (t->width == 1 && span_is(line, "\"\"")) /* how pandas writes NaN in a table of one column */
        return LINE_ROW;
    if (comment_of(line).begin || (t->labview && (is_letter(*line.begin) || *line.begin == '*')))
        return LINE_COMMENT;
    bool filled = false, values = false, texts = false;
    int index = 0;
    for (const char *at = line.begin; at; index++) {
        cell c;
        at = cell_read(at, line.end, t->delimiter, &c);
        const bool value = table_is_value(t, c.text), text = !value && !number_is_missing(c.text);
        if (index == t->key && text)
            return span_starts(line, "\x1A") ? LINE_BLANK : LINE_OTHER;
        filled |= span_size(c.text) > 0;
        values |= value;
        texts |= text;
    }
    if (!filled)
        return t->labview ? LINE_BLANK : LINE_EMPTY;
    return index > t->key && (values || !texts) ? LINE_ROW : LINE_OTHER;
}

line_kind line_kind_of(const table *t, span line)
{
    if (!t->key && !t->labview && (is_digit(*line.begin) || (*line.begin == '-' && is_digit(line.begin[1]))))
        return LINE_ROW;
    cell c = { 0 };
    int count = 0;
    for (const char *at = line.begin; at && count <= t->key; count++)
        at = cell_read(at, line.end, t->delimiter, &c);
    const bool keyword = t->labview && is_letter(*line.begin);
    return count > t->key && !keyword && table_is_value(t, c.text) ? LINE_ROW : kind_without_key(t, line);
}

span time_text(const table *t, const cell *cells, int index)
{
    const bool dated = index && t->columns[index - 1].role == ROLE_DATE;
    return (span){ cells[index - dated].text.begin, cells[index].text.end };
}

bool time_read(const table *t, const cell *cells, int index, time_reader *k, double *elapsed)
{
    const span text = time_text(t, cells, index);
    return k->split.count ? time_reader_read_split(k, text, cells + index, elapsed)
                          : time_reader_read(k, text, elapsed);
}

bool time_is_missing(const table *t, const cell *cells, int index)
{
    for (int i = index - (index && t->columns[index - 1].role == ROLE_DATE); i < time_end(t, index); i++)
        if (number_is_missing(cells[i].text))
            return true;
    return false;
}

bool line_has_other_names(const table *t, span line)
{
    int index = 0, names = 0, same = 0;
    for (const char *at = line.begin; at; index++) {
        cell c;
        at = cell_read(at, line.end, t->delimiter, &c);
        if (table_is_value(t, c.text))
            return false;
        const char *own = index < t->width ? t->columns[index].name : "";
        names += span_size(c.text) > 0;
        same += span_size(c.text) && (!*own ? index < t->width : span_starts(c.text, own));
    }
    return t->delimiter != BLANKS && names >= 2 && same < names;
}

gsig_status rows_start(row_cursor *r, const table *t)
{
    *r = (row_cursor){ .table = t,
                       .lines = lines_start(t->input, t->eol, t->body, t->footer.offset),
                       .index = -1,
                       .cells = calloc((size_t)t->width, sizeof(cell)) };
    if (t->regridded) {
        r->clock = time_reader_restarted(t->columns[t->clock].time_reader);
        r->clock.passed = t->columns[t->clock].time_reader->lead_in;
    }
    return r->cells ? GSIG_OK : fail_memory();
}

void rows_free(row_cursor *r)
{
    lines_free(&r->lines);
    free(r->cells);
}

static gsig_status place_on_grid(row_cursor *r)
{
    const table *t = r->table;
    double elapsed;
    cells_split(r->line, t->delimiter, r->cells, time_end(t, t->clock));
    if (!time_read(t, r->cells, t->clock, &r->clock, &elapsed)) {
        r->position += r->index ? t->spacing : 0;
        return time_is_missing(t, r->cells, t->clock) ? GSIG_OK : fail_changed(t->name);
    }
    double position = elapsed / t->columns[t->clock].step;
    if (fabs(position - round(position)) <= t->tolerance)
        position = round(position);
    const bool packed = r->index && !t->edges && position < r->position + PACKED_STEP * t->spacing;
    r->position = packed ? r->position + (t->packets ? UNPACKED_STEP : PACKED_STEP) * t->spacing : position;
    return GSIG_OK;
}

gsig_status rows_next(row_cursor *r, bool comments)
{
    const table *t = r->table;
    for (;;) {
        TRY(lines_next(&r->lines, &r->line));
        if (!r->line.begin)
            return GSIG_OK;
        /* table_scan() has already refused any other kind of line. */
        const line_kind kind = t->only_rows ? LINE_ROW : line_kind_of(t, r->line);
        r->is_comment = kind == LINE_COMMENT;
        if (r->is_comment && comments)
            return GSIG_OK;
        if (kind == LINE_ROW || (kind == LINE_EMPTY && t->timeless))
            break;
    }
    r->index++;
    if (t->regridded)
        return place_on_grid(r);
    r->position = (double)r->index;
    return GSIG_OK;
}
