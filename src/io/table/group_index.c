/* Builds the index of the groups into which a key divides a table's rows. */
#include "io/table/groups.h"
#include "io/table/rows.h"
#include "io/table/text/number.h"

#include <math.h>

#define LEFT_OUT (-2) /* as a row's group: the row's key is not a value that --by selects */

/* Joins the row's key cells into x->name. False if they are all blank. */
static bool join_name(group_index *x, const cell *cells)
{
    char *to = x->name;
    bool filled = false;
    for (int k = 0; k < x->key.count; k++) {
        const span text = cells[x->key.columns[k]].text;
        to = mempcpy(k ? stpcpy(to, ", ") : to, text.begin, span_size(text));
        filled |= span_size(text) > 0;
    }
    *to = 0;
    return filled;
}

static bool is_taken(const group_key *key, const cell *cells)
{
    for (int k = 0; k < key->count; k++) {
        const span only = key->only[k], text = cells[key->columns[k]].text;
        if (span_size(only) && !span_equals(only, text))
            return false;
    }
    return true;
}

/* Sets x->latest to the row's group, or to NO_GROUP if the group is new. */
static void look_up(group_index *x, const cell *cells)
{
    ENTRY *found;
    if (!join_name(x, cells) && x->latest != NO_GROUP)
        return;
    if (x->latest >= 0 && !strcmp(x->groups[x->latest].name, x->name))
        return;
    x->latest = !is_taken(&x->key, cells) ? LEFT_OUT
                : hsearch_r((ENTRY){ .key = x->name }, FIND, &found, &x->names)
                    ? (int)((row_group *)found->data - x->groups)
                    : NO_GROUP;
}

int group_index_find(group_index *x, const cell *cells)
{
    look_up(x, cells);
    return MAX(x->latest, NO_GROUP);
}

static gsig_status add_group(group_index *x, place begin)
{
    row_group *g = &x->groups[x->count];
    *g = (row_group){ .name = strdup(x->name), .begin = begin, .time = NAN, .value = NAN, .next = NO_GROUP };
    x->latest = x->count++;
    ENTRY *entered;
    return g->name && hsearch_r((ENTRY){ g->name, g }, ENTER, &entered, &x->names) ? GSIG_OK : fail_memory();
}

static int first_signal(const table *t, const group_key *key)
{
    for (int c = 0; c < t->width; c++) {
        bool in_key = false;
        for (int k = 0; k < key->count; k++)
            in_key |= key->columns[k] == c;
        if (!in_key && t->columns[c].role == ROLE_CHANNEL && t->columns[c].verdict.role == GSIG_ROLE_SIGNAL)
            return c;
    }
    return NO_COLUMN;
}

/* |a - b|, or 0 if either value is a gap. */
static double distance(double a, double b)
{
    return isfinite(a - b) ? fabs(a - b) : 0;
}

static void measure_row(row_group *g, row_group *above, int index, double time, double value, group_fit *fit)
{
    const double step = above ? distance(value, above->value) : 0;
    fit->steps += step;
    fit->within += distance(value, g->value);
    fit->stalls += time <= g->time;
    if (above != g) {
        fit->runs++;
        fit->seams += step;
    }
    if (above && above != g) {
        fit->cyclic += above->next == index;
        above->next = index;
    }
    g->time = time;
    g->value = value;
    g->rows++;
    fit->rows++;
}

static gsig_status list_groups(group_index *x, row_cursor *rows, int64_t most_rows, int64_t most_stalls, group_fit *fit)
{
    const table *t = rows->table;
    const int signal = fit->signal = first_signal(t, &x->key);
    time_reader clock =
        t->clock == NO_COLUMN ? (time_reader){ 0 } : time_reader_restarted(t->columns[t->clock].time_reader);
    for (row_group *above = NULL; fit->rows < most_rows;) {
        const place begin = rows->lines.next; /* comments go with the row below */
        TRY(rows_next(rows, false));
        if (!rows->line.begin)
            break;
        cells_split(rows->line, t->delimiter, rows->cells, t->width);
        look_up(x, rows->cells);
        if (x->latest == LEFT_OUT)
            continue;
        if ((fit->too_many = fit->stalls > most_stalls || (x->latest == NO_GROUP && x->count == MAX_GROUPS)))
            break;
        if (x->latest == NO_GROUP)
            TRY(add_group(x, begin));

        double time, value;
        if (t->clock == NO_COLUMN || !time_read(t, rows->cells, t->clock, &clock, &time))
            time = NAN;
        if (signal == NO_COLUMN || !number_read(rows->cells[signal].text, t->mark, &value))
            value = NAN;
        row_group *g = &x->groups[x->latest];
        g->bytes += rows->lines.next.offset - begin.offset;
        measure_row(g, above, x->latest, time, value, fit);
        above = g;
    }
    return GSIG_OK;
}

gsig_status group_index_build(group_index *x, const table *t, int64_t most_rows, int64_t most_stalls, group_fit *fit)
{
    *fit = (group_fit){ 0 };
    const size_t most = (size_t)MIN(MIN(most_rows, t->rows), MAX_GROUPS) + 1;
    x->latest = NO_GROUP;
    x->groups = malloc(most * sizeof(*x->groups));
    x->name = malloc(MAX_LINE + 2 * MAX_KEYS + 1);
    if (!x->groups || !x->name || !hcreate_r(2 * most, &x->names))
        return fail_memory();
    row_cursor rows;
    gsig_status status = rows_start(&rows, t);
    if (!status)
        status = list_groups(x, &rows, MIN(most_rows, t->rows), most_stalls, fit);
    rows_free(&rows);
    fit->groups = x->count;
    x->latest = NO_GROUP;
    return status;
}

void group_index_free(group_index *x)
{
    for (int i = 0; i < x->count; i++)
        free(x->groups[i].name);
    hdestroy_r(&x->names);
    free(x->groups);
    free(x->name);
}
