#include "io/table/text/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_ROOM (96 << 10) /* within the L2 cache, and below the size that malloc() maps afresh */
#define MAX_QUOTED (32 << 10) /* a quote that is not closed within this many bytes is text */

lines lines_start(const input *in, char eol, place from, int64_t limit)
{
    return (lines){ .next = from, .input = in, .limit = limit, .eol = eol };
}

void lines_free(lines *l)
{
    free(l->buffer);
    l->buffer = NULL;
}

static int64_t unread(const lines *l)
{
    return l->limit - l->next.offset - (int64_t)(l->filled - l->at);
}

static gsig_status fail_too_long(const lines *l)
{
    return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: line %" PRId64 " is longer than the limit of %d bytes", l->input->name,
                l->next.line, MAX_LINE);
}

static gsig_status refill(lines *l)
{
    const size_t kept = l->filled - l->at;
    if (kept > MAX_LINE + MAX_QUOTED)
        return fail_too_long(l);
    if (kept)
        memmove(l->buffer, l->buffer + l->at, kept);
    l->at = 0;
    l->filled = kept;
    if (2 * kept >= l->room) {
        const size_t room = MAX(2 * l->room, FIRST_ROOM);
        char *buffer = realloc(l->buffer, room + 1);
        if (!buffer)
            return fail_memory();
        l->buffer = buffer;
        l->room = room;
    }
    const size_t wanted = (size_t)MIN((int64_t)(l->room - kept), unread(l));
    size_t got;
    TRY(input_read_at(l->input, l->next.offset + (int64_t)kept, l->buffer + kept, wanted, &got));
    if (got < wanted)
        return fail_changed(l->input->name);
    l->filled += got;
    l->buffer[l->filled] = l->eol;
    const char *last = memrchr(l->buffer, l->eol, l->filled);
    l->whole = last ? (size_t)(last + 1 - l->buffer) : 0;
    l->quotes = memchr(l->buffer, '"', l->filled);
    return GSIG_OK;
}

static bool starts_cell(const char *begin, const char *quote)
{
    while (quote > begin && quote[-1] == ' ')
        quote--;
    return quote == begin || is_among(quote[-1], ",;\t|");
}

/* Moves the line's end past any line ends within quotes. NULL if that needs more text than the buffer holds. */
static const char *pass_quotes(const lines *l, const char *begin, const char *end, int64_t *breaks)
{
    const char *stop = l->buffer + l->filled;
    for (const char *at = begin; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        if (!starts_cell(begin, at))
            continue;
        const char *close = closing_quote(at, at + MIN(stop - at, MAX_QUOTED));
        if (!close && stop - at < MAX_QUOTED && unread(l))
            return NULL;
        if (!close || (close > end && (!is_among(close[1], ",;\t|\r\n") || comment_of((span){ begin, at }).begin)))
            continue;
        for (; end < close; ++*breaks)
            end = rawmemchr(end + 1, l->eol);
        at = close;
    }
    return end;
}

static const char *find_end(const lines *l, int64_t *breaks)
{
    if (!l->buffer)
        return NULL;
    const char *begin = l->buffer + l->at, *end = rawmemchr(begin, l->eol);
    *breaks = 1;
    if (l->quotes)
        end = pass_quotes(l, begin, end, breaks);
    return end == l->buffer + l->filled && unread(l) ? NULL : end;
}

gsig_status lines_next(lines *l, span *line)
{
    *line = (span){ NULL, NULL };
    if (l->next.offset >= l->limit)
        return GSIG_OK;
    int64_t breaks;
    const char *end;
    while (!(end = find_end(l, &breaks)))
        TRY(refill(l));

    const char *begin = l->buffer + l->at;
    if (end - begin > MAX_LINE)
        return fail_too_long(l);
    const size_t size = MIN((size_t)(end - begin) + 1, l->filled - l->at);
    l->at += size;
    l->last = l->next;
    l->next = (place){ l->last.offset + (int64_t)size, l->last.line + breaks };
    while (end > begin && (end[-1] == '\r' || !end[-1]))
        end--;
    while (!*begin && begin < end)
        begin++;
    *line = (span){ begin, end };
    return GSIG_OK;
}
