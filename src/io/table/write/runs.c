#include "io/table/write/runs.h"

#include "io/table/rows.h"
#include "io/table/text/number.h"
#include "io/table/text/words.h"

#include <math.h>

#define REST     (-1) /* as a track's value: no event */
#define NO_EVENT "none|no|nothing|false|0"

typedef gsig_status (*cell_fn)(const row_cursor *rows, int index, column_runs *runs, double ratio);

static bool is_copy_of(const cell_copy *copy, span raw)
{
    return copy->text && copy->size == span_size(raw) && !memcmp(copy->text, raw.begin, copy->size);
}

static gsig_status visit_rows(row_cursor *rows, column_runs *runs, double ratio, cell_fn visit)
{
    const table *t = rows->table;
    int needed = t->width;
    while (needed && !runs[needed - 1].tracked)
        needed--;
    needed += needed && needed < t->width; /* for the durations beside annotations */
    while (needed) {
        TRY(rows_next(rows, false));
        if (!rows->line.begin)
            break;
        cells_split(rows->line, t->delimiter, rows->cells, needed);
        for (int c = 0; c < needed; c++)
            if (runs[c].tracked)
                TRY(visit(rows, c, &runs[c], ratio));
    }
    return GSIG_OK;
}

static gsig_status visit_cells(const table *t, column_runs *runs, double ratio, cell_fn visit)
{
    row_cursor rows;
    gsig_status status = rows_start(&rows, t);
    if (!status)
        status = visit_rows(&rows, runs, ratio, visit);
    rows_free(&rows);
    return status;
}

static bool holds_codes(const column *c)
{
    return c->verdict.role == GSIG_ROLE_EVENT && !isnan(c->verdict.rest);
}

static bool is_resting_code(const table *t, const column *c, span text)
{
    double value;
    return number_read(text, t->mark, &value) && value == c->verdict.rest;
}

/* Counts changes, and finds the text between events: the resting code, or a blank, or else the majority's, by Boyer and
 * Moore's vote. */
static gsig_status scan_cell(const row_cursor *rows, int index, column_runs *runs, double ratio)
{
    (void)ratio;
    const table *t = rows->table;
    const column *c = &t->columns[index];
    const cell *now = &rows->cells[index];
    if (!is_copy_of(&runs->previous, now->raw)) {
        runs->changes += rows->index > 0;
        TRY(cell_copy_set(&runs->previous, now->raw));
        if (!runs->blanks && (holds_codes(c) ? is_resting_code(t, c, now->text) : number_is_missing(now->text))) {
            runs->blanks = true;
            TRY(cell_copy_set(&runs->rest, now->raw));
        }
    }
    if (!runs->votes && !runs->blanks)
        TRY(cell_copy_set(&runs->rest, now->raw));
    runs->votes += is_copy_of(&runs->rest, now->raw) ? 1 : -1;
    return GSIG_OK;
}

static bool is_at_rest(const table *t, const column *c, const column_runs *runs, const cell *now)
{
    if (!runs->events)
        return false;
    if (is_copy_of(&runs->rest, now->raw))
        return true;
    return holds_codes(c) ? is_resting_code(t, c, now->text) : runs->blanks && number_is_missing(now->text);
}

static gsig_status add_text(column_runs *runs, span raw)
{
    if (runs->n_texts && is_copy_of(&runs->texts[runs->n_texts - 1], raw))
        return GSIG_OK;
    cell_copy *more = grow(runs->texts, runs->n_texts, sizeof(*more));
    if (!more)
        return fail_memory();
    runs->texts = more;
    more[runs->n_texts] = (cell_copy){ 0 };
    return cell_copy_set(&more[runs->n_texts++], raw);
}

static gsig_status track_cell(const row_cursor *rows, int index, column_runs *runs, double ratio)
{
    const table *t = rows->table;
    const cell *now = &rows->cells[index];
    if (!rows->index || !is_copy_of(&runs->previous, now->raw)) {
        TRY(cell_copy_set(&runs->previous, now->raw));
        const bool rests = is_at_rest(t, &t->columns[index], runs, now);
        if (!rests)
            TRY(add_text(runs, now->raw));
        runs->value = rests ? REST : (double)(runs->n_texts - 1);
    }
    if (runs->moments)
        return runs->value == REST ? GSIG_OK : events_mark(&runs->track, rows->position / ratio, runs->value);
    return events_sample(&runs->track, rows->position / ratio, runs->value);
}

/* A text column with a resting value holds events. Numbers that --columns leaves out are a signal, however sparse. */
static bool must_keep_events(const column *c, const column_runs *runs)
{
    return c->verdict.role == GSIG_ROLE_EVENT ||
           (runs->events && c->role == ROLE_TEXT && !c->left_out && (!c->label || runs->moments));
}

