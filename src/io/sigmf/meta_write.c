/* An output's metadata: the input's, with whatever the chain has made untrue corrected or removed. */
#include "io/recording/iso_time.h"
#include "io/sigmf/json.h"
#include "io/sigmf/meta.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define VERSION   "1.2.0"
#define MAX_HERTZ 1e12 /* the limit in SigMF's schema */

typedef struct change {
    double from, to;     /* the input's and the output's rates */
    int64_t first_index; /* the index of the input's first frame */
    double shift;        /* hertz added to every frequency */
    bool tuned;          /* annotations' frequencies are absolute radio frequencies, which a shift does not change */
    bool failed;         /* memory ran out */
} change;

typedef struct entry {
    json_t *object;
    int64_t start;
    size_t place;
} entry;

/* Sets a key, and takes ownership of `value`. */
static void put(change *c, json_t *object, const char *key, json_t *value)
{
    c->failed |= json_object_set_new(object, key, value) != 0;
}

static void add_hertz(change *c, json_t *object, const char *key, double hertz)
{
    const json_t *value = json_object_get(object, key);
    if (hertz != 0 && json_is_number(value))
        put(c, object, key, json_real(json_number_value(value) + hertz));
}

static int64_t scale(const change *c, int64_t count, long double (*to_whole)(long double))
{
    return c->from == c->to ? count : (int64_t)fminl(to_whole((long double)count * c->to / c->from), 0x1p61L);
}

/* Scales a sample index so that the data's first frame stays the first. */
static int64_t scale_index(const change *c, int64_t index, long double (*to_whole)(long double))
{
    const int64_t base = MIN(index, c->first_index);
    return scale(c, base, floorl) + scale(c, index - base, to_whole);
}

static void update_capture(change *c, json_t *capture)
{
    json_object_del(capture, "core:header_bytes");
    put(c, capture, "core:sample_start",
        json_integer(scale_index(c, sigmf_count(capture, "core:sample_start"), floorl)));
    if (json_object_get(capture, "core:global_index"))
        put(c, capture, "core:global_index",
            json_integer(scale_index(c, sigmf_count(capture, "core:global_index"), floorl)));
    c->tuned |= json_is_number(json_object_get(capture, "core:frequency"));
    add_hertz(c, capture, "core:frequency", -c->shift);
}

/* An annotation is rounded outward to whole frames, so that none vanishes. */
static void update_annotation(change *c, json_t *annotation)
{
    const int64_t start = sigmf_count(annotation, "core:sample_start"),
                  count = sigmf_count(annotation, "core:sample_count");
    const int64_t scaled = scale_index(c, start, floorl);
    put(c, annotation, "core:sample_start", json_integer(scaled));
    if (count)
        put(c, annotation, "core:sample_count", json_integer(scale_index(c, start + count, ceill) - scaled));
    add_hertz(c, annotation, "core:freq_lower_edge", c->tuned ? 0 : c->shift);
    add_hertz(c, annotation, "core:freq_upper_edge", c->tuned ? 0 : c->shift);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->place > b->place ? 1 : -1;
}

/* SigMF requires the list to exist and to be sorted, which not every input obeys. */
static void update_list(change *c, json_t *meta, const char *name, void (*update)(change *, json_t *))
{
    const json_t *list = json_object_get(meta, name);
    const size_t count = json_array_size(list);
    entry *entries = malloc((count + 1) * sizeof(*entries));
    if (!entries) {
        c->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){ json_array_get(list, i), sigmf_count(json_array_get(list, i), "core:sample_start"), i };
    qsort(entries, count, sizeof(*entries), compare_entries);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++) {
        update(c, entries[i].object);
        c->failed |= json_array_append(sorted, entries[i].object) != 0;
    }
    put(c, meta, name, sorted);
    free(entries);
}

