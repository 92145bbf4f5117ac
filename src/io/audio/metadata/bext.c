/* Broadcast WAV's bext chunk (EBU Tech 3285). Its fields become the tags that FFmpeg makes of them. */
#include "io/audio/metadata/schemes.h"
#include "io/recording/iso_time.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum {
    DESCRIPTION = 0,
    ORIGINATOR = 256,
    REFERENCE = 288,
    DATE = 320,
    TIME = 330,
    TIME_REFERENCE = 338, /* frames since midnight */
    VERSION = 346,
    LOUDNESS = 412, /* five measurements, from version 2 */
    HISTORY = 602,
};

#define DAY        86400
#define UNMEASURED 0x7FFF

static cursor field(cursor bext, size_t begin, size_t end)
{
    cursor_take(&bext, begin);
    cursor text = cursor_take(&bext, end - begin);
    return cursor_text(&text, 1);
}

/* The time reference is exact, but may be of a time code that was never set to the time of day. */
static double start_of(cursor bext, double rate)
{
    const cursor date = field(bext, DATE, TIME), time = field(bext, TIME, TIME_REFERENCE);
    char text[32];
    snprintf(text, sizeof(text), "%.*s %.*s", (int)date.left, date.at, (int)time.left, time.at);
    const double stated = iso_time_parse(text, NULL);
    const double exact = floor(stated / DAY) * DAY + (double)cursor_number_at(bext, TIME_REFERENCE, 8) / rate;
    return fabs(exact - stated) <= 1 ? exact : stated;
}

/* The description is the comment, unless the file has another. */
static bool has_comment(const reader *r)
{
    for (const reader_chunk *c = r->chunks; c < r->chunks + r->n_chunks; c++)
        if (c->kind == CHUNK_ID3 ? !strcmp(c->id, "COMM")
                                 : strcmp(c->id, "bext") && memmem(c->data, MIN(c->size, 1 << 16), "ICMT", 4))
            return true;
    return false;
}

gsig_status bext_interpret(reader *r, cursor bext)
{
    const uint64_t reference = cursor_number_at(bext, TIME_REFERENCE, 8);
    char number[24];
    snprintf(number, sizeof(number), "%" PRIu64, reference);
    if (isnan(r->start_time))
        r->start_time = start_of(bext, r->format.rate);
    TRY(metadata_tag(r, has_comment(r) ? "description" : "comment", field(bext, DESCRIPTION, ORIGINATOR)));
    TRY(metadata_tag(r, "encoded_by", field(bext, ORIGINATOR, REFERENCE)));
    TRY(metadata_tag(r, "originator_reference", field(bext, REFERENCE, DATE)));
    TRY(metadata_tag(r, "time_reference", cursor_of(reference ? number : "")));
    return metadata_tag(r, "coding_history", field(bext, HISTORY, SIZE_MAX));
}

void bext_update(buffer *b, const kept *k, cursor bext)
{
    const size_t body = b->size;
    const cursor history = field(bext, HISTORY, SIZE_MAX);
    const bool adds_line = history.left && k->rate_ratio != 1; /* the last line gives the file's rate */
    buffer_put(b, bext.at, adds_line ? HISTORY + history.left : bext.left);
    if (adds_line)
        buffer_print(b, "%sA=PCM,F=%.0f,T=gpusig\r\n", history.at[history.left - 1] == '\n' ? "" : "\r\n", k->rate);
    buffer_set(b, body + TIME_REFERENCE,
               kept_scale(cursor_number_at(bext, TIME_REFERENCE, 8), k->rate_ratio, UINT64_MAX), 8);
    for (size_t i = LOUDNESS; k->filtered && cursor_number_at(bext, VERSION, 2) >= 2 && i < LOUDNESS + 10; i += 2)
        if (cursor_number_at(bext, i, 2))
            buffer_set(b, body + i, UNMEASURED, 2);
}

static void remove_tags(kept *k, const char *key)
{
    for (int i = k->n_tags - 1; i >= 0; i--)
        if (!strcasecmp(k->tags[i].key, key))
            kept_remove_tag(k, i);
}

/* Appends a tag's value as a field of `size` bytes, or of the value's own size if `size` is 0. If `moves` is set and
 * the value fits, the tag is not written elsewhere. */
static void put_tag(buffer *b, kept *k, const char *key, size_t size, bool moves)
{
    const char *value = tags_find(k->reader->tags, k->reader->n_tags, key);
    buffer_field(b, value ? value : "", size || !value ? size : strlen(value));
    if (moves && value && (!size || strlen(value) <= size))
        remove_tags(k, key);
}

/* Writes a bext chunk for an input of another format. A WAV input keeps its start time in whichever chunk held it. */
void bext_write(buffer *b, kept *k, const form_style *style)
{
    char time[ISO_TIME_SIZE] = "";
    const bool dated = iso_time_print(k->start, time);
    const char *stated = tags_find(k->reader->tags, k->reader->n_tags, "time_reference");
    const bool own_start = metadata_find(k->reader, CHUNK_RIFF, "fmt ") &&
                           (!metadata_find(k->reader, CHUNK_RIFF, "auxi") || auxi_is_written(k));
    if (own_start || metadata_find(k->reader, CHUNK_RIFF, "bext") || (!dated && !stated))
        return;
    const double since_midnight = dated ? k->start - floor((k->start + 0.5e-6) / DAY) * DAY : 0;
    const uint64_t reference = stated ? kept_scale(strtoull(stated, NULL, 10), k->rate_ratio, UINT64_MAX)
                                      : kept_frame(k, since_midnight, UINT64_MAX);

    const size_t body = form_begin(b, style, "bext");
    put_tag(b, k, tags_find(k->reader->tags, k->reader->n_tags, "description") ? "description" : "comment",
            ORIGINATOR - DESCRIPTION, false);
    put_tag(b, k, "encoded_by", REFERENCE - ORIGINATOR, false);
    put_tag(b, k, "originator_reference", DATE - REFERENCE, true);
    buffer_field(b, time, TIME - DATE);
    buffer_field(b, time + 11, TIME_REFERENCE - TIME);
    buffer_number(b, reference, 8);
    buffer_number(b, 1, 2);
    buffer_put(b, NULL, HISTORY - VERSION - 2);
    put_tag(b, k, "coding_history", 0, true);
    form_end(b, style, body);

    remove_tags(k, "time_reference");
    if (dated)
        remove_tags(k, "creation_time");
}
