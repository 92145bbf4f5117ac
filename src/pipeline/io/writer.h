/* What a sink asks of each format that it writes. A new one is a file, and a line in formats.c. */
#ifndef IO_WRITER_H
#define IO_WRITER_H

#include "pipeline/output.h"

#include <gpusig/sink.h>

typedef struct writer {
    gsig_output *output;
    const char *name;      /* the output's */
    int variant;           /* the container's */
    gsig_format format;    /* of the caller's blocks */
    gsig_sample_type type; /* as asked for; open settles it */
    bool lossy;            /* open sets it */
    int64_t frames;        /* written so far */
    void *state;           /* state_size bytes, zeroed */
} writer;

typedef struct writer_class {
    size_t state_size;
    bool audio; /* holds only real samples, at a whole number of hertz; the sink checks that */

    gsig_status (*open)(writer *w);

    /* Takes `count` real numbers, already in pcm_holder(type). For audio, they make whole frames. */
    gsig_status (*write)(writer *w, const void *data, size_t count);

    /* Completes the file; the sink then commits it. */
    gsig_status (*finish)(writer *w);

    /* Optional. Follows every open, whatever came of it. */
    void (*close)(writer *w);
} writer_class;

typedef struct container {
    const char *extension;
    const writer_class *writer;
    int variant; /* for a class that writes several */
} container;

/* The default first, and ended by a NULL extension. */
extern const container containers[];

#endif
