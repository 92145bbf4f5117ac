#include "io/table/write/interleave.h"

#include "core/file.h"
#include "io/table/rows.h"

#include <sys/mman.h>
#include <unistd.h>

/* In the spool, a NUL follows the line end of each row. */
typedef struct spooled_group {
    int64_t end;           /* the offset of the end of the group's text */
    int64_t next;          /* the offset of the group's next row */
    int64_t rows, printed; /* output rows: in all, and printed so far */
    int64_t passed;        /* input rows passed so far */
} spooled_group;

gsig_status interleave_start(interleaver *v, grouping *groups, text_writer *out)
{
    if (!(v->spooled = calloc((size_t)groups->index.count, sizeof(*v->spooled))))
        return fail_memory();
    TRY(file_open_spool(groups->whole.name, &v->spool));
    v->groups = groups;
    return text_writer_divert(out, v->spool);
}

void interleave_end_row(interleaver *v, int group, text_writer *out)
{
    print_char(out, 0);
    v->spooled[group].end = text_writer_diverted(out);
    v->spooled[group].rows++;
}

/* A cell may hold a NUL too, as in exports with fields of fixed width. */
static span spooled_row(const char *begin)
{
    const char *end = begin;
    do
        end = strchr(end + 1, 0);
    while (end[-1] != '\n' && end[-1] != '\r');
    return (span){ begin, end };
}

static void print_due_rows(spooled_group *g, int64_t input_rows, const char *text, text_writer *out)
{
    const bool last = ++g->passed >= input_rows;
    while (g->next < g->end && (last || (long double)g->printed * input_rows < (long double)g->passed * g->rows)) {
        const span row = spooled_row(text + g->next);
        print_span(out, row);
        g->next += (int64_t)span_size(row) + 1;
        g->printed++;
    }
}

static gsig_status merge(const interleaver *v, row_cursor *rows, const char *text, text_writer *out)
{
    group_index *x = &v->groups->index;
    const table *t = rows->table;
    for (int i = 1; i < x->count; i++) {
        v->spooled[i].next = v->spooled[i - 1].end;
        v->spooled[i].end = MAX(v->spooled[i].end, v->spooled[i].next);
    }
    for (x->latest = NO_GROUP;;) {
        TRY(rows_next(rows, false));
        if (!rows->line.begin)
            return GSIG_OK;
        cells_split(rows->line, t->delimiter, rows->cells, t->width);
        const int group = group_index_find(x, rows->cells);
        if (group != NO_GROUP)
            print_due_rows(&v->spooled[group], x->groups[group].rows, text, out);
    }
}

gsig_status interleave_finish(interleaver *v, text_writer *out)
{
    const size_t size = (size_t)text_writer_diverted(out);
    TRY(text_writer_divert(out, -1));
    if (!size)
        return GSIG_OK;
    char *text = mmap(NULL, size, PROT_READ, MAP_SHARED, v->spool, 0);
    if (text == MAP_FAILED)
        return fail_spool(v->groups->whole.name);
    row_cursor rows;
    gsig_status status = rows_start(&rows, &v->groups->whole);
    if (!status)
        status = merge(v, &rows, text, out);
    rows_free(&rows);
    munmap(text, size);
    return status;
}

void interleave_free(interleaver *v)
{
    if (v->groups)
        close(v->spool);
    free(v->spooled);
}
