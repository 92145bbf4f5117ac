/* The header of an EDF or BDF output: after that of the input, if it is one too, and else from nothing. */
#ifndef IO_INSTRUMENT_EDF_PLAN_H
#define IO_INSTRUMENT_EDF_PLAN_H

#include "pipeline/io/instrument/edf_read.h"
#include "pipeline/io/instrument/stash.h"

typedef struct edf_plan {
    edf_header header;
    stash stash;
    track **tracks; /* for each of the header's signals; NULL for annotations, and for one that is passed through */
    edf_file *from; /* NULL, or the input, whose signals are the header's */
    int64_t merged; /* of its records in each of the output's */
    int64_t onset;  /* with no `from`: microseconds from the header's start to the first frame */
} edf_plan;

/* Before any samples, with the stash open: all that can be known, so that a failure comes early. */
gsig_status edf_plan_begin(edf_plan *p, const writer *w);

/* After the last: the records, and each signal's range. */
gsig_status edf_plan_end(edf_plan *p, const writer *w);

#endif
