/* The first pass over a table: it counts the rows and reads their times, but does not parse the signals. */
#include "io/table/rows.h"
#include "io/table/text/number.h"
#include "io/table/time/segments.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_FOOTER      32  /* the most lines of text after the rows */
#define RESOLUTION_ROWS 256 /* rows read to find the size of a time's last digit */

typedef struct scanner {
    table *table;
    lines lines;
    cell *cells;
    timeline *by_clock, *by_index;
    int needed;    /* how many cells of each row are examined */
    int undecided; /* columns that have been empty so far, or that are labels with only whole numbers */
    bool trailing; /* every row so far ends in a separator, with no column name above */
    place last_row;
    int64_t empty;      /* empty rows since last_row */
    int64_t blank;      /* blank lines since last_row */
    int64_t skipped;    /* lines of any kind since last_row */
    int64_t others;     /* lines of text since last_row */
    int64_t other_line; /* the number of the first line of text */
    char other[64];
    bool section; /* the lines of text start another table, whose rows count as footer */
    segments segments;
} scanner;

static bool is_undecided(const scanner *s, int index)
{
    const table *t = s->table;
    const column *c = &t->columns[index];
    const bool open = c->role == ROLE_EMPTY ? !s->trailing || index + 1 < t->width : c->role == ROLE_TEXT && c->label;
    return open && !t->labview && !t->groups;
}

static void count_needed(scanner *s)
{
    const table *t = s->table;
    s->needed = MAX(t->clock == NO_COLUMN ? 0 : time_end(t, t->clock), t->index + 1);
    s->undecided = 0;
    for (int c = 0; c < t->width; c++) {
        s->undecided += is_undecided(s, c);
        if (is_undecided(s, c))
            s->needed = MAX(s->needed, c + 1);
    }
}

/* Gives undecided columns their roles. A sensor may start late, and a current named Id may show fractions only
 * later. */
static void decide_columns(scanner *s)
{
    table *t = s->table;
    for (int c = 0; c < s->needed; c++) {
        if (!is_undecided(s, c) || number_is_missing(s->cells[c].text))
            continue;
        double value;
        const bool number = number_read(s->cells[c].text, t->mark, &value);
        if (t->columns[c].label && (!number || value == floor(value)))
            continue;
        t->columns[c].role = number ? ROLE_CHANNEL : ROLE_TEXT;
        t->columns[c].why = number ? "its cells are numbers, further down" : "its cells are not numbers";
        count_needed(s);
    }
}

static void add_time(const scanner *s, timeline *line, const time_reader *k, double elapsed)
{
    if (line->rows < RESOLUTION_ROWS && !k->counts)
        line->resolution = (double)power_of_ten(k->finest);
    timeline_add(line, elapsed, s->lines.last.line);
}

static gsig_status fail_time(const table *t, int64_t line, int index, span text)
{
    return FAIL(GSIG_ERROR_DATA,
                "%s: line %" PRId64 ", %s: '%.*s' is not %s; to read the table without it, give `time_column=none`",
                t->name, line, title_of(t, index).text, SHOWN(text), index == t->index ? "a number" : "a time");
}

static gsig_status tick(scanner *s, int index, timeline *line)
{
    const table *t = s->table;
    time_reader *k = t->columns[index].time_reader;
    double elapsed;
    if (time_read(t, s->cells, index, k, &elapsed))
        add_time(s, line, k, elapsed);
    else if (time_is_missing(t, s->cells, index))
        timeline_add_untimed(line);
    else
        return fail_time(t, s->lines.last.line, index,
                         (span){ time_text(t, s->cells, index).begin, s->cells[time_end(t, index) - 1].text.end });
    return GSIG_OK;
}

/* Completes a timeline. Fails if only the last rows lack a time, since they may be totals. */
static gsig_status end_times(const scanner *s, int index, timeline *line)
{
    if (line->untimed && !line->has_untimed)
        return fail_time(s->table, s->last_row.line - line->untimed + 1, index, span_of(""));
    if (line->leading && line->rows < 2)
        return fail_time(s->table, s->table->body.line, index, span_of(""));
    timeline_end(line);
    if (line->leading) {
        time_reader *k = s->table->columns[index].time_reader;
        k->lead_in = line->lead_in;
        k->first -= line->lead_in;
    }
    return GSIG_OK;
}

/* The fast path for rows that start with a plain time, where no other cell is needed. False if it does not apply. */
static bool tick_plainly(scanner *s, span row)
{
    const table *t = s->table;
    double elapsed;
    if (t->clock || t->index != NO_COLUMN || s->undecided ||
        !time_reader_read_plain(t->columns[0].time_reader, row, t->delimiter, &elapsed))
        return false;
    add_time(s, s->by_clock, t->columns[0].time_reader, elapsed);
    return true;
}

static gsig_status take_cells(scanner *s, span row)
{
    const table *t = s->table;
    cells_split(row, t->delimiter, s->cells, s->needed);
    if (t->clock != NO_COLUMN)
        TRY(tick(s, t->clock, s->by_clock));
    if (t->index != NO_COLUMN)
        TRY(tick(s, t->index, s->by_index));
    if (s->undecided)
        decide_columns(s);
    return GSIG_OK;
}