static void update_global(change *c, json_t *global, const writer *w, element e)
{
    static const char *const stale[] = { "core:sha512",   "core:dataset",  "core:trailing_bytes", "core:metadata_only",
                                         "core:data_doi", "core:meta_doi", "core:collection",     "core:sample_rate" };
    for (int i = 0; i < COUNT(stale); i++)
        json_object_del(global, stale[i]);
    put(c, global, "core:datatype",
        json_sprintf("%c%c%d%s", e.is_complex ? 'c' : 'r', e.kind, 8 * e.width,
                     e.width == 1   ? ""
                     : e.big_endian ? "_be"
                                    : "_le"));
    if (!json_is_string(json_object_get(global, "core:version")))
        put(c, global, "core:version", json_string(VERSION));
    put(c, global, "core:num_channels", json_integer(w->format.channels));
    if (writer_has_rate(w))
        put(c, global, "core:sample_rate", json_real(w->format.rate));
    if (json_object_get(global, "core:offset"))
        put(c, global, "core:offset", json_integer(scale(c, sigmf_count(global, "core:offset"), floorl)));
}

static void put_time(change *c, json_t *capture, double time)
{
    char text[ISO_TIME_SIZE];
    if (iso_time_print(time, text))
        put(c, capture, "core:datetime", json_string(text));
}

static const char *find_tag(const gsig_source *source, const sigmf_field *field)
{
    const gsig_tag *tag;
    for (int choice = 0; choice < COUNT(field->tags) && field->tags[choice]; choice++)
        for (int i = 0; (tag = gsig_source_tag(source, i)); i++)
            if (!strcasecmp(tag->key, field->tags[choice]))
                return tag->value;
    return NULL;
}

static json_t *make_global(change *c, const gsig_source *source)
{
    json_t *global = json_object();
    for (const sigmf_field *field = sigmf_fields; source && field->key; field++)
        if (find_tag(source, field))
            put(c, global, field->key, json_string(find_tag(source, field)));
    return global;
}

static json_int_t nearest_frame(double seconds, double rate)
{
    return llround(fmin(fmax(seconds * rate, 0), 0x1p61));
}

/* An instant has a count of 0, since an annotation with no count would last to the end. */
static json_t *make_annotations(change *c, const gsig_source *source)
{
    json_t *list = json_array();
    const gsig_annotation *note;
    for (int i = 0; source && (note = gsig_source_annotation(source, i)); i++) {
        const json_int_t start = nearest_frame(note->onset, c->to);
        const json_int_t count = MAX(nearest_frame(note->onset + note->duration, c->to) - start, note->duration > 0);
        json_t *annotation = json_pack("{s:I, s:I}", "core:sample_start", start, "core:sample_count", count);
        if (*note->text)
            put(c, annotation, "core:label", json_string(note->text));
        c->failed |= json_array_append_new(list, annotation) != 0;
    }
    return list;
}

/* Makes new metadata for an input that is not SigMF, or that was split into bands, which have no single centre
 * frequency. */
static json_t *make_meta(change *c, const writer *w)
{
    const gsig_source_info *info = w->origin ? gsig_source_describe(w->origin) : NULL;
    json_t *capture = json_pack("{s:i}", "core:sample_start", 0);
    if (info && w->like && isfinite(info->center_frequency))
        put(c, capture, "core:frequency", json_real(info->center_frequency));
    if (info)
        put_time(c, capture, info->start_time);
    return json_pack("{s:o, s:[o], s:o}", "global", make_global(c, w->origin), "captures", capture, "annotations",
                     make_annotations(c, w->origin));
}

gsig_status sigmf_meta_print(const writer *w, element type, char **text)
{
    if (w->format.rate > MAX_HERTZ)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a rate of %g Hz; SigMF's is at most %g", w->name, w->format.rate,
                    MAX_HERTZ);
    const json_t *own = sigmf_meta_of(w->like);
    change c = { .from = own ? gsig_source_format(w->like)->rate : w->format.rate,
                 .to = w->format.rate,
                 .first_index = sigmf_first_index(own),
                 .shift = output_processing(w->output)->shift };

    json_t *meta = own ? json_deep_copy(own) : make_meta(&c, w);
    update_global(&c, json_object_get(meta, "global"), w, type);
    update_list(&c, meta, "captures", update_capture);
    update_list(&c, meta, "annotations", update_annotation);
    *text = c.failed ? NULL : sigmf_json_print(meta);
    json_decref(meta);
    return *text ? GSIG_OK : fail_memory();
}
