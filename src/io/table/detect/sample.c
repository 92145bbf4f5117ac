/* A copy of a table's first lines, from which its dialect and layout are detected. */
#include "io/table/rows.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SAMPLE_LINES (1 << 17)
#define MAX_FIRST_ROWS   256
#define MAX_FIRST_CELLS  (1 << 16)

static gsig_status make_room(sample *s)
{
    span *more_lines = grow(s->lines, s->count, sizeof(span));
    s->lines = more_lines ? more_lines : s->lines;
    place *more_places = grow(s->places, s->count, sizeof(place));
    s->places = more_places ? more_places : s->places;
    return more_lines && more_places ? GSIG_OK : fail_memory();
}

static gsig_status copy_lines(const table *t, lines *l, size_t bytes, sample *s)
{
    const int64_t skipped = t->reader->params.skip_rows;
    for (char *to = s->text; (size_t)(to - s->text) < bytes && s->count < MAX_SAMPLE_LINES;) {
        span line;
        TRY(lines_next(l, &line));
        s->whole = !line.begin;
        if (s->whole)
            break;
        /* Skipped lines are kept for a rate that they may state, but must not crowd out the rows. */
        if (l->last.line <= skipped && ((size_t)(to - s->text) + span_size(line) > bytes / 2 || s->count > 1024))
            continue;
        TRY(make_room(s));
        s->lines[s->count] = (span){ to, to + span_size(line) };
        s->places[s->count++] = l->last;
        s->first += l->last.line <= skipped;
        to = mempcpy(to, line.begin, span_size(line));
        *to++ = '\n';
    }
    return GSIG_OK;
}

gsig_status sample_read(const table *t, size_t bytes, sample *s)
{
    const input *in = &t->reader->input;
    *s = (sample){ .text = malloc((size_t)MIN((int64_t)bytes + MAX_LINE, in->size) + 2), .body = -1, .names = -1 };
    lines l = lines_start(in, t->eol, t->header, in->size);
    const gsig_status status = s->text ? copy_lines(t, &l, bytes, s) : fail_memory();
    lines_free(&l);
    return status;
}

void sample_free(sample *s)
{
    free(s->text);
    free(s->lines);
    free(s->places);
    *s = (sample){ 0 };
}

gsig_status sample_first_rows(const table *t, const sample *s, first_rows *rows)
{
    const int most = MIN(MAX_FIRST_ROWS, MAX_FIRST_CELLS / t->width);
    *rows = (first_rows){ .cells = malloc((size_t)most * (size_t)t->width * sizeof(cell)) };
    if (!rows->cells)
        return fail_memory();
    for (int i = s->body; i < s->count && rows->count < most; i++)
        if (line_kind_of(t, s->lines[i]) == LINE_ROW)
            cells_split(s->lines[i], t->delimiter, rows->cells + (size_t)rows->count++ * (size_t)t->width, t->width);
    return GSIG_OK;
}
