/* Inside the FFmpeg module. What differs between FFmpeg 5.1 and 8 is in compat.h. */
#ifndef FFMPEG_MODULE_H
#define FFMPEG_MODULE_H

#include "pipeline/io/ffmpeg.h"
#include "pipeline/io/ffmpeg/compat.h"

extern const ffmpeg_host *host;
extern const reader_class audio_reader;

/* FAIL(), by way of the library. */
#define HOST_FAIL(status, ...) (host->fail(status, __VA_ARGS__), status)

static inline gsig_status host_fail_memory(void)
{
    return HOST_FAIL(GSIG_ERROR_MEMORY, "out of memory");
}

#endif
