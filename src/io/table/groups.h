/* A table whose rows belong to several recordings: sensors that take turns, or subjects one after another. Each group
 * is read as a table of its own, and is a part of the source. */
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
    span only[MAX_KEYS]; /* the one value that --by takes of a column; empty for all */
} group_key;

typedef struct row_group {
    char *name; /* its cells in the key's columns, such as "A" or "3, left" */
    int64_t rows, bytes;
    place begin; /* in the sorted copy if there is one, and else in the input */

    /* Of its latest row. */
    double time, value;
    int next; /* the group of the row after */
} row_group;

/* How well a key divides the rows. */
typedef struct group_fit {
    int64_t rows, runs; /* a run is neighbouring rows of one group */
    int64_t cyclic;     /* changes to the group that also came next the time before */
    int64_t stalls;     /* rows whose time is no later than that of their group's row before */
    double steps;       /* of the first signal from row to row, as a sum of magnitudes; */
    double seams;       /* the same, where the group changes; */
    double within;      /* and from each row to its group's next */
    int groups;
    int signal;    /* the column that those three measure */
    bool too_many; /* the pass stopped at MAX_GROUPS, or at the stalls that were allowed */
} group_fit;

/* Start from zeros. */
typedef struct group_index {
    group_key key;
    row_group *groups;
    int count;
    int latest; /* row's group */
    struct hsearch_data names;
    char *name; /* room for one */
} group_index;

typedef struct grouping {
    table whole; /* as it was before it was divided */
    group_index index;
    input sorted; /* the rows, a group after another; its size is 0 if they stand so in the input */
    char title[256];
} grouping;

/* group_index.c: goes through the first `most_rows` rows, and lists their groups by the index's key. */
gsig_status group_index_build(group_index *x, const table *t, int64_t most_rows, int64_t most_stalls, group_fit *fit);
void group_index_free(group_index *x);

/* The group of a row, whose cells these are. Rows must come in order, since a blank key continues the group above.
 * NO_GROUP if the key does not take it, or if it is new. */
int group_index_find(group_index *x, const cell *cells);

/* group_key.c: the key that --by names, or that the table calls for. It has no columns if there are no groups. */
gsig_status table_find_key(const table *t, const timeline *by_clock, group_key *key, const char **why);

/* groups.c: for a table that has been scanned. If it has groups, it becomes the one that the params ask for, and must
 * be scanned again. */
gsig_status table_divide(table *t, const timeline *by_clock);

/* Makes `t` the group that is the part of `r`. It must then be scanned. */
gsig_status table_take_group(table *t, reader *r, grouping *g);
void grouping_free(grouping *g);

/* The table with all its groups: the one with the header and the footer. */
static inline const table *table_whole(const table *t)
{
    return t->groups ? &t->groups->whole : t;
}

#endif
