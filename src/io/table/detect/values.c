/* Judges a table's columns of numbers by their values: which are signals, and which hold events or labels. */
#include "io/table/rows.h"
#include "io/table/text/number.h"

#include <math.h>

typedef struct survey {
    value_profile profile;
    bool open;  /* further values may change the verdict */
    bool texts; /* some cells are not numbers */
} survey;

static void add_cell(const table *t, survey *s, span text)
{
    double value;
    if (!number_read(text, t->mark, &value)) {
        s->texts |= !number_is_missing(text);
        value = NAN;
    }
    s->open = profile_add(&s->profile, value);
}

/* A usual table is settled within its first hundred rows. */
static gsig_status survey_rows(const table *t, row_cursor *rows, survey *surveys)
{
    for (int needed = t->width;;) {
        while (needed && !surveys[needed - 1].open)
            needed--;
        if (needed)
            TRY(rows_next(rows, false));
        if (!needed || !rows->line.begin)
            return GSIG_OK;
        cells_split(rows->line, t->delimiter, rows->cells, needed);
        for (int c = 0; c < needed; c++)
            if (surveys[c].open)
                add_cell(t, &surveys[c], rows->cells[c].text);
    }
}

static void judge(table *t, const survey *surveys)
{
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        const value_profile *p = &surveys[i].profile;
        if (c->role == ROLE_CHANNEL)
            c->verdict = c->named ? role_asked : role_judge(c->name, c->unit, p);
        c->whole = p->samples && !p->fractional;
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

static void settle(table *t, const survey *surveys)
{
    table_ensure_signal(t);
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        if (c->role != ROLE_CHANNEL)
            continue;
        const bool signal = c->verdict.role == GSIG_ROLE_SIGNAL;
        c->why = signal && c->unchosen ? "`columns` leaves it out" : c->verdict.reason;
        c->left_out = signal && c->unchosen;
        if (signal ? c->unchosen : surveys[i].texts)
            c->role = ROLE_TEXT;
    }
}

gsig_status table_judge_values(table *t)
{
    survey *surveys = calloc((size_t)t->width, sizeof(*surveys));
    row_cursor rows;
    gsig_status status = rows_start(&rows, t);
    status = status || surveys ? status : fail_memory();
    for (int c = 0; !status && c < t->width; c++)
        surveys[c].open = t->columns[c].role == ROLE_CHANNEL;
    if (!status)
        status = survey_rows(t, &rows, surveys);
    if (!status) {
        judge(t, surveys);
        settle(t, surveys);
    }
    rows_free(&rows);
    free(surveys);
    return status;
}
