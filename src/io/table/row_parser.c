#include "io/table/row_parser.h"

#include "core/backend.h"
#include "io/table/text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#define MOST_ALONE  (4 << 20) /* bytes; a shorter table starts no threads */
#define MAX_THREADS 4         /* with more threads, finding the lines becomes the bottleneck */
#define BATCH_ROWS  4096
#define SHARE_CELLS 1024

static gsig_status fail_width(const row_parser *p, row_text row)
{
    const table *t = p->table;
    const int count = cells_count(row.line, t->delimiter);
    return FAIL(GSIG_ERROR_DATA, "%s: line %" PRId64 " has %d cell%s, where the table has %d columns", t->name,
                row.number, count, count == 1 ? "" : "s", t->width);
}

gsig_status parse_cell(const row_parser *p, int64_t line, int index, span text, double *value)
{
    const table *t = p->table;
    if (number_read(text, t->mark, value))
        return GSIG_OK;
    *value = NAN;
    if (number_is_missing(text) || t->columns[index].left_out)
        return GSIG_OK;
    const bool other_mark = number_read(text, (char)(t->mark ^ '.' ^ ','), &(double){ 0 });
    return FAIL(GSIG_ERROR_DATA, "%s: line %" PRId64 ", %s: '%.*s' is not a number%s", t->name, line,
                title_of(t, index).text, SHOWN(text),
                failure_phrase(other_mark ? " with this table's decimal mark; `decimal` sets the mark"
                                          : "; `columns` can leave the column out"));
}

/* Checks the cells past the last channel, where only the count of cells matters. */
static gsig_status check_rest(const row_parser *p, row_text row, const char *at, int index)
{
    for (cell c; at; index++) {
        at = cell_read(at, row.line.end, p->table->delimiter, &c);
        if (index >= p->table->width && span_size(c.text))
            return fail_width(p, row);
    }
    return GSIG_OK;
}

/* Returns the start of the next cell, or NULL after the last. */
static const char *skip_cell(const row_parser *p, const char *at, const char *end)
{
    if (!p->plain || !is_digit(*at))
        return cell_read(at, end, p->table->delimiter, &(cell){ 0 });
    const char *stop = memchr(at, p->table->delimiter, (size_t)(end - at)); /* such a cell is not quoted */
    return stop ? stop + 1 : NULL;
}

static gsig_status parse_row(const row_parser *p, row_text row, double *values)
{
    const table *t = p->table;
    const char *at = row.line.begin, *end = row.line.end;
    const char delimiter = t->delimiter, mark = t->mark;
    for (int index = 0; index < p->needed; index++) {
        if (!at && index < p->required && line_kind_of(t, row.line) != LINE_EMPTY)
            return fail_width(p, row);
        at = at ? at : end;
        if (!p->is_channel[index] || (t->columns[index].left_out && !t->reader->reads_unchosen)) {
            if (p->is_channel[index])
                *values++ = NAN;
            at = skip_cell(p, at, end);
            continue;
        }
        const char *stop = p->plain ? number_scan(at, mark, values) : NULL;
        if (stop && (*stop == delimiter || stop == end)) {
            at = stop == end ? NULL : stop + 1;
            values++;
            continue;
        }
        cell c;
        at = cell_read(at, end, delimiter, &c);
        TRY(parse_cell(p, row.number, index, c.text, values++));
    }
    return at ? check_rest(p, row, at, p->needed) : GSIG_OK;
}

static gsig_status next_row(row_cursor *rows, row_text *row)
{
    TRY(rows_next(rows, false));
    *row = (row_text){ rows->line, rows->lines.last.line };
    return rows->line.begin ? GSIG_OK : fail_changed(rows->table->name);
}

typedef struct parse_job {
    const row_parser *parser;
    double *values;
    atomic_bool *failed;
} parse_job;

static void parse_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const parse_job *job = arguments;
    const row_parser *p = job->parser;
    for (int64_t i = begin; i < end; i++)
        if (parse_row(p, p->batch[i], job->values + i * p->channels))
            *job->failed = true;
}

/* Parses in parallel the rows that the cursor's buffer holds. After a failure, the calling thread parses them again to
 * report the first bad row. */
static gsig_status parse_batch(const row_parser *p, row_cursor *rows, int64_t most, double *values, int64_t *count)
{
    *count = 0;
    do
        TRY(next_row(rows, &p->batch[(*count)++]));
    while (*count < MIN(most, BATCH_ROWS) && lines_has_next_whole(&rows->lines));

    atomic_bool failed = false;
    thread_pool_run(p->pool, parse_task, &(parse_job){ p, values, &failed }, *count, div_up(SHARE_CELLS, p->needed));
    for (int64_t i = 0; failed && i < *count; i++)
        TRY(parse_row(p, p->batch[i], values + i * p->channels));
    return GSIG_OK;
}

static gsig_status start_threads(row_parser *p)
{
    const gsig_device_info *host;
    TRY(backend_cpu.describe(0, &host));
    p->pool = thread_pool_create(MIN(host->processors, MAX_THREADS));
    p->batch = malloc(BATCH_ROWS * sizeof(*p->batch));
    return p->pool && p->batch ? GSIG_OK : fail_memory();
}

gsig_status parse_rows(row_parser *p, row_cursor *rows, int64_t count, double *values)
{
    const table *t = p->table;
    const bool shared = t->only_rows && !t->groups && !t->regridded && t->footer.offset > MOST_ALONE;
    if (shared && !p->pool)
        TRY(start_threads(p));
    for (int64_t done = 0, n = 1; done < count; done += n) {
        row_text row;
        if (shared) {
            TRY(parse_batch(p, rows, count - done, values + done * p->channels, &n));
        } else {
            TRY(next_row(rows, &row));
            TRY(parse_row(p, row, values + done * p->channels));
        }
    }
    return GSIG_OK;
}

void row_parser_free(row_parser *p)
{
    thread_pool_destroy(p->pool);
    free(p->batch);
}
