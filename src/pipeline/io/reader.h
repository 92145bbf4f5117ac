/* What a source asks of each format that it reads. A new one is a file, and a line in formats.c. */
#ifndef IO_READER_H
#define IO_READER_H

#include "pipeline/io/input.h"

#include <gpusig/source.h>

#define MAX_WARNINGS 8

typedef struct reader {
    input input;
    const char *memory; /* for reader_memory, which uses only the input's name, size and position */
    char *warnings[MAX_WARNINGS];

    /* Zeroed before a class opens the input, and filled by it. */
    void *state;        /* state_size bytes */
    gsig_format format; /* dtype, channels, rate (or GSIG_UNKNOWN) and length; the source checks them */
    bool length_exact;  /* else the length is a hint */
    bool uncompressed;
    int bits;           /* of an integer sample, if the file says */
    uint32_t speakers;  /* WAV's channel mask, or 0 */
    int64_t promised;   /* frames that the file vouches for: fewer is truncation */
    char container[32]; /* left empty if the input is not this class's to read */
    char encoding[64];
} reader;

typedef struct reader_class {
    const char *name; /* who decodes */
    size_t state_size;
    bool may_be_wrong;  /* what it calls damaged, the classes after it still try */
    bool many_channels; /* up to GSIG_MAX_CHANNELS, as it is not audio */

    /* The input is at 0. A failure is final; to let the next class try, succeed and name no container. */
    gsig_status (*open)(reader *r);

    /* Gives up to `frames` interleaved frames; none means the end, and it is not asked again without a seek. */
    gsig_status (*read)(reader *r, void *data, int64_t frames, int64_t *got);

    /* Optional: moves `position`, the next frame to be read, toward `frame` faster than reading would. The source
     * reads the rest of the way, and opens the input again if it is left past `frame`. */
    gsig_status (*seek)(reader *r, int64_t frame, int64_t *position);

    /* Optional. Follows every open, whatever came of it. */
    void (*close)(reader *r);
} reader_class;

/* In the order that they are tried, ended by NULL. */
extern const reader_class *const reader_classes[];
extern const reader_class reader_memory;

/* Notes a fault that does not stop the reading, once. The input's name is put before it. */
void reader_warn(reader *r, const char *format, ...) __attribute__((format(printf, 2, 3)));
void reader_warn_truncated(reader *r, int64_t declared, int64_t frames);

#endif