/* Reads the other time columns, in the first row and the last only. A column that cannot be read becomes text. */
static void tick_others(scanner *s, span row)
{
    table *t = s->table;
    cells_split(row, t->delimiter, s->cells, t->width);
    for (int i = 0; i < t->width; i++) {
        column *c = &t->columns[i];
        if ((c->role != ROLE_TIME && c->role != ROLE_INDEX) || i == t->clock || i == t->index)
            continue;
        if (!time_read(t, s->cells, i, c->time_reader, &c->span)) {
            c->role = ROLE_TEXT;
            if (i && c[-1].role == ROLE_DATE)
                c[-1].role = ROLE_TEXT;
        }
    }
}

static gsig_status fail_other(const scanner *s)
{
    return FAIL(GSIG_ERROR_DATA,
                "%s: line %" PRId64 ": '%s' is not a row like those above; if they are a header, give `skip_rows`",
                s->table->name, s->other_line, s->other);
}

/* Accounts for the lines between the previous row and this row. */
static gsig_status pass_skipped(scanner *s)
{
    table *t = s->table;
    if (s->others)
        return fail_other(s);
    if (t->labview)
        TRY(segments_start(&s->segments, t, s->lines.last.line));
    t->rows += t->timeless ? s->empty : 0;
    t->only_rows = false;
    s->empty = s->blank = s->skipped = 0;
    return GSIG_OK;
}

static gsig_status take_row(scanner *s, span row)
{
    table *t = s->table;
    if (s->skipped)
        TRY(pass_skipped(s));
    if (!t->rows)
        tick_others(s, row);
    if (s->trailing && row.end[-1] != t->delimiter) {
        s->trailing = false;
        count_needed(s);
    }
    if (!tick_plainly(s, row))
        TRY(take_cells(s, row));
    t->rows++;
    t->footer = s->lines.next;
    s->last_row = s->lines.last;
    return GSIG_OK;
}

static gsig_status skip_line(scanner *s, span line, line_kind kind)
{
    table *t = s->table;
    if (t->labview)
        segments_read(&s->segments, t, line);
    s->section |= kind == LINE_OTHER && (s->blank || s->empty || s->others) && line_has_other_names(t, line);
    s->skipped++;
    s->empty += kind == LINE_EMPTY;
    s->blank += kind == LINE_BLANK;
    if ((kind == LINE_OTHER || kind == LINE_ROW) && !s->others++) {
        s->other_line = s->lines.last.line;
        snprintf(s->other, sizeof(s->other), "%.*s", SHOWN(line));
    }
    return s->others > (s->section ? t->rows / 4 : MAX_FOOTER) ? fail_other(s) : GSIG_OK;
}

static gsig_status scan_lines(scanner *s)
{
    table *t = s->table;
    for (span line;;) {
        TRY(lines_next(&s->lines, &line));
        if (!line.begin)
            return GSIG_OK;
        const line_kind kind = line_kind_of(t, line);
        bool cut = false;
        if (s->lines.next.offset == t->end && !t->groups && kind == LINE_ROW && !s->section)
            TRY(table_is_cut_short(t, line, s->lines.last, s->cells, &cut));
        if (kind != LINE_ROW || s->section) {
            TRY(skip_line(s, line, kind));
        } else if (cut) {
            reader_warn(t->reader, "line %" PRId64 ", the last, is cut short and was left out", s->lines.last.line);
            t->end = s->lines.last.offset;
        } else {
            TRY(take_row(s, line));
        }
    }
}

static gsig_status scan(scanner *s)
{
    table *t = s->table;
    s->trailing = !*t->columns[t->width - 1].name;
    count_needed(s);
    if (t->labview)
        TRY(segments_begin(&s->segments, t));
    TRY(scan_lines(s));
    if (t->stated_rows > t->rows)
        reader_warn_truncated(t->reader, t->stated_rows, t->rows);
    if (s->others)
        reader_warn(t->reader, "line %" PRId64 ", '%s', and what follows it are taken as a footer", s->other_line,
                    s->other);

    lines_free(&s->lines);
    s->lines = lines_start(t->input, t->eol, s->last_row, t->footer.offset);
    span last;
    TRY(lines_next(&s->lines, &last));
    if (last.begin)
        tick_others(s, last);
    TRY(end_times(s, t->clock, s->by_clock));
    return end_times(s, t->index, s->by_index);
}

gsig_status table_scan(table *t, timeline *by_clock, timeline *by_index)
{
    t->only_rows = true;
    scanner s = { .table = t,
                  .lines = lines_start(t->input, t->eol, t->body, t->end),
                  .cells = calloc((size_t)t->width, sizeof(cell)),
                  .by_clock = by_clock,
                  .by_index = by_index };
    const gsig_status status = s.cells ? scan(&s) : fail_memory();
    lines_free(&s.lines);
    free(s.cells);
    return status;
}
