#include "io/audio/metadata/metadata.h"

#include "io/audio/metadata/schemes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#define MAX_CHUNKS 4096

static bool has_room(reader *r, int64_t size)
{
    for (int i = 0; i < r->n_chunks; i++)
        size += (int64_t)r->chunks[i].size / 4;
    if (size > MAX_CHUNK || r->n_chunks >= MAX_CHUNKS)
        reader_warn(r, "some metadata was not read: the limits are %d pieces, of %d MiB", MAX_CHUNKS, MAX_CHUNK >> 20);
    return size <= MAX_CHUNK && r->n_chunks < MAX_CHUNKS;
}

gsig_status metadata_load(reader *r, chunk_kind kind, const char *id, int64_t offset, int64_t size)
{
    if (!has_room(r, size))
        return GSIG_OK;
    TRY(reader_attach(r, kind, id, NULL, (size_t)size));
    return input_peek(&r->input, offset, r->chunks[r->n_chunks - 1].data, (size_t)size);
}

gsig_status metadata_attach(reader *r, chunk_kind kind, const char *id, cursor data)
{
    return has_room(r, (int64_t)data.left) ? reader_attach(r, kind, id, data.at, data.left) : GSIG_OK;
}

const reader_chunk *metadata_find(const reader *r, chunk_kind kind, const char *id)
{
    for (int i = 0; i < r->n_chunks; i++)
        if (r->chunks[i].kind == kind && !strcmp(r->chunks[i].id, id))
            return &r->chunks[i];
    return NULL;
}

const char *tags_find(const gsig_tag *tags, int count, const char *key)
{
    for (int i = 0; i < count; i++)
        if (!strcasecmp(tags[i].key, key))
            return tags[i].value;
    return NULL;
}

/* Whether a tag is about the software or the encoding, and so would be untrue of any other file. */
static bool is_technical(const char *key, const char *value)
{
    static const char *const keys[] = {
        "encoder",
        "encoder_options",
        "encoder_settings",
        "encodersettings",
        "encoding application",
        "software",
        "major_brand",
        "minor_version",
        "compatible_brands",
        "handler_name",
        "vendor_id",
        "iTunSMPB",
        "Encoding Params",
        "duration",
        "TLEN",
        "TSIZ",
        "TFLT",
        "approximate duration in seconds",
        "source bit depth",
        "BPS",
        "NUMBER_OF_FRAMES",
        "NUMBER_OF_BYTES",
        "WMFSDKVersion",
        "WMFSDKNeeded",
        "IsVBR",
        "DeviceConformanceTemplate",
        "service_name",
        "service_provider",
        "filesize",
        "MP3GAIN_MINMAX",
        "MP3GAIN_ALBUM_MINMAX",
        "MP3GAIN_UNDO",
        MASK_KEY,
    };
    for (int i = 0; i < COUNT(keys); i++)
        if (!strcasecmp(key, keys[i]))
            return true;
    return !strncmp(key, "_STATISTICS_", 12) || !strcmp(value, "Processed by SoX") ||
           (!strcasecmp(key, "language") && !strcmp(value, "und"));
}

static gsig_status add_tag(reader *r, const char *key, const char *value)
{
    if (!strcasecmp(key, IXML_KEY) || !strcasecmp(key, GUANO_KEY))
        return metadata_attach(r, CHUNK_RIFF, strcasecmp(key, IXML_KEY) ? "guan" : "iXML", cursor_of(value));
    if (!strcasecmp(key, IQ_KEY))
        return auxi_interpret_tag(r, value);
    if (!*key || is_technical(key, value))
        return GSIG_OK;
    if (r->n_tags >= MAX_TAGS) {
        reader_warn(r, "only the first %d tags were read", MAX_TAGS);
        return GSIG_OK;
    }
    for (int i = 0; i < r->n_tags; i++)
        if (!strcmp(r->tags[i].key, key) && !strcmp(r->tags[i].value, value))
            return GSIG_OK;
    return reader_tag(r, key, value);
}

gsig_status metadata_tag(reader *r, const char *key, cursor value)
{
    buffer text = { 0 };
    buffer_put(&text, value.at, value.left);
    return buffer_close(&text, add_tag(r, key, buffer_text(&text)));
}

