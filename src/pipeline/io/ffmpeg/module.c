#include "pipeline/io/ffmpeg/module.h"

const ffmpeg_host *host;

const ffmpeg_module *gsig_ffmpeg_module(const ffmpeg_host *library)
{
    static const ffmpeg_module module = { .audio = &audio_reader };
    if (strcmp(library->version, GPUSIG_VERSION) != 0)
        return NULL;
    host = library;

    /* FFmpeg has one log for the whole process. A program that has set its level keeps it. */
    if (av_log_get_level() == AV_LOG_INFO)
        av_log_set_level(AV_LOG_QUIET);
    return &module;
}
