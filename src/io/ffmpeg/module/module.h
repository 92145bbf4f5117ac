/* Declarations shared within the FFmpeg module. Differences between FFmpeg versions are in compat.h. */
#ifndef IO_FFMPEG_MODULE_MODULE_H
#define IO_FFMPEG_MODULE_MODULE_H

#include "io/ffmpeg/module/compat.h"
#include "io/ffmpeg/seam.h"

extern const ffmpeg_host *host;
extern const reader_class audio_reader;

/* FAIL(), by way of the library. */
#define HOST_FAIL(status, ...) (host->fail(status, __VA_ARGS__), status)

static inline gsig_status host_fail_memory(void)
{
    return HOST_FAIL(GSIG_ERROR_MEMORY, "out of memory");
}

#endif
