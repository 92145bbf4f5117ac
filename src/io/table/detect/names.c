/* The names and units of a table's columns, from the last lines of its header. */
#include "core/params/text.h"
#include "io/table/table.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ROWS 3 /* the most header lines of names, units and the like */

typedef struct heading {
    int line;
    cell *cells; /* has space for room + 1 cells */
    int count;
} heading;

column_title title_of(const table *t, int index)
{
    column_title title;
    const char *name = t->columns[index].name;
    snprintf(title.text, sizeof(title.text), *name ? "column %d '%.60s'" : "column %d", index + 1, name);
    return title;
}

/* Rejoins names that were split at blanks: "Time (s)" is one name. So is "Load cell", if splitting only at wider gaps
 * gives the right count. */
static int join_words(cell *cells, int count, int needed)
{
    for (int pass = 0; pass < 2 && count > needed; pass++) {
        int kept = 0;
        for (int i = 1; i < count; i++) {
            const span word = cells[i].text;
            if (pass ? word.begin == cells[kept].text.end + 1 && word.begin[-1] == ' ' : is_among(*word.begin, "(["))
                cells[kept].text.end = word.end;
            else
                cells[++kept] = cells[i];
        }
        count = kept + 1;
    }
    return count;
}

/* Splits a comment such as "Labels: a, b" into names. They may be separated by blanks even if the rows' cells are
 * not. */
static int split_comment(const table *t, span text, cell *cells, int room, int needed)
{
    const char *colon = text.begin;
    while (colon < text.end && !is_among(*colon, ":="))
        colon++;
    const bool listed = colon < text.end && has_word((span){ text.begin, colon }, "labels|columns|fields|names");
    if (listed)
        for (text.begin = colon; text.begin < text.end && is_among(*text.begin, ":= \t");)
            text.begin++;
    else if (colon < text.end && (needed < 3 || (is_blank(colon[1]) &&
                                                 (t->delimiter == BLANKS || cells_count(text, t->delimiter) < needed))))
        return 0;
    int count = cells_split(text, t->delimiter, cells, room);
    if (t->delimiter == BLANKS || count < needed)
        count = join_words(cells, cells_split(text, BLANKS, cells, room), needed);
    return count == needed || count == t->width ? count : 0;
}

/* False if the line does not have a cell for each column. */
static bool split_heading(const table *t, span line, int needed, int room, heading *h)
{
    const span comment = comment_of(line);
    const bool first_is_sign = comment.begin && comment.begin < line.end &&
                               (*comment.begin == t->delimiter || (*comment.begin == '"' && *line.begin == '"'));
    if (comment.begin && !first_is_sign)
        return (h->count = split_comment(t, comment, h->cells, room, needed));
    h->count = cells_split(line, t->delimiter, h->cells, room);
    if (t->delimiter == BLANKS)
        h->count = join_words(h->cells, h->count, needed);
    if (h->count == needed - 1 && h->count && cell_is_quoted(h->cells) && !memchr(line.begin, ':', span_size(line))) {
        memmove(h->cells + 1, h->cells, (size_t)h->count++ * sizeof(cell)); /* R names no column for its row names */
        h->cells[0].text.end = h->cells[0].text.begin;
    }
    return t->delimiter == BLANKS ? h->count == needed || h->count == t->width : h->count >= needed;
}

/* PhysioNet and MATLAB write names in single quotes. */
static span unquote(span text)
{
    const bool quoted = span_size(text) > 1 && *text.begin == '\'' && text.end[-1] == '\'';
    return (span){ text.begin + quoted, text.end - quoted };
}

static int count_filled(const table *t, const heading *h, int needed)
{
    int count = 0;
    for (int c = t->key; c < needed; c++)
        count += span_size(h->cells[c].text) > 0;
    return count;
}

static bool has_units(const table *t, const heading *h, int needed)
{
    int units = !t->key && is_made_of(h->cells[0].text, "unit|units", "name");
    for (int c = t->key; c < needed; c++)
        units += is_unit(unquote(h->cells[c].text));
    return 2 * units > count_filled(t, h, needed);
}

static bool names_most(const table *t, const heading *h, int needed)
{
    const int filled = count_filled(t, h, needed);
    return 3 * filled >= 2 * (needed - t->key) || (filled && !span_size(h->cells[0].text) && needed == 2);
}

/* Whether this is the line below the units in which Campbell's loggers say how each value was made. */
static bool has_processing(const heading *h, int needed)
{
    int count = 0;
    for (int c = 0; c < needed; c++) {
        if (!span_is(h->cells[c].text, "|smp|avg|min|max|tot|std|wvc|tmx|tmn|smm|med|cov|etsz|rso|fft|hst"))
            return false;
        count += span_size(h->cells[c].text) > 0;
    }
    return count && !span_size(h->cells[0].text);
}

static bool is_filler(const table *t, span line)
{
    while (line.begin < line.end && (*line.begin == t->delimiter || is_among(*line.begin, " \t\"-=_#+")))
        line.begin++;
    return line.begin == line.end;
}

/* A line such as "Range=,2 mV,10 V" has a cell for each column, but no names. */
static bool is_setting(const table *t, span line)
{
    cell cells[2];
    cells_split(line, t->delimiter, cells, 2);
    const span key = cells[0].text;
    if (t->delimiter == BLANKS || t->row_width < 2 || has_word(key, "title|name|names|label|labels|unit|units"))
        return false;
    return (span_size(key) && key.end[-1] == '=') ||
           (span_is(key, "range|resolution|gain|offset|sensitivity") && is_among(*cells[1].text.begin, "+-0123456789"));
}

