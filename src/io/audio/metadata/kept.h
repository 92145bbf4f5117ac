/* The metadata that an audio output keeps from its input. A writer copies the chunks of its own kinds, which loses
 * nothing in translation, and writes as tags whatever those chunks do not hold. */
#ifndef IO_AUDIO_METADATA_KEPT_H
#define IO_AUDIO_METADATA_KEPT_H

#include "io/audio/bytes.h"
#include "io/reader.h"
#include "io/writer.h"

typedef struct kept {
    const writer *writer;
    const reader *reader; /* the input's reader, or an empty one */
    unsigned kinds;       /* a bit for each chunk_kind that is copied */

    gsig_tag *tags; /* tags that are still to be written */
    int n_tags;
    bool failed; /* memory ran out */

    double rate;       /* the output's rate */
    double stretch;    /* output frames per input frame */
    double rate_ratio; /* the output's rate over the rate that the input states, which differs after --rate */
    double start;      /* Unix seconds, or NaN */
    double shift;      /* hertz that the chain adds to every frequency */
    bool filtered;     /* the samples were filtered, so measurements of loudness no longer hold */
    bool same_channels;
} kept;

/* Appends a container's metadata to `b`, by calling `write`. `rate` is the rate at which the output will be decoded. */
typedef void kept_writer(buffer *b, kept *k);
gsig_status kept_write(buffer *b, const writer *w, double rate, unsigned kinds, kept_writer *write);

/* Steps through the chunks of one kind that are to be copied, from a NULL `previous`. Returns NULL after the last. */
const reader_chunk *kept_next(const kept *k, chunk_kind kind, const reader_chunk *previous);

/* Removes a tag from those still to be written. */
void kept_remove_tag(kept *k, int index);

/* The annotation at `index`, from 0; NULL past the last. */
const gsig_annotation *kept_annotation(const kept *k, int index);

/* A count of frames times a ratio, rounded to nearest, and at most `most`. */
uint64_t kept_scale(uint64_t frames, double ratio, uint64_t most);

/* The output's frame at a time, rounded to nearest, and at most `most`. */
uint64_t kept_frame(const kept *k, double seconds, uint64_t most);

/* The channels in the file, in which I and Q are two. */
int audio_channels(const writer *w);

#endif
