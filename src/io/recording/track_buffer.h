/* All that a writer is given, kept until the end and then read back a signal at a time. What does not fit a few
 * megabytes goes to an unlinked file in TMPDIR. */
#ifndef IO_RECORDING_TRACK_BUFFER_H
#define IO_RECORDING_TRACK_BUFFER_H

#include "core/spill/spill_file.h"
#include "io/recording/parts.h"
#include "io/writer.h"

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
    int64_t first_hole, n_holes; /* among the track buffer's */
    const writer_part *part;
    writer_channel channel; /* a nameless signal, if the part has no channels */
    double rest;            /* between events */

    double *values; /* a chunk of them */
    int64_t chunk;  /* which */
    int64_t origin; /* in the file, of its first chunk */
    int64_t stride; /* bytes from there to its next */
} track;

typedef struct track_buffer {
    track *tracks;    /* part after part */
    int *first_track; /* of each part, and past the last */
    int n_tracks;
    double *values;
    int64_t chunk_frames;
    hole *holes;
    int64_t n_holes;
    int64_t blank; /* the latest frames that were NaN in every channel */
    spill_file file;
    int64_t size; /* bytes of the file that are spoken for */
} track_buffer;

/* Start from zeros, and call track_buffer_close() even if this fails. */
gsig_status track_buffer_open(track_buffer *s, const writer *w);
void track_buffer_close(track_buffer *s);

/* Takes whole frames. A part is not written again after a later one. A long run of NaN becomes a hole. */
gsig_status track_buffer_write(track_buffer *s, int part, const double *data, size_t count);

/* Counts frames that will not be read back. */
gsig_status track_buffer_skip(track_buffer *s, int part, int64_t frames);

/* Comes between writing and reading. */
gsig_status track_buffer_end(track_buffer *s);

static inline track *stored_track(const track_buffer *s, int part, int channel)
{
    return &s->tracks[s->first_track[part] + channel];
}

/* The track of one of the input's signals; NULL if the writer is not given that signal. */
track *track_buffer_find(const track_buffer *s, const writer *w, const file_signal *signal);

/* Points at one or more values from `frame`, which the track has, until that track is next read. In a hole the
 * values are NULL. */
gsig_status track_buffer_read(const track_buffer *s, track *t, int64_t frame, const double **values, int64_t *count);

#endif
