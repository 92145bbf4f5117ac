/* Files that are a sequence of named chunks: WAV, W64, AIFF and CAF. */
#ifndef IO_AUDIO_FORM_H
#define IO_AUDIO_FORM_H

#include "io/audio/bytes.h"
#include "io/reader.h"

typedef struct form_style {
    chunk_kind kind;
    size_t id_size, size_size; /* W64's ids are GUIDs, which begin with WAV's four letters */
    size_t alignment;
    bool big_endian;
    bool counts_header; /* a chunk's size includes its header */
    int64_t first;      /* the offset of the first chunk */
    const char *sound;  /* the id of the chunk of samples */
} form_style;

extern const form_style form_riff, form_rifx, form_w64, form_aiff, form_caf;

#define FORM_HEAD 28 /* bytes that identify the style */

/* The style of a file with these first bytes; NULL for another kind of file. */
const form_style *form_style_of(const uint8_t head[FORM_HEAD]);

static inline int64_t form_header_size(const form_style *style)
{
    return (int64_t)(style->id_size + style->size_size);
}

typedef struct form_chunk {
    char id[5];         /* empty if the bytes are not a chunk header */
    int64_t body, size; /* the body's offset and declared size, which is at most 2^61 */
} form_chunk;

/* Reads the header at the input's position, and moves to the body. */
gsig_status form_read_header(input *in, const form_style *style, form_chunk *chunk);

/* As form_read_header(), at an offset and without moving. */
gsig_status form_peek_header(input *in, const form_style *style, int64_t offset, form_chunk *chunk);

/* Where the chunk after this one starts. */
int64_t form_next(const form_style *style, const form_chunk *chunk);

/* Attaches a chunk to the reader, unless it is padding or a summary of the samples. */
gsig_status form_keep(reader *r, const form_style *style, const form_chunk *chunk);

/* form_keep() for every chunk but the samples; for a pipe, only for the chunks before the samples. */
gsig_status form_keep_all(reader *r, const form_style *style);

/* Spools a pipe to a file if it is in one of these formats and declares chunks after its samples. */
gsig_status form_spool_for_trailer(input *in);

/* Reads the next RIFF chunk within a list. Returns false at the end. */
bool form_take(cursor *list, char id[5], cursor *body);

void form_put_id(buffer *b, const form_style *style, const char *id);
void form_put_header(buffer *b, const form_style *style, const char *id, uint64_t size);

/* A chunk's body is whatever is appended between form_begin() and form_end(). form_end() takes what form_begin()
 * returns. */
size_t form_begin(buffer *b, const form_style *style, const char *id);
void form_end(buffer *b, const form_style *style, size_t body);

void form_put(buffer *b, const form_style *style, const char *id, const void *data, size_t size);

#endif
