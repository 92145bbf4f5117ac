/* Tables with a row only where a level changes, as logic analysers save them. A level lasts until the next row. */
#include "io/table/rows.h"
#include "io/table/text/number.h"

#include <math.h>

#define MIN_ROWS        6
#define MIN_PAIRED_ROWS 16

static bool is_digital(const table *t, const first_rows *rows, int index)
{
    double levels[2];
    int count = 0;
    for (int row = 0; row < rows->count; row++) {
        double value;
        if (!number_read(first_row(t, rows, row)[index].text, t->mark, &value))
            return false;
        if ((count > 0 && value == levels[0]) || (count > 1 && value == levels[1]))
            continue;
        if (count == 2)
            return false;
        levels[count++] = value;
    }
    return true;
}

/* Whether a column holds logic levels. Levels may have been given the role of events, so this goes by the cells. */
static bool holds_levels(const table *t, int index)
{
    const column *c = &t->columns[index];
    return !c->time_reader && !c->datetimes && c->role != ROLE_EMPTY && c->role != ROLE_SETTINGS;
}

static bool changes(const table *t, const first_rows *rows, int row)
{
    const cell *before = first_row(t, rows, row - 1), *now = first_row(t, rows, row);
    for (int i = 0; i < t->width; i++)
        if (holds_levels(t, i) && !span_equals(before[i].text, now[i].text))
            return true;
    return false;
}

/* Some programs write each edge as two rows, with the level before and the level after. The last row may only mark
 * the end. */
bool table_has_only_edges(const table *t, const first_rows *rows)
{
    for (int i = 0; i < t->width; i++)
        if (holds_levels(t, i) && !is_digital(t, rows, i))
            return false;
    int repeats[2] = { 0 }; /* unchanged rows, among the even and among the odd rows */
    for (int row = 1; row + 1 < rows->count; row++)
        repeats[row % 2] += !changes(t, rows, row);
    return rows->count >= (repeats[0] || repeats[1] ? MIN_PAIRED_ROWS : MIN_ROWS) && !(repeats[0] && repeats[1]);
}

static gsig_status divide_times(const table *t, row_cursor *r, double *step)
{
    const time_reader *scanned = t->columns[t->clock].time_reader;
    const double resolution = fmax(time_reader_resolution(scanned), 1e-12 * t->columns[t->clock].span);
    time_reader k = time_reader_restarted(scanned);
    for (int64_t digits = 0;;) {
        *step = (double)digits * resolution;
        double elapsed;
        TRY(rows_next(r, false));
        if (!r->line.begin)
            return GSIG_OK;
        cells_split(r->line, t->delimiter, r->cells, time_end(t, t->clock));
        if (time_read(t, r->cells, t->clock, &k, &elapsed))
            digits = common_divisor(llround(fmin(fabs(elapsed) / resolution, 1e15)), digits);
    }
}

gsig_status table_find_edge_step(const table *t, double *step)
{
    row_cursor r;
    *step = 0;
    gsig_status status = rows_start(&r, t);
    if (!status)
        status = divide_times(t, &r, step);
    rows_free(&r);
    return status;
}
