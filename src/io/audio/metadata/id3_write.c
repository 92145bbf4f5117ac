/* Writes ID3v2.4, with text in UTF-8. */
#include "io/audio/metadata/schemes.h"
#include "io/source/source.h"

#include <math.h>
#include <strings.h>

#define HEADER_SIZE 10 /* of the tag, and of a frame */
#define MAX_SIZE    0xFFFFFFF
#define MAX_LISTED  255 /* chapters in a table of contents */
#define UTF8        3

static void set_syncsafe(buffer *b, size_t offset, size_t size)
{
    for (size_t i = 0; i < 4; i++)
        buffer_set(b, offset + i, size >> 7 * (3 - i) & 0x7F, 1);
}

static size_t begin_frame(buffer *b, const char *id)
{
    buffer_field(b, id, HEADER_SIZE);
    return b->size;
}

static void end_frame(buffer *b, size_t body)
{
    set_syncsafe(b, body - 6, b->size - body);
}

static bool is_text_id(const char *key)
{
    return strlen(key) == 4 && strstr("TDOR TDRL TKEY TMED TMOO TOAL TOFN TOLY TOPE TOWN TPE4 TSO2 TSOC TSST", key);
}

/* Writes one frame, with all the values of the key of tag number `first`. */
static void put_tag(buffer *b, const kept *k, int first)
{
    const char *key = k->tags[first].key, *id = is_text_id(key) ? key : name_of_key(id3_names, key);
    const bool prose = id && *id != 'T';
    const size_t body = begin_frame(b, id ? id : "TXXX");
    buffer_number(b, UTF8, 1);
    if (prose || !id)
        buffer_print(b, "%s%c", prose ? "XXX" : key, 0); /* an unknown language and no description, or the key */
    for (int i = first; i < k->n_tags; i++) {
        if (strcasecmp(k->tags[i].key, key) != 0)
            continue;
        buffer_put(b, prose ? "\n" : "", i > first);
        buffer_put(b, k->tags[i].value, strlen(k->tags[i].value));
    }
    end_frame(b, body);
}

static void put_picture(buffer *b, picture p)
{
    const size_t body = begin_frame(b, "APIC");
    buffer_print(b, "%c%.*s%c%c%.*s%c", UTF8, (int)p.mime.left, p.mime.at, 0, (int)(p.type & 0xFF),
                 (int)p.description.left, p.description.at, 0);
    buffer_put(b, p.data.at, p.data.left);
    end_frame(b, body);
}

static uint64_t milliseconds(double seconds)
{
    return kept_scale(1000, fmax(seconds, 0), UINT32_MAX);
}

static void put_chapters(buffer *b, const kept *k)
{
    int count = 0;
    for (const gsig_annotation *a; (a = kept_annotation(k, count)); count++) {
        const size_t body = begin_frame(b, "CHAP");
        buffer_print(b, "ch%d%c", count, 0);
        buffer_number(b, milliseconds(a->onset), 4);
        buffer_number(b, milliseconds(a->onset + a->duration), 4);
        buffer_number(b, UINT64_MAX, 8); /* no offsets in bytes */
        if (*a->text) {
            const size_t title = begin_frame(b, "TIT2");
            buffer_print(b, "%c%s", UTF8, a->text);
            end_frame(b, title);
        }
        end_frame(b, body);
    }
    if (!count || count > MAX_LISTED)
        return;
    const size_t body = begin_frame(b, "CTOC");
    buffer_print(b, "toc%c%c%c", 0, 3 /* the top level, in order */, count);
    for (int i = 0; i < count; i++)
        buffer_print(b, "ch%d%c", i, 0);
    end_frame(b, body);
}

void id3_write(buffer *b, kept *k, bool chapters)
{
    buffer tag = { .big_endian = true };
    buffer_field(&tag, "ID3\4", HEADER_SIZE);
    for (const reader_chunk *frame = NULL; (frame = kept_next(k, CHUNK_ID3, frame));) {
        const size_t body = begin_frame(&tag, frame->id);
        buffer_put(&tag, frame->data, frame->size);
        end_frame(&tag, body);
    }
    for (int i = 0; i < k->n_tags; i++)
        if (!tags_find(k->tags, i, k->tags[i].key))
            put_tag(&tag, k, i);
    for (const reader_chunk *art = NULL; (art = kept_next(k, CHUNK_PICTURE, art));)
        put_picture(&tag, picture_of(art));
    if (chapters)
        put_chapters(&tag, k);

    set_syncsafe(&tag, 6, tag.size - HEADER_SIZE);
    if (tag.size > MAX_SIZE)
        source_warn(k->writer->origin, "its metadata is more than the 256 MiB that ID3 holds, and was left out");
    if (tag.size == HEADER_SIZE || tag.size > MAX_SIZE)
        tag.size = 0;
    buffer_absorb(b, &tag);
}

void id3_write_chunk(buffer *b, kept *k, bool chapters, const form_style *style)
{
    const size_t before = b->size, body = form_begin(b, style, style == &form_aiff ? "ID3 " : "id3 ");
    id3_write(b, k, chapters);
    if (b->size == body)
        b->size = before;
    else
        form_end(b, style, body);
}
