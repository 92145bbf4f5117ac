/* Compatibility macros for the differences between FFmpeg 5.1 and 9. */
#ifndef IO_FFMPEG_MODULE_COMPAT_H
#define IO_FFMPEG_MODULE_COMPAT_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include <stdbool.h>

#define FFMPEG_6   (LIBAVCODEC_VERSION_MAJOR >= 60)
#define FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define FFMPEG_7   (LIBAVCODEC_VERSION_MAJOR >= 61)
#define FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100))
#define FFMPEG_8   (LIBAVCODEC_VERSION_MAJOR >= 62)

#if FFMPEG_6
#define FRAME_DURATION(frame)       ((frame)->duration)
#define CALLBACKS_ARE_SAFE(context) ((void)(context))
#else
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#define CALLBACKS_ARE_SAFE(context)                                                                                    \
    do {                                                                                                               \
        AV_NOWARN_DEPRECATED((context)->thread_safe_callbacks = 1;)                                                    \
    } while (0)
#endif

#if FFMPEG_6_1
#define FRAME_IS_INTERLACED(frame) ((frame)->flags & AV_FRAME_FLAG_INTERLACED)
#define FRAME_IS_TOP_FIRST(frame)  ((frame)->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST)
#else
#define FRAME_IS_INTERLACED(frame) ((frame)->interlaced_frame)
#define FRAME_IS_TOP_FIRST(frame)  ((frame)->top_field_first)
#endif

static inline void frame_set_fields(AVFrame *frame, bool interlaced, bool top_first)
{
#if FFMPEG_6_1
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= (interlaced ? AV_FRAME_FLAG_INTERLACED : 0) | (top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame->interlaced_frame = interlaced;
    frame->top_field_first = top_first;
#endif
}

#if FFMPEG_7
typedef const uint8_t written_byte;
#else
typedef uint8_t written_byte;
#endif

/* The formats and rates that an encoder accepts, each list with FFmpeg's terminator; NULL if it accepts any. */
#if FFMPEG_7_1
static inline const void *codec_list(const AVCodec *codec, enum AVCodecConfig which)
{
    const void *list = NULL;
    avcodec_get_supported_config(NULL, codec, which, 0, &list, NULL);
    return list;
}
#define CODEC_PIXEL_FORMATS(codec)  codec_list(codec, AV_CODEC_CONFIG_PIX_FORMAT)
#define CODEC_SAMPLE_FORMATS(codec) codec_list(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT)
#define CODEC_SAMPLE_RATES(codec)   codec_list(codec, AV_CODEC_CONFIG_SAMPLE_RATE)
#else
#define CODEC_PIXEL_FORMATS(codec)  ((codec)->pix_fmts)
#define CODEC_SAMPLE_FORMATS(codec) ((codec)->sample_fmts)
#define CODEC_SAMPLE_RATES(codec)   ((codec)->supported_samplerates)
#endif

static inline const uint8_t *stream_side_data(const AVStream *stream, enum AVPacketSideDataType type, size_t *size)
{
#if FFMPEG_6_1
    const AVPacketSideData *found =
        av_packet_side_data_get(stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);
    *size = found ? found->size : 0;
    return found ? found->data : NULL;
#else
    return av_stream_get_side_data(stream, type, size);
#endif
}

static inline uint8_t *stream_new_side_data(AVStream *stream, enum AVPacketSideDataType type, size_t size)
{
#if FFMPEG_6_1
    const AVPacketSideData *made = av_packet_side_data_new(&stream->codecpar->coded_side_data,
                                                           &stream->codecpar->nb_coded_side_data, type, size, 0);
    return made ? made->data : NULL;
#else
    return av_stream_new_side_data(stream, type, size);
#endif
}

#endif
