/* Reads Ogg pages, to check a file for damage and to collect its comments. */
#include "io/audio/metadata/schemes.h"
#include "io/audio/ogg.h"

#include <pthread.h>

#define SEARCHED (2L * OGG_MAX_PAGE) /* bytes at the end of a file, which hold its last whole page */

size_t ogg_page_size(cursor bytes)
{
    if (bytes.left < OGG_HEADER || memcmp(bytes.at, "OggS", 4) != 0)
        return 0;
    size_t size = OGG_HEADER + (size_t)bytes.at[OGG_SEGMENTS];
    for (size_t i = 0; i < bytes.at[OGG_SEGMENTS] && OGG_HEADER + i < bytes.left; i++)
        size += bytes.at[OGG_HEADER + i];
    return size <= bytes.left ? size : 0;
}

static uint32_t crc_table[256];

static void make_crc_table(void)
{
    for (uint32_t i = 0; i < 256; i++) {
        crc_table[i] = i << 24;
        for (int bit = 0; bit < 8; bit++)
            crc_table[i] = crc_table[i] << 1 ^ (crc_table[i] >> 31 ? 0x04C11DB7 : 0);
    }
}

uint32_t ogg_page_crc(const uint8_t *page, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_crc_table);
    uint32_t crc = 0;
    for (size_t i = 0; i < size; i++)
        crc = crc << 8 ^ crc_table[crc >> 24 ^ (i >= OGG_CRC && i < OGG_CRC + 4 ? 0 : page[i])];
    return crc;
}

bool ogg_take_packet(buffer *packet, const uint8_t *page, int *segment)
{
    const uint8_t *sizes = page + OGG_HEADER, *data = sizes + page[OGG_SEGMENTS];
    for (int i = 0; i < *segment; i++)
        data += sizes[i];
    while (*segment < page[OGG_SEGMENTS]) {
        const size_t size = sizes[(*segment)++];
        buffer_put(packet, data, size);
        data += size;
        if (size < OGG_FULL)
            return true;
    }
    return false;
}

/* Reads into `room`, which holds the largest page. `page` is left empty if there is no intact page at the offset. */
static gsig_status read_page(input *in, int64_t offset, uint8_t *room, cursor *page)
{
    *page = (cursor){ .at = room };
    TRY(input_peek(in, offset, room, OGG_HEADER + OGG_FULL));
    const size_t size = ogg_page_size((cursor){ .at = room, .left = OGG_MAX_PAGE });
    TRY(input_peek(in, offset, room, size));
    if (size && ogg_page_crc(room, size) == cursor_number_at((cursor){ .at = room, .left = size }, OGG_CRC, 4))
        page->left = size;
    return GSIG_OK;
}

static cursor body_of(cursor page)
{
    cursor_take(&page, OGG_HEADER + cursor_number_at(page, OGG_SEGMENTS, 1));
    return page;
}

/* After the pages have stopped at `offset`: looks for the last page in the rest of the file. */
static gsig_status probe_rest(input *in, int64_t offset, uint8_t *room, ogg_info *found)
{
    const size_t size = (size_t)MIN(in->size - offset, SEARCHED);
    TRY(input_peek(in, in->size - (int64_t)size, room, size));
    for (size_t i = 0; i < size; i++) {
        const cursor rest = { .at = room + i, .left = size - i };
        const size_t page = ogg_page_size(rest);
        if (page && ogg_page_crc(rest.at, page) == cursor_number_at(rest, OGG_CRC, 4)) {
            found->damaged = true;
            found->cut = !(rest.at[OGG_FLAGS] & OGG_ENDS);
        }
    }
    return GSIG_OK;
}

static gsig_status probe_pages(input *in, uint8_t *room, ogg_info *found)
{
    cursor page;
    TRY(read_page(in, 0, room, &page));
    cursor first = body_of(page);
    if (cursor_skip(&first, "\1vorbis", 7))
        found->vorbis_bit_rate = (int32_t)cursor_number_at(first, 13, 4);
    if (!page.left || input_is_pipe(in))
        return GSIG_OK;

    int64_t offset = 0;
    for (uint64_t sequence = cursor_number_at(page, OGG_SEQUENCE, 4); page.left; sequence++) {
        found->several |= offset && room[OGG_FLAGS] & OGG_BEGINS;
        found->damaged |= !found->several && cursor_number_at(page, OGG_SEQUENCE, 4) != sequence;
        found->cut = !(room[OGG_FLAGS] & OGG_ENDS);
        offset += (int64_t)page.left;
        TRY(read_page(in, offset, room, &page));
    }
    return offset < in->size ? probe_rest(in, offset, room, found) : GSIG_OK;
}

gsig_status ogg_probe(input *in, ogg_info *found)
{
    *found = (ogg_info){ 0 };
    char signature[4];
    TRY(input_peek(in, 0, signature, sizeof(signature)));
    if (memcmp(signature, "OggS", 4) != 0)
        return GSIG_OK;
    uint8_t *room = malloc(SEARCHED);
    const gsig_status status = room ? probe_pages(in, room, found) : fail_memory();
    free(room);
    return status;
}

/* The comments are the second packet, which starts the second page. Leaves `packet` empty if that page belongs to
 * another stream. */
static gsig_status read_comments(input *in, uint8_t *room, buffer *packet)
{
    const int64_t limit = input_is_pipe(in) ? MAX_PIPE_HEADER : MAX_CHUNK;
    cursor page;
    TRY(read_page(in, 0, room, &page));
    for (int64_t offset = (int64_t)page.left; page.left && offset < limit; offset += (int64_t)page.left) {
        TRY(read_page(in, offset, room, &page));
        if (page.left && room[OGG_FLAGS] & OGG_BEGINS)
            break;
        if (page.left && ogg_take_packet(packet, room, &(int){ 0 }))
            return GSIG_OK;
    }
    packet->size = 0;
    return GSIG_OK;
}

gsig_status ogg_collect(reader *r)
{
    buffer packet = { 0 };
    uint8_t *room = malloc(OGG_MAX_PAGE);
    gsig_status status = room ? read_comments(&r->input, room, &packet) : fail_memory();
    free(room);
    cursor comments = buffer_cursor(&packet);
    if (!status && (cursor_skip(&comments, "\3vorbis", 7) || cursor_skip(&comments, "OpusTags", 8)))
        status = comments_collect(r, comments);
    return buffer_close(&packet, status);
}
