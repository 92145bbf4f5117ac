/* Opening a table: runs the detection steps in order. */
#include "core/params/text.h"
#include "io/table/groups.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The sample grows from FIRST_SAMPLE to LAST_SAMPLE bytes, until it has ENOUGH_ROWS rows below the header. */
#define FIRST_SAMPLE (32 << 10)
#define LAST_SAMPLE  (8 << 20)
#define ENOUGH_ROWS  128

static void free_columns(table *t)
{
    for (int i = 0; t->columns && i < t->width; i++) {
        free(t->columns[i].name);
        free(t->columns[i].unit);
        free(t->columns[i].time_reader);
    }
    free(t->columns);
    t->columns = NULL;
}

static gsig_status find_rows(table *t, sample *s)
{
    for (size_t bytes = FIRST_SAMPLE;; bytes *= 4) {
        t->header = (place){ t->bom, 1 };
        TRY(sample_read(t, bytes, s));
        TRY(table_find_dialect(t, s));
        if (t->delimiter)
            TRY(table_find_layout(t, s));
        const bool enough = s->body >= 0 && s->count - s->body >= ENOUGH_ROWS && 2 * s->body < s->count + s->first;
        if (enough || s->whole || bytes >= LAST_SAMPLE)
            break;
        sample_free(s);
        free_columns(t);
    }
    if (s->body >= 0)
        return GSIG_OK;
    const gsig_source_params *p = &t->reader->params;
    const bool directed = p->delimiter || p->decimal || p->skip_rows;
    return FAIL(GSIG_ERROR_DATA, "%s: not a known format: it is text, but has no rows of numbers%s", t->name,
                failure_phrase(directed ? " when read with the given `delimiter`, `decimal` or `skip_rows`" : ""));
}

static void name_encoding(const table *t, const sample *s)
{
    const size_t size = (size_t)(s->lines[s->count - 1].end - s->text);
    const char *code = t->encoding ? t->encoding : text_is_utf8(s->text, size) ? "UTF-8" : "Latin-1";
    snprintf(t->reader->encoding, sizeof(t->reader->encoding), "%s text%s%s%s", code, t->bom ? " with a BOM" : "",
             t->compression ? ", in " : "", t->compression ? t->compression : "");
}

/* In a table of one column, blank lines are gaps, unless a blank line stands between every two values. */
static void find_blank_cells(table *t, sample *s)
{
    if (t->width != 1)
        return;
    int neighbours = 0;
    for (int i = s->body + 1; i < s->count; i++)
        neighbours += span_size(span_trim(s->lines[i])) && span_size(span_trim(s->lines[i - 1]));
    t->blank_is_gap = neighbours > 0;
    while (s->body > s->first && s->names <= s->first && span_is(s->lines[s->body - 1], "\"\""))
        t->body = s->places[--s->body];
}

static gsig_status detect_from_first_rows(table *t, const sample *s)
{
    first_rows rows;
    gsig_status status = sample_first_rows(t, s, &rows);
    if (!status)
        status = table_find_clocks(t, s, &rows);
    t->edges = !status && table_has_only_edges(t, &rows);
    free(rows.cells);
    return status;
}

static gsig_status detect_from_sample(table *t, sample *s)
{
    TRY(find_rows(t, s));
    TRY(table_pass_preamble(t, s));
    find_blank_cells(t, s);
    TRY(table_find_roles(t, s));
    TRY(detect_from_first_rows(t, s));
    table_find_statements(t, s);
    table_find_stated_start(t, s);
    return GSIG_OK;
}

static gsig_status detect_format(table *t, sample *s)
{
    const table initial = *t;
    bool unwrapped;
    TRY(detect_from_sample(t, s));
    TRY(table_unwrap(t, s, &unwrapped));
    if (unwrapped) {
        sample_free(s);
        table_close(t);
        *t = initial;
        TRY(detect_from_sample(t, s));
    }
    name_encoding(t, s);
    TRY(table_find_stated_tags(t, s));
    return table_choose_columns(t);
}

/* Scans the rows and finds the rate. A group keeps the column roles that were detected on the whole table. */
static gsig_status scan_and_time(table *t, timeline *by_clock, timeline *by_index)
{
    if (!t->groups) {
        t->end = t->input->size;
        TRY(table_scan(t, by_clock, by_index));
        TRY(table_judge_values(t));
        if (!t->labview)
            TRY(table_divide(t, by_clock));
    }
    if (t->groups) {
        memset(by_clock, 0, sizeof(*by_clock));
        memset(by_index, 0, sizeof(*by_index));
        TRY(table_scan(t, by_clock, by_index));
        table_guess_group_unit(t, by_clock);
    }
    return table_find_rate(t, by_clock, by_index);
}

static gsig_status measure(table *t)
{
    timeline *timelines = calloc(2, sizeof(timeline));
    const gsig_status status = timelines ? scan_and_time(t, &timelines[0], &timelines[1]) : fail_memory();
    free(timelines);
    return status;
}

gsig_status table_open_group(table *t, reader *r, grouping *groups)
{
    TRY(table_take_group(t, r, groups));
    return measure(t);
}

gsig_status table_open(table *t, reader *r, bool *is_text)
{
    *t = (table){ .reader = r, .input = &r->input, .name = r->input.name, .stated_start = NAN };
    TRY(table_decode(t, is_text));
    if (!*is_text)
        return GSIG_OK;
    sample s = { 0 };
    gsig_status status = detect_format(t, &s);
    sample_free(&s);
    TRY(status);
    TRY(measure(t));
    return table_explain(t);
}

void table_close(table *t)
{
    free_columns(t);
    if (t->groups && !t->reader->whole)
        grouping_free(t->groups);
}
