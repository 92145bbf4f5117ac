/* Judges a table's columns of numbers by their values: which are signals, and which hold events or labels. */
#include "io/table/rows.h"
#include "io/table/text/number.h"

#include <math.h>

typedef struct column_stats {
    value_profile profile;
    int64_t balance; /* cells that are numbers, less those that are not */
    bool open;       /* further values may change the verdict */
    bool texts;      /* some cells are not numbers */
} column_stats;

static void add_cell(const table *t, column_stats *s, span text)
{
    double value;
    if (!number_read(text, t->mark, &value)) {
        s->texts |= !number_is_missing(text);
        value = NAN;
    }
    s->balance += isnan(value) ? -1 : 1;
    s->open = profile_add(&s->profile, value);
}

/* A usual table is settled within its first hundred rows. */
static gsig_status scan_rows(const table *t, row_cursor *rows, column_stats *stats)
{
    for (int needed = t->width;;) {
        while (needed && !stats[needed - 1].open)
            needed--;
        if (needed)
            TRY(rows_next(rows, false));
        if (!needed || !rows->line.begin)
            return GSIG_OK;
        cells_split(rows->line, t->delimiter, rows->cells, needed);
        for (int c = 0; c < needed; c++)
            if (stats[c].open)
                add_cell(t, &stats[c], rows->cells[c].text);
    }
}

static void judge(table *t, const column_stats *stats)
{
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        const value_profile *p = &stats[i].profile;
        if (c->role == ROLE_CHANNEL)
            c->verdict = c->named ? role_asked : role_judge(c->name, c->unit, p);
        c->whole = p->samples && !p->fractional;
        c->dense = stats[i].balance > 0;
        c->varies = p->changes;
        c->recurs = p->levels[0].runs > 1 || !p->busy;
    }
}

void table_ensure_signal(table *t)
{
    for (int round = 0; round < PROMOTION_ROUNDS; round++) {
        bool any_signal = false;
        for (const column *c = t->columns; c < t->columns + t->width; c++)
            any_signal |= c->role == ROLE_CHANNEL && !c->unchosen && c->verdict.role == GSIG_ROLE_SIGNAL;
        for (column *c = t->columns; c < t->columns + t->width && !any_signal; c++)
            if (c->role == ROLE_CHANNEL && !c->unchosen)
                role_promote(&c->verdict, round);
    }
}

static void apply_verdicts(table *t, const column_stats *stats)
{
    table_ensure_signal(t);
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        if (c->role != ROLE_CHANNEL)
            continue;
        const bool signal = c->verdict.role == GSIG_ROLE_SIGNAL;
        c->why = signal && c->unchosen ? "`columns` leaves it out" : c->verdict.reason;
        c->left_out = signal && c->unchosen;
        if (signal ? c->unchosen : stats[i].texts)
            c->role = ROLE_TEXT;
    }
}

gsig_status table_judge_values(table *t)
{
    column_stats *stats = calloc((size_t)t->width, sizeof(*stats));
    row_cursor rows;
    gsig_status status = rows_start(&rows, t);
    status = status || stats ? status : fail_memory();
    for (int c = 0; !status && c < t->width; c++)
        stats[c].open = t->columns[c].role == ROLE_CHANNEL;
    if (!status)
        status = scan_rows(t, &rows, stats);
    if (!status) {
        judge(t, stats);
        apply_verdicts(t, stats);
    }
    rows_free(&rows);
    free(stats);
    return status;
}
