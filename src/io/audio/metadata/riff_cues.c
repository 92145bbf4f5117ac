/* The chunks of WAV that hold positions: cues with their labels and lengths, a sampler's loops, playlists and timers.
 */
#include "io/audio/metadata/schemes.h"
#include "io/source/source.h"

#include <math.h>

enum { CUE_SIZE = 24, CUE_OFFSET = 20 };
enum { SMPL_PERIOD = 8, SMPL_NOTE = 12, SMPL_FRACTION = 16, SMPL_COUNT = 28, SMPL_LOOPS = 36 };
enum { LOOP_SIZE = 24, LOOP_TYPE = 4, LOOP_FIRST = 8, LOOP_LAST = 12 };

typedef struct cue {
    uint32_t id, frame, frames;
    cursor label, note;
} cue;

static int compare_cues(const void *left, const void *right)
{
    const cue *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void apply_labels(cue *cues, size_t count, cursor list)
{
    char id[5];
    for (cursor item; form_take(&list, id, &item);) {
        cue *c = bsearch(&(cue){ .id = (uint32_t)cursor_number(&item, 4) }, cues, count, sizeof(*cues), compare_cues);
        if (c && !strcmp(id, "ltxt")) {
            c->frames = (uint32_t)cursor_number(&item, 4);
            cursor_take(&item, 12);
        }
        const cursor text = cursor_text(&item, 1);
        if (c && text.left && strcmp(id, "file") != 0)
            *(strcmp(id, "labl") ? &c->note : &c->label) = text;
    }
}

gsig_status cues_interpret(reader *r, const reader_chunk *chunk)
{
    cursor c = chunk_cursor(chunk);
    const uint64_t declared = cursor_number(&c, 4);
    const size_t count = MIN(declared, c.left / CUE_SIZE);
    cue *cues = calloc(count + 1, sizeof(*cues));
    if (!cues)
        return fail_memory();
    for (size_t i = 0; i < count; i++) {
        const cursor point = cursor_take(&c, CUE_SIZE);
        cues[i] = (cue){ .id = (uint32_t)cursor_number_at(point, 0, 4),
                         .frame = (uint32_t)cursor_number_at(point, CUE_OFFSET, 4) };
    }
    qsort(cues, count, sizeof(*cues), compare_cues);
    for (int i = 0; i < r->n_chunks; i++) {
        cursor list = chunk_cursor(&r->chunks[i]);
        if (!strcasecmp(r->chunks[i].id, "LIST") && cursor_skip(&list, "adtl", 4))
            apply_labels(cues, count, list);
    }

    gsig_status status = GSIG_OK;
    for (const cue *each = cues; !status && each < cues + count; each++)
        status = metadata_mark(r, -1, each->frame, each->frames, each->label.left ? each->label : each->note);
    free(cues);
    return status;
}

static void put_labels(buffer *b, const kept *k, int count, const form_style *style)
{
    buffer list = { 0 };
    buffer_put(&list, "adtl", 4);
    for (int i = 0; i < count; i++) {
        const char *text = kept_annotation(k, i)->text;
        if (!*text)
            continue;
        const size_t body = form_begin(&list, &form_riff, "labl");
        buffer_number(&list, (uint64_t)i + 1, 4);
        buffer_put(&list, text, strlen(text) + 1);
        form_end(&list, &form_riff, body);
    }
    for (int i = 0; i < count; i++) {
        const gsig_annotation *a = kept_annotation(k, i);
        if (!(a->duration > 0))
            continue;
        form_put_header(&list, &form_riff, "ltxt", 20);
        buffer_number(&list, (uint64_t)i + 1, 4);
        buffer_number(&list, MAX(kept_frame(k, a->duration + fmin(a->onset, 0), UINT32_MAX), 1), 4);
        buffer_field(&list, "rgn ", 12);
    }
    if (list.size > 4)
        form_put(b, style, "LIST", list.data, list.size);
    buffer_release(b, &list);
}

void cues_write(buffer *b, const kept *k, const form_style *style)
{
    if (!kept_annotation(k, 0))
        return;
    const size_t body = form_begin(b, style, "cue ");
    buffer_number(b, 0, 4);
    int count = 0;
    for (const gsig_annotation *a; (a = kept_annotation(k, count));) {
        const uint64_t frame = kept_frame(k, a->onset, UINT32_MAX);
        if (frame == UINT32_MAX)
            source_warn(k->writer->origin,
                        "WAV's cues end at frame 2^32, so later ones are put there; .caf has no limit");
        buffer_number(b, (uint64_t)++count, 4);
        buffer_number(b, frame, 4);
        buffer_field(b, "data", 12);
        buffer_number(b, frame, 4);
    }
    buffer_set(b, body, (uint64_t)count, 4);
    form_end(b, style, body);
    put_labels(b, k, count, style);
}

static uint64_t field(const buffer *b, size_t offset)
{
    return cursor_number_at(buffer_cursor(b), offset, 4);
}

/* Scales a 32-bit field in each of `count` records, as far as the buffer goes. `last` is for the last frame of a
 * stretch, which stays just before the frame that follows it. */
static void rescale(buffer *b, size_t offset, size_t stride, uint64_t count, double ratio, bool last)
{
    for (; count && offset + 4 <= b->size; count--, offset += stride) {
        const uint64_t scaled = kept_scale(field(b, offset) + last, ratio, UINT32_MAX);
        if (field(b, offset) != UINT32_MAX)
            buffer_set(b, offset, MAX(scaled, last) - last, 4);
    }
}

static void rescale_lengths(buffer *b, size_t body, double ratio)
{
    cursor list = buffer_cursor(b);
    cursor_take(&list, body);
    char id[5];
    if (!cursor_skip(&list, "adtl", 4))
        return;
    for (cursor item; form_take(&list, id, &item);)
        rescale(b, (size_t)(item.at - b->data) + 4, 0, item.left >= 8 && !strcmp(id, "ltxt"), ratio, false);
}

void cues_rescale(buffer *b, size_t body, const char *id, const kept *k)
{
    enum { CART_TIMERS = 684, N_CART_TIMERS = 8 };
    if (!strcmp(id, "smpl") && k->rate_ratio != 1)
        buffer_set(b, body + SMPL_PERIOD, (uint64_t)(1e9 / k->rate), 4);
    if (k->stretch == 1)
        return;
    if (!strcmp(id, "cue ")) {
        rescale(b, body + 8, CUE_SIZE, field(b, body), k->stretch, false);
        rescale(b, body + 4 + CUE_OFFSET, CUE_SIZE, field(b, body), k->stretch, false);
    } else if (!strcmp(id, "smpl")) {
        rescale(b, body + SMPL_LOOPS + LOOP_FIRST, LOOP_SIZE, field(b, body + SMPL_COUNT), k->stretch, false);
        rescale(b, body + SMPL_LOOPS + LOOP_LAST, LOOP_SIZE, field(b, body + SMPL_COUNT), k->stretch, true);
    } else if (!strcmp(id, "plst")) {
        rescale(b, body + 8, 12, field(b, body), k->stretch, false);
    } else if (!strcmp(id, "cart")) {
        rescale(b, body + CART_TIMERS + 4, 8, N_CART_TIMERS, k->stretch, false);
    } else if (!strcasecmp(id, "LIST")) {
        rescale_lengths(b, body, k->stretch);
    }
}

gsig_status sampler_attach(reader *r, const sampler *s)
{
    const double pitch = fmax(s->note + s->cents / 100, 0);
    buffer b = { 0 };
    buffer_put(&b, NULL, SMPL_LOOPS);
    buffer_set(&b, SMPL_PERIOD, r->format.rate >= 1 ? (uint64_t)(1e9 / r->format.rate) : 0, 4);
    buffer_set(&b, SMPL_NOTE, (uint64_t)pitch, 4);
    buffer_set(&b, SMPL_FRACTION, (uint64_t)((pitch - floor(pitch)) * 0x1p32), 4);
    buffer_set(&b, SMPL_COUNT, (uint64_t)s->n_loops, 4);
    for (int i = 0; i < s->n_loops; i++) {
        buffer_number(&b, 0, 4);
        buffer_number(&b, s->loops[i].mode, 4);
        buffer_number(&b, s->loops[i].begin, 4);
        buffer_number(&b, MAX(s->loops[i].end, 1) - 1, 4);
        buffer_put(&b, NULL, 8);
    }
    return buffer_close(&b, metadata_attach(r, CHUNK_RIFF, "smpl", buffer_cursor(&b)));
}

sampler sampler_kept(const kept *k)
{
    const reader_chunk *chunk = metadata_find(k->reader, CHUNK_RIFF, "smpl");
    if (!chunk)
        return (sampler){ 0 };
    cursor c = chunk_cursor(chunk);
    const cursor head = cursor_take(&c, SMPL_LOOPS);
    sampler s = { .present = true,
                  .note = (int)(cursor_number_at(head, SMPL_NOTE, 4) & 127),
                  .cents = (double)cursor_number_at(head, SMPL_FRACTION, 4) * 100 / 0x1p32,
                  .n_loops = (int)MIN(MIN(cursor_number_at(head, SMPL_COUNT, 4), c.left / LOOP_SIZE), MAX_LOOPS) };
    for (int i = 0; i < s.n_loops; i++) {
        const cursor loop = cursor_take(&c, LOOP_SIZE);
        s.loops[i] = (struct loop){ cursor_number_at(loop, LOOP_TYPE, 4) % 3,
                                    kept_scale(cursor_number_at(loop, LOOP_FIRST, 4), k->stretch, UINT32_MAX),
                                    kept_scale(cursor_number_at(loop, LOOP_LAST, 4) + 1, k->stretch, UINT32_MAX) };
    }
    return s;
}
