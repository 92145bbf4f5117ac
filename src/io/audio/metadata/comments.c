/* Vorbis comments, the tags of FLAC, Vorbis and Opus. They also hold chapters, pictures and a channel mask. */
#include "core/params/text.h"
#include "io/audio/metadata/schemes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define PICTURE_KEY  "METADATA_BLOCK_PICTURE"
#define MAX_KEY      256
#define MAX_CHAPTERS 1000 /* their keys have three digits; later ones are written as MARKER1000 and so on */

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static const key_name names[] = {
    { "albumartist", "album_artist" },
    { "tracknumber", "track" },
    { "discnumber", "disc" },
    { 0 },
};

/* Reads the key, in lower case, and the "=". */
static void take_key(cursor *comment, char key[MAX_KEY])
{
    size_t size = 0;
    for (int c; comment->left && (c = (int)cursor_number(comment, 1)) != '=';)
        if (size < MAX_KEY - 1)
            key[size++] = (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
    key[size] = 0;
}

static gsig_status collect_picture(reader *r, cursor text)
{
    buffer block = { 0 };
    unsigned bits = 0;
    for (int held = 0; text.left;) {
        const char *digit = strchr(base64, (int)cursor_number(&text, 1));
        if (!digit || !*digit)
            continue;
        bits = bits << 6 | (unsigned)(digit - base64);
        if ((held += 6) >= 8)
            buffer_number(&block, bits >> (held -= 8), 1);
    }
    return buffer_close(&block, metadata_attach(r, CHUNK_PICTURE, "", buffer_cursor(&block)));
}

/* One comment of a chapter: CHAPTER001=00:01:30.000, CHAPTER001NAME=..., or for its end, CHAPTER001END. */
typedef struct chapter_part {
    unsigned long number;
    enum { PART_START, PART_END, PART_NAME } kind;
    cursor value;
} chapter_part;

static bool is_chapter_part(const char *key, chapter_part *part)
{
    const size_t lead = !strncmp(key, "chapter", 7) ? 7 : !strncmp(key, "marker", 6) ? 6 : 0;
    if (!lead || !isdigit((unsigned char)key[lead]))
        return false;
    char *rest;
    part->number = strtoul(key + lead, &rest, 10);
    part->kind = !*rest ? PART_START : *rest == 'e' ? PART_END : PART_NAME;
    return (lead == 7 || part->number >= MAX_CHAPTERS) && (!*rest || !strcmp(rest, "end") || !strcmp(rest, "name"));
}

static int compare_parts(const void *left, const void *right)
{
    const chapter_part *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* Parses hours, minutes and seconds; NaN on failure. */
static double seconds_of(cursor value)
{
    char text[40];
    snprintf(text, sizeof(text), "%.*s", (int)MIN(value.left, sizeof(text)), value.at);
    double seconds = 0, field;
    for (const char *at = text; (at = text_to_real(at, &field)); at++) {
        seconds = 60 * seconds + field;
        if (*at != ':')
            return seconds;
    }
    return NAN;
}

static gsig_status add_chapters(reader *r, chapter_part *parts, size_t count)
{
    qsort(parts, count, sizeof(*parts), compare_parts);
    for (size_t i = 0; i < count;) {
        cursor values[] = { cursor_of(""), cursor_of(""), cursor_of("") };
        for (const unsigned long number = parts[i].number; i < count && parts[i].number == number; i++)
            values[parts[i].kind] = parts[i].value;
        const double start = seconds_of(values[PART_START]), duration = fmax(seconds_of(values[PART_END]) - start, 0);
        TRY(metadata_mark(r, -1, start * r->format.rate, duration * r->format.rate, values[PART_NAME]));
    }
    return GSIG_OK;
}

gsig_status comments_collect(reader *r, cursor block)
{
    block.big_endian = false;
    cursor_take(&block, cursor_number(&block, 4)); /* the encoder's name */
    uint64_t count = cursor_number(&block, 4);
    buffer parts = { 0 };
    gsig_status status = GSIG_OK;
    for (; !status && count && block.left; count--) {
        const cursor comment = cursor_take(&block, cursor_number(&block, 4));
        char key[MAX_KEY];
        chapter_part part = { .value = comment };
        take_key(&part.value, key);
        if (is_chapter_part(key, &part))
            buffer_put(&parts, &part, sizeof(part));
        else if (!strcasecmp(key, PICTURE_KEY))
            status = collect_picture(r, part.value);
        else
            status = metadata_attach(r, CHUNK_COMMENT, "", comment);
    }
    if (!status && parts.size)
        status = add_chapters(r, (chapter_part *)(void *)parts.data, parts.size / sizeof(chapter_part));
    return buffer_close(&parts, status);
}

static bool has_key(const reader *r, const char *lead)
{
    for (int i = 0; i < r->n_chunks; i++)
        if (r->chunks[i].kind == CHUNK_COMMENT && !strncasecmp((const char *)r->chunks[i].data, lead, strlen(lead)))
            return true;
    return false;
}

gsig_status comment_interpret(reader *r, const reader_chunk *comment)
{
    char key[MAX_KEY];
    cursor value = chunk_cursor(comment);
    take_key(&value, key);
    if (!strcasecmp(key, MASK_KEY))
        r->speakers = (uint32_t)strtoul((const char *)value.at, NULL, 0);
    if (!strcmp(key, "description") && !has_key(r, "comment=")) /* as FFmpeg writes a comment */
        return metadata_tag(r, "comment", value);
    return metadata_tag(r, key_or_name(names, key), value);
}

typedef struct list {
    buffer *bytes;
    size_t open; /* where the latest comment starts */
    int count;
} list;

static void end_comment(list *l)
{
    if (l->count)
        buffer_set(l->bytes, l->open - 4, l->bytes->size - l->open, 4);
}

/* Ends the previous comment, and returns the buffer to append the new comment to. */
static buffer *begin_comment(list *l)
{
    end_comment(l);
    buffer_number(l->bytes, 0, 4);
    l->open = l->bytes->size;
    l->count++;
    return l->bytes;
}

/* A key is ASCII from space to "}", without "=". */
static void put_tag(buffer *b, const gsig_tag *tag)
{
    const char *name = name_of_key(names, tag->key);
    for (const char *c = name ? name : tag->key; *c; c++)
        buffer_put(b, (unsigned char)*c < ' ' || (unsigned char)*c > '}' || *c == '=' ? "_" : c, 1);
    buffer_print(b, "=%s", tag->value);
}

/* Writes a time to the millisecond, as is usual, or with more digits if they are needed to identify the frame. */
static void put_time(buffer *b, const kept *k, double seconds)
{
    const uint64_t frame = kept_frame(k, seconds, INT64_MAX),
                   milliseconds = kept_scale(1000, fmax(seconds, 0), INT64_MAX);
    const bool coarse = kept_frame(k, (double)milliseconds / 1000, INT64_MAX) == frame;
    const uint64_t unit = coarse ? 1000 : 1000000000, time = kept_scale(unit, fmax(seconds, 0), INT64_MAX);
    buffer_print(b, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%0*" PRIu64, time / unit / 3600, time / unit / 60 % 60,
                 time / unit % 60, coarse ? 3 : 9, time % unit);
}

static void put_chapters(list *l, const kept *k)
{
    const gsig_annotation *a;
    for (int i = 0; (a = kept_annotation(k, i)); i++) {
        const char *lead = i < MAX_CHAPTERS ? "CHAPTER" : "MARKER";
        buffer_print(begin_comment(l), "%s%03d=", lead, i);
        put_time(l->bytes, k, a->onset);
        if (*a->text)
            buffer_print(begin_comment(l), "%s%03dNAME=%s", lead, i, a->text);
        if (a->duration > 0) {
            buffer_print(begin_comment(l), "%s%03dEND=", lead, i);
            put_time(l->bytes, k, a->onset + a->duration);
        }
    }
}

static void put_base64(buffer *b, cursor bytes)
{
    while (bytes.left) {
        const size_t size = MIN(bytes.left, 3);
        const uint64_t group = cursor_number(&bytes, size) << 8 * (3 - size);
        for (size_t i = 0; i < 4; i++)
            buffer_put(b, i <= size ? &base64[group >> 6 * (3 - i) & 63] : "=", 1);
    }
}

int comments_write(buffer *b, kept *k, bool pictures, uint32_t speakers)
{
    static const char vendor[] = "gpusig";
    buffer block = { 0 };
    buffer_number(&block, strlen(vendor), 4);
    buffer_put(&block, vendor, strlen(vendor));
    buffer_number(&block, 0, 4);

    list l = { .bytes = &block };
    for (const reader_chunk *comment = NULL; (comment = kept_next(k, CHUNK_COMMENT, comment));)
        buffer_put(begin_comment(&l), comment->data, comment->size);
    for (int i = 0; i < k->n_tags; i++)
        put_tag(begin_comment(&l), &k->tags[i]);
    if (speakers)
        buffer_print(begin_comment(&l), MASK_KEY "=0x%04" PRIX32, speakers);
    put_chapters(&l, k);
    for (const reader_chunk *art = NULL; pictures && (art = kept_next(k, CHUNK_PICTURE, art));) {
        buffer_print(begin_comment(&l), PICTURE_KEY "=");
        put_base64(&block, chunk_cursor(art));
    }
    end_comment(&l);
    buffer_set(&block, 4 + strlen(vendor), (uint64_t)l.count, 4);
    buffer_absorb(b, &block);
    return l.count;
}
