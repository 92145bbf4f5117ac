/* One signal whose values run on from line to line, as in seismology's SLIST, and PEER's and K-NET's accelerograms. */
#include "core/file.h"
#include "io/table/table.h"
#include "io/table/text/words.h"

#include <stdlib.h>

#define BUFFER_SIZE (2 * MAX_LINE + 8)

static bool is_slist(const sample *s)
{
    return span_starts(s->lines[0], "TIMESERIES") && has_word(s->lines[0], "slist");
}

static gsig_status count_values(const table *t, int64_t *count)
{
    lines l = lines_start(&t->reader->input, t->eol, t->body, t->reader->input.size);
    gsig_status status;
    *count = 0;
    for (span line; !(status = lines_next(&l, &line)) && line.begin && *count <= t->stated_rows;)
        *count += span_size(span_trim(line)) ? cells_count(span_trim(line), BLANKS) : 0;
    lines_free(&l);
    return status;
}

/* Whether the rows are one wrapped signal. Two or three unnamed columns are more likely channels, whatever count the
 * header states. */
static gsig_status is_wrapped(const table *t, const sample *s, bool *wrapped)
{
    *wrapped = false;
    if (t->row_width < 2 || !is_among(t->delimiter, " \t") || t->key)
        return GSIG_OK;
    *wrapped =
        is_slist(s) || (span_starts(s->lines[0], "Origin Time") && span_starts(s->lines[MAX(s->body - 1, 0)], "Memo."));
    if (*wrapped || !t->stated_rows || t->row_width < 4 || t->columns[0].time_reader)
        return GSIG_OK;
    int64_t count = 0;
    if (s->names < 0 || has_word(s->lines[s->names], "npts"))
        TRY(count_values(t, &count));
    *wrapped = count == t->stated_rows || (span_starts(s->lines[0], "PEER") && count < t->stated_rows);
    return GSIG_OK;
}

/* SLIST declares its type, and filtered values are not integers. */
static char *copy_header_line(char *to, span line)
{
    const char *type = span_starts(line, "TIMESERIES") ? memmem(line.begin, span_size(line), " INTEGER,", 9) : NULL;
    if (type) {
        to = stpcpy(mempcpy(to, line.begin, (size_t)(type - line.begin)), " FLOAT,");
        line.begin = type + 9;
    }
    return mempcpy(to, line.begin, span_size(line));
}

static char *copy_values(char *to, span line, char eol)
{
    for (const char *at = line.begin; at;) {
        cell c;
        at = cell_read(at, line.end, BLANKS, &c);
        to = mempcpy(to, c.text.begin, span_size(c.text));
        if (at)
            *to++ = eol;
    }
    return to;
}

static gsig_status copy_lines(const table *t, lines *l, char *buffer, int spool, int64_t *size)
{
    char *to = buffer;
    for (span line = span_of(""); line.begin;) {
        TRY(lines_next(l, &line));
        if (line.begin) {
            const bool values = l->last.offset >= t->body.offset && !is_letter(*line.begin) && !comment_of(line).begin;
            to = values ? copy_values(to, line, t->eol) : copy_header_line(to, line);
            if (l->next.offset > l->last.offset + (int64_t)span_size(line))
                *to++ = t->eol;
        }
        if (line.begin && to - buffer < MAX_LINE)
            continue;
        if (!file_write(spool, *size, buffer, (size_t)(to - buffer)))
            return fail_spool(t->name);
        *size += to - buffer;
        to = buffer;
    }
    return GSIG_OK;
}

gsig_status table_unwrap(table *t, const sample *s, bool *unwrapped)
{
    TRY(is_wrapped(t, s, unwrapped));
    if (!*unwrapped)
        return GSIG_OK;
    input *in = &t->reader->input;
    int spool;
    TRY(file_open_spool(t->name, &spool));
    int64_t size = 0;
    char *buffer = malloc(BUFFER_SIZE);
    lines l = lines_start(in, t->eol, (place){ 0, 1 }, in->size);
    const gsig_status status = buffer ? copy_lines(t, &l, buffer, spool, &size) : fail_memory();
    lines_free(&l);
    free(buffer);
    input_replace(in, spool, size);
    return status;
}
