/* The metadata chunks of WAV and W64. Between those two formats, a chunk that is not understood is copied as it is. */
#include "io/audio/metadata/schemes.h"
#include "io/audio/wav.h"

gsig_status riff_interpret(reader *r, const reader_chunk *chunk)
{
    cursor body = chunk_cursor(chunk);
    if (!strcmp(chunk->id, "fmt ") && cursor_number_at(body, 0, 2) == WAV_EXTENSIBLE && !r->speakers)
        r->speakers = (uint32_t)cursor_number_at(body, 20, 4);
    if (!strcmp(chunk->id, "LIST") && cursor_skip(&body, "INFO", 4))
        return info_interpret(r, body);
    if (!strcmp(chunk->id, W64_SUMMARY))
        return info_interpret_summary(r, body);
    if (!strcmp(chunk->id, "cue ") && metadata_find(r, chunk->kind, "cue ")->data == chunk->data)
        return cues_interpret(r, chunk);
    if (!strcmp(chunk->id, "bext"))
        return bext_interpret(r, body);
    if (!strcmp(chunk->id, "iXML"))
        return ixml_interpret(r, (const char *)chunk->data);
    return strcmp(chunk->id, "auxi") ? GSIG_OK : auxi_interpret(r, body);
}

/* Whether the chunk is written anew, or cannot be true of the output. */
static bool is_replaced(const kept *k, const reader_chunk *chunk)
{
    cursor body = chunk_cursor(chunk);
    return !strcmp(chunk->id, "fmt ") || !strcmp(chunk->id, "auxi") || !strcmp(chunk->id, W64_SUMMARY) ||
           (!strcmp(chunk->id, "LIST") && cursor_skip(&body, "INFO", 4)) ||
           (!strcmp(chunk->id, "chna") && !k->same_channels);
}

static void copy_chunk(buffer *b, const kept *k, const form_style *style, const reader_chunk *chunk)
{
    const size_t body = form_begin(b, style, chunk->id);
    const char *text = (const char *)chunk->data;
    const bool ixml = !strcmp(chunk->id, "iXML");
    if (!strcmp(chunk->id, "bext")) {
        bext_update(b, k, chunk_cursor(chunk));
    } else if (ixml || !strcmp(chunk->id, "guan")) {
        (ixml ? ixml_update : guano_update)(b, k, text);
        buffer_put(b, text + strlen(text), chunk->size - strlen(text));
    } else {
        buffer_put(b, chunk->data, chunk->size);
        cues_rescale(b, body, chunk->id, k);
    }
    form_end(b, style, body);
}

void riff_write(buffer *b, kept *k, const form_style *style)
{
    auxi_write(b, k, style); /* radio programs look for auxi right after the fmt chunk */
    bext_write(b, k, style);
    ixml_write(b, k, style);

    /* FFmpeg takes the labels only if they follow the cues. */
    for (int cues = 1; cues >= 0; cues--)
        for (const reader_chunk *chunk = NULL; (chunk = kept_next(k, CHUNK_RIFF, chunk));)
            if (cues == !strcmp(chunk->id, "cue ") && !is_replaced(k, chunk))
                copy_chunk(b, k, style, chunk);
    if (!metadata_find(k->reader, CHUNK_RIFF, "cue "))
        cues_write(b, k, style);
    info_write(b, k, style);
    id3_write_chunk(b, k, false, style);
}