static gsig_status scan_columns(const table *t, column_runs *runs)
{
    for (int c = 0; c < t->width; c++)
        runs[c].tracked = runs[c].wanted;
    TRY(visit_cells(t, runs, 1, scan_cell));
    for (int c = 0; c < t->width; c++) {
        column_runs *r = &runs[c];
        r->events = r->blanks || 2 * r->votes > t->rows;
        r->moments = r->events && t->columns[c].role != ROLE_CHANNEL && t->rows - r->votes < 2 * r->changes;
    }
    return GSIG_OK;
}

gsig_status runs_collect(const table *t, column_runs *runs, double ratio, int64_t rows)
{
    TRY(scan_columns(t, runs));
    for (int c = 0; c < t->width; c++) {
        column_runs *r = &runs[c];
        const bool kept = must_keep_events(&t->columns[c], r);
        if (r->wanted && kept && r->changes > 2 * rows + 1)
            return fail_crowded(t->name, title_of(t, c).text);
        r->tracked = r->wanted && (kept || 2 * r->changes < rows);
        r->track = (event_track){ .rest = REST, .states = !r->events || t->edges };
    }
    TRY(visit_cells(t, runs, ratio, track_cell));
    for (int c = 0; c < t->width; c++)
        if (runs[c].tracked && !events_end(&runs[c].track, rows))
            return fail_crowded(t->name, title_of(t, c).text);
    return GSIG_OK;
}

void runs_free(const table *t, column_runs *runs)
{
    for (int c = 0; runs && c < t->width; c++) {
        for (int64_t i = 0; i < runs[c].n_texts; i++)
            free(runs[c].texts[i].text);
        free(runs[c].texts);
        free(runs[c].previous.text);
        free(runs[c].rest.text);
        events_free(&runs[c].track);
    }
    free(runs);
}

cell runs_next(const table *t, column_runs *runs)
{
    const double value = events_next(&runs->track);
    return cell_copy_get(value == REST ? &runs->rest : &runs->texts[(int64_t)value], t->delimiter);
}

/* Adds a cell as an annotation, without the doubled quotes of a quoted cell. An identifier's number follows its
 * column's name, as in "trial 3". */
static gsig_status annotate(const table *t, const column *of, const cell *c, double onset, double duration)
{
    char *text = malloc(strlen(of->name) + span_size(c->text) + 2);
    if (!text)
        return fail_memory();
    char *to = of->label ? stpcpy(stpcpy(text, of->name), " ") : text;
    for (const char *at = c->text.begin; at < c->text.end; at += 1 + (*at == '"' && cell_is_quoted(c)))
        *to++ = *at;
    *to = 0;
    const gsig_status status = reader_annotate(t->reader, onset, duration, text + is_guarded(span_of(text)));
    free(text);
    return status;
}

static double frame_seconds(const table *t)
{
    return t->reader->format.rate > 0 ? 1 / t->reader->format.rate : 1;
}

/* A run becomes an annotation when it starts, and grows with each further row. `value` is that annotation's index, and
 * `ratio` the seconds in a frame. */
static gsig_status annotate_cell(const row_cursor *rows, int index, column_runs *runs, double ratio)
{
    const table *t = rows->table;
    reader *r = t->reader;
    const cell *now = &rows->cells[index];
    if (rows->index && is_copy_of(&runs->previous, now->raw) && (!runs->moments || runs->value == REST)) {
        gsig_annotation *note = runs->value == REST ? NULL : &r->annotations[(int)runs->value];
        if (note)
            note->duration = (rows->position + 1) * ratio - note->onset;
        return GSIG_OK;
    }
    TRY(cell_copy_set(&runs->previous, now->raw));
    const bool rests = is_at_rest(t, &t->columns[index], runs, now) && (runs->blanks || span_is(now->text, NO_EVENT));
    runs->value = rests ? REST : r->n_annotations;
    double duration = 0;
    if (!rests && index + 1 < t->width && !strcmp(t->columns[index + 1].name, DURATION_COLUMN))
        number_read(rows->cells[index + 1].text, t->mark, &duration);
    return rests ? GSIG_OK : annotate(t, &t->columns[index], now, rows->position * frame_seconds(t), duration);
}

static gsig_status annotate_columns(const table *t, column_runs *runs)
{
    for (int c = 0; c < t->width; c++) {
        const column *each = &t->columns[c];
        runs[c].wanted = (each->role == ROLE_TEXT || each->role == ROLE_EMPTY) && !each->left_out &&
                         !each->time_reader && strcmp(each->name, DURATION_COLUMN) != 0;
    }
    TRY(scan_columns(t, runs));
    for (int c = 0; c < t->width; c++)
        runs[c].tracked = runs[c].wanted && runs[c].changes && (runs[c].events || 8 * runs[c].changes < t->rows);
    const double given = t->reader->params.rate;
    return visit_cells(t, runs, given > 0 ? 1 / given : frame_seconds(t), annotate_cell);
}

gsig_status runs_annotate(const table *t)
{
    column_runs *runs = calloc((size_t)t->width, sizeof(*runs));
    const gsig_status status = runs ? annotate_columns(t, runs) : fail_memory();
    runs_free(t, runs);
    return status;
}
