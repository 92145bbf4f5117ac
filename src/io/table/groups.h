/* A table whose rows belong to several recordings: interleaved sensors, or subjects one after another. Each group is
 * read as a table of its own, and is a part of the source. */
#ifndef IO_TABLE_GROUPS_H
#define IO_TABLE_GROUPS_H

#include "io/table/table.h"

#include <search.h>

#define MAX_GROUPS 9999
#define MAX_KEYS   8
#define NO_GROUP   (-1)

/* The columns whose cells name a row's group. */
typedef struct group_key {
    int columns[MAX_KEYS], count;
    span only[MAX_KEYS]; /* for each column, the single value that --by selects; empty for all */
} group_key;

typedef struct row_group {
    char *name; /* the group's cells in the key columns, such as "A" or "3, left" */
    int64_t rows, bytes;
    place begin; /* in the sorted copy if there is one, and else in the input */

    /* The time and the first signal's value in the group's latest row. */
    double time, value;
    int next; /* the group of the row that followed it */
} row_group;

/* How well a key divides the rows. */
typedef struct group_fit {
    int64_t rows, runs; /* a run is consecutive rows of one group */
    int64_t cyclic;     /* changes of group that repeat the previous cycle's order */
    int64_t stalls;     /* rows whose time is no later than that of their group's previous row */
    double steps;       /* the sum of the first signal's absolute steps from row to row */
    double seams;       /* the part of `steps` where the group changes */
    double within;      /* the sum of absolute steps between consecutive rows of each group */
    int groups;
    int signal;    /* the column that steps, seams and within measure */
    bool too_many; /* the pass stopped at MAX_GROUPS, or at most_stalls */
} group_fit;

/* The groups found so far, by name. Zero-initialise it. */
typedef struct group_index {
    group_key key;
    row_group *groups;
    int count;
    int latest; /* the latest row's group */
    struct hsearch_data names;
    char *name; /* scratch space for one group's name */
} group_index;

typedef struct grouping {
    table whole; /* the table before it was divided */
    group_index index;
    input sorted; /* a copy of the rows, sorted by group; its size is 0 if the input is already in that order */
    char title[256];
} grouping;

/* group_index.c: goes through the first `most_rows` rows, and lists their groups by the index's key. */
gsig_status group_index_build(group_index *x, const table *t, int64_t most_rows, int64_t most_stalls, group_fit *fit);
void group_index_free(group_index *x);

/* The group of the row with these cells. Rows must come in order, since a blank key continues the group above. NO_GROUP
 * if the key excludes the row, or if its group is new. */
int group_index_find(group_index *x, const cell *cells);

/* group_key.c: finds the key that --by names, or detects one. The key has no columns if there are no groups. */
gsig_status table_find_key(const table *t, const timeline *by_clock, group_key *key, const char **why);

/* groups.c: call after table_scan(). If the table has groups, `t` becomes the group that the params ask for, and must
 * be scanned again. */
gsig_status table_divide(table *t, const timeline *by_clock);

/* Makes `t` the group that `r` reads as its part. `t` must then be scanned. */
gsig_status table_take_group(table *t, reader *r, grouping *g);
void grouping_free(grouping *g);

/* The undivided table, which has the header and the footer. */
static inline const table *table_whole(const table *t)
{
    return t->groups ? &t->groups->whole : t;
}

#endif
