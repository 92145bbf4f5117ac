/* Sources: samples from files, pipes and memory. */
#ifndef GPUSIG_SOURCE_H
#define GPUSIG_SOURCE_H

#include <gpusig/format.h>

GSIG_BEGIN_DECLS

#define GSIG_MAX_FILE_CHANNELS 1024 /* in an audio file, read or written */

/* An input of samples. One thread at a time, except for gsig_source_interrupt(). Every message names the file. */
typedef struct gsig_source gsig_source;

/* How to treat a table whose rows are not evenly spaced in time, as when rows were dropped. Mere jitter counts as
 * even. */
typedef enum gsig_uneven {
    GSIG_UNEVEN_REFUSE, /* GSIG_ERROR_DATA, with the line number */
    GSIG_UNEVEN_REGRID, /* interpolate onto even times */
    GSIG_UNEVEN_ACCEPT, /* take the rows as they are, with a warning */
} gsig_uneven;

typedef struct gsig_source_params {
    size_t struct_size;
    const char *path;   /* always a file's name, never a URL or pattern; "-" is standard input */
    double rate;        /* hertz, overriding the file's rate; GSIG_AUTO keeps the file's */
    int64_t channel;    /* read only this channel, from 0; GSIG_AUTO is all */
    bool rate_optional; /* if neither `rate` nor the file gives a rate, as for NPY, take 1 Hz rather than fail */

    /* A format ignores the fields below that do not apply to it, unless `strict` is set. With NULL or GSIG_AUTO, the
     * value is detected from the file. */
    const char *format;   /* how samples with no header are stored, such as "cu8" or "s16be" */
    int64_t raw_channels; /* channels in a file with no header; by default 1 */
    const char *columns;  /* the channels or arrays to read, such as "ECG,4-6" or "EEG*,!EEG Ref"; numbers start at 1 */
    int part;             /* for a file with signals at several rates: which rate's signals to read, from 0 */

    const char *time_column; /* a name, a number from 1, or "none" */
    const char *time_unit;   /* "ns", "us", "ms", "s", "min", "h" or "d" */
    const char *delimiter;   /* one character, "tab" or "space" */
    const char *decimal;     /* "." or "," */
    int64_t skip_rows;       /* lines at the top that are neither names nor data */
    gsig_uneven uneven;
    const char *by;      /* the columns whose values put a table's rows into groups, which are its parts; or "none" */
    const char *missing; /* the numbers that stand for no value in a table, such as "-1,999"; or "none" */

    int64_t time_axis; /* for an array with two axes: 0 or 1 */
    int64_t track;     /* for a file with several audio tracks: which to read, from 0 */
    bool iq;           /* each pair of real channels is the I and Q of a complex channel */
    bool signals_only; /* leave out the channels that are events, clocks or labels */
    bool strict;       /* refuse params that the file's format has no use for */

    /* NULL, or the path of the job's output. If a pipe must be read to its end before any output can be written, the
     * pipe's bytes are kept meanwhile beside the output, as NAME.partial.input. */
    const char *output;
} gsig_source_params;

#define GSIG_SOURCE_DEFAULTS                                                                                           \
    .struct_size = sizeof(gsig_source_params), .path = NULL, .rate = GSIG_AUTO, .channel = GSIG_AUTO,                  \
    .rate_optional = false, .format = NULL, .raw_channels = GSIG_AUTO, .columns = NULL, .part = 0,                     \
    .time_column = NULL, .time_unit = NULL, .delimiter = NULL, .decimal = NULL, .skip_rows = 0,                        \
    .uneven = GSIG_UNEVEN_REFUSE, .by = NULL, .missing = NULL, .time_axis = GSIG_AUTO, .track = GSIG_AUTO,             \
    .iq = false, .signals_only = false, .strict = false, .output = NULL
#define GSIG_SOURCE_PARAMS(...) ((gsig_source_params){ GSIG_SOURCE_DEFAULTS, __VA_ARGS__ })

typedef struct gsig_source_info {
    const char *container; /* "WAV" */
    const char *encoding;  /* "24-bit PCM" */
    const char *reader;    /* "gpusig", or the library that decodes it */
    int channels;          /* in the file, whichever were asked for */
    bool seekable;
    bool length_exact; /* the format's length was counted or checked, not just declared */
    bool uncompressed; /* reading is little more than a copy */
    bool has_rate;     /* if false, the format's rate of 1 Hz is a placeholder */
    uint32_t speakers; /* the speaker positions, as WAV's channel mask; 0 if unknown */

    bool measured;           /* values are in physical units, not relative to a full scale as audio is */
    int parts;               /* sets of signals that each have a rate; see gsig_source_params */
    double start_time;       /* of the first frame, in Unix seconds; NaN if the file does not say */
    double center_frequency; /* hertz that 0 Hz of complex samples stands for; NaN if the file does not say */
    const char *channels_from, *rate_from, *frames_from; /* how each was decided, such as "the header" */
    double file_rate; /* the rate that the file states, whatever the params give; 0 if none */
} gsig_source_info;

/* What a channel holds. A pipeline that writes an `output` filters only signals, and copies the other channels
 * through. */