/* Fills `headings` upward from the rows, and returns how many there are. */
static int collect_headings(const table *t, const sample *s, int needed, int room, heading *headings)
{
    int count = 0;
    for (int i = s->body - 1; i >= s->first && count < MOST_ROWS; i--) {
        headings[count].line = i;
        if (is_filler(t, s->lines[i]) || is_setting(t, s->lines[i]))
            continue;
        if (split_heading(t, s->lines[i], needed, room, &headings[count]))
            count++;
        else if (!comment_of(s->lines[i]).begin)
            break;
        if (t->labview)
            break;
    }
    return count;
}

static char *copy_name(span text)
{
    text = span_trim(text);
    text.begin += is_guarded(text);
    if (span_size(text) && text.end[-1] == '=') /* the key of a setting, not a name */
        text.end = text.begin;
    char *name = text_to_utf8(text.begin, span_size(text)), *to = name;
    for (const char *c = name; name && (*to = *c); to++, c++) {
        if (c[0] == '\xC2' && c[1] == '\xA0') /* a no-break space */
            *to = ' ';
        if (c[0] == '\xEF' && c[1] == '\xBC' && (c[2] == '\x88' || c[2] == '\x89')) { /* full-width brackets */
            *to = c[2] == '\x88' ? '(' : ')';
            c++;
        }
        c += *to != *c || (c[0] == '"' && c[1] == '"');
    }
    return name;
}

static span text_at(const heading *h, int index)
{
    return h && index < h->count ? unquote(h->cells[index].text) : span_of("");
}

static gsig_status make_columns(table *t, const heading *names, const heading *units)
{
    t->width = MIN(MAX(t->width, names ? names->count : 0), MAX_COLUMNS);
    t->columns = calloc((size_t)MAX(t->width, 1), sizeof(column));
    if (!t->columns)
        return fail_memory();
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        if (!(c->name = copy_name(text_at(names, i))))
            return fail_memory();
        const span unit = unbracket(text_at(units, i)), own = unit_of_name(span_of(c->name), &(span){ 0 });
        const bool numeric = number_read(unit, t->mark, &(double){ 0 });
        c->unit = copy_name(span_size(unit) && !numeric ? unit : own);
        if (!c->unit)
            return fail_memory();
    }
    return GSIG_OK;
}

/* LabVIEW's line of units has a cell for each signal, where the names may also have a time for each. */
static bool find_labview_units(const table *t, const sample *s, const heading *names, int room, heading *units)
{
    int line = s->body - 1;
    while (line >= 0 && !span_starts(s->lines[line], "Y_Unit_Label"))
        line--;
    if (line < 0)
        return false;
    units->count = cells_split(s->lines[line], t->delimiter, units->cells, room);
    for (int c = 0; c < MIN(names->count, units->count); c++)
        if (span_is(names->cells[c].text, "x_value"))
            units->cells[c].text = span_of("s");
    return true;
}

/* For a Campbell logger's header, the index of the heading with the names; the heading below it has the units, whatever
 * they look like. Else 0. */
static int find_campbell_names(const table *t, const sample *s, const heading *headings, int count, int needed)
{
    if (count == MOST_ROWS && has_processing(&headings[0], needed) && has_units(t, &headings[1], needed))
        return 2;
    const span top = s->lines[s->first];
    if (!span_starts(top, "TOA5") && !span_starts(top, "\"TOA5"))
        return 0;
    while (count && headings[count - 1].line == s->first)
        count--;
    return MAX(count - 1, 0);
}

static gsig_status choose_headings(table *t, sample *s, int needed, int room, heading *headings)
{
    const int count = collect_headings(t, s, needed, room, headings);
    const int logged = find_campbell_names(t, s, headings, count, needed);
    if (logged) {
        s->names = headings[logged].line;
        return make_columns(t, &headings[logged], &headings[logged - 1]);
    }
    int names = 0;
    while (names < count && (!names_most(t, &headings[names], needed) || has_units(t, &headings[names], needed)))
        names++;
    if (names == count) { /* the only names look like units, such as t, V and A */
        for (names = 0; names < count && !names_most(t, &headings[names], needed);)
            names++;
    }
    if (t->labview && count)
        names = 0;
    if (names == count)
        return make_columns(t, NULL, NULL);

    s->names = headings[names].line;
    const heading *units = names && has_units(t, &headings[names - 1], needed) ? &headings[names - 1] : NULL;
    if (t->labview) {
        t->header = s->places[s->names];
        units = find_labview_units(t, s, &headings[0], room, &headings[1]) ? &headings[1] : NULL;
    }
    return make_columns(t, &headings[names], units);
}

gsig_status table_find_names(table *t, sample *s, int needed)
{
    const int room = MIN(4 * t->width + 64, MAX_COLUMNS);
    cell *cells = calloc((size_t)(room + 1) * MOST_ROWS, sizeof(cell));
    if (!cells)
        return fail_memory();
    heading headings[MOST_ROWS];
    for (size_t i = 0; i < MOST_ROWS; i++)
        headings[i] = (heading){ .cells = cells + i * (size_t)(room + 1) };
    const gsig_status status = choose_headings(t, s, needed, room, headings);
    free(cells);
    return status;
}
