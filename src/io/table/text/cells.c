#include "io/table/text/cells.h"

#include <string.h>

bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

span span_of(const char *text)
{
    return (span){ text, text + strlen(text) };
}

span span_trim(span s)
{
    while (s.begin < s.end && is_blank(*s.begin))
        s.begin++;
    while (s.begin < s.end && is_blank(s.end[-1]))
        s.end--;
    return s;
}

bool span_equals(span a, span b)
{
    return span_size(a) == span_size(b) && !memcmp(a.begin, b.begin, span_size(a));
}

bool span_starts(span s, const char *prefix)
{
    return span_size(s) >= strlen(prefix) && !memcmp(s.begin, prefix, strlen(prefix));
}

bool span_is(span s, const char *words)
{
    for (const char *word = words;; word++) {
        const char *c = s.begin;
        for (; c < s.end && *word && *word != '|' && *word == (is_letter(*c) ? *c | 32 : *c); c++)
            word++;
        if (c == s.end && (!*word || *word == '|'))
            return true;
        if (!(word = strchr(word, '|')))
            return false;
    }
}

const char *closing_quote(const char *open, const char *end)
{
    for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"')
            return at;
    return NULL;
}

static const char *skip_padding(const char *at, const char *end, char delimiter)
{
    while (at < end && is_blank(*at) && (*at == ' ' || delimiter != '\t'))
        at++;
    return at;
}

/* A quote that does not enclose the whole cell is text. */
static bool read_quoted(const char *open, const char *end, char delimiter, cell *c)
{
    const char *close = closing_quote(open, end);
    if (!close)
        return false;
    const char *after = delimiter == BLANKS ? close + 1 : skip_padding(close + 1, end, delimiter);
    c->text = (span){ open + 1, close };
    c->raw.end = after;
    return after == end || *after == delimiter || (delimiter == BLANKS && *after == '\t');
}

static const char *find_delimiter(const char *at, const char *end, char delimiter)
{
    if (delimiter != BLANKS) {
        const char *found = memchr(at, delimiter, (size_t)(end - at));
        return found ? found : end;
    }
    while (at < end && !is_blank(*at))
        at++;
    return at;
}

const char *cell_read(const char *at, const char *end, char delimiter, cell *c)
{
    const char *first = skip_padding(at, end, delimiter);
    c->raw.begin = at;
    if (first == end || *first != '"' || !read_quoted(first, end, delimiter, c)) {
        c->raw.end = find_delimiter(first, end, delimiter);
        c->text = span_trim((span){ first, c->raw.end });
    }
    const char *stop = delimiter == BLANKS ? skip_padding(c->raw.end, end, delimiter) : c->raw.end;
    return stop == end ? NULL : c->raw.end + 1;
}

int cells_split(span line, char delimiter, cell *cells, int most)
{
    int count = 0;
    for (const char *at = line.begin; at && count < most; count++)
        at = cell_read(at, line.end, delimiter, &cells[count]);
    const span nothing = { line.end, line.end };
    for (int i = count; i < most; i++)
        cells[i] = (cell){ nothing, nothing };
    return count;
}

int cells_count(span line, char delimiter)
{
    int count = 0;
    for (const char *at = line.begin; at; count++)
        at = cell_read(at, line.end, delimiter, &(cell){ 0 });
    return count;
}

span comment_of(span line)
{
    line = span_trim(line);
    line.begin += span_starts(line, "\"#") || span_starts(line, "\"%"); /* a spreadsheet saves a comment in quotes */
    span word = { line.begin, line.begin };
    while (word.end < line.end && (is_letter(*word.end) || is_among(*word.end, "#/0!?")))
        word.end++;
    if (span_is(word, SPREADSHEET_ERRORS) ||
        !(span_starts(line, "#") || span_starts(line, "%") || span_starts(line, "//")))
        return (span){ NULL, NULL };
    while (line.begin < line.end && is_among(*line.begin, "#%/ "))
        line.begin++;
    return line;
}

gsig_status cell_copy_set(cell_copy *copy, span raw)
{
    if (span_size(raw) >= copy->room) {
        char *text = realloc(copy->text, span_size(raw) + 1);
        if (!text)
            return fail_memory();
        copy->text = text;
        copy->room = span_size(raw) + 1;
    }
    *(char *)mempcpy(copy->text, raw.begin, copy->size = span_size(raw)) = '\n';
    return GSIG_OK;
}

cell cell_copy_get(const cell_copy *copy, char delimiter)
{
    const char *text = copy->size ? copy->text : "\n";
    cell c;
    cell_read(text, text + copy->size, delimiter, &c);
    return c;
}
