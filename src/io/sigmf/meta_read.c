/* Validates SigMF's metadata, and turns it into a reader's format, tags and annotations. */
#include "io/sigmf/meta.h"

#include "io/recording/iso_time.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_COUNT 0x1p61 /* so that a few counts can be added without overflow */

const sigmf_field sigmf_fields[] = {
    { "core:description", { "comment", "description", "title" } },
    { "core:author", { "artist", "author" } },
    { "core:license", { "license" } },
    { "core:hw", { "hardware" } },
    { "core:recorder", { "recorder" } },
    { 0 },
};

/* Each of `keys` is absent, or a whole number that is not negative. Some writers give a count as 1.0. */
static gsig_status check_counts(const reader *r, const json_t *object, const char *const *keys)
{
    for (; *keys; keys++) {
        const json_t *value = json_object_get(object, *keys);
        const double number = json_number_value(value);
        if (value && !(json_is_number(value) && number >= 0 && number <= MAX_COUNT && number == floor(number)))
            return FAIL(GSIG_ERROR_DATA, "%s: damaged SigMF: %s is not a whole number from 0 to 2^61", r->input.name,
                        *keys);
    }
    return GSIG_OK;
}

static gsig_status check_list(const reader *r, const json_t *meta, const char *name)
{
    static const char *const counts[] = { "core:sample_start", "core:sample_count", "core:global_index",
                                          "core:header_bytes", NULL };
    const json_t *list = json_object_get(meta, name);
    bool valid = !list || json_is_array(list);
    for (size_t i = 0; valid && i < json_array_size(list); i++) {
        valid = json_is_object(json_array_get(list, i));
        TRY(check_counts(r, json_array_get(list, i), counts));
    }
    return valid ? GSIG_OK
                 : FAIL(GSIG_ERROR_DATA, "%s: damaged SigMF: %s is not a list of objects", r->input.name, name);
}

int64_t sigmf_first_index(const json_t *meta)
{
    const int64_t offset = sigmf_count(json_object_get(meta, "global"), "core:offset");
    const json_t *first = json_array_get(json_object_get(meta, "captures"), 0);
    return first && sigmf_count(first, "core:sample_start") < offset ? 0 : offset;
}

/* RFC 3339 to Unix seconds, or NaN. A time with no zone is UTC, as SigMF requires. */
static double parse_time(const char *text)
{
    const char *rest = "";
    const double time = text ? iso_time_parse(text, &rest) : NAN;
    return *rest ? NAN : time;
}

double sigmf_frames_missing(const json_t *before, const json_t *capture, double rate)
{
    const double samples =
        (double)(sigmf_count(capture, "core:sample_start") - sigmf_count(before, "core:sample_start"));
    const json_t *from = json_object_get(before, "core:global_index"),
                 *to = json_object_get(capture, "core:global_index");
    if (json_is_number(to))
        return json_number_value(to) - json_number_value(from ? from : json_object_get(before, "core:sample_start")) -
               samples;
    const double seconds = parse_time(json_string_value(json_object_get(capture, "core:datetime"))) -
                           parse_time(json_string_value(json_object_get(before, "core:datetime")));
    return rate > 0 && fabs(seconds - samples / rate) > fmax(0.1, 1 / rate) ? round(seconds * rate - samples) : 0;
}

static gsig_status read_captures(reader *r, const json_t *meta)
{
    const json_t *captures = json_object_get(meta, "captures"), *first = json_array_get(captures, 0);
    const json_t *frequency = json_object_get(first, "core:frequency"), *time = json_object_get(first, "core:datetime");
    r->center_frequency = json_is_number(frequency) ? json_number_value(frequency) : NAN;
    r->start_time = parse_time(json_string_value(time));
    if (time && isnan(r->start_time))
        reader_warn(r, "core:datetime is not a date and time such as 2020-01-31T12:00:00Z, and was not used");

    const int64_t before = first ? sigmf_count(first, "core:sample_start") - sigmf_first_index(meta) : 0;
    if (before)
        r->start_time -= r->format.rate > 0 ? (double)before / r->format.rate : NAN;

    for (size_t i = 1; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i), *own = json_object_get(capture, "core:frequency");
        if (sigmf_count(capture, "core:sample_start") <
            sigmf_count(json_array_get(captures, i - 1), "core:sample_start"))
            return FAIL(GSIG_ERROR_DATA, "%s: damaged SigMF: the captures are out of order", r->input.name);
        if (own && json_number_value(own) != r->center_frequency)
            reader_warn(r, "the frequency changes between captures; they are read as one signal, at the first "
                           "capture's frequency");
    }
    return GSIG_OK;
}