gsig_status metadata_mark(reader *r, int twin, double frame, double frames, cursor text)
{
    const double rate = r->format.rate > 0 ? r->format.rate : r->params.rate > 0 ? 1 : NAN;
    if (!(frame / rate >= 0 && isfinite(frame + frames)))
        return GSIG_OK;
    buffer copy = { 0 };
    buffer_put(&copy, text.at, text.left);
    TRY(buffer_close(&copy, reader_annotate(r, frame / rate, fmax(frames, 0) / rate, buffer_text(&copy))));

    const gsig_annotation *marker = &r->annotations[r->n_annotations - 1];
    gsig_annotation *chapter = twin >= 0 && twin < r->n_annotations - 1 ? &r->annotations[twin] : NULL;
    if (chapter && fabs(chapter->onset - marker->onset) <= 1e-3 &&
        !strncmp(chapter->text, marker->text, strlen(marker->text))) {
        chapter->onset = marker->onset;
        free((char *)marker->text);
        r->n_annotations--;
    }
    return GSIG_OK;
}

static void put_counted(buffer *b, cursor bytes)
{
    buffer_number(b, bytes.left, 4);
    buffer_put(b, bytes.at, bytes.left);
}

gsig_status metadata_picture(reader *r, picture p)
{
    buffer block = { .big_endian = true };
    buffer_number(&block, p.type, 4);
    put_counted(&block, p.mime);
    put_counted(&block, p.description);
    buffer_put(&block, NULL, 16); /* its width, height, depth and colours are not known */
    put_counted(&block, p.data);
    return buffer_close(&block, metadata_attach(r, CHUNK_PICTURE, "", buffer_cursor(&block)));
}

picture picture_of(const reader_chunk *chunk)
{
    cursor c = chunk_cursor(chunk);
    picture p = { .type = (unsigned)cursor_number(&c, 4) };
    p.mime = cursor_take(&c, cursor_number(&c, 4));
    p.description = cursor_take(&c, cursor_number(&c, 4));
    cursor_take(&c, 16);
    p.data = cursor_take(&c, cursor_number(&c, 4));
    return p;
}

gsig_status metadata_collect(reader *r)
{
    uint8_t head[FORM_HEAD];
    int64_t offset;
    TRY(id3_find_end(&r->input, &offset));
    if (offset)
        TRY(metadata_load(r, CHUNK_RIFF, "id3 ", 0, offset));
    TRY(input_peek(&r->input, offset, head, sizeof(head)));
    if (!memcmp(head, "fLaC", 4))
        return flac_collect(r, offset + 4);
    if (offset)
        return GSIG_OK;
    if (!memcmp(head, "OggS", 4))
        return ogg_collect(r);
    const form_style *style = form_style_of(head);
    return style ? form_keep_all(r, style) : GSIG_OK;
}

static gsig_status interpret(reader *r, const reader_chunk *chunk, channel_order *order)
{
    switch (chunk->kind) {
    case CHUNK_RIFF:
    case CHUNK_RIFX:
        return riff_interpret(r, chunk);
    case CHUNK_AIFF:
        return aiff_interpret(r, chunk, order);
    case CHUNK_CAF:
        return caf_interpret(r, chunk, order);
    case CHUNK_ID3:
        return id3_interpret(r, chunk);
    case CHUNK_COMMENT:
        return comment_interpret(r, chunk);
    default:
        return GSIG_OK;
    }
}

static int compare_annotations(const void *left, const void *right)
{
    const gsig_annotation *a = left, *b = right;
    return (a->onset > b->onset) - (a->onset < b->onset);
}

gsig_status metadata_interpret(reader *r, channel_order *order)
{
    if (r->format.channels < 1 || r->format.channels > GSIG_MAX_FILE_CHANNELS)
        return GSIG_OK;
    for (int i = 0, count = r->n_chunks; i < count; i++) {
        if (r->chunks[i].kind != CHUNK_ID3 && !strcasecmp(r->chunks[i].id, "id3 ")) {
            r->chunks[i].obsolete = true;
            TRY(id3_collect(r, chunk_cursor(&r->chunks[i])));
        }
    }

    /* Interpreting a chunk may add others, which reallocates the list. */
    channel_order unused;
    for (int i = 0; i < r->n_chunks; i++) {
        const reader_chunk chunk = r->chunks[i];
        const int first = r->n_tags;
        TRY(interpret(r, &chunk, order ? order : &unused));
        r->chunks[i].first_tag = first;
        r->chunks[i].n_tags = r->n_tags - first;
        r->chunks[i].obsolete |= r->n_tags - first < tags_stored_in(&chunk);
    }
    TRY(ape_read(r));
    TRY(aiff_interpret_markers(r));
    if (r->n_annotations)
        qsort(r->annotations, (size_t)r->n_annotations, sizeof(*r->annotations), compare_annotations);
    start_time_find(r);
    return GSIG_OK;
}
