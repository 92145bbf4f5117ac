#include "io/ffmpeg/module/hdr.h"

#include <libavutil/mastering_display_metadata.h>

#include <math.h>

#define CHROMA_UNITS 50000 /* SEI units in a chromaticity of 1 */
#define LUMA_UNITS   10000 /* SEI units in 1 cd/m^2 */

enum { SEI_MASTERING_DISPLAY = 137, SEI_CONTENT_LIGHT_LEVEL = 144 };

static const void *find_data(const AVStream *stream, enum AVPacketSideDataType of_stream, const AVFrame *frame,
                             enum AVFrameSideDataType of_frame)
{
    size_t size;
    const uint8_t *data = stream_side_data(stream, of_stream, &size);
    const AVFrameSideData *own = data || !frame ? NULL : av_frame_get_side_data(frame, of_frame);
    return own ? own->data : data;
}

static double real_of(AVRational value)
{
    return value.num > 0 && value.den > 0 ? av_q2d(value) : 0;
}

void hdr_find(gsig_hdr *hdr, const AVStream *stream, const AVFrame *first)
{
    const AVMasteringDisplayMetadata *display =
        find_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, first, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const AVContentLightMetadata *light =
        find_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, first, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    for (int axis = 0; display && display->has_primaries && axis < 2; axis++) {
        for (int c = 0; c < 3; c++)
            hdr->primaries[c][axis] = real_of(display->display_primaries[c][axis]);
        hdr->white[axis] = real_of(display->white_point[axis]);
    }
    if (display && display->has_luminance) {
        hdr->min_luminance = real_of(display->min_luminance);
        hdr->max_luminance = real_of(display->max_luminance);
    }
    if (light) {
        hdr->max_cll = light->MaxCLL;
        hdr->max_fall = light->MaxFALL;
    }
}

static bool has_display(const gsig_hdr *hdr)
{
    return hdr->white[0] > 0 || hdr->max_luminance > 0;
}

static bool has_light(const gsig_hdr *hdr)
{
    return hdr->max_cll > 0 || hdr->max_fall > 0;
}

static int in_units(double value, int units, int most)
{
    return (int)lround(fmin(fmax(value * units, 0), most));
}

static AVRational chromaticity(double value)
{
    return (AVRational){ in_units(value, CHROMA_UNITS, UINT16_MAX), CHROMA_UNITS };
}

static AVRational luminance(double value)
{
    return (AVRational){ in_units(value, LUMA_UNITS, INT32_MAX), LUMA_UNITS };
}

static gsig_status add_data(AVStream *stream, enum AVPacketSideDataType type, const void *data, size_t size)
{
    uint8_t *copy = stream_new_side_data(stream, type, size);
    if (!copy)
        return host_fail_memory();
    memcpy(copy, data, size);
    return GSIG_OK;
}

gsig_status hdr_describe_stream(const gsig_hdr *hdr, AVStream *stream)
{
    AVMasteringDisplayMetadata display = { .min_luminance = luminance(hdr->min_luminance),
                                           .max_luminance = luminance(hdr->max_luminance),
                                           .has_primaries = hdr->white[0] > 0,
                                           .has_luminance = hdr->max_luminance > 0 };
    for (int axis = 0; axis < 2; axis++) {
        for (int c = 0; c < 3; c++)
            display.display_primaries[c][axis] = chromaticity(hdr->primaries[c][axis]);
        display.white_point[axis] = chromaticity(hdr->white[axis]);
    }
    const AVContentLightMetadata light = { .MaxCLL = (unsigned)in_units(hdr->max_cll, 1, UINT16_MAX),
                                           .MaxFALL = (unsigned)in_units(hdr->max_fall, 1, UINT16_MAX) };
    if (has_display(hdr))
        TRY(add_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, &display, sizeof(display)));
    return has_light(hdr) ? add_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, &light, sizeof(light)) : GSIG_OK;
}

/* A NAL unit with its start code. */
typedef struct nal_unit {
    uint8_t bytes[64];
    int size;
} nal_unit;

/* Appends a big-endian number, with the emulation prevention byte that keeps two zeros from looking like a start
 * code. */
static void put_number(nal_unit *n, int value, int bytes)
{
    while (bytes--) {
        const uint8_t byte = (uint8_t)(value >> 8 * bytes);
        if (byte <= 3 && !n->bytes[n->size - 1] && !n->bytes[n->size - 2])
            n->bytes[n->size++] = 3;
        n->bytes[n->size++] = byte;
    }
}

static nal_unit make_sei(const gsig_hdr *hdr, bool hevc)
{
    nal_unit n = hevc ? (nal_unit){ { 0, 0, 0, 1, 39 << 1, 1 }, 6 } : (nal_unit){ { 0, 0, 0, 1, 6 }, 5 };
    if (has_display(hdr)) {
        const double *const points[] = { hdr->primaries[1], hdr->primaries[2], hdr->primaries[0], hdr->white };
        put_number(&n, SEI_MASTERING_DISPLAY << 8 | 24, 2);
        for (int i = 0; i < 2 * COUNT(points); i++)
            put_number(&n, chromaticity(points[i / 2][i % 2]).num, 2);
        put_number(&n, luminance(hdr->max_luminance).num, 4);
        put_number(&n, luminance(hdr->min_luminance).num, 4);
    }
    if (has_light(hdr)) {
        put_number(&n, SEI_CONTENT_LIGHT_LEVEL << 8 | 4, 2);
        put_number(&n, in_units(hdr->max_cll, 1, UINT16_MAX), 2);
        put_number(&n, in_units(hdr->max_fall, 1, UINT16_MAX), 2);
    }
    put_number(&n, 0x80, 1); /* the stop bit */
    return n;
}

/* The offset of the start code of a packet's first slice, or -1. */
static int find_slice(const AVPacket *packet, bool hevc)
{
    const uint8_t *data = packet->data;
    for (int i = 0; i + 3 < packet->size; i++)
        if (!data[i] && !data[i + 1] && data[i + 2] == 1 && (hevc ? data[i + 3] >> 1 < 32 : (data[i + 3] & 31) <= 5))
            return i - (i && !data[i - 1]);
    return -1;
}

gsig_status hdr_add_to_packet(const gsig_hdr *hdr, enum AVCodecID codec, AVPacket *packet)
{
    const bool hevc = codec == AV_CODEC_ID_HEVC;
    const bool applies = (hevc || codec == AV_CODEC_ID_H264) && packet->flags & AV_PKT_FLAG_KEY;
    const int at = applies && (has_display(hdr) || has_light(hdr)) ? find_slice(packet, hevc) : -1;
    if (at < 0)
        return GSIG_OK;
    const nal_unit sei = make_sei(hdr, hevc);
    const int rest = packet->size - at;
    if (av_packet_make_writable(packet) < 0 || av_grow_packet(packet, sei.size) < 0)
        return host_fail_memory();
    memmove(packet->data + at + sei.size, packet->data + at, (size_t)rest);
    memcpy(packet->data + at, sei.bytes, (size_t)sei.size);
    return GSIG_OK;
}
