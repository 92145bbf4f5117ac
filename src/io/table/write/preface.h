/* The metadata that a table keeps when it is made from another format: the start time and tags as comments above the
 * names, and its annotations in a column of their own. */
#ifndef IO_TABLE_WRITE_PREFACE_H
#define IO_TABLE_WRITE_PREFACE_H

#include "io/recording/events.h"
#include "io/table/write/fields.h"

/* Zero-initialise it. */
typedef struct annotation_column {
    int width;               /* columns: 0 with no annotations; 2 if some have a duration; else 1 */
    int count;               /* annotations that were known at the start */
    int printed;             /* how many of them have been printed */
    gsig_annotation *sorted; /* copies, sorted by onset */
    event_track track;
} annotation_column;

gsig_status annotations_start(annotation_column *a, const writer *w);
void annotations_free(annotation_column *a);

/* Prints the comments, and then the line of names. */
gsig_status print_preface(text_writer *out, const writer *w, const row_writer *rw, const annotation_column *a);

/* Prints the next row's annotation cells, each after a delimiter. */
void print_annotation_cells(text_writer *out, annotation_column *a);

/* Prints as comments the annotations that found no row, or that a pipe gave only at its end. */
gsig_status print_other_annotations(text_writer *out, const writer *w, const annotation_column *a);

#endif
