/* The metadata chunks of CAF. Markers, regions and their names are written anew. */
#include "io/audio/metadata/schemes.h"

#include <math.h>

enum { MARKER_SIZE = 28, STRING_ENTRY = 12 };
enum { LOOPS = 1, PLAYS_FORWARD = 2, PLAYS_BACKWARD = 4 }; /* a region's flags */

static const key_name apple_names[] = {
    { "comments", "comment" },   { "track number", "track" }, { "tracknumber", "track" },
    { "recorded date", "date" }, { "year", "date" },          { 0 },
};

typedef struct marker {
    double frame;
    uint32_t name; /* the id of a string */
} marker;

static marker take_marker(cursor *c)
{
    const cursor stored = cursor_take(c, MARKER_SIZE);
    const uint64_t bits = cursor_number_at(stored, 4, 8);
    marker m = { .name = (uint32_t)cursor_number_at(stored, 12, 4) };
    memcpy(&m.frame, &bits, sizeof(m.frame));
    return m;
}

/* Looks up a string by id. Ids usually count from 1, which spares a search. */
static cursor string_of(const reader *r, uint32_t id)
{
    enum { MOST_SEARCHED = 4096 };
    const reader_chunk *chunk = metadata_find(r, CHUNK_CAF, "strg");
    cursor strings = chunk ? chunk_cursor(chunk) : cursor_of("");
    const cursor entries = cursor_take(&strings, STRING_ENTRY * cursor_number(&strings, 4));
    const size_t count = entries.left / STRING_ENTRY;
    for (size_t i = 0; i < MIN(count, MOST_SEARCHED); i++) {
        const size_t entry = (i + id + count - 1) % count * STRING_ENTRY;
        if (cursor_number_at(entries, entry, 4) == id) {
            cursor_take(&strings, cursor_number_at(entries, entry + 4, 8));
            return cursor_text(&strings, 1);
        }
    }
    return cursor_of("");
}

static gsig_status interpret_markers(reader *r, cursor c)
{
    cursor_take(&c, 4);
    for (uint64_t count = cursor_number(&c, 4); count && c.left >= MARKER_SIZE; count--) {
        const marker m = take_marker(&c);
        TRY(metadata_mark(r, -1, m.frame, 0, string_of(r, m.name)));
    }
    return GSIG_OK;
}

static gsig_status interpret_regions(reader *r, cursor c)
{
    sampler s = { .note = 60 };
    cursor_take(&c, 4);
    for (uint64_t count = cursor_number(&c, 4); count && c.left; count--) {
        const uint64_t flags = cursor_number_at(cursor_take(&c, 8), 4, 4);
        cursor markers = cursor_take(&c, MARKER_SIZE * cursor_number(&c, 4));
        if (!markers.left)
            continue;
        const marker first = take_marker(&markers);
        double end = first.frame;
        while (markers.left)
            end = fmax(end, take_marker(&markers).frame);
        if (flags & LOOPS && s.n_loops < MAX_LOOPS && first.frame >= 0 && end <= UINT32_MAX)
            s.loops[s.n_loops++] = (struct loop){ !(flags & PLAYS_BACKWARD) ? LOOP_FORWARD
                                                  : flags & PLAYS_FORWARD   ? LOOP_ALTERNATING
                                                                            : LOOP_BACKWARD,
                                                  (uint64_t)first.frame, (uint64_t)end };
        else
            TRY(metadata_mark(r, -1, first.frame, end - first.frame, string_of(r, first.name)));
    }
    return s.n_loops ? sampler_attach(r, &s) : GSIG_OK;
}

/* Each text ends with a NUL, as the chunk does. */
static gsig_status interpret_info(reader *r, cursor c)
{
    for (uint64_t count = cursor_number(&c, 4); count && c.left; count--) {
        const char *name = (const char *)cursor_text(&c, 1).at;
        TRY(metadata_tag(r, key_or_name(apple_names, name), cursor_text(&c, 1)));
    }
    return GSIG_OK;
}

gsig_status caf_interpret(reader *r, const reader_chunk *chunk, channel_order *order)
{
    const cursor body = chunk_cursor(chunk);
    if (!strcmp(chunk->id, "chan"))
        r->speakers = speakers_of_core_audio(body, r->format.channels, order);
    if (!strcmp(chunk->id, "info"))
        return interpret_info(r, body);
    if (!strcmp(chunk->id, "mark"))
        return interpret_markers(r, body);
    return strcmp(chunk->id, "regn") ? GSIG_OK : interpret_regions(r, body);
}

