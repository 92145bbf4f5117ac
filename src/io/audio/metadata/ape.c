/* Reads the APE tag that foobar2000, Mp3tag and MP3Gain put at the end of an MP3. FFmpeg's MP3 demuxer skips it. */
#include "io/audio/metadata/schemes.h"
#include "io/ffmpeg/seam.h"

#include <strings.h>

#define FOOTER_SIZE 32
#define ID3V1_SIZE  128
#define MAX_KEY     256

enum { ITEM_BINARY = 2, ITEM_KIND = 6 };
enum { OTHER_PICTURE = 0, FRONT_COVER = 3, BACK_COVER = 4 };

static const key_name names[] = {
    { "year", "date" },
    { "album artist", "album_artist" },
    { "albumartist", "album_artist" },
    { "discnumber", "disc" },
    { 0 },
};

/* The value is a file's name, a NUL and the image. */
static gsig_status add_picture(reader *r, const char *key, cursor value)
{
    cursor_text(&value, 1);
    cursor signature = value;
    const picture p = { .type = strstr(key, "front")  ? FRONT_COVER
                                : strstr(key, "back") ? BACK_COVER
                                                      : OTHER_PICTURE,
                        .mime = cursor_of(cursor_skip(&signature, "\x89PNG", 4) ? "image/png" : "image/jpeg"),
                        .description = cursor_of(""),
                        .data = value };
    for (int i = 0; i < r->n_chunks; i++)
        if (r->chunks[i].kind == CHUNK_PICTURE && picture_of(&r->chunks[i]).type == p.type)
            return GSIG_OK;
    return metadata_picture(r, p);
}

static void remove_tag(reader *r, int index)
{
    free((char *)r->tags[index].key);
    free((char *)r->tags[index].value);
    memmove(r->tags + index, r->tags + index + 1, (size_t)(--r->n_tags - index) * sizeof(*r->tags));
}

/* An APE item yields to ID3v2, and replaces ID3v1, whose values are cut to 30 bytes. NULs separate an item's values. */
static gsig_status add_text(reader *r, const char *key, cursor value, bool has_id3v2)
{
    for (int i = r->n_tags - 1; i >= 0; i--) {
        if (strcasecmp(r->tags[i].key, key) != 0)
            continue;
        if (has_id3v2)
            return GSIG_OK;
        remove_tag(r, i);
    }
    while (value.left)
        TRY(metadata_tag(r, key, cursor_text(&value, 1)));
    return GSIG_OK;
}

static gsig_status add_items(reader *r, cursor items, uint64_t count)
{
    const bool has_id3v2 = r->n_chunks;
    for (count = MIN(count, MAX_TAGS); count && items.left; count--) {
        const uint64_t size = cursor_number(&items, 4), kind = cursor_number(&items, 4) & ITEM_KIND;
        const cursor name = cursor_text(&items, 1), value = cursor_take(&items, size);
        char key[MAX_KEY] = "";
        for (size_t i = 0; i < MIN(name.left, MAX_KEY - 1); i++)
            key[i] = (char)(name.at[i] >= 'A' && name.at[i] <= 'Z' ? name.at[i] | 0x20 : name.at[i]);
        if (kind != ITEM_BINARY)
            TRY(add_text(r, key_or_name(names, key), value, has_id3v2));
        else if (!strncmp(key, "cover art", 9))
            TRY(add_picture(r, key, value));
    }
    return GSIG_OK;
}

/* The footer that ends at byte `end` counts the items before it, and gives their size including the footer's. */
static gsig_status read_before(reader *r, int64_t end, bool *found)
{
    uint8_t footer[FOOTER_SIZE];
    if (end < FOOTER_SIZE)
        return GSIG_OK;
    TRY(input_peek(&r->input, end - FOOTER_SIZE, footer, sizeof(footer)));
    const cursor fields = { .at = footer, .left = sizeof(footer) };
    const int64_t size = (int64_t)cursor_number_at(fields, 12, 4);
    *found = !memcmp(footer, "APETAGEX", 8);
    if (!*found || size == FOOTER_SIZE)
        return GSIG_OK;
    if (size < FOOTER_SIZE || size > MIN(end, MAX_CHUNK)) {
        reader_warn(r, "the APE tag is damaged or over %d MiB, and was not read", MAX_CHUNK >> 20);
        return GSIG_OK;
    }
    const size_t length = (size_t)size - FOOTER_SIZE;
    uint8_t *items = malloc(length);
    gsig_status status = items ? input_peek(&r->input, end - size, items, length) : fail_memory();
    if (!status)
        status = add_items(r, (cursor){ .at = items, .left = length }, cursor_number_at(fields, 16, 4));
    free(items);
    return status;
}

gsig_status ape_read(reader *r)
{
    if (input_is_pipe(&r->input))
        return GSIG_OK;
    uint8_t head[4];
    TRY(input_peek(&r->input, 0, head, sizeof(head)));
    bool found = false;
    if (!starts_like_mpeg(head))
        return GSIG_OK;
    TRY(read_before(r, r->input.size, &found));
    return found ? GSIG_OK : read_before(r, r->input.size - ID3V1_SIZE, &found);
}
