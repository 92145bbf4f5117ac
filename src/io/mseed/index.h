/* The index of a miniSEED file, from one pass over its headers. Records may come in any order; they are gathered into
 * runs, runs into traces, and traces that share their frames into parts. */
#ifndef IO_MSEED_INDEX_H
#define IO_MSEED_INDEX_H

#include "io/mseed/record.h"
#include "io/recording/parts.h"
#include "io/source/file_view.h"

/* Sample periods by which a run's samples may stray from its first record's start and rate. */
#define MSEED_RUN_TOLERANCE 0.05

/* Records of one channel that follow each other evenly in time, and lie near each other, in order, in the file. */
typedef struct mseed_run {
    mseed_record head;  /* the first record, but with the end of the last */
    int64_t appearance; /* the offset of the channel's first record in the file */
    int64_t offset, end_offset;
    int64_t samples;

    /* A trace numbers its samples from 0, and counts neither gaps nor repeats. */
    int64_t first;    /* the number of the run's first sample */
    int64_t repeated; /* samples at the run's start whose times earlier runs have covered */
    int64_t gap;      /* samples that are missing before the run */
    bool follows;     /* the run starts within half a period of the end of the earlier runs */
} mseed_run;

/* A segment's sample k is at the trace's frame nearest to origin + k * step. */
typedef struct mseed_place {
    double origin, step;
} mseed_place;

/* Samples of a trace that one start and one rate describe. */
typedef struct mseed_segment {
    int64_t first, samples;
    double time; /* of the first sample, in seconds from the trace's start */
    double rate;
    int64_t gap; /* `gap` and `follows` are those of the segment's first run */
    bool follows;
    mseed_place place[FRAME_LAYOUTS];
} mseed_segment;

/* One channel at one stated rate. */
typedef struct mseed_trace {
    char name[MSEED_NAME_SIZE];
    const mseed_run *runs; /* sorted by time */
    int64_t n_runs;
    mseed_segment *segments; /* with room for one segment per run */
    int64_t n_segments;
    double rate[FRAME_LAYOUTS];    /* frames per second; the native rate is that of the fastest segment */
    bool drifts;                   /* the stated rate would not fit the records' times */
    int64_t frames[FRAME_LAYOUTS]; /* gaps included */
    int64_t lead[FRAME_LAYOUTS];   /* frames of the part that come before the trace starts */
} mseed_trace;

typedef struct mseed_file {
    file_view view;
    mseed_run *runs;
    int64_t n_runs;
    mseed_segment *segments;
    mseed_trace *traces;
    file_signal *signals[FRAME_LAYOUTS]; /* one for each trace */
    int n_traces;
    int64_t n_notes; /* records with no samples */
} mseed_file;

/* Zero-initialise `f`, and call mseed_index_free() even if this fails. */
gsig_status mseed_index(reader *r, mseed_file *f);
void mseed_index_free(mseed_file *f);

/* Groups the traces for the layout of a reader of part 0, if that is not the grid. */
gsig_status mseed_lay_out(const reader *r, mseed_file *f);

/* Makes the traces' segments, and places them for FRAMES_ON_GRID. */
void mseed_fit_clocks(mseed_trace *traces, int count);
void mseed_place_natively(mseed_trace *t, int64_t longest_gap);
int64_t mseed_frame_of(const mseed_place *place, int64_t sample);

/* Moves `offset` on to the next valid header, past any damage. The record's size is 0 if there is none. */
gsig_status mseed_next(mseed_file *f, int64_t *offset, size_t ahead, mseed_record *record);

/* As mseed_next(), for the next record of a run, which must have one more. `bytes` points at the record until the next
 * call. */
gsig_status mseed_next_in_run(mseed_file *f, const mseed_run *run, int64_t *offset, mseed_record *record,
                              const uint8_t **bytes);

/* The file of a reader whose class is reader_mseed. */
mseed_file *mseed_file_of(const reader *r);

#endif
