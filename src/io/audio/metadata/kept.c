#include "io/audio/metadata/kept.h"

#include "core/format.h"
#include "core/params/text.h"
#include "io/audio/metadata/schemes.h"
#include "io/recording/iso_time.h"
#include "io/source/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

int audio_channels(const writer *w)
{
    return w->format.channels * (dtype_is_complex(w->format.dtype) ? 2 : 1);
}

uint64_t kept_scale(uint64_t frames, double ratio, uint64_t most)
{
    return (uint64_t)fminl(roundl((long double)frames * ratio), (long double)most);
}

uint64_t kept_frame(const kept *k, double seconds, uint64_t most)
{
    return kept_scale(1, fmax(seconds * k->rate, 0), most);
}

const gsig_annotation *kept_annotation(const kept *k, int index)
{
    return k->writer->origin ? gsig_source_annotation(k->writer->origin, index) : NULL;
}

const char *key_of_name(const key_name *list, const char *name)
{
    while (list->name && strcasecmp(list->name, name) != 0)
        list++;
    return list->key;
}

const char *key_or_name(const key_name *list, const char *name)
{
    const char *key = key_of_name(list, name);
    return key ? key : name;
}

const char *name_of_key(const key_name *list, const char *key)
{
    while (list->name && strcasecmp(list->key, key) != 0)
        list++;
    return list->name;
}

int tags_stored_in(const reader_chunk *chunk)
{
    if (chunk->kind == CHUNK_CAF && !strcmp(chunk->id, "info"))
        return (int)MIN(cursor_number_at(chunk_cursor(chunk), 0, 4), INT32_MAX);
    return chunk->kind == CHUNK_COMMENT || (chunk->kind == CHUNK_ID3 && id3_has_text(chunk->id));
}

static bool is_loudness(const char *key)
{
    return !strncasecmp(key, "replaygain_", 11) || !strncasecmp(key, "r128_", 5) || !strcasecmp(key, "iTunNORM");
}

/* What the tag's value must be multiplied by: 1, unless it counts frames. */
static double ratio_of_tag(const kept *k, const char *key)
{
    static const char *const loops[] = { "loopstart", "looplength", "loopend", "loop_start", "loop_end" };
    for (int i = 0; i < COUNT(loops); i++)
        if (!strcasecmp(key, loops[i]))
            return k->stretch;
    return strcasecmp(key, "time_reference") ? 1 : k->rate_ratio;
}

static bool is_copied(const kept *k, const reader_chunk *chunk)
{
    if (!(k->kinds >> chunk->kind & 1) || chunk->obsolete)
        return false;
    /* RIFF chunks are corrected as they are copied. */
    for (int i = 0; chunk->kind != CHUNK_RIFF && i < chunk->n_tags; i++) {
        const char *key = k->reader->tags[chunk->first_tag + i].key;
        if ((k->filtered && is_loudness(key)) || ratio_of_tag(k, key) != 1)
            return false;
    }
    return true;
}

const reader_chunk *kept_next(const kept *k, chunk_kind kind, const reader_chunk *previous)
{
    for (ptrdiff_t i = previous ? previous - k->reader->chunks + 1 : 0; i < k->reader->n_chunks; i++)
        if (k->reader->chunks[i].kind == kind && is_copied(k, &k->reader->chunks[i]))
            return &k->reader->chunks[i];
    return NULL;
}

static void add_tag(kept *k, const char *key, const char *value)
{
    gsig_tag *more = grow(k->tags, k->n_tags, sizeof(*more));
    const char *copy = more ? strdup(value) : NULL;
    k->tags = more ? more : k->tags;
    k->failed |= !copy;
    if (copy)
        k->tags[k->n_tags++] = (gsig_tag){ key, copy };
}

void kept_remove_tag(kept *k, int index)
{
    free((char *)k->tags[index].value);
    memmove(k->tags + index, k->tags + index + 1, (size_t)(--k->n_tags - index) * sizeof(*k->tags));
}