static void put_marker(buffer *b, const char type[4], uint64_t frame, int name)
{
    uint64_t bits;
    memcpy(&bits, &(double){ (double)frame }, sizeof(bits));
    buffer_put(b, type, 4);
    buffer_number(b, bits, 8);
    buffer_number(b, (uint64_t)name, 4);
    buffer_number(b, UINT64_MAX, 8); /* no SMPTE time */
    buffer_number(b, 0, 4);          /* all channels */
}

/* A chunk of markers or of regions. */
typedef struct list {
    buffer items;
    uint64_t count;
} list;

static void add_region(list *l, unsigned flags, uint64_t begin, uint64_t end, int name)
{
    buffer_number(&l->items, ++l->count, 4);
    buffer_number(&l->items, flags, 4);
    buffer_number(&l->items, 2, 4);
    put_marker(&l->items, "rbeg", begin, name);
    put_marker(&l->items, "rend", end, name);
}

static void put_list(buffer *b, const char *id, list *l)
{
    if (!l->count)
        return;
    const size_t body = form_begin(b, &form_caf, id);
    buffer_number(b, 0, 4); /* no SMPTE time */
    buffer_number(b, l->count, 4);
    buffer_absorb(b, &l->items);
    form_end(b, &form_caf, body);
}

static void put_strings(buffer *b, const kept *k, int count)
{
    const size_t body = form_begin(b, &form_caf, "strg");
    buffer_number(b, (uint64_t)count, 4);
    for (size_t i = 0, offset = 0; i < (size_t)count; offset += strlen(kept_annotation(k, (int)i++)->text) + 1) {
        buffer_number(b, i + 1, 4);
        buffer_number(b, offset, 8);
    }
    for (int i = 0; i < count; i++)
        buffer_put(b, kept_annotation(k, i)->text, strlen(kept_annotation(k, i)->text) + 1);
    form_end(b, &form_caf, body);
}

static void put_positions(buffer *b, const kept *k)
{
    static const unsigned flags[] = { [LOOP_FORWARD] = LOOPS | PLAYS_FORWARD,
                                      [LOOP_ALTERNATING] = LOOPS | PLAYS_FORWARD | PLAYS_BACKWARD,
                                      [LOOP_BACKWARD] = LOOPS | PLAYS_BACKWARD };
    list markers = { .items.big_endian = true }, regions = markers;
    int count = 0;
    for (const gsig_annotation *a; (a = kept_annotation(k, count)); count++) {
        const uint64_t begin = kept_frame(k, a->onset, INT64_MAX);
        if (a->duration > 0)
            add_region(&regions, 0, begin, kept_frame(k, a->onset + a->duration, INT64_MAX), count + 1);
        else
            put_marker(&markers.items, "\0\0\0", begin, count + 1);
        markers.count += !(a->duration > 0);
    }
    const sampler s = sampler_kept(k);
    for (int i = 0; i < s.n_loops; i++)
        add_region(&regions, flags[s.loops[i].mode], s.loops[i].begin, s.loops[i].end, 0);
    if (count)
        put_strings(b, k, count);
    put_list(b, "mark", &markers);
    put_list(b, "regn", &regions);
}

/* The keys are FFmpeg's, as in the files that FFmpeg writes. */
static void put_info(buffer *b, const kept *k)
{
    const size_t body = form_begin(b, &form_caf, "info");
    buffer_number(b, (uint64_t)k->n_tags, 4);
    for (int i = 0; i < k->n_tags; i++)
        buffer_print(b, "%s%c%s%c", k->tags[i].key, 0, k->tags[i].value, 0);
    form_end(b, &form_caf, body);
}

void caf_write(buffer *b, kept *k)
{
    if (speakers_are_special(writer_speakers(k->writer), audio_channels(k->writer))) {
        const size_t body = form_begin(b, &form_caf, "chan");
        speakers_put_core_audio(b, writer_speakers(k->writer));
        form_end(b, &form_caf, body);
    }
    for (const reader_chunk *chunk = NULL; (chunk = kept_next(k, CHUNK_CAF, chunk));)
        if (!strstr("chan mark regn strg inst", chunk->id))
            form_put(b, &form_caf, chunk->id, chunk->data, chunk->size);
    if (k->n_tags)
        put_info(b, k);
    put_positions(b, k);
}
