/* What is worked out about a text table when it is opened. The steps below fill it in, in their order. */
#ifndef IO_TABLE_TABLE_H
#define IO_TABLE_TABLE_H

#include "io/reader.h"
#include "io/table/text/lines.h"
#include "io/table/time/time_reader.h"
#include "io/table/time/timeline.h"

#define MAX_COLUMNS     16384
#define MAX_STATEMENTS  128
#define MAX_BRIDGED     32 /* missing rows that regridding draws a line across */
#define SETTINGS_ROWS   64 /* that an instrument's settings may stand beside */
#define DURATION_COLUMN "annotation duration (s)"
#define NO_COLUMN       (-1)

typedef enum column_role {
    ROLE_EMPTY,
    ROLE_TEXT,     /* or anything else that passes through */
    ROLE_SETTINGS, /* an instrument's, beside the first rows */
    ROLE_CHANNEL,  /* numbers: a signal, or the codes of events or labels */
    ROLE_INDEX,
    ROLE_TIME,
    ROLE_DATE,      /* of the time in the next column */
    ROLE_TIME_PART, /* a finer part of the split time that an earlier column starts */
} column_role;

typedef struct column {
    char *name, *unit; /* UTF-8, and empty if there is none */
    column_role role;
    const char *why;
    bool sparse;         /* it has empty cells */
    bool padded, quoted; /* as its first cell is */
    bool label;          /* by its name, for as long as its numbers are whole */

    bool takes_turns; /* among a few values, in the first rows */
    bool named;       /* --columns names it, so it is a signal */
    bool unchosen;    /* --columns leaves it out */
    bool left_out;    /* it is such a signal, and so passes through as text */

    /* For numbers. */
    role_verdict verdict;
    bool whole, varies;
    bool recurs; /* its values do, as a measured fraction seldom does */
    int channel; /* of the reader's frames */

    bool stamps;         /* its values are dates or times of day */
    double first, usual; /* its first number, and the mean step of those in the sample */

    /* For a time or an index. */
    bool guessed;   /* from its values alone */
    double seconds; /* in its unit; 0 if that is not known */
    const char *unit_why;
    unsigned barred;          /* a bit for each date_order that its first rows rule out */
    split_time split;         /* the parts of the time that starts in this column */
    double value_at_1970;     /* if it counts from another date than 1 January 1970, its value then; else 0 */
    double repeats;           /* the share of its first steps that are 0 */
    time_reader *time_reader; /* as the last row left it */
    double span;              /* from the first row to the last, and */
    double step;              /* from one frame to the next, in its unit */
} column;

typedef enum statement_kind {
    STATES_RATE,     /* the rate is `factor` times the number */
    STATES_INTERVAL, /* the rate is `factor` over the number */
    STATES_DURATION, /* an interval as hh:mm:ss */
    STATES_LENGTH,   /* the count of rows */
} statement_kind;

/* A number in the header that a new rate makes false. */
typedef struct statement {
    statement_kind kind;
    place at;
    int size;
    double factor;
    char mark;
} statement;

typedef struct table {
    reader *reader;
    const input *input;      /* that holds the rows */
    const char *name;        /* the input's */
    struct grouping *groups; /* if the table is one group of the input's rows; the reader of the whole file owns it */
    char group_name[320];
    const char *encoding; /* iconv's name for it, if the input now holds a copy in UTF-8 */
    int bom;              /* bytes */
    char eol, delimiter, mark;
    bool crlf, labview;
    bool gzip;
    bool truncated;    /* the gzip stream breaks off */
    bool blank_is_gap; /* it has one column, so a blank line is an empty cell */
    bool fractions;    /* some of the first numbers have one, which shows the mark */

    place header, body; /* a LabVIEW file's header starts at its names */
    place footer;       /* just past the last row */
    int64_t end;        /* of the footer */
    int width, key;     /* a line is a row if its cell in the key column is a value */
    int row_width;      /* of most rows; the names may go on */
    column *columns;
    char missing[16]; /* how it spells a gap */

    double stated_rate; /* 0 if there is none */
    int64_t rate_line;
    int64_t stated_rows;                  /* 0 if the header declares no length */
    double stated_start;                  /* Unix time, or NaN */
    statement statements[MAX_STATEMENTS]; /* in the file's order */
    int n_statements;
    bool statements_differ;
    bool statement_unclear;
    double stated_unit; /* of its time, in seconds; 0 if there is none */

    int clock, index; /* the columns that are checked, or NO_COLUMN */
    bool timeless;    /* it has neither, so a row of empty cells is a gap */
    int64_t rows, frames;
    bool only_rows; /* the body has no other lines */

    bool edges; /* it has a row only where a level changes, as a logic analyser saves it */

    /* Frames are then a step of the clock apart. The next two are in frames. */
    bool regridded, packets;
    double spacing;   /* of most rows */
    double tolerance; /* a row that is this near to a frame is on it */

    char rate_from[160], rate_advice[320];
} table;