gsig_status sigmf_meta_describe(reader *r, const json_t *meta)
{
    static const char *const counts[] = { "core:num_channels", "core:offset", "core:trailing_bytes", NULL };
    const json_t *global = json_object_get(meta, "global"), *rate = json_object_get(global, "core:sample_rate");
    const char *datatype = json_string_value(json_object_get(global, "core:datatype"));
    element type;
    if (!datatype)
        return FAIL(GSIG_ERROR_DATA, "%s: damaged SigMF: the metadata gives no core:datatype", r->input.name);
    if (!element_from_format(datatype, &type))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: cannot read the core:datatype '%s'", r->input.name, datatype);
    TRY(check_counts(r, global, counts));
    TRY(check_list(r, meta, "captures"));
    TRY(check_list(r, meta, "annotations"));

    const bool counted = json_object_get(global, "core:num_channels");
    TRY(raw_describe(r, type, counted ? sigmf_count(global, "core:num_channels") : 1));
    snprintf(r->container, sizeof(r->container), "SigMF");
    r->channels_from = counted ? "core:num_channels" : "SigMF's default";
    r->rate_from = "core:sample_rate";
    if (json_number_value(rate) > 0)
        r->format.rate = json_number_value(rate);
    r->rate_fault = rate ? "core:sample_rate is not a number above 0" : "the metadata has no core:sample_rate";
    return read_captures(r, meta);
}

/* The frame at which the capture that holds `frame` ends. */
static int64_t capture_end(const reader *r, const json_t *meta, int64_t frame)
{
    const json_t *captures = json_object_get(meta, "captures");
    int64_t end = r->format.length;
    for (size_t low = 0, high = json_array_size(captures); low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int64_t start =
            sigmf_count(json_array_get(captures, middle), "core:sample_start") - sigmf_first_index(meta);
        if (start > frame) {
            end = start;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return MAX(end, frame);
}

int64_t sigmf_annotation_frames(const reader *r, const json_t *meta, const json_t *annotation)
{
    const int64_t frame = sigmf_count(annotation, "core:sample_start") - sigmf_first_index(meta);
    return json_object_get(annotation, "core:sample_count") ? sigmf_count(annotation, "core:sample_count")
                                                            : capture_end(r, meta, frame) - frame;
}

static gsig_status annotate(reader *r, const json_t *meta, const json_t *annotation, double rate)
{
    static const char *const keys[] = { "core:label", "core:comment", "core:description" };
    const char *text = NULL;
    for (int i = 0; i < COUNT(keys) && !(text && *text); i++)
        text = json_string_value(json_object_get(annotation, keys[i]));
    const int64_t frame = sigmf_count(annotation, "core:sample_start") - sigmf_first_index(meta);
    const int64_t count = sigmf_annotation_frames(r, meta, annotation);
    return reader_annotate(r, (double)frame / rate, (double)count / rate, text ? text : "");
}

/* Only SigMF has captures, so for other formats an annotation says where the time or the tuning jumps. */
static gsig_status annotate_capture(reader *r, const json_t *meta, size_t index, double rate)
{
    const json_t *captures = json_object_get(meta, "captures");
    const json_t *before = json_array_get(captures, index - 1), *capture = json_array_get(captures, index);
    const json_t *frequency = json_object_get(capture, "core:frequency");
    const char *time = json_string_value(json_object_get(capture, "core:datetime"));
    const bool retuned = json_is_number(frequency) &&
                         json_number_value(frequency) != json_number_value(json_object_get(before, "core:frequency"));
    if (!retuned && sigmf_frames_missing(before, capture, r->format.rate) == 0)
        return GSIG_OK;
    char text[128], hertz[40] = "";
    if (retuned)
        snprintf(hertz, sizeof(hertz), ", %.0f Hz", json_number_value(frequency));
    snprintf(text, sizeof(text), "new capture%s%.40s%s", time ? ", " : "", time ? time : "", hertz);
    const int64_t frame = sigmf_count(capture, "core:sample_start") - sigmf_first_index(meta);
    return reader_annotate(r, (double)frame / rate, 0, text);
}

gsig_status sigmf_meta_annotate(reader *r, const json_t *meta)
{
    for (const sigmf_field *field = sigmf_fields; field->key; field++) {
        const char *value = json_string_value(json_object_get(json_object_get(meta, "global"), field->key));
        TRY(reader_tag(r, field->tags[0], value ? value : ""));
    }
    const double rate = r->format.rate > 0 ? r->format.rate : 1;
    const json_t *annotations = json_object_get(meta, "annotations");
    for (size_t i = 0; i < json_array_size(annotations); i++)
        TRY(annotate(r, meta, json_array_get(annotations, i), rate));
    for (size_t i = 1; i < json_array_size(json_object_get(meta, "captures")); i++)
        TRY(annotate_capture(r, meta, i, rate));
    return GSIG_OK;
}
