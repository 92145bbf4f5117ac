/* Buffers all the samples that a writer is given, to be read back one signal at a time at the end. Samples beyond a few
 * megabytes go to an unlinked file in TMPDIR. */
#ifndef IO_RECORDING_TRACK_BUFFER_H
#define IO_RECORDING_TRACK_BUFFER_H

#include "core/spill/spill_file.h"
#include "io/recording/parts.h"
#include "io/writer.h"

/* Frames of a part that are not stored. */
typedef struct hole {
    int64_t begin, end;
    int64_t stored; /* frames stored before the hole */
} hole;

/* One channel of a part. */
typedef struct track {
    double low, high; /* the range of the values, ignoring NaN */
    bool has_nan;
    int64_t frames, stored;      /* with and without the frames in holes */
    int64_t first_hole, n_holes; /* in the track buffer's `holes` */
    const writer_part *part;
    writer_channel channel; /* a nameless signal, if the part has no channels */
    double rest;            /* the value between events */

    double *values; /* one chunk of the track's values */
    int64_t chunk;  /* which chunk `values` holds */
    int64_t origin; /* the file offset of the track's first chunk */
    int64_t stride; /* bytes from one chunk of the track to the next */
} track;

typedef struct track_buffer {
    track *tracks;    /* part after part */
    int *first_track; /* the index of each part's first track, and then n_tracks */
    int n_tracks;
    double *values;
    int64_t chunk_frames;
    hole *holes;
    int64_t n_holes;
    int64_t blank; /* how many of the latest frames were NaN in every channel */
    spill_file file;
    int64_t size; /* bytes of the file that are reserved */
} track_buffer;

/* Zero-initialise `s`, and call track_buffer_close() even if this fails. */
gsig_status track_buffer_open(track_buffer *tb, const writer *w);
void track_buffer_close(track_buffer *tb);

/* Takes whole frames. Parts must be written in order. A long run of NaN becomes a hole. */
gsig_status track_buffer_write(track_buffer *tb, int part, const double *data, size_t count);

/* Counts frames that will not be read back. */
gsig_status track_buffer_skip(track_buffer *tb, int part, int64_t frames);

/* Call after the last write and before the first read. */
gsig_status track_buffer_end(track_buffer *tb);

static inline track *track_buffer_track(const track_buffer *tb, int part, int channel)
{
    return &tb->tracks[tb->first_track[part] + channel];
}

/* The track of one of the input's signals; NULL if the writer is not given that signal. */
track *track_buffer_find(const track_buffer *tb, const writer *w, const file_signal *signal);

/* Points `values` at one or more values from `frame`, which must exist. They are valid until the track is next read. In
 * a hole, `values` is NULL. */
gsig_status track_buffer_read(const track_buffer *tb, track *t, int64_t frame, const double **values, int64_t *count);

#endif
