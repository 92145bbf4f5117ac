/* The metadata chunks of AIFF. Markers and loops are written anew, and tags go into an ID3 chunk too, as in iTunes. */
#include "io/audio/metadata/schemes.h"

#include <math.h>

#define MAX_MARKERS 32767
#define MAX_NAME    255

enum { INST_LOOPS = 8, N_INST_LOOPS = 2 };

static const key_name names[] = {
    { "NAME", "title" }, { "AUTH", "artist" }, { "(c) ", "copyright" }, { "ANNO", "comment" }, { 0 },
};

/* Sets each loop start or end that refers to this marker. Returns whether any does. */
static bool place_in_loops(sampler *s, cursor inst, uint64_t id, uint64_t frame)
{
    bool placed = false;
    cursor_take(&inst, INST_LOOPS);
    s->n_loops = 0;
    for (int i = 0; i < N_INST_LOOPS; i++) {
        const uint64_t mode = cursor_number(&inst, 2), begin = cursor_number(&inst, 2), end = cursor_number(&inst, 2);
        if (!mode)
            continue;
        struct loop *loop = &s->loops[s->n_loops++];
        loop->mode = mode == 2 ? LOOP_ALTERNATING : LOOP_FORWARD;
        loop->begin = id == begin ? frame : loop->begin;
        loop->end = id == end ? frame : loop->end;
        placed |= id == begin || id == end;
    }
    return placed;
}

static gsig_status interpret_markers(reader *r, cursor c)
{
    const reader_chunk *found = metadata_find(r, CHUNK_AIFF, "INST");
    const cursor inst = found ? chunk_cursor(found) : cursor_of("");
    sampler s = { .note = (int)cursor_number_at(inst, 0, 1), .cents = -(int8_t)cursor_number_at(inst, 1, 1) };
    const int chapters = r->n_annotations;
    int marked = 0;
    for (uint64_t count = cursor_number(&c, 2); count && c.left >= 7; count--) {
        const uint64_t id = cursor_number(&c, 2), frame = cursor_number(&c, 4), length = cursor_number(&c, 1);
        const cursor name = cursor_take(&c, length);
        cursor_take(&c, !(length % 2));
        if (!place_in_loops(&s, inst, id, frame))
            TRY(metadata_mark(r, marked < chapters ? marked++ : -1, (double)frame, 0, name));
    }
    return found ? sampler_attach(r, &s) : GSIG_OK;
}

static gsig_status interpret_comments(reader *r, cursor c)
{
    for (uint64_t count = cursor_number(&c, 2); count && c.left; count--) {
        cursor_take(&c, 6); /* a time, and a marker */
        const uint64_t length = cursor_number(&c, 2);
        TRY(metadata_tag(r, "comment", cursor_take(&c, length)));
        cursor_take(&c, length % 2);
    }
    return GSIG_OK;
}

gsig_status aiff_interpret(reader *r, const reader_chunk *chunk, channel_order *order)
{
    const cursor body = chunk_cursor(chunk);
    const char *key = key_of_name(names, chunk->id);
    if (key)
        return metadata_tag(r, key, body);
    if (!strcmp(chunk->id, "COMT"))
        return interpret_comments(r, body);
    if (!strcmp(chunk->id, "iXML"))
        return metadata_tag(r, IXML_KEY, body);
    if (!strcmp(chunk->id, "CHAN"))
        r->speakers = speakers_of_core_audio(body, r->format.channels, order);
    return GSIG_OK;
}

gsig_status aiff_interpret_markers(reader *r)
{
    const reader_chunk *markers = metadata_find(r, CHUNK_AIFF, "MARK");
    return interpret_markers(r, markers ? chunk_cursor(markers) : cursor_of(""));
}

