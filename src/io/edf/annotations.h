/* EDF+ annotations. A record's annotation signal holds lists such as "+3.5\x15" "2\x14" "Arousal\x14\0": an onset,
 * perhaps a duration, and texts. The first list has an empty text, and gives the time of the record. */
#ifndef IO_EDF_ANNOTATIONS_H
#define IO_EDF_ANNOTATIONS_H

#include "io/reader.h"

#define EDF_DURATION_MARK '\x15'
#define EDF_TEXT_END      '\x14'
#define EDF_TIME_SIZE     24 /* bytes of a list that only gives a record's time */

/* Adds the annotations in one record's `size` bytes to the reader. `origin` is the onset of the first frame, in
 * seconds. */
gsig_status edf_parse_annotations(reader *r, const uint8_t *bytes, size_t size, double origin);

/* A source's annotations as lists, to be distributed over an output's records. */
typedef struct edf_lists {
    char *text;           /* the lists, each ended by a NUL; the caller frees the text */
    size_t size, longest; /* bytes in all the lists, and in the longest */
    size_t dealt;
    double origin; /* seconds from the header's start to the first frame */
} edf_lists;

/* Zero-initialise `lists` and set its origin first. `source` may be NULL. */
gsig_status edf_lists_print(edf_lists *lists, const gsig_source *source);

/* The annotation bytes that each of `records` records needs, so that all the lists fit. */
int64_t edf_lists_room(const edf_lists *lists, int64_t records);

/* Fills the next record's zeroed annotations. The record starts `seconds` after the first frame. */
void edf_lists_fill(edf_lists *lists, double seconds, char *to, size_t room);

#endif
