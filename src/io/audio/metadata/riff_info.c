/* The tags of WAV's LIST INFO chunk, and of W64's summary list, which has the same ids but text in UTF-16. */
#include "io/audio/metadata/schemes.h"

#include <strings.h>

static const key_name names[] = {
    { "INAM", "title" },     { "IART", "artist" },
    { "IPRD", "album" },     { "ICMT", "comment" },
    { "ICOP", "copyright" }, { "ICRD", "date" },
    { "IGNR", "genre" },     { "ILNG", "language" },
    { "IPRT", "track" },     { "ITRK", "track" },
    { "ISFT", "encoder" },   { "ITCH", "encoded_by" },
    { "ISMP", "timecode" },  { 0 },
};

/* The INFO id for a key; NULL if there is none. */
static const char *id_of(const char *key)
{
    static const char others[] = "IARL ICMS ICRP IDIM IDPI IENG IKEY ILGT IMED IPLT ISBJ ISHP ISRF ";
    for (const char *id = others; *id; id += 5)
        if (strlen(key) == 4 && !strncasecmp(id, key, 4))
            return id;
    return name_of_key(names, key);
}

gsig_status info_interpret(reader *r, cursor list)
{
    char id[5];
    for (cursor text; form_take(&list, id, &text);)
        TRY(metadata_tag(r, key_or_name(names, id), text));
    return GSIG_OK;
}

gsig_status info_interpret_summary(reader *r, cursor summary)
{
    char id[5];
    cursor_take(&summary, 4);
    for (cursor text; form_take(&summary, id, &text);) {
        buffer utf8 = { 0 };
        buffer_from_utf16(&utf8, text);
        TRY(buffer_close(&utf8, metadata_tag(r, key_or_name(names, id), buffer_cursor(&utf8))));
    }
    return GSIG_OK;
}

typedef struct list {
    buffer bytes;
    bool wide;
    unsigned count;
} list;

static void put_item(list *l, const char *id, const char *text)
{
    if (!*text || !strncmp(id, "ISFT", 4))
        return;
    const size_t body = form_begin(&l->bytes, &form_riff, id);
    if (l->wide)
        buffer_to_utf16(&l->bytes, text);
    else
        buffer_put(&l->bytes, text, strlen(text));
    buffer_put(&l->bytes, NULL, l->wide ? 2 : 1);
    form_end(&l->bytes, &form_riff, body);
    l->count++;
}

static void copy_items(list *l, cursor items, bool wide)
{
    char id[5];
    for (cursor stored; form_take(&items, id, &stored);) {
        buffer text = { 0 };
        if (wide)
            buffer_from_utf16(&text, stored);
        else
            buffer_put(&text, stored.at, stored.left);
        put_item(l, id, buffer_text(&text));
        buffer_release(&l->bytes, &text);
    }
}

/* The list holds one value of a key, and not every key. If any tag does not fit, all the tags are left to be written as
 * ID3 too. */
static void put_tags(list *l, kept *k)
{
    bool all = !kept_next(k, CHUNK_PICTURE, NULL);
    for (int i = 0; i < k->n_tags; i++) {
        const char *id = tags_find(k->tags, i, k->tags[i].key) ? NULL : id_of(k->tags[i].key);
        if (id)
            put_item(l, id, k->tags[i].value);
        all &= id != NULL;
    }
    while (all && k->n_tags)
        kept_remove_tag(k, k->n_tags - 1);
}

/* Repeats in the INFO list the tags that are copied as an ID3 chunk, which many readers of WAV do not know. */
static void put_id3_tags(list *l, const kept *k)
{
    if (metadata_find(k->reader, CHUNK_RIFF, "fmt ") && !l->wide)
        return;
    for (const reader_chunk *frame = NULL; (frame = kept_next(k, CHUNK_ID3, frame));) {
        const gsig_tag *tag = frame->n_tags ? &k->reader->tags[frame->first_tag] : NULL;
        if (tag && id_of(tag->key) && !tags_find(k->reader->tags, frame->first_tag, tag->key))
            put_item(l, id_of(tag->key), tag->value);
    }
}

void info_write(buffer *b, kept *k, const form_style *style)
{
    list l = { .wide = style == &form_w64 };
    buffer_put(&l.bytes, "INFO", 4);
    for (const reader_chunk *chunk = NULL; (chunk = kept_next(k, CHUNK_RIFF, chunk));) {
        cursor items = chunk_cursor(chunk);
        const bool summary = !strcmp(chunk->id, W64_SUMMARY);
        if (summary ? cursor_take(&items, 4).left : !strcmp(chunk->id, "LIST") && cursor_skip(&items, "INFO", 4))
            copy_items(&l, items, summary);
    }
    put_id3_tags(&l, k);
    put_tags(&l, k);
    if (l.wide)
        buffer_set(&l.bytes, 0, l.count, 4);
    if (l.count)
        form_put(b, style, l.wide ? W64_SUMMARY : "LIST", l.bytes.data, l.bytes.size);
    buffer_release(b, &l.bytes);
}
