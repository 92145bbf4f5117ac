/* What a source asks of each format that it reads. A new one is a file, and a line in formats.c. */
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
    double rest;   /* the same */
    bool analog;   /* the same */
    bool unchosen; /* the params' columns leave it out, so it is read only to be carried to an output */
} reader_channel;

/* The kinds of container whose metadata is copied as it is from one file to another. */
typedef enum chunk_kind {
    CHUNK_RIFF, /* of WAV or W64; also the form in which other formats' loops are held */
    CHUNK_RIFX,
    CHUNK_AIFF,
    CHUNK_CAF,
    CHUNK_ID3,     /* a frame of ID3v2.3 or 2.4 that is not text */
    CHUNK_COMMENT, /* a Vorbis comment, as "KEY=value" */
    CHUNK_PICTURE, /* cover art, as the body of FLAC's PICTURE block */
} chunk_kind;

/* A piece of an audio file's metadata, as it is stored. */
typedef struct reader_chunk {
    chunk_kind kind;
    char id[5];
    uint8_t *data; /* a NUL follows it */
    size_t size;
    int first_tag, n_tags; /* the reader's tags that were read from it */
    bool obsolete;         /* it holds something that must not be copied, so its tags are written anew */
} reader_chunk;

/* How a format that has parts puts its samples into frames. A pipeline that reads a whole file may choose. */
typedef enum frame_layout {
    FRAMES_ON_GRID, /* evenly spaced in time, with NaN where a channel has no sample */
    FRAMES_BY_SPAN, /* the same, but channels share a part only if they start and end together */
    FRAMES_NATIVE,  /* for a writer of the same format, which takes the times from the input and not from the frames */
    FRAME_LAYOUTS
} frame_layout;

#define NATIVE_GAP (1 << 16) /* frames that a longer gap is cut to in that layout, which a filter then crosses */

typedef struct reader {
    input input;
    const char *memory;                   /* for reader_memory, which uses only the input's name, size and position */
    gsig_callback_source_params callback; /* for reader_callback: the functions and `user` */
    gsig_source_params params;            /* with strings of its own */
    char *warnings[MAX_WARNINGS];
    struct reader *whole; /* for a further part of an open file: the reader whose input, state and warnings it uses */
    frame_layout layout;  /* the grid, unless there is a `whole` */
    int64_t longest_gap;  /* for part 0 of FRAMES_NATIVE: NATIVE_GAP, or more if the output is to fill its gaps */

    /* Zeroed before a class opens the input, and filled by it. */
    void *state;        /* state_size bytes */
    gsig_format format; /* dtype, channels, rate (or GSIG_UNKNOWN) and length; the source checks them */
    bool length_exact;  /* else the length is a hint */
    bool uncompressed;
    bool flat;          /* an array with no axis of channels */
    int bits;           /* of an integer sample, if the file says */
    uint32_t speakers;  /* WAV's channel mask, or 0 */
    int tracks;         /* of sound, in a format that may have several */
    double bit_rate;    /* of a lossy encoding, in bits a second; else 0 */
    int64_t promised;   /* frames that the file vouches for: fewer is truncation */
    char container[32]; /* left empty if the input is not this class's to read */
    char encoding[64];
    const char *extension; /* of the container that it stays in if the output names none; NULL is WAV */

    /* As in gsig_source_info, where what is left alone has a default. The strings last as long as the state. */
    int file_channels, parts;
    bool measured;
    bool has_spans; /* the channels start or end apart, so FRAMES_BY_SPAN has more parts */
    double start_time, center_frequency;
    const char *channels_from, *rate_from, *frames_from;
    const char *rate_advice; /* if there is no rate: what is missing and which flag gives it, unless that is --rate */

    const struct file_signal *signals;        /* all file_channels of them, in a format that has parts; see parts.h */
    const struct writer_class *native_writer; /* NULL, or the writer for which FRAMES_NATIVE is better than the grid */

    /* If the parts are groups of a table's rows: the columns that name them, and this part's cells there. */
    const char *groups_by, *group;

    /* Set through the functions below. */
    reader_channel *channels; /* the source takes them over once the reader is open */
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
    const char *name; /* who decodes */
    size_t state_size;
    bool may_be_wrong;  /* what it calls damaged, the classes after it still try */
    bool headerless;    /* only such a class is tried if the params name a format */
    bool selects;       /* it heeds the params' columns; else the source picks among its channels */
    bool holds_markers; /* any channel may be one of events, which the source finds out by reading it */
    bool tabular;       /* it heeds the params that are for tables */
    bool many_channels; /* up to GSIG_MAX_CHANNELS, as it is not audio */

    /* The input is at 0. A failure is final; to let the next class try, succeed and name no container. */
    gsig_status (*open)(reader *r);

    /* Gives up to `frames` interleaved frames; none means the end, and it is not asked again without a seek. */
    gsig_status (*read)(reader *r, void *data, int64_t frames, int64_t *got);

    /* Optional: moves `position`, the next frame to be read, toward `frame` faster than reading would. The source
     * reads the rest of the way, and opens the input again if it is left past `frame`. */
    gsig_status (*seek)(reader *r, int64_t frame, int64_t *position);

    /* Optional: adds the annotations, where finding them takes a pass over the input. Called once, if they are asked
     * for. */
    gsig_status (*annotate)(reader *r);

    /* Optional. Follows every open, whatever came of it. */
    void (*close)(reader *r);
} reader_class;