typedef enum gsig_role {
    GSIG_ROLE_SIGNAL,
    GSIG_ROLE_EVENT, /* codes over a resting level, or two levels: a change of rate loses none */
    GSIG_ROLE_CLOCK, /* times, or a counter */
    GSIG_ROLE_LABEL, /* a constant, or a state such as a trial's number */
} gsig_role;

/* "signal", "event", "clock" or "label"; NULL for another value. */
GSIG_API const char *gsig_role_name(gsig_role role);

typedef struct gsig_channel_info {
    const char *name, *unit; /* in UTF-8, and empty where the file does not say */
    gsig_role role;
    const char *reason; /* why the channel has this role, such as "it has only two levels" */
} gsig_channel_info;

/* A metadata tag, in UTF-8. Keys that formats share have FFmpeg's names, in lower case: "title", "artist",
 * "comment". */
typedef struct gsig_tag {
    const char *key, *value;
} gsig_tag;

/* A note on an instant or an interval, such as an EDF+ annotation, a WAV cue or a chapter. */
typedef struct gsig_annotation {
    double onset, duration; /* seconds; the onset is from the first frame, and an instant's duration is 0 */
    const char *text;       /* in UTF-8 */
} gsig_annotation;

/* A property that was detected in a file, such as "separator", "semicolon", "it splits the rows into numbers". */
typedef struct gsig_decision {
    const char *subject, *choice, *reason;
} gsig_decision;

GSIG_API gsig_status gsig_source_open(const gsig_source_params *params, gsig_source **source);

/* A source of format->length interleaved frames at `data`, which must outlive the source and is never written. A
 * pipeline reads the frames directly if its device can: see gsig_host_alloc(). */
GSIG_API gsig_status gsig_source_from_memory(const void *data, const gsig_format *format, gsig_source **source);

typedef struct gsig_callback_source_params {
    size_t struct_size;
    const gsig_format *format; /* of interleaved frames; the length is a hint, and may be GSIG_UNKNOWN */
    const char *name;          /* for messages */

    /* Writes up to `frames` to `data`, and sets *got; 0 ends the input. It may wait for them, and fails by returning
     * gsig_fail(). It runs on the thread that reads the source, which in a pipeline is not the caller's. */
    gsig_status (*read)(void *user, void *data, int64_t frames, int64_t *got);

    /* May be NULL. gsig_source_interrupt() calls it, from any thread and perhaps more than once, to make a read() that
     * is waiting, or about to wait, return. A pipeline does that when it is cancelled or fails. */
    void (*interrupt)(void *user);
    void *user; /* must outlive the source */
} gsig_callback_source_params;

#define GSIG_CALLBACK_SOURCE_DEFAULTS    .struct_size = sizeof(gsig_callback_source_params), .name = "callback"
#define GSIG_CALLBACK_SOURCE_PARAMS(...) ((gsig_callback_source_params){ GSIG_CALLBACK_SOURCE_DEFAULTS, __VA_ARGS__ })

/* A source whose frames come from the caller's function. Like a pipe, it cannot go back. */
GSIG_API gsig_status gsig_source_from_callback(const gsig_callback_source_params *params, gsig_source **source);

GSIG_API void gsig_source_close(gsig_source *source);

/* The format is interleaved, in the narrowest type that holds the stored samples. The length becomes exact at the end
 * of input. */
GSIG_API const gsig_format *gsig_source_format(const gsig_source *source);
GSIG_API const gsig_source_info *gsig_source_describe(const gsig_source *source);

/* The format's channel, or the decision, at `index`, from 0; NULL past the last. */
GSIG_API const gsig_channel_info *gsig_source_channel(const gsig_source *source, int index);
GSIG_API const gsig_decision *gsig_source_decision(const gsig_source *source, int index);

/* The tag or annotation at `index`, from 0; NULL past the last. Reading a pipe to its end may add more, which
 * invalidates the pointers returned earlier. */
GSIG_API const gsig_tag *gsig_source_tag(const gsig_source *source, int index);
GSIG_API const gsig_annotation *gsig_source_annotation(const gsig_source *source, int index);

/* Fills a host block, and sets its time to the position divided by the rate. A block is short only at the end of input,
 * and empty after that. */
GSIG_API gsig_status gsig_source_read(gsig_source *source, gsig_block *block);

/* Makes `frame` the next frame to be read; past the end, reads are empty. A pipe only goes forward, by discarding. */
GSIG_API gsig_status gsig_source_seek(gsig_source *source, int64_t frame);

/* If the length is not exact, decodes up to `bytes` of samples ahead and keeps them for later reads, so that the length
 * of a short input is known before any samples are used. */
GSIG_API gsig_status gsig_source_look_ahead(gsig_source *source, size_t bytes);

/* From any thread: a read that is waiting on a pipe, and every later read, fails with GSIG_ERROR_CANCELLED. */
GSIG_API void gsig_source_interrupt(gsig_source *source);

/* The warning at `index`: a problem in the input so far that did not stop the reading, such as truncation. NULL past
 * the last. */
GSIG_API const char *gsig_source_warning(const gsig_source *source, int index);

GSIG_END_DECLS

#endif
