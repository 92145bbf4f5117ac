/* The object is printed in pieces, since Jansson gives all the numbers of a piece one precision, and since a file's
 * millions of annotations would take gigabytes as one tree. */
#include "verbs/info/json.h"

#include "util/common.h"
#include "util/json_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define DIGITS 15 /* of most numbers */

/* Sets `*item` to a list's item, or to NULL if memory ran out. Returns false past the last. */
typedef bool list_item(const void *owner, int index, json_t **item);

/* A whole number has no decimal point, and one that is not finite is null. */
static json_t *number(double value)
{
    if (value == floor(value) && fabs(value) < 1e15)
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(value) : json_null();
}

/* Takes `value`, which is NULL if memory ran out. */
static gsig_status print_piece(const char *before, json_t *value, size_t flags)
{
    char *text = value ? json_piece(value, flags) : NULL;
    json_decref(value);
    if (!text)
        return fail_memory();
    printf("%s%s", before, text);
    free(text);
    return GSIG_OK;
}

/* Prints an object's members without its braces. */
static gsig_status print_members(const char *before, int digits, json_t *object)
{
    return print_piece(before, object, JSON_EMBED | JSON_REAL_PRECISION(digits));
}

static gsig_status print_list(const char *key, list_item *get, const void *owner)
{
    printf(", \"%s\": [", key);
    json_t *item;
    for (int i = 0; get(owner, i, &item); i++)
        TRY(print_piece(i ? ", " : "", item, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS)));
    putchar(']');
    return GSIG_OK;
}

static bool get_signal(const void *source, int index, json_t **item)
{
    const gsig_channel_info *c = gsig_source_describe(source)->measured ? gsig_source_channel(source, index) : NULL;
    if (c)
        *item = json_pack("{so so}", "name", json_text(c->name), "unit", json_text(c->unit));
    return c;
}

static bool get_role(const void *source, int index, json_t **item)
{
    const gsig_channel_info *c = gsig_source_channel(source, index);
    if (c)
        *item = json_pack("{so ss so}", "name", json_text(c->name), "role", gsig_role_name(c->role), "reason",
                          json_text(c->reason));
    return c;
}

static bool get_decision(const void *source, int index, json_t **item)
{
    const gsig_decision *d = gsig_source_decision(source, index);
    if (d)
        *item = json_pack("{so so so}", "subject", json_text(d->subject), "choice", json_text(d->choice), "reason",
                          json_text(d->reason));
    return d;
}

static bool get_tag(const void *source, int index, json_t **item)
{
    const gsig_tag *tag = gsig_source_tag(source, index);
    if (tag)
        *item = json_pack("{so so}", "key", json_text(tag->key), "value", json_text(tag->value));
    return tag;
}

static bool get_annotation(const void *source, int index, json_t **item)
{
    const gsig_annotation *a = gsig_source_annotation(source, index);
    if (a)
        *item = json_pack("{so so so}", "onset", number(a->onset), "duration", number(a->duration), "text",
                          json_text(a->text));
    return a;
}

static bool get_warning(const void *source, int index, json_t **item)
{
    const char *warning = gsig_source_warning(source, index);
    if (warning)
        *item = json_text(warning);
    return warning;
}

static bool get_video_warning(const void *job, int index, json_t **item)
{
    const char *warning = gsig_transcode_warning((gsig_transcode *)job, index);
    if (warning)
        *item = json_text(warning);
    return warning;
}

/* Ends the line even after a failure, so that the next input's object has its own. */
static gsig_status end_object(gsig_status status)
{
    puts(status ? "" : "}");
    return status;
}

static gsig_status print_source(const char *path, const gsig_source *source, double first_value)
{
    const gsig_format *format = gsig_source_format(source);
    const gsig_source_info *info = gsig_source_describe(source);
    const double rate = info->has_rate ? format->rate : NAN;
    /* clang-format off */
    TRY(print_members("{", DIGITS, json_pack("{so sI si so so}",
        "path", json_text(path),
        "frames", (json_int_t)format->length,
        "channels", info->channels,
        "sample_rate", number(rate),
        "duration", number((double)format->length / rate))));
    TRY(print_members(", ", 17, json_pack("{so so so so so so so}",
        "first_value", number(first_value),
        "container", json_text(info->container),
        "encoding", json_text(info->encoding),
        "reader", json_text(info->reader),
        "frames_from", json_text(info->frames_from),
        "channels_from", json_text(info->channels_from),
        "sample_rate_from", json_text(info->rate_from))));
    /* clang-format on */
    TRY(print_members(", ", 16, json_pack("{so}", "start_time", number(info->start_time))));
    TRY(print_members(", ", DIGITS, json_pack("{so}", "center_frequency", number(info->center_frequency))));
    TRY(print_list("signals", get_signal, source));
    TRY(print_list("roles", get_role, source));
    TRY(print_list("decisions", get_decision, source));
    TRY(print_list("tags", get_tag, source));
    TRY(print_list("annotations", get_annotation, source));
    return print_list("warnings", get_warning, source);
}

gsig_status info_print_json(const char *path, const gsig_source *source, double first_value)
{
    return end_object(print_source(path, source, first_value));
}

gsig_status info_print_video_json(const char *path, gsig_transcode *job)
{
    const gsig_format *format = gsig_op_input_format(gsig_transcode_get_op(job));
    const gsig_transcode_stats *stats = gsig_transcode_get_stats(job);
    /* clang-format off */
    const gsig_status status = print_members("{", DIGITS, json_pack("{so sI si si so ss so}",
        "path", json_text(path),
        "frames", (json_int_t)stats->frames,
        "width", format->width,
        "height", format->height,
        "frame_rate", number(format->rate),
        "pixels", gsig_pixels_name(format->pixels),
        "encoding", json_text(stats->decoder)));
    /* clang-format on */
    return end_object(status ? status : print_list("warnings", get_video_warning, job));
}