static void put_marker(buffer *b, int id, uint64_t frame, const char *name)
{
    const size_t length = strnlen(name, MAX_NAME);
    buffer_number(b, (uint64_t)id, 2);
    buffer_number(b, frame, 4);
    buffer_number(b, length, 1);
    buffer_field(b, name, length);
    buffer_put(b, NULL, !(length % 2));
}

/* The loops' starts and ends are written as the first markers. */
static void put_markers(buffer *b, const kept *k, const sampler *s)
{
    if (!s->n_loops && !kept_annotation(k, 0))
        return;
    const size_t body = form_begin(b, &form_aiff, "MARK");
    buffer_number(b, 0, 2);
    int count = 0;
    for (int i = 0; i < s->n_loops; i++) {
        put_marker(b, ++count, s->loops[i].begin, "beg loop");
        put_marker(b, ++count, s->loops[i].end, "end loop");
    }
    for (const gsig_annotation *a; count < MAX_MARKERS && (a = kept_annotation(k, count - 2 * s->n_loops));)
        put_marker(b, ++count, kept_frame(k, a->onset, UINT32_MAX), a->text);
    buffer_set(b, body, (uint64_t)count, 2);
    form_end(b, &form_aiff, body);
}

static void put_instrument(buffer *b, const kept *k, const sampler *s)
{
    const reader_chunk *own = metadata_find(k->reader, CHUNK_AIFF, "INST");
    const int note = MIN(s->note + (s->cents > 50), 127);
    const uint8_t whole_keyboard[INST_LOOPS] = {
        (uint8_t)note, (uint8_t)lround(100 * (note - s->note) - s->cents), 0, 127, 1, 127
    };
    const size_t body = form_begin(b, &form_aiff, "INST");
    buffer_put(b, own && own->size >= INST_LOOPS ? own->data : whole_keyboard, INST_LOOPS);
    for (int i = 0; i < N_INST_LOOPS; i++) {
        const bool used = i < s->n_loops;
        buffer_number(b, !used ? 0 : s->loops[i].mode == LOOP_ALTERNATING ? 2 : 1, 2);
        buffer_number(b, used ? 2 * (uint64_t)i + 1 : 0, 2);
        buffer_number(b, used ? 2 * (uint64_t)i + 2 : 0, 2);
    }
    form_end(b, &form_aiff, body);
}

static bool is_replaced(const reader_chunk *chunk)
{
    cursor body = chunk_cursor(chunk);
    return !strcmp(chunk->id, "MARK") || !strcmp(chunk->id, "INST") || !strcmp(chunk->id, "CHAN") ||
           !strcmp(chunk->id, "iXML") ||
           (!strcmp(chunk->id, "APPL") && cursor_skip(&body, "m3ga", 4)) || /* libsndfile's name for the software */
           (!strcmp(chunk->id, "COMT") && !chunk->n_tags);
}

void aiff_write(buffer *b, kept *k)
{
    if (speakers_are_special(writer_speakers(k->writer), audio_channels(k->writer))) {
        const size_t body = form_begin(b, &form_aiff, "CHAN");
        speakers_put_core_audio(b, writer_speakers(k->writer));
        form_end(b, &form_aiff, body);
    }
    for (const reader_chunk *chunk = NULL; (chunk = kept_next(k, CHUNK_AIFF, chunk));)
        if (!is_replaced(chunk))
            form_put(b, &form_aiff, chunk->id, chunk->data, chunk->size);
    for (const key_name *each = names; each->name; each++) {
        const char *text = tags_find(k->tags, k->n_tags, each->key);
        if (text && !metadata_find(k->reader, CHUNK_AIFF, each->name))
            form_put(b, &form_aiff, each->name, text, strlen(text));
    }

    sampler s = sampler_kept(k);
    s.n_loops = MIN(s.n_loops, N_INST_LOOPS);
    put_markers(b, k, &s);
    if (s.present)
        put_instrument(b, k, &s);
    id3_write_chunk(b, k, true, &form_aiff); /* a marker has no duration, but a chapter has */
}