static void add_corrected_tag(kept *k, const gsig_tag *tag)
{
    char number[24], *end;
    const uint64_t frames = strtoull(tag->value, &end, 10);
    const double ratio = *end ? 1 : ratio_of_tag(k, tag->key);
    snprintf(number, sizeof(number), "%" PRIu64, kept_scale(frames, ratio, INT64_MAX));
    if (!k->filtered || !is_loudness(tag->key))
        add_tag(k, tag->key, ratio == 1 ? tag->value : number);
}

/* Adds the tags that no copied chunk holds. The chunks are in the same order as their tags. */
static void add_uncopied_tags(kept *k)
{
    const reader *r = k->reader;
    int next = 0;
    for (int c = 0; c <= r->n_chunks; c++) {
        const reader_chunk *chunk = c < r->n_chunks ? &r->chunks[c] : NULL;
        if (chunk && !(chunk->n_tags && is_copied(k, chunk)))
            continue;
        for (; next < (chunk ? chunk->first_tag : r->n_tags); next++)
            add_corrected_tag(k, &r->tags[next]);
        next += chunk ? chunk->n_tags : 0;
    }
}

static void add_chunk_as_tag(kept *k, const char *id, const char *key,
                             void (*update)(buffer *, const kept *, const char *))
{
    const reader_chunk *chunk = metadata_find(k->reader, CHUNK_RIFF, id);
    if (!chunk)
        return;
    buffer text = { 0 };
    update(&text, k, (const char *)chunk->data);
    char *utf8 = text_copy_lines(buffer_text(&text));
    if (utf8)
        add_tag(k, key, utf8);
    k->failed |= text.failed || !utf8;
    free(utf8);
    free(text.data);
}

/* For containers other than WAV: adds as tags what WAV would keep in chunks. */
static void add_tags_for_chunks(kept *k)
{
    const reader *r = k->reader;
    char time[ISO_TIME_SIZE];
    if (isnan(start_time_of_tags(r->tags, r->n_tags)) && iso_time_print(k->start, time)) {
        add_tag(k, "creation_time", time);
        *strchr(time, '.') = 0;
        if (!tags_find(r->tags, r->n_tags, "date"))
            add_tag(k, "date", time);
    }
    if (dtype_is_complex(k->writer->format.dtype)) {
        char hertz[40] = "unknown";
        if (isfinite(auxi_center(k)))
            text_from_real(auxi_center(k), hertz, sizeof(hertz));
        add_tag(k, IQ_KEY, hertz);
    }
    add_chunk_as_tag(k, "iXML", IXML_KEY, ixml_update);
    add_chunk_as_tag(k, "guan", GUANO_KEY, guano_update);
}

static void describe_change(kept *k)
{
    const writer *w = k->writer;
    const gsig_source_info *info = gsig_source_describe(w->origin);
    k->reader = source_whole_reader(w->origin);
    k->stretch = k->rate / gsig_source_format(w->origin)->rate;
    k->rate_ratio = info->file_rate > 0 ? k->rate / info->file_rate : 1;
    k->start = info->start_time;
    k->shift = output_processing(w->output)->shift;
    k->filtered = !output_processing(w->output)->copies;
    k->same_channels = w->like && w->format.channels == source_all_channels(w->like).format.channels;
}

gsig_status kept_write(buffer *b, const writer *w, double rate, unsigned kinds, kept_writer *write)
{
    static const reader none;
    kept k = { .writer = w,
               .reader = &none,
               .kinds = kinds | 1U << CHUNK_PICTURE,
               .rate = rate,
               .stretch = 1,
               .rate_ratio = 1,
               .start = NAN };
    if (w->origin)
        describe_change(&k);
    add_uncopied_tags(&k);
    if (!(kinds >> CHUNK_RIFF & 1))
        add_tags_for_chunks(&k);
    write(b, &k);
    for (int i = 0; i < k.n_tags; i++)
        free((char *)k.tags[i].value);
    free(k.tags);
    return k.failed || b->failed ? fail_memory() : GSIG_OK;
}
