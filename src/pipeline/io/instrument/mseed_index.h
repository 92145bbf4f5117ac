/* What a miniSEED file holds, from one pass over its headers. Records may come in any order; they are gathered into
 * runs, runs into traces, and traces that share their frames into parts. */
#ifndef IO_INSTRUMENT_MSEED_INDEX_H
#define IO_INSTRUMENT_MSEED_INDEX_H

#include "pipeline/io/instrument/mseed_record.h"
#include "pipeline/io/instrument/view.h"
#include "pipeline/io/signals.h"

/* Records of one channel that follow each other in time, and lie near each other, in order, in the file. */
typedef struct mseed_run {
    mseed_record head;  /* the first record, but with the end of the last */
    int64_t appearance; /* the offset of the channel's first record in the file */
    int64_t offset, end_offset;
    int64_t samples;
    int64_t frame; /* of its first sample, in the trace; it may overlap the runs before it */
} mseed_run;

/* One channel at one rate. */
typedef struct mseed_trace {
    char name[MSEED_NAME_SIZE];
    const mseed_run *runs; /* by time */
    int64_t n_runs;
    int64_t frames; /* gaps included */
    int64_t lead;   /* frames of its part that come before it */
} mseed_trace;

typedef struct mseed_file {
    view view;
    mseed_run *runs;
    int64_t n_runs;
    mseed_trace *traces;
    file_signal *signals; /* one for each trace */
    int n_traces;
    int64_t n_notes; /* records with no samples */
} mseed_file;

/* Start from zeros, and call mseed_index_free() even if this fails. */
gsig_status mseed_index(reader *r, mseed_file *f);
void mseed_index_free(mseed_file *f);

/* Moves `offset` on to the next sound header, past any damage. The record's size is 0 if there is none. */
gsig_status mseed_next(mseed_file *f, int64_t *offset, size_t ahead, mseed_record *record);

/* The same, for the next record of a run, which must have one more. It also points at its bytes, until the next call.
 */
gsig_status mseed_next_in_run(mseed_file *f, const mseed_run *run, int64_t *offset, mseed_record *record,
                              const uint8_t **bytes);

/* Of a reader_mseed. */
mseed_file *mseed_file_of(const reader *r);

#endif
