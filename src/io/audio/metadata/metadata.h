/* Reading an audio file's metadata, whichever library decodes its samples.
 *
 * The metadata is first attached to the reader as chunks, and then interpreted as tags, annotations, names and a start.
 * A writer copies the chunks that its container can hold, and translates the rest: see kept.h. */
#ifndef IO_AUDIO_METADATA_METADATA_H
#define IO_AUDIO_METADATA_METADATA_H

#include "io/audio/bytes.h"
#include "io/audio/speakers.h"
#include "io/reader.h"

#define MAX_CHUNK       (64 << 20) /* bytes */
#define MAX_TAGS        4096
#define MAX_PIPE_HEADER (8 << 20) /* bytes of a pipe that are searched for metadata */
#define W64_SUMMARY     "sumy"    /* the id that stands for the GUID of W64's summary list of tags */

/* Attaches the chunks of a container that is known by its signature. The input's position is left alone. */
gsig_status metadata_collect(reader *r);

/* Interprets the chunks, once the format has its channels and rate. Sets the reader's speakers if a chunk gives them,
 * and then `order`, which may be NULL, to convert the stored channels to WAV's order. */
gsig_status metadata_interpret(reader *r, channel_order *order);

/* Attaches bytes of the input as a chunk; past the limits on size and number, warns instead. */
gsig_status metadata_load(reader *r, chunk_kind kind, const char *id, int64_t offset, int64_t size);

/* As metadata_load(), for bytes in memory. */
gsig_status metadata_attach(reader *r, chunk_kind kind, const char *id, cursor data);

/* The first chunk of that kind and id, or NULL. */
const reader_chunk *metadata_find(const reader *r, chunk_kind kind, const char *id);

static inline cursor chunk_cursor(const reader_chunk *chunk)
{
    return (cursor){ chunk->data, chunk->size, chunk->kind != CHUNK_RIFF };
}

/* Adds a tag, unless it is a repeat or describes only the encoding. The value ends at a NUL, if it has one. */
gsig_status metadata_tag(reader *r, const char *key, cursor value);

/* The first value of a key, or NULL. */
const char *tags_find(const gsig_tag *tags, int count, const char *key);

/* Adds an annotation at a frame. Some files have each marker twice, the first time as a chapter, which has a duration
 * but is only to the millisecond; so the marker is merged into annotation number `twin`, if the two agree. */
gsig_status metadata_mark(reader *r, int twin, double frame, double frames, cursor text);

/* Cover art. The types are ID3's. */
typedef struct picture {
    unsigned type;
    cursor mime, description, data;
} picture;

gsig_status metadata_picture(reader *r, picture p);
picture picture_of(const reader_chunk *chunk);

#endif
