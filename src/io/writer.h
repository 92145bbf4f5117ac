/* What a sink asks of each format that it writes. formats.c lists the writers. */
#ifndef IO_WRITER_H
#define IO_WRITER_H

#include "io/sink/output.h"

#include <gpusig/sink.h>

/* One channel of a writer's frames. */
typedef struct writer_channel {
    gsig_channel_info info; /* with the unit that it has after the chain */
    int origin;             /* the channel of the reader's frames that this one comes from */
    bool filtered;          /* if false, the channel has the input's values, though perhaps at another rate */
} writer_channel;

/* Channels that share their frames. */
typedef struct writer_part {
    gsig_source *like;
    gsig_format format;
    /* One per channel of `format`; NULL, as `like` is, if the channels are not the source's. */
    const writer_channel *channels;
    bool remade; /* the chain changed the number of channels, so several, or none, may come from one of `like`'s */
} writer_part;

typedef struct writer {
    gsig_output *output;
    const char *name;       /* the output's name */
    int variant;            /* the container's variant */
    const char *extension;  /* the container's, which the name need not have */
    gsig_format format;     /* of the caller's blocks */
    gsig_sample_type type;  /* never AUTO; open() refuses a type that it cannot store */
    gsig_sample_type asked; /* the type in gsig_sink_params, which a `wide` container's writer must store or refuse */
    double range[2];        /* range_low and range_high from gsig_sink_params, or zeros */
    /* gsig_sink_params.like, for facts that hold for any channels: the start time, and whether there is a rate. */
    gsig_source *origin;
    gsig_source *like;              /* `origin` if the format has that source's channels, else NULL */
    const writer_channel *channels; /* the format's, if there is a `like` or the part is remade */
    int64_t frames;                 /* written so far */
    void *state;                    /* state_size bytes, zeroed */

    /* There is one part unless the class's takes_parts() allows more. Parts are written in turn, and `format`, `like`
     * and `channels` are those of `part`. */
    const writer_part *parts;
    int n_parts, part;

    /* Set by a writer that rounds floating point to integers itself. */
    bool rounds;
    int64_t clipped;
} writer;

static inline bool writer_has_rate(const writer *w)
{
    return !w->origin || gsig_source_describe(w->origin)->has_rate;
}

/* The output's speaker positions, as WAV's channel mask; 0 if unknown. */
uint32_t writer_speakers(const writer *w);

typedef struct writer_class {
    size_t state_size;
    bool audio;  /* holds only real samples, at a whole number of hertz; the sink checks that */
    bool defers; /* no sample is written until finish() */
    /* From an input of its own format, the writer itself copies the channels that are not filtered. */
    bool copies_columns;

    gsig_status (*open)(writer *w);

    /* Takes `count` real numbers, already in pcm_holder(type). For audio, they make whole frames. */
    gsig_status (*write)(writer *w, const void *data, size_t count);

    /* Optional, between writes to a partial file: updates the header, so that the file can be read as it stands. */
    gsig_status (*checkpoint)(writer *w);

    /* Completes the file; the sink then commits it. */
    gsig_status (*finish)(writer *w);

    /* Optional. Called after every open(), even one that failed. */
    void (*close)(writer *w);

    /* Optional: whether one file can hold all the parts of this source. */
    bool (*takes_parts)(gsig_source *like);
} writer_class;

typedef struct container {
    const char *extension;
    const writer_class *writer;
    int variant;           /* tells apart the containers of a class that writes several */
    gsig_sample_type most; /* the widest type that the container stores, if that is not F64 */
    bool floating;         /* stores no integers */
    bool lossy;
    bool headerless; /* so a reader must be told the type; the extension names it if there is a variant */
    bool wide;       /* the writer is given doubles, whatever it stores */
    bool real;       /* holds only real samples */
    bool timed;      /* needs a sample rate */
    bool named;      /* channels have names, so events and labels are copied even if --columns leaves them out */
    bool ranged;     /* stores the physical range of its integers, and so accepts a range */
    bool finite;     /* cannot hold NaN, though the writer is given floating point */

    /* The writer's open() is told the type asked for, or else `most`, or else AUTO, and sets `type` to the type that it
     * must be given. */
    bool chooses;
} container;

/* Finds the container for `extension`, or if that is NULL, for the extension of the output's `name`. */
gsig_status container_find(const char *name, const char *extension, const container **found);

/* Checks that the container can hold the format, as far as the writer's class tells. Audio holds complex samples, as
 * pairs of channels, only if `origin` is read as I and Q; `origin` may be NULL. */
gsig_status container_check(const container *c, const char *name, const gsig_format *format, const gsig_source *origin);

/* The type to store: `asked`, or for AUTO, the type that loses least of `own`. */
gsig_sample_type container_choose(const container *c, gsig_sample_type asked, gsig_sample_type own);

/* What follows the last dot of a path's last part, or NULL. */
const char *extension_of(const char *path);

#endif
