/* All that a writer is given, kept until the end and then read back a signal at a time. What does not fit a few
 * megabytes goes to an unlinked file in TMPDIR. */
#ifndef IO_INSTRUMENT_STASH_H
#define IO_INSTRUMENT_STASH_H

#include "pipeline/io/signals.h"
#include "pipeline/io/writer.h"

/* Frames of a part that are not stored. */
typedef struct hole {
    int64_t begin, end;
    int64_t stored; /* frames before it */
} hole;

/* One channel of a part. */
typedef struct track {
    double low, high; /* of its values but NaN */
    bool has_nan;
    int64_t frames, stored;      /* with and without those in holes */
    int64_t first_hole, n_holes; /* among the stash's */
    const writer_part *part;
    writer_channel channel; /* a nameless signal, if the part has no channels */
    double rest;            /* between events */

    double *values; /* a chunk of them */
    int64_t chunk;  /* which */
    int64_t origin; /* in the file, of its first chunk */
    int64_t stride; /* bytes from there to its next */
} track;

typedef struct stash {
    const char *name; /* the output's */
    track *tracks;    /* part after part */
    int *first_track; /* of each part, and past the last */
    int n_tracks;
    double *values;
    int64_t chunk_frames;
    hole *holes;
    int64_t n_holes;
    int64_t blank; /* the latest frames that were NaN in every channel */
    int fd;        /* valid once the size is not 0 */
    int64_t size;  /* bytes of the file that are spoken for */
} stash;

/* Start from zeros, and call stash_close() even if this fails. */
gsig_status stash_open(stash *s, const writer *w);
void stash_close(stash *s);

/* Takes whole frames. A part is not written again after a later one. A long run of NaN becomes a hole. */
gsig_status stash_write(stash *s, int part, const double *data, size_t count);

/* Counts frames that will not be read back. */
gsig_status stash_skip(stash *s, int part, int64_t frames);

/* Comes between writing and reading. */
gsig_status stash_end(stash *s);

static inline track *stash_track(const stash *s, int part, int channel)
{
    return &s->tracks[s->first_track[part] + channel];
}

/* The track of one of the input's signals; NULL if the writer is not given that signal. */
track *stash_find(const stash *s, const writer *w, const file_signal *signal);

/* Points at one or more values from `frame`, which the track has, until that track is next read. In a hole the
 * values are NULL. */
gsig_status stash_read(const stash *s, track *t, int64_t frame, const double **values, int64_t *count);

#endif
