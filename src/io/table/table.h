/* Everything that is detected about a text table when it is opened. The functions below fill it in, in the order in
 * which they are declared. */
#ifndef IO_TABLE_TABLE_H
#define IO_TABLE_TABLE_H

#include "io/reader.h"
#include "io/table/text/lines.h"
#include "io/table/time/time_reader.h"
#include "io/table/time/timeline.h"

#define MAX_COLUMNS     16384
#define MAX_STATEMENTS  128
#define MAX_BRIDGED     32 /* the most missing rows that regridding interpolates across */
#define SETTINGS_ROWS   64 /* the most rows that an instrument's settings may stand beside */
#define DURATION_COLUMN "annotation duration (s)"
#define NO_COLUMN       (-1)

typedef enum column_role {
    ROLE_EMPTY,
    ROLE_TEXT,     /* or any other column that is copied through */
    ROLE_SETTINGS, /* an instrument's settings, beside the first rows */
    ROLE_CHANNEL,  /* numbers: a signal, or the codes of events or labels */
    ROLE_INDEX,
    ROLE_TIME,
    ROLE_DATE,      /* the date of the time in the next column */
    ROLE_TIME_PART, /* a finer part of the split time that an earlier column starts */
} column_role;

typedef struct column {
    char *name, *unit; /* UTF-8, and empty if there is none */
    column_role role;
    const char *why;
    bool sparse;         /* the column has empty cells */
    bool padded, quoted; /* as the column's first cell is */
    bool label;          /* named as a label; cleared if a number has a fraction */

    bool takes_turns; /* cycles through a few values in the first rows */
    bool named;       /* named by --columns, and so a signal */
    bool unchosen;    /* not named by --columns */
    bool left_out;    /* a signal that --columns leaves out, which is copied through as text */
    bool dense;       /* most of the first cells are numbers */

    /* For numbers. */
    role_verdict verdict;
    bool whole, varies;
    bool recurs; /* values repeat, as measured fractions seldom do */
    int channel; /* the column's channel in the reader's frames */

    bool datetimes;      /* the cells are dates or times of day */
    double first, usual; /* the first number, and the mean step within the sample */

    /* For a time or an index. */
    bool guessed;   /* the role was guessed from the values alone */
    double seconds; /* seconds in the column's unit; 0 if unknown */
    const char *unit_why;
    unsigned barred;          /* a bit for each date_order that the first rows rule out */
    split_time split;         /* the parts of the time that starts in this column */
    double value_at_1970;     /* for a column with another epoch, its value on 1 January 1970; else 0 */
    double repeats;           /* the share of the first steps that are 0 */
    time_reader *time_reader; /* in its state after the last row */
    double span;              /* from the first row to the last, in the column's unit */
    double step;              /* from one frame to the next, in the column's unit */
} column;

/* Whether the column is a channel of the reader's frames. A left-out signal is, so that it can follow a new rate. */
static inline bool column_is_read(const column *c)
{
    return c->role == ROLE_CHANNEL || (c->left_out && c->dense && c->varies && c->verdict.role == GSIG_ROLE_SIGNAL);
}

typedef enum statement_kind {
    STATES_RATE,     /* the rate is `factor` times the number */
    STATES_INTERVAL, /* the rate is `factor` over the number */
    STATES_DURATION, /* an interval as hh:mm:ss */
    STATES_LENGTH,   /* the count of rows */
} statement_kind;

/* A number in the header, such as the rate, that must be rewritten when the rate changes. */
typedef struct statement {
    statement_kind kind;
    place at;
    int size;
    double factor;
    char mark;
} statement;

typedef struct table {
    reader *reader;
    const input *input;      /* the input that holds the rows */
    const char *name;        /* the input's name */
    struct grouping *groups; /* if the table is one group of the input's rows; the reader of the whole file owns it */
    char group_name[320];
    const char *encoding;    /* iconv's name for the original encoding, if the input now holds a copy in UTF-8 */
    const char *compression; /* its name, if the input now holds the unpacked contents */
    int bom;                 /* bytes of the byte order mark */
    char eol, delimiter, mark;
    bool crlf, labview;
    bool truncated;    /* the gzip stream ends early */
    bool blank_is_gap; /* the table has one column, so a blank line is an empty cell */
    bool fractions;    /* some of the first numbers have a fraction, which shows the decimal mark */

    place header, body; /* a LabVIEW file's header starts at its names */
    place footer;       /* just past the last row */
    int64_t end;        /* the offset of the footer's end */
    int width, key;     /* a line is a row if its cell in the key column is a value */
    int row_width;      /* cells in most rows; there may be more names */
    column *columns;
    char missing[16]; /* the table's text for a missing value */

    double stated_rate; /* 0 if there is none */
    int64_t rate_line;
    int64_t stated_rows;                  /* 0 if the header declares no length */
    double stated_start;                  /* Unix time, or NaN */
    statement statements[MAX_STATEMENTS]; /* in the file's order */
    int n_statements;
    bool statements_differ;
    bool statement_unclear;
    double stated_unit; /* seconds in the time unit that the header states; 0 if none */

    int clock, index; /* the time and index columns that are checked for evenness, or NO_COLUMN */
    bool timeless;    /* no clock and no index, so a row of empty cells is a gap */
    int64_t rows, frames;
    bool only_rows; /* the body has no lines other than rows */

    bool edges; /* there is a row only where a level changes, as a logic analyser saves it */

    /* When regridded, frames are one step of the clock apart. `spacing` and `tolerance` are in frames. */
    bool regridded, packets;
    double spacing;   /* between most rows */
    double tolerance; /* a row this near to a frame counts as on the frame */

    char rate_from[160], rate_fault[320];
} table;

