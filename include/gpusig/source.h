/* Sources: samples from files, pipes and memory. */
#ifndef GPUSIG_SOURCE_H
#define GPUSIG_SOURCE_H

#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_FILE_CHANNELS 1024 /* in an audio file, read or written */

/* One thread at a time, but for gsig_source_interrupt(). Every message names the file. */
typedef struct gsig_source gsig_source;

/* What becomes of a table whose rows are not evenly spaced in time, as when some were dropped. Jitter is not that. */
typedef enum gsig_uneven {
    GSIG_UNEVEN_REFUSE, /* GSIG_ERROR_DATA, with the line */
    GSIG_UNEVEN_REGRID, /* interpolate onto even times */
    GSIG_UNEVEN_ACCEPT, /* take the rows as they are, with a warning */
} gsig_uneven;

typedef struct gsig_source_params {
    size_t struct_size;
    const char *path;   /* always a file's name, never a URL or pattern; "-" is standard input */
    double rate;        /* hertz, in place of the file's; GSIG_AUTO keeps that */
    int64_t channel;    /* give only this one, from 0; GSIG_AUTO is all */
    bool rate_optional; /* with no rate from either, as for NPY, take 1 Hz rather than fail */

    /* A format ignores those below that do not apply to it, but refuses `columns`. NULL and GSIG_AUTO leave each to the
     * file. */
    const char *format;   /* how samples with no header are stored, such as "cu8" or "s16be" */
    int64_t raw_channels; /* how many of those make a frame; by default 1 */
    const char *columns;  /* the signals or arrays to read, by name or by number from 1, such as "ECG,4-6" */
    int part;             /* of a file with signals at several rates: which rate's, from 0 */

    const char *time_column; /* a name, a number from 1, or "none" */
    const char *time_unit;   /* "ns", "us", "ms", "s", "min", "h" or "d" */
    const char *delimiter;   /* one character, "tab" or "space" */
    const char *decimal;     /* "." or "," */
    int64_t skip_rows;       /* lines at the top that are neither names nor data */
    gsig_uneven uneven;
} gsig_source_params;

#define GSIG_SOURCE_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_source_params), .path = NULL, .rate = GSIG_AUTO, .channel = GSIG_AUTO,                  \
    .rate_optional = false, .format = NULL, .raw_channels = GSIG_AUTO, .columns = NULL, .part = 0,                     \
    .time_column = NULL, .time_unit = NULL, .delimiter = NULL, .decimal = NULL, .skip_rows = 0,                        \
    .uneven = GSIG_UNEVEN_REFUSE
#define GSIG_SOURCE_PARAMS(...) ((gsig_source_params){ GSIG_SOURCE_DEFAULTS, __VA_ARGS__ })

typedef struct gsig_source_info {
    const char *container; /* "WAV" */
    const char *encoding;  /* "24-bit PCM" */
    const char *reader;    /* "gpusig", or the library that decodes it */
    int channels;          /* in the file, whichever were asked for */
    bool seekable;
    bool length_exact; /* the format's length was counted or checked, not just declared */
    bool uncompressed; /* reading is little more than a copy */
    bool has_rate;     /* else the format's 1 Hz stands in for one */
    uint32_t speakers; /* where the channels sound, as WAV's channel mask; 0 if that is not known */

    bool measured;           /* values are in their channels' own units, with no full scale as sound has */
    int parts;               /* sets of signals that each have a rate; see gsig_source_params */
    double start_time;       /* of the first frame, in Unix seconds; NaN if the file does not say */
    double center_frequency; /* hertz that 0 Hz of complex samples stands for; NaN if the file does not say */
    const char *channels_from, *rate_from, *frames_from; /* how each was decided, such as "the header" */
    double file_rate; /* the file's own, whatever the params give; 0 if it has none */
} gsig_source_info;

/* In UTF-8, and empty where the file does not say. */
typedef struct gsig_channel_info {
    const char *name, *unit;
} gsig_channel_info;

/* Something that was worked out about a file, such as "separator", "semicolon", "it splits the rows into numbers". */
typedef struct gsig_decision {
    const char *subject, *choice, *reason;
} gsig_decision;

GSIG_API gsig_status gsig_source_open(const gsig_source_params *params, gsig_source **source);

/* The format's `length` interleaved frames at `data`, which is borrowed and never written. A pipeline reads them
 * directly if its device can: see gsig_host_alloc(). */
GSIG_API gsig_status gsig_source_from_memory(const void *data, const gsig_format *format, gsig_source **source);

GSIG_API void gsig_source_close(gsig_source *source);

/* Interleaved, in the narrowest type that holds the stored samples. The length becomes exact at the end of input. */
GSIG_API const gsig_format *gsig_source_format(const gsig_source *source);
GSIG_API const gsig_source_info *gsig_source_describe(const gsig_source *source);

/* Of the format's channels, from 0, and of the decisions; NULL past the last. */
GSIG_API const gsig_channel_info *gsig_source_channel(const gsig_source *source, int index);
GSIG_API const gsig_decision *gsig_source_decision(const gsig_source *source, int index);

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
