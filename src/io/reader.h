/* The interface between a source and each format's reader. formats.c lists the readers. */
#ifndef IO_READER_H
#define IO_READER_H

#include "io/recording/roles.h"
#include "io/source/input.h"

#include <gpusig/source.h>

#define MAX_WARNINGS    8
#define MAX_ANNOTATIONS (1 << 22)

/* One channel of a reader's frames. */
typedef struct reader_channel {
    gsig_channel_info info;
    bool guessed;  /* as in role_verdict */
    double rest;   /* as in role_verdict */
    bool analog;   /* as in role_verdict */
    bool unchosen; /* not selected by params.columns, and so read only to be copied to an output */
    bool picked;   /* set by the source: it is one of the channels of the source's format */
} reader_channel;

/* The kinds of container whose metadata is copied as it is from one file to another. */
typedef enum chunk_kind {
    CHUNK_RIFF, /* of WAV or W64; also the form in which other formats' loops are held */
    CHUNK_RIFX,
    CHUNK_AIFF,
    CHUNK_CAF,
    CHUNK_ID3,     /* an ID3v2.3 or 2.4 frame that is not text */
    CHUNK_COMMENT, /* a Vorbis comment, as "KEY=value" */
    CHUNK_PICTURE, /* cover art, as the body of FLAC's PICTURE block */
} chunk_kind;

/* A piece of an audio file's metadata, as it is stored. */
typedef struct reader_chunk {
    chunk_kind kind;
    char id[5];
    uint8_t *data; /* followed by a NUL */
    size_t size;
    int first_tag, n_tags; /* the reader's tags that were read from this chunk */
    bool obsolete;         /* the chunk holds something that must not be copied, so its tags are written anew */
} reader_chunk;

/* How a format that has parts puts its samples into frames. A pipeline that reads a whole file may choose. */
typedef enum frame_layout {
    FRAMES_ON_GRID, /* evenly spaced in time, with NaN where a channel has no sample */
    FRAMES_BY_SPAN, /* as FRAMES_ON_GRID, but channels share a part only if they start and end together */
    FRAMES_NATIVE,  /* for a writer of the same format, which takes the times from the input and not from the frames */
    FRAME_LAYOUTS
} frame_layout;

/* In FRAMES_NATIVE, longer gaps are cut to this many frames, which a filter then crosses. */
#define NATIVE_GAP (1 << 16)

typedef struct reader {
    input input;
    const char *memory;                   /* for reader_memory, which uses only the input's name, size and position */
    gsig_callback_source_params callback; /* for reader_callback: the functions and `user` */
    gsig_source_params params;            /* a copy that owns its strings */
    char *warnings[MAX_WARNINGS];
    /* For a further part of an open file: the reader whose input, state and warnings are shared. */
    struct reader *whole;
    frame_layout layout; /* FRAMES_ON_GRID, unless there is a `whole` */
    bool reads_unchosen; /* else a class may give NaN for its unchosen channels, to save the work */
    int64_t longest_gap; /* for part 0 of FRAMES_NATIVE: NATIVE_GAP, or more if the output is to fill its gaps */

    /* Zeroed before a class's open(), which fills them. */
    void *state;        /* state_size bytes */
    gsig_format format; /* dtype, channels, rate (or GSIG_UNKNOWN) and length; the source checks them */
    bool length_exact;  /* else the length is a hint */
    bool uncompressed;
    bool regridded;     /* the frames are interpolated between the input's rows */
    bool flat;          /* an array with no channel axis */
    int bits;           /* bits in an integer sample, if the file says */
    uint32_t speakers;  /* WAV's channel mask, or 0 */
    int tracks;         /* audio tracks, in a format that may have several */
    double bit_rate;    /* of a lossy encoding, in bits per second; else 0 */
    int64_t promised;   /* frames that the header guarantees; fewer means truncation */
    char container[32]; /* left empty if the input is not in this class's format */
    char encoding[64];
    const char *extension; /* the container for an output that names none; NULL is WAV */

    /* As in gsig_source_info; fields left unset take a default. The strings must live as long as `state`. */
    int file_channels, parts;
    bool measured;
    bool has_spans; /* the channels start or end at different times, so FRAMES_BY_SPAN has more parts */
    double start_time, center_frequency;
    const char *channels_from, *rate_from, *frames_from;
    const char *rate_fault;  /* why there is no rate, unless the format never has one */
    const char *rate_advice; /* a constant text, in place of "; give `rate`" */

    const struct file_signal *signals;        /* an array of file_channels, in a format that has parts; see parts.h */
    const struct writer_class *native_writer; /* NULL, or the writer for which FRAMES_NATIVE is better than the grid */

    /* If the parts are groups of a table's rows: the columns that name the groups, and this part's values in those
     * columns. */
    const char *groups_by, *group;

    /* Set through the functions below. */
    reader_channel *channels; /* the source takes ownership once the reader is open */
    int n_channels;
    gsig_tag *tags;
    int n_tags;
    gsig_annotation *annotations;
    int n_annotations;
    gsig_decision *decisions;
    int n_decisions;
    reader_chunk *chunks;
    int n_chunks;
} reader;

