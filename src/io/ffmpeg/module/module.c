#include "io/ffmpeg/module/video.h"

#include <stdlib.h>

const ffmpeg_host *host;

const ffmpeg_module *gsig_ffmpeg_module(const ffmpeg_host *library)
{
    static const video_module video = { .source_open = video_source_open,
                                        .source_start = video_source_start,
                                        .source_read = video_source_read,
                                        .source_close = video_source_close,
                                        .source_has_video = video_source_has_video,
                                        .source_describe = video_source_describe,
                                        .source_seek = video_source_seek,
                                        .sink_open = video_sink_open,
                                        .sink_start = video_sink_start,
                                        .sink_get_buffer = video_sink_get_buffer,
                                        .sink_write = video_sink_write,
                                        .sink_close = video_sink_close,
                                        .frame_item_free = frame_item_free };
    static const ffmpeg_module module = { .audio = &audio_reader, .video = &video };
    if (strcmp(library->version, GPUSIG_VERSION) != 0)
        return NULL;
    host = library;

    /* FFmpeg has one log for the whole process. A program that has set its level keeps it. */
    if (av_log_get_level() == AV_LOG_INFO)
        av_log_set_level(getenv("GPUSIG_FFMPEG_LOG") ? AV_LOG_VERBOSE : AV_LOG_QUIET);
    return &module;
}
