/* Dividing a table into its groups. */
#include "io/table/groups.h"

#include "core/file.h"
#include "io/table/rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

/* Copies each row to its group's place in `sorted`. A group's `bytes` counts the bytes copied so far. */
static gsig_status copy_rows(grouping *g, row_cursor *rows, char *sorted)
{
    const table *t = &g->whole;
    for (;;) {
        const int64_t begin = rows->lines.next.offset;
        TRY(rows_next(rows, false));
        if (!rows->line.begin)
            return GSIG_OK;
        cells_split(rows->line, t->delimiter, rows->cells, t->width);
        const int index = group_index_find(&g->index, rows->cells);
        if (index == NO_GROUP)
            continue;
        row_group *group = &g->index.groups[index];
        const int64_t at = group->begin.offset + group->bytes, size = rows->lines.next.offset - begin;
        if (at + size >= (index + 1 < g->index.count ? group[1].begin.offset : g->sorted.size))
            return fail_changed(t->name);
        if (size == rows->lines.next.offset - rows->lines.last.offset && rows->line.end[0] == t->eol)
            memcpy(sorted + at, rows->line.begin, (size_t)size);
        else
            TRY(input_read_at(t->input, begin, sorted + at, (size_t)size, &(size_t){ 0 }));
        group->bytes += size;
    }
}

/* Makes a copy of the rows sorted by group. A spare byte follows each group, for the bounds check in copy_rows(). */
static gsig_status sort_rows(grouping *g)
{
    const table *t = &g->whole;
    int64_t size = 0;
    for (row_group *group = g->index.groups; group < g->index.groups + g->index.count; group++) {
        group->begin = (place){ size, 1 };
        size += group->bytes + 1;
        group->bytes = 0;
    }
    int spool;
    TRY(input_open_name(&g->sorted, t->name));
    TRY(file_open_spool(t->name, &spool));
    input_replace(&g->sorted, spool, size);
    if ((errno = posix_fallocate(spool, 0, size)))
        return fail_spool(t->name);
    char *sorted = mmap(NULL, (size_t)size, PROT_WRITE, MAP_SHARED, spool, 0);
    if (sorted == MAP_FAILED)
        return fail_spool(t->name);
    row_cursor rows;
    gsig_status status = rows_start(&rows, t);
    if (!status)
        status = copy_rows(g, &rows, sorted);
    rows_free(&rows);
    munmap(sorted, (size_t)size);
    return status;
}

static gsig_status copy_columns(table *t, const table *from)
{
    if (!(t->columns = calloc((size_t)t->width, sizeof(column))))
        return fail_memory();
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        const column *own = &from->columns[i];
        *c = *own;
        c->name = strdup(own->name);
        c->unit = strdup(own->unit);
        c->time_reader = own->time_reader ? malloc(sizeof(time_reader)) : NULL;
        if (!c->name || !c->unit || !c->time_reader != !own->time_reader)
            return fail_memory();
        if (c->time_reader)
            *c->time_reader = time_reader_restarted(own->time_reader);
    }
    return GSIG_OK;
}

gsig_status table_take_group(table *t, reader *r, grouping *g)
{
    *t = g->whole;
    t->columns = NULL;
    t->reader = r;
    t->groups = g;
    TRY(copy_columns(t, &g->whole));
    r->parts = g->index.count;
    r->groups_by = g->title;
    if (r->params.part >= r->parts)
        return FAIL(GSIG_ERROR_INVALID, "%s: there is no part %d; it has only %d", t->name, r->params.part, r->parts);

    const row_group *group = &g->index.groups[r->params.part];
    r->group = group->name;
    t->rows = t->stated_rows = 0;
    t->body = group->begin;
    t->end = group->begin.offset + group->bytes;
    if (g->sorted.size) {
        t->input = &g->sorted;
        snprintf(t->group_name, sizeof(t->group_name), "%s, counting only the rows of '%.60s'", g->whole.name,
                 group->name);
        t->name = t->group_name;
    }
    return GSIG_OK;
}

/* Makes the key columns labels, whatever role was detected for them. */
static void take_key(grouping *g)
{
    const group_key *key = &g->index.key;
    for (int k = 0; k < key->count; k++) {
        column *c = &g->whole.columns[key->columns[k]];
        const size_t used = strlen(g->title);
        if (*c->name)
            snprintf(g->title + used, sizeof(g->title) - used, "%s%s", k ? "," : "", c->name);
        else
            snprintf(g->title + used, sizeof(g->title) - used, "%s%d", k ? "," : "", key->columns[k] + 1);
        c->role = ROLE_TEXT;
        c->verdict = (role_verdict){ .role = GSIG_ROLE_LABEL };
        c->why = "it names the group of each row";
        g->whole.index = g->whole.index == key->columns[k] ? NO_COLUMN : g->whole.index;
    }
}

static gsig_status divide(grouping *g, const char *why)
{
    table *t = &g->whole;
    take_key(g);
    table_ensure_signal(t);
    group_fit fit;
    TRY(group_index_build(&g->index, t, INT64_MAX, INT64_MAX, &fit));
    if (fit.too_many)
        return FAIL(GSIG_ERROR_UNSUPPORTED,
                    "%s: its rows are in over %d groups by %s; split the table, or give `by=none`", t->name, MAX_GROUPS,
                    g->title);
    if (!g->index.count)
        return FAIL(GSIG_ERROR_INVALID, "%s: no row has the value that `by` names", t->name);
    if (fit.runs > g->index.count || fit.rows < t->rows)
        TRY(sort_rows(g));
    char choice[300];
    snprintf(choice, sizeof(choice), "%d, by %s", g->index.count, g->title);
    return reader_decide(t->reader, "groups of rows", choice,
                         "%s; each is filtered alone, and the figures above are those of '%.60s'", SPELL(why),
                         g->index.groups[MIN(t->reader->params.part, g->index.count - 1)].name);
}

gsig_status table_divide(table *t, const timeline *by_clock)
{
    group_key key;
    const char *why;
    TRY(table_find_key(t, by_clock, &key, &why));
    if (!key.count)
        return GSIG_OK;
    grouping *g = calloc(1, sizeof(*g));
    if (!g)
        return fail_memory();
    g->whole = *t;
    g->index.key = key;
    t->columns = NULL;
    t->groups = g;
    TRY(divide(g, why));
    return table_take_group(t, t->reader, g);
}

void grouping_free(grouping *g)
{
    if (!g)
        return;
    table_close(&g->whole);
    group_index_free(&g->index);
    if (g->sorted.name)
        input_close(&g->sorted);
    free(g);
}
