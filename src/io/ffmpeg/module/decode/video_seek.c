/* Seeking in a video, and describing it to a player. */
#include "io/ffmpeg/module/video.h"

#include <math.h>

#define LATEST 1e9 /* seconds; any time base can count this far */

/* Restarts the packet reader, which would take the seek for a jump of the clock, and an end straight after it for
 * truncation. */
static gsig_status restart_packets(video_source *s, int64_t time)
{
    packets_close(&s->packets);
    TRY(packets_open(&s->packets, &s->demuxer, s->stream, s->warnings));
    s->packets.end = av_rescale_q(time, s->stream->time_base, AV_TIME_BASE_Q);
    s->packets.end_byte = avio_tell(s->demuxer.file->pb);
    return GSIG_OK;
}

/* FFmpeg's seeks in Ogg can put pictures at the wrong times. */
static bool has_true_clock(const video_source *s)
{
    const AVInputFormat *format = s->demuxer.file->iformat;
    return !(format->flags & AVFMT_NOTIMESTAMPS) && strcmp(format->name, "ogg") != 0 &&
           s->stream->start_time != AV_NOPTS_VALUE && !s->packets.shift;
}

gsig_status video_source_seek(video_source *s, double time, bool *moved)
{
    *moved = has_true_clock(s);
    if (!*moved)
        return GSIG_OK;

    const int64_t target = (int64_t)floor(fmin(time, LATEST) / av_q2d(s->stream->time_base));
    const int error = av_seek_frame(s->demuxer.file, s->stream->index, target, AVSEEK_FLAG_BACKWARD);
    TRY(s->demuxer.status);
    avcodec_flush_buffers(s->codec);
    s->draining = error < 0; /* the position in the file is unknown, so nothing more is read */
    s->needs_key = s->settling = true;
    return restart_packets(s, target);
}

static double find_duration(const video_source *s)
{
    /* Matroska's duration is the time of its end. */
    const AVFormatContext *file = s->demuxer.file;
    const int64_t whole =
        file->duration - (strstr(file->iformat->name, "matroska") && file->duration > 0 ? MAX(file->start_time, 0) : 0);
    return s->stream->duration > 0 ? (double)s->stream->duration * av_q2d(s->stream->time_base)
           : whole > 0             ? (double)whole / AV_TIME_BASE
                                   : GSIG_UNKNOWN;
}

void video_source_describe(const video_source *s, gsig_video_source_info *info)
{
    info->duration = find_duration(s);
    info->rate_numerator = s->frame_rate.num;
    info->rate_denominator = s->frame_rate.den;
    info->primaries = (int)s->stream->codecpar->color_primaries;
    info->transfer = (int)s->stream->codecpar->color_trc;
    info->rotation = s->orientation.rotation;
    info->mirrored = s->orientation.mirrored;
    info->hdr = s->hdr;
}
