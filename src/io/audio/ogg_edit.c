/* libsndfile writes only a few kinds of comment, so the headers of its streams are replaced on their way out. */
#include "io/audio/ogg.h"

static gsig_status send_page(ogg_editor *e, buffer *page)
{
    buffer_set(page, OGG_SEQUENCE, e->sequence++, 4);
    buffer_set(page, OGG_CRC, ogg_page_crc(page->data, page->size), 4);
    return buffer_close(page, page->failed ? GSIG_OK : gsig_output_write(e->output, page->data, page->size));
}

/* Sends a packet on pages of its own. `model` is any page of the stream. */
static gsig_status send_packet(ogg_editor *e, const uint8_t *model, cursor packet)
{
    bool ended = false;
    for (unsigned flags = e->sequence ? 0 : OGG_BEGINS; !ended; flags = OGG_CONTINUES) {
        const size_t segments = MIN(packet.left / OGG_FULL + 1, OGG_FULL);
        const cursor body = cursor_take(&packet, segments * OGG_FULL);
        ended = body.left < segments * OGG_FULL;

        buffer page = { 0 };
        buffer_put(&page, model, OGG_HEADER);
        buffer_set(&page, OGG_FLAGS, flags, 1);
        buffer_set(&page, OGG_GRANULE, ended ? 0 : UINT64_MAX, 8);
        buffer_set(&page, OGG_SEGMENTS, segments, 1);
        for (size_t i = 0; i < segments; i++)
            buffer_number(&page, MIN(body.left - i * OGG_FULL, OGG_FULL), 1);
        buffer_put(&page, body.at, body.left);
        TRY(send_page(e, &page));
    }
    return GSIG_OK;
}

static void edit_identity(ogg_editor *e)
{
    enum { VORBIS_RATE = 12, OPUS_CHANNELS = 9, OPUS_MAPPING = 21 };
    cursor packet = buffer_cursor(&e->packet);
    e->opus = cursor_skip(&packet, "OpusHead", 8);
    if (e->rate)
        buffer_set(&e->packet, VORBIS_RATE, e->rate, 4);
    if (e->channels) {
        buffer_set(&e->packet, OPUS_CHANNELS, (uint64_t)e->channels, 1);
        e->packet.size = MIN(e->packet.size, OPUS_MAPPING + (size_t)e->channels);
    }
}

static void replace_comments(ogg_editor *e)
{
    e->packet.size = MIN(e->packet.size, strlen(e->opus ? "OpusTags" : "\3vorbis"));
    buffer_absorb(&e->packet, &e->comments);
    buffer_put(&e->packet, "\1", !e->opus); /* Vorbis' framing bit */
}

/* Passes one of the encoder's pages on, editing any header packets. The audio always starts on a fresh page. */
static gsig_status pass_page(ogg_editor *e, const uint8_t *page, size_t size)
{
    if (e->headers >= (e->opus ? 2 : 3)) {
        buffer copy = { 0 };
        buffer_put(&copy, page, size);
        return send_page(e, &copy);
    }
    for (int segment = 0; ogg_take_packet(&e->packet, page, &segment); e->headers++) {
        if (e->headers == 0)
            edit_identity(e);
        if (e->headers == 1 && e->comments.size)
            replace_comments(e);
        TRY(buffer_close(&e->packet, send_packet(e, page, buffer_cursor(&e->packet))));
    }
    return GSIG_OK;
}

gsig_status ogg_editor_write(ogg_editor *e, const void *data, size_t size)
{
    buffer *pending = &e->pending;
    buffer_put(pending, data, size);
    for (size_t page; !pending->failed && (page = ogg_page_size(buffer_cursor(pending)));) {
        TRY(pass_page(e, pending->data, page));
        pending->size -= page;
        memmove(pending->data, pending->data + page, pending->size);
    }
    return pending->failed ? fail_memory() : GSIG_OK;
}

void ogg_editor_free(ogg_editor *e)
{
    free(e->comments.data);
    free(e->pending.data);
    free(e->packet.data);
}
