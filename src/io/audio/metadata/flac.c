/* The metadata blocks of FLAC. */
#include "io/audio/metadata/schemes.h"
#include "io/source/source.h"

#include <stdio.h>

enum { PADDING = 1, APPLICATION = 2, COMMENTS = 4, CUESHEET = 5, PICTURE = 6, LAST = 0x80 };

#define MAX_BLOCK 0xFFFFFF

/* A cue sheet's last track only marks the end. */
static gsig_status collect_tracks(reader *r, cursor c)
{
    enum { HEADER_SIZE = 395, TRACK_SIZE = 35, INDEX_SIZE = 12 };
    cursor_take(&c, HEADER_SIZE);
    for (uint64_t count = cursor_number(&c, 1); count > 1 && c.left; count--) {
        const cursor track = cursor_take(&c, TRACK_SIZE);
        cursor_take(&c, INDEX_SIZE * cursor_number(&c, 1));
        char name[16];
        snprintf(name, sizeof(name), "Track %d", (int)cursor_number_at(track, 8, 1));
        TRY(metadata_mark(r, -1, (double)cursor_number_at(track, 0, 8), 0, cursor_of(name)));
    }
    return GSIG_OK;
}

/* Field recorders, and `flac --keep-foreign-metadata`, store a WAV's chunks a block each. */
static gsig_status collect_riff(reader *r, cursor c)
{
    char id[5];
    cursor body;
    c.big_endian = false;
    if (!cursor_skip(&c, "riff", 4) || !form_take(&c, id, &body) || !strstr("bext iXML guan LIST cue  smpl", id))
        return GSIG_OK;
    return metadata_attach(r, CHUNK_RIFF, id, body);
}

static gsig_status collect_block(reader *r, unsigned type, int64_t offset, size_t size)
{
    if (type == PICTURE)
        return metadata_load(r, CHUNK_PICTURE, "", offset, (int64_t)size);
    if (type != APPLICATION && type != COMMENTS && type != CUESHEET)
        return GSIG_OK;
    buffer block = { .big_endian = true };
    buffer_put(&block, NULL, size);
    gsig_status status = input_peek(&r->input, offset, block.data ? block.data : (uint8_t[1]){ 0 }, block.size);
    if (!status)
        status = (type == COMMENTS   ? comments_collect
                  : type == CUESHEET ? collect_tracks
                                     : collect_riff)(r, buffer_cursor(&block));
    return buffer_close(&block, status);
}

gsig_status flac_collect(reader *r, int64_t offset)
{
    const int64_t limit = input_is_pipe(&r->input) ? MAX_PIPE_HEADER : r->input.size;
    r->speakers = speakers_of_flac(r->format.channels);
    for (uint8_t header[4] = { 0 }; !(header[0] & LAST) && offset < limit;) {
        TRY(input_peek(&r->input, offset, header, sizeof(header)));
        const size_t size = cursor_number_at((cursor){ header, sizeof(header), true }, 1, 3);
        offset += 4 + (int64_t)size;
        if (offset <= limit)
            TRY(collect_block(r, header[0] & ~LAST, offset - (int64_t)size, size));
    }
    return GSIG_OK;
}

static void put_block(buffer *b, const kept *k, unsigned type, const void *data, size_t size)
{
    if (size > MAX_BLOCK) {
        source_warn(k->writer->origin, "a picture or its tags are over the 16 MiB that FLAC holds, and were left out");
        return;
    }
    buffer_number(b, type, 1);
    buffer_number(b, size, 3);
    buffer_put(b, data, size);
}

/* Appends the blocks that follow STREAMINFO, or nothing if there is no metadata. */
void flac_write(buffer *b, kept *k)
{
    enum { ROOM = 1024 }; /* bytes of padding for a tag editor */
    const int channels = audio_channels(k->writer);
    const uint32_t mask = writer_speakers(k->writer);
    const bool usual = !speakers_are_special(mask, channels) || mask == speakers_of_flac(channels);
    buffer comments = { 0 };
    if (comments_write(&comments, k, false, usual ? 0 : mask) || kept_next(k, CHUNK_PICTURE, NULL)) {
        put_block(b, k, COMMENTS, comments.data, comments.size);
        for (const reader_chunk *art = NULL; (art = kept_next(k, CHUNK_PICTURE, art));)
            put_block(b, k, PICTURE, art->data, art->size);
        put_block(b, k, LAST | PADDING, NULL, ROOM);
    }
    buffer_release(b, &comments);
}