/* The first lines of the table. */
typedef struct sample {
    char *text;
    span *lines;
    place *places;
    int count;
    bool whole; /* the lines are the whole table */
    int first;  /* the first line after those that --skip-rows skips */
    int body;   /* the first row, or -1 */
    int names;  /* the line of the names, or -1 */
} sample;

/* The cells of the sample's first rows. */
typedef struct first_rows {
    cell *cells;
    int count;
} first_rows;

static inline const cell *first_row(const table *t, const first_rows *rows, int row)
{
    return rows->cells + (size_t)row * (size_t)t->width;
}

/* Runs all the detection steps, if the input is text. Call table_close() even if this fails. */
gsig_status table_open(table *t, reader *r, bool *is_text);

/* Opens another group of the same table, for the reader of a further part. */
gsig_status table_open_group(table *t, reader *r, struct grouping *groups);
void table_close(table *t);

/* The table of a reader whose class is reader_table. */
const table *table_of(const reader *r);

/* encoding.c: says whether the input is text. If so, the input becomes a file in UTF-8 or in another byte encoding. */
gsig_status table_decode(table *t, bool *is_text);

/* sample.c: copies about `bytes` of the table's first lines. */
gsig_status sample_read(const table *t, size_t bytes, sample *s);
void sample_free(sample *s);

/* Splits the sample's first rows into cells. The caller frees the cells, which point into the sample. */
gsig_status sample_first_rows(const table *t, const sample *s, first_rows *rows);

/* dialect.c: the delimiter and the decimal mark. The delimiter is 0 if the sample has no numbers. */
gsig_status table_find_dialect(table *t, const sample *s);

/* Whether `text` is a number, a date or a time, in the table's dialect. */
bool table_is_value(const table *t, span text);

/* layout.c: where the rows start, and how wide they are. The sample's body is left at -1 if it has no rows. */
gsig_status table_find_layout(table *t, sample *s);

/* names.c: makes the columns, with their names and units. `needed` counts the columns up to the last that has
 * values. */
gsig_status table_find_names(table *t, sample *s, int needed);

/* preamble.c: moves the body past first rows that are a header of numbers, and records what they state. */
gsig_status table_pass_preamble(table *t, sample *s);

/* unwrap.c: if the rows are one signal's values, several to a line, replaces the input by a copy with one to a line. */
gsig_status table_unwrap(table *t, const sample *s, bool *unwrapped);

/* roles.c: gives each column a first role, from its name and first cells. */
gsig_status table_find_roles(table *t, const sample *s);

/* clocks.c: finds the time columns that span several columns, or that their names do not reveal. */
gsig_status table_find_clocks(table *t, const sample *s, const first_rows *rows);

/* edges.c: whether every row is a change between two levels. */
bool table_has_only_edges(const table *t, const first_rows *rows);

/* The longest step, in the clock's unit, of a grid on which every row lies. */
gsig_status table_find_edge_step(const table *t, double *step);

/* choices.c: applies the flags to the roles, and chooses the clock and index columns. */
gsig_status table_choose_columns(table *t);

/* Guesses an unstated time unit again from one group's steps, which the first rows of the whole table do not show. */
void table_guess_group_unit(table *t, const timeline *by_clock);

/* Marks the columns that a flag's list names. */
gsig_status table_select(const table *t, const char *param, const char *list, bool *chosen);

/* stated_rate.c: the rate and the length that the header states. */
void table_find_statements(table *t, const sample *s);

/* Records `number`, in a line of the sample, as a statement of that kind. `unit` is in hertz or seconds; 1 for a
 * length. */
void table_add_statement(table *t, const sample *s, int line, span number, statement_kind kind, double unit);

/* stated_start.c: the start time that the header states. */
void table_find_stated_start(table *t, const sample *s);

/* stated_tags.c: the tags that the header states. */
gsig_status table_find_stated_tags(const table *t, const sample *s);

/* ending.c: whether `row`, the file's last line, was cut short. `cells` is scratch room for a row. */
gsig_status table_is_cut_short(const table *t, span row, place at, cell *cells, bool *cut);

/* scan.c: goes through all the rows, to count them and to check the spacing of the clock and of the index. */
gsig_status table_scan(table *t, timeline *by_clock, timeline *by_index);

/* values.c: the role of each column of numbers. */
gsig_status table_judge_values(table *t);

/* If no column is a signal, makes signals of the columns that were ruled out only by their values. */
void table_ensure_signal(table *t);

/* rate.c: sets the rate and the frame count, and refuses, regrids or accepts uneven rows. */
gsig_status table_find_rate(table *t, const timeline *by_clock, const timeline *by_index);

/* explain.c: records the decisions for gsig_source_decision(). */
gsig_status table_explain(const table *t);

/* Gives a column the role of a time or an index. */
gsig_status column_make_ticking(const table *t, column *c, column_role role, const char *why);

/* A column's name for messages, such as "column 2 'ECG'". */
typedef struct column_title {
    char text[96];
} column_title;

column_title title_of(const table *t, int index);

#endif
