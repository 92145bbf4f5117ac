/* Every value is a whole number, so that no locale changes it. The enum values are FFmpeg's, which for colours are
 * H.273's. */
#include "io/ffmpeg/module/picture_tags.h"

#include <libavutil/avstring.h>

#include <math.h>
#include <stdlib.h>

#define HDR_TAG   PICTURE_TAG_PREFIX "hdr"
#define HDR_UNITS 1e6 /* tag units in a value of 1 */

typedef struct enum_tag {
    const char *key;
    size_t offset; /* in AVCodecParameters */
    int unspecified, count;
} enum_tag;

#define ENUM_TAG(field, unspecified, count)                                                                            \
    {                                                                                                                  \
        PICTURE_TAG_PREFIX #field, offsetof(AVCodecParameters, field), unspecified, count                              \
    }

static const enum_tag tags[] = {
    ENUM_TAG(field_order, AV_FIELD_UNKNOWN, AV_FIELD_BT + 1),
    ENUM_TAG(color_range, AVCOL_RANGE_UNSPECIFIED, AVCOL_RANGE_NB),
    ENUM_TAG(color_space, AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_NB),
    ENUM_TAG(color_primaries, AVCOL_PRI_UNSPECIFIED, AVCOL_PRI_NB),
    ENUM_TAG(color_trc, AVCOL_TRC_UNSPECIFIED, AVCOL_TRC_NB),
    ENUM_TAG(chroma_location, AVCHROMA_LOC_UNSPECIFIED, AVCHROMA_LOC_NB),
};

typedef union hdr_values {
    gsig_hdr hdr;
    double all[sizeof(gsig_hdr) / sizeof(double)];
} hdr_values;

static int *field_of(AVStream *stream, const enum_tag *tag)
{
    return (int *)((char *)stream->codecpar + tag->offset);
}

/* How many of `tags` a container needs. */
static int count_tags(const char *container)
{
    return !strcmp(container, "nut") ? COUNT(tags) : strstr(container, "webm") != NULL;
}

static gsig_status write_hdr(AVStream *stream, const gsig_hdr *hdr)
{
    const hdr_values values = { *hdr };
    char text[COUNT(values.all) * 24] = "";
    bool stated = false;
    for (int i = 0; i < COUNT(values.all); i++) {
        av_strlcatf(text, sizeof(text), "%s%lld", i ? " " : "", llround(values.all[i] * HDR_UNITS));
        stated |= values.all[i] > 0;
    }
    return stated && av_dict_set(&stream->metadata, HDR_TAG, text, 0) < 0 ? host_fail_memory() : GSIG_OK;
}

gsig_status picture_tags_write(const AVFormatContext *file, AVStream *stream, const gsig_hdr *hdr)
{
    const int count = count_tags(file->oformat->name);
    for (const enum_tag *tag = tags + (stream->codecpar->field_order == AV_FIELD_PROGRESSIVE); tag < tags + count;
         tag++)
        if (*field_of(stream, tag) != tag->unspecified &&
            av_dict_set_int(&stream->metadata, tag->key, *field_of(stream, tag), 0) < 0)
            return host_fail_memory();
    return count == COUNT(tags) ? write_hdr(stream, hdr) : GSIG_OK;
}

static void read_hdr(const AVStream *stream, gsig_hdr *hdr)
{
    const AVDictionaryEntry *entry = av_dict_get(stream->metadata, HDR_TAG, NULL, 0);
    hdr_values values = { 0 };
    char *text = entry ? entry->value : NULL;
    for (int i = 0; text && i < COUNT(values.all); i++)
        values.all[i] = fmin(fmax((double)strtoll(text, &text, 10) / HDR_UNITS, 0), UINT16_MAX);
    *hdr = values.hdr;
}

void picture_tags_read(const AVFormatContext *file, AVStream *stream, gsig_hdr *hdr)
{
    const int count = count_tags(file->iformat->name);
    for (const enum_tag *tag = tags; tag < tags + count; tag++) {
        const AVDictionaryEntry *entry = av_dict_get(stream->metadata, tag->key, NULL, 0);
        const long value = entry ? strtol(entry->value, NULL, 10) : -1;
        if (value >= 0 && value < tag->count && *field_of(stream, tag) == tag->unspecified)
            *field_of(stream, tag) = (int)value;
    }
    if (count == COUNT(tags))
        read_hdr(stream, hdr);
}
