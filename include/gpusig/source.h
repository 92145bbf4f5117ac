/* Sources: samples from files, pipes and memory. */
#ifndef GPUSIG_SOURCE_H
#define GPUSIG_SOURCE_H

#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_FILE_CHANNELS 1024 /* in an audio file, read or written */

/* One thread at a time, but for gsig_source_interrupt(). Every message names the file. */
typedef struct gsig_source gsig_source;

typedef struct gsig_source_params {
    size_t struct_size;
    const char *path;   /* always a file's name, never a URL or pattern; "-" is standard input */
    double rate;        /* hertz, in place of the file's; GSIG_AUTO keeps that */
    int64_t channel;    /* give only this one, from 0; GSIG_AUTO is all */
    bool rate_optional; /* with no rate from either, as for NPY, take 1 Hz rather than fail */
} gsig_source_params;

#define GSIG_SOURCE_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_source_params), .path = NULL, .rate = GSIG_AUTO, .channel = GSIG_AUTO,                  \
    .rate_optional = false
#define GSIG_SOURCE_PARAMS(...) ((gsig_source_params){ GSIG_SOURCE_DEFAULTS, __VA_ARGS__ })

typedef struct gsig_source_info {
    const char *container; /* "WAV" */
    const char *encoding;  /* "24-bit PCM" */
    const char *reader;    /* "gpusig", "libsndfile" or "FFmpeg" */
    int channels;          /* in the file, whichever were asked for */
    bool seekable;
    bool length_exact; /* the format's length was counted or checked, not just declared */
    bool uncompressed; /* reading is little more than a copy */
    bool has_rate;     /* else the format's 1 Hz stands in for one */
    uint32_t speakers; /* where the channels sound, as WAV's channel mask; 0 if that is not known */
} gsig_source_info;

GSIG_API gsig_status gsig_source_open(const gsig_source_params *params, gsig_source **source);

/* The format's `length` interleaved frames at `data`, which is borrowed and never written. A pipeline reads them
 * directly if its device can: see gsig_host_alloc(). */
GSIG_API gsig_status gsig_source_from_memory(const void *data, const gsig_format *format, gsig_source **source);

GSIG_API void gsig_source_close(gsig_source *source);

/* Interleaved, in the narrowest type that holds the stored samples. The length becomes exact at the end of input. */
GSIG_API const gsig_format *gsig_source_format(const gsig_source *source);
GSIG_API const gsig_source_info *gsig_source_describe(const gsig_source *source);

/* Fills a host block, whose time is its position over the rate. It falls short only at the end, and is empty after. */
GSIG_API gsig_status gsig_source_read(gsig_source *source, gsig_block *block);

/* Makes `frame` the next one read; past the end, reads are empty. A pipe only goes forward, by discarding. */
GSIG_API gsig_status gsig_source_seek(gsig_source *source, int64_t frame);

/* If the length is not exact, decodes up to `bytes` of samples ahead and keeps them for later reads, so that the
 * length of a short input is known before any of it is used. */
GSIG_API gsig_status gsig_source_look_ahead(gsig_source *source, size_t bytes);

/* From any thread: a read that is waiting on a pipe, and every later one, fails with GSIG_ERROR_CANCELLED. */
GSIG_API void gsig_source_interrupt(gsig_source *source);

/* What was wrong with the input so far but did not stop it, such as truncation; NULL past the last. */
GSIG_API const char *gsig_source_warning(const gsig_source *source, int index);

GSIG_END_DECLS

#endif