/* The first lines of the table. */
typedef struct sample {
    char *text;
    span *lines;
    place *places;
    int count;
    bool whole; /* they are all of it */
    int first;  /* past those that --skip-rows names */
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

/* Takes all the steps, if the input is text. Call table_close() whatever comes of it. */
gsig_status table_open(table *t, reader *r, bool *is_text);

/* For a reader of a further part, which is another of the same groups. */
gsig_status table_open_group(table *t, reader *r, struct grouping *groups);
void table_close(table *t);

/* The table of a reader of this class. */
const table *table_of(const reader *r);

/* encoding.c: says whether the input is text. If so, it becomes a file in UTF-8, or in bytes of some other code. */
gsig_status table_decode(table *t, bool *is_text);

/* sample.c */
gsig_status sample_read(const table *t, size_t bytes, sample *s);
void sample_free(sample *s);

/* The caller frees the cells, which point into the sample. */
gsig_status sample_first_rows(const table *t, const sample *s, first_rows *rows);

/* dialect.c: the delimiter and the decimal mark. The delimiter is 0 if the sample has no numbers. */
gsig_status table_find_dialect(table *t, const sample *s);

/* A number or a stamp, in the table's dialect. */
bool table_is_value(const table *t, span text);

/* layout.c: where the rows start, and how wide they are. The sample's body is left at -1 if it has no rows. */
gsig_status table_find_layout(table *t, sample *s);

/* names.c: makes the columns, with their names and units. `needed` counts them up to the last that has values. */
gsig_status table_find_names(table *t, sample *s, int needed);

/* preamble.c: moves the body past first rows that are a header of numbers, and takes what they state. */
gsig_status table_pass_preamble(table *t, sample *s);

/* unwrap.c: if the rows are one signal's values, several to a line, replaces the input by a copy with one to a line. */
gsig_status table_unwrap(table *t, const sample *s, bool *unwrapped);

/* roles.c: what each column seems to be. */
gsig_status table_find_roles(table *t, const sample *s);

/* clocks.c: the columns of time that take more than one column, or more than a name, to tell. */
gsig_status table_find_clocks(table *t, const sample *s, const first_rows *rows);

/* edges.c: whether every row is a change between two levels. */
bool table_has_only_edges(const table *t, const first_rows *rows);

/* The longest step, in the clock's unit, of a grid that has every row on it. */
gsig_status table_find_edge_step(const table *t, double *step);

/* choices.c: the flags' say in that, and the columns that are checked. */
gsig_status table_choose_columns(table *t);

/* Judges an unstated unit of time again by one group's steps, which the first rows of the whole table do not show. */
void table_guess_group_unit(table *t, const timeline *by_clock);

/* Marks the columns that a flag's list names. */
gsig_status table_select(const table *t, const char *flag, const char *list, bool *chosen);

/* stated_rate.c: the rate and the length that the header states. */
void table_find_statements(table *t, const sample *s);

/* Takes `number`, in a line of the sample, as such a statement. `unit` is in hertz or seconds; 1 for a length. */
void table_add_statement(table *t, const sample *s, int line, span number, statement_kind kind, double unit);

/* stated_start.c */
void table_find_stated_start(table *t, const sample *s);

/* stated_tags.c */
gsig_status table_find_stated_tags(const table *t, const sample *s);

/* ending.c: whether `row`, the file's last line, was cut short. `cells` is scratch room for a row. */
gsig_status table_is_cut_short(const table *t, span row, place at, cell *cells, bool *cut);

/* scan.c: goes through all the rows, to count them and to judge their times by the clock and by the index. */
gsig_status table_scan(table *t, timeline *by_clock, timeline *by_index);

/* values.c: the role of each column of numbers. */
gsig_status table_judge_values(table *t);

/* If no column is a signal, those that only their values kept from it become signals. */
void table_ensure_signal(table *t);

/* rate.c: the rate and the frames, and what becomes of uneven rows. */
gsig_status table_find_rate(table *t, const timeline *by_clock, const timeline *by_index);

/* explain.c: the decisions that a user can see. */
gsig_status table_explain(const table *t);

/* Gives a column the role of a time or an index. */
gsig_status column_make_ticking(const table *t, column *c, column_role role, const char *why);

/* Such as "column 2 'ECG'". */
typedef struct column_title {
    char text[96];
} column_title;

column_title title_of(const table *t, int index);

#endif
