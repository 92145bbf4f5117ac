/* An open EDF or BDF file, shared by the readers of its parts and by a writer that keeps its layout. */
#ifndef IO_EDF_READ_H
#define IO_EDF_READ_H

#include "io/edf/header.h"
#include "io/recording/parts.h"
#include "io/source/file_view.h"

/* Records that follow each other without a break. A stretch lasts until the next stretch's first record. */
typedef struct edf_stretch {
    int64_t record;
    double onset; /* in records, from the start of the file's first record */
} edf_stretch;

typedef struct edf_timeline {
    edf_stretch *stretches;
    int64_t count;
} edf_timeline;

typedef struct edf_file {
    edf_header header;                   /* with the number of records that are there */
    file_signal *signals[FRAME_LAYOUTS]; /* the header's signals, without annotations */
    int n_signals;
    double onset; /* seconds from the header's start to the first record */
    edf_timeline timelines[FRAME_LAYOUTS];
    file_view view;
} edf_file;

/* The file of a reader whose class is reader_edf. */
edf_file *edf_file_of(const reader *r);

/* The frame at which a record starts, for a signal with `samples` per record. */
int64_t edf_first_frame(const edf_timeline *t, int64_t record, int64_t samples);

/* For a signal with `samples` per record: sets whether `frame` is in a record or in a break, and returns how many
 * frames from there on are alike. */
int64_t edf_frames_alike(const edf_timeline *t, int64_t samples, int64_t frame, bool *recorded);

/* timeline.c: finds the onset and the timeline of FRAMES_ON_GRID, once the signals are listed. */
gsig_status edf_read_times(reader *r, edf_file *f);

/* Makes the timeline of FRAMES_NATIVE, where long breaks are cut by whole records to about `longest` frames. */
gsig_status edf_shorten_breaks(edf_file *f, int64_t longest);

/* Points `bytes` at `count` of a signal's samples in a record, from `first`. Valid until the next call. */
gsig_status edf_samples(edf_file *f, int64_t record, const edf_signal *s, int64_t first, int64_t count,
                        const uint8_t **bytes);

/* All of a signal's samples in a record, for a pass over the file that reads little else. */
gsig_status edf_samples_alone(edf_file *f, int64_t record, const edf_signal *s, const uint8_t **bytes);

#endif
