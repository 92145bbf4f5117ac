/* All that a writer is given, kept until the end and then read back a signal at a time. What does not fit a few
 * megabytes goes to an unlinked file in TMPDIR. */
#ifndef IO_INSTRUMENT_STASH_H
#define IO_INSTRUMENT_STASH_H

#include "pipeline/io/writer.h"

/* One channel of a part. */
typedef struct track {
    double low, high; /* of its values but NaN */
    bool has_nan;
    int64_t frames;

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
    int fd;       /* valid once the size is not 0 */
    int64_t size; /* bytes of the file that are spoken for */
} stash;

/* Start from zeros, and call stash_close() even if this fails. */
gsig_status stash_open(stash *s, const writer *w);
void stash_close(stash *s);

/* Takes whole frames. A part is not written again after a later one. */
gsig_status stash_write(stash *s, int part, const double *data, size_t count);

/* Comes between writing and reading. */
gsig_status stash_end(stash *s);

static inline track *stash_track(const stash *s, int part, int channel)
{
    return &s->tracks[s->first_track[part] + channel];
}

/* Points at one or more values from `frame`, which the track has, until that track is next read. */
gsig_status stash_read(const stash *s, track *t, int64_t frame, const double **values, int64_t *count);

#endif