/* In the order that they are tried, ended by NULL. */
extern const reader_class *const reader_classes[];
extern const reader_class reader_callback, reader_memory;

/* Notes a fault that does not stop the reading, once. The input's name is put before it. */
void reader_warn(reader *r, const char *format, ...) __attribute__((format(printf, 2, 3)));
void reader_warn_truncated(reader *r, int64_t declared, int64_t frames);

/* Once the format has its channels. The texts are copied; what is not UTF-8 is taken as Latin-1. */
gsig_status reader_name_channel(reader *r, int channel, const char *name, const char *unit);

/* Makes the list of channels if there is none yet: nameless signals. */
gsig_status reader_list_channels(reader *r);
void channel_set_role(reader_channel *channel, role_verdict verdict);
void channels_free(reader_channel *channels, int count);

/* Adds a tag, unless its value is empty. A key may come more than once. The texts are copied, with their line ends. */
gsig_status reader_tag(reader *r, const char *key, const char *value);

/* Adds an annotation, once the format has its rate. Times are seconds at that rate, or frames if it has none. */
gsig_status reader_annotate(reader *r, double onset, double duration, const char *text);

/* Adds a chunk. `data` is copied; if it is NULL, the caller fills the last of the chunks. */
gsig_status reader_attach(reader *r, chunk_kind kind, const char *id, const void *data, size_t size);

/* Records a choice, for gsig_source_decision(). */
gsig_status reader_decide(reader *r, const char *subject, const char *choice, const char *reason, ...)
    __attribute__((format(printf, 4, 5)));

/* Records the role of the channel with that number from 1, unless it is a signal far down a long list. */
gsig_status reader_decide_role(reader *r, int number, const gsig_channel_info *info);

/* Frees what the functions above made. */
void reader_forget(reader *r);

typedef enum column_choice {
    COLUMN_LEFT_OUT,
    COLUMN_MATCHED, /* by a pattern, or by default: it keeps its role */
    COLUMN_NAMED,   /* by its name or number: it is a signal */
} column_choice;

/* Says what `list` makes of each of `count` names, as in gsig_source_params' columns. A NULL list matches all, and a
 * name may be NULL. `flag` is what messages call the list. */
gsig_status reader_choose(const reader *r, const char *flag, const char *list, int count, const char *const *names,
                          column_choice *choices);

/* The same where roles play no part. Fails if nothing is chosen. */
gsig_status reader_select(const reader *r, const char *flag, const char *list, int count, const char *const *names,
                          bool *chosen);

#endif
