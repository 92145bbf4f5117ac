/* Declarations shared within the FFmpeg module. Differences between FFmpeg versions are in compat.h. */
#ifndef IO_FFMPEG_MODULE_MODULE_H
#define IO_FFMPEG_MODULE_MODULE_H

#include "io/ffmpeg/module/compat.h"
#include "io/ffmpeg/seam.h"

extern const ffmpeg_host *host;
extern const reader_class audio_reader;

/* FAIL() and FAIL_ERRNO(), by way of the library. */
#define HOST_FAIL(status, ...)              (host->fail(status, 0, __VA_ARGS__), status)
#define HOST_FAIL_ERRNO(status, error, ...) (host->fail(status, error, __VA_ARGS__), status)

/* The errno in one of FFmpeg's error codes, or 0 for a code of FFmpeg's own, which is made of four letters. */
static inline int errno_of(int error)
{
    return error < 0 && error > -4096 ? AVUNERROR(error) : 0;
}

static inline gsig_status host_fail_memory(void)
{
    return HOST_FAIL(GSIG_ERROR_MEMORY, "out of memory");
}

#endif
