/* What a table that is made from another format keeps of the recording: its start and tags as comments above the
 * names, and its annotations in a column of their own. */
#ifndef IO_TABLE_WRITE_PREFACE_H
#define IO_TABLE_WRITE_PREFACE_H

#include "io/recording/events.h"
#include "io/table/write/text_writer.h"
#include "io/writer.h"

/* Start from zeros. */
typedef struct annotation_column {
    int width;               /* 0 with no annotations; 2 if some have a duration, which has a column too */
    int count;               /* that were known at the start */
    int printed;             /* of those */
    gsig_annotation *sorted; /* copies, by onset */
    event_track track;
} annotation_column;

gsig_status annotations_start(annotation_column *a, const writer *w);
void annotations_free(annotation_column *a);

/* The comments, and then the line of names. */
gsig_status print_preface(text_writer *p, const writer *w, const annotation_column *a);

/* The next row's cells, each after a delimiter. */
void print_annotation_cells(text_writer *p, annotation_column *a);

/* As comments: those that found no row, or that a pipe gave only at its end. */
gsig_status print_other_annotations(text_writer *p, const writer *w, const annotation_column *a);

#endif