typedef struct reader_class {
    const char *name; /* the decoder's name, as in gsig_source_info.reader */
    size_t state_size;
    bool may_be_wrong;  /* if this class finds the input damaged, formats with lower scores are still tried */
    bool headerless;    /* the class applies params.format and params.raw_channels */
    bool selects;       /* the class applies params.columns; else the source picks among its channels */
    bool holds_markers; /* any channel may hold events, which the source detects by reading the samples */
    bool tabular;       /* the class applies the params for tables */
    bool many_channels; /* allows up to GSIG_MAX_CHANNELS, since the format is not audio */

    /* Called after the format's probe, with the input at offset 0. A failure is final; to let the next class try,
     * succeed and name no container. */
    gsig_status (*open)(reader *r);

    /* Gives up to `frames` interleaved frames; 0 means the end, after which read() is not called again without a
     * seek. */
    gsig_status (*read)(reader *r, void *data, int64_t frames, int64_t *got);

    /* Optional: moves `position`, the next frame to be read, toward `frame` faster than reading would. The source reads
     * the rest of the way, and opens the input again if `position` is left past `frame`. */
    gsig_status (*seek)(reader *r, int64_t frame, int64_t *position);

    /* Optional: adds the annotations, where finding them takes a pass over the input. Called once, if they are asked
     * for. */
    gsig_status (*annotate)(reader *r);

    /* Optional. Called after every open(), even one that failed. */
    void (*close)(reader *r);
} reader_class;

extern const reader_class reader_callback, reader_memory;

/* Adds a warning, once, about a problem that does not stop the reading. The input's name is put before the text. */
void reader_warn(reader *r, const char *format, ...) __attribute__((format(printf, 2, 3)));
void reader_warn_truncated(reader *r, int64_t declared, int64_t frames);

/* Names a channel, once format.channels is set. The texts are copied; text that is not UTF-8 is taken as Windows-1252.
 */
gsig_status reader_name_channel(reader *r, int channel, const char *name, const char *unit);

/* Creates the list of channels, as unnamed signals, if there is none yet. */
gsig_status reader_list_channels(reader *r);
void channel_set_role(reader_channel *channel, role_verdict verdict);
void channels_free(reader_channel *channels, int count);

/* Adds a tag, unless its value is empty. A key may come more than once. The texts are copied, with their line ends. */
gsig_status reader_tag(reader *r, const char *key, const char *value);

/* Adds an annotation, once the format has its rate. Times are seconds at that rate, or frames if it has none. */
gsig_status reader_annotate(reader *r, double onset, double duration, const char *text);

/* Adds a chunk. `data` is copied; if it is NULL, the caller fills the new chunk, which is the last in the list. */
gsig_status reader_attach(reader *r, chunk_kind kind, const char *id, const void *data, size_t size);

/* Records a choice, for gsig_source_decision(). */
gsig_status reader_decide(reader *r, const char *subject, const char *choice, const char *reason, ...)
    __attribute__((format(printf, 4, 5)));

/* Records the role of channel `number`, from 1, as a decision. Signals far down a long list are skipped. */
gsig_status reader_decide_role(reader *r, int number, const gsig_channel_info *info);

/* Frees what the functions above allocated. */
void reader_forget(reader *r);

typedef enum column_choice {
    COLUMN_LEFT_OUT,
    COLUMN_MATCHED, /* selected by a pattern or by default; the column keeps its role */
    COLUMN_NAMED,   /* selected by name or number; the column becomes a signal */
} column_choice;

/* Applies `list`, in the syntax of gsig_source_params.columns, to each of `count` names. A NULL list matches all, and a
 * name may be NULL. `param` names the list in messages, in backquotes. */
gsig_status reader_choose(const reader *r, const char *param, const char *list, int count, const char *const *names,
                          column_choice *choices);

/* As reader_choose(), where roles do not matter. Fails if nothing is chosen. */
gsig_status reader_select(const reader *r, const char *param, const char *list, int count, const char *const *names,
                          bool *chosen);

#endif
