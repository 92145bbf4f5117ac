/* What a sink asks of each format that it writes. formats.c lists the writers. */
#ifndef IO_WRITER_H
#define IO_WRITER_H

#include "io/sink/output.h"

#include <gpusig/sink.h>

/* One channel of a writer's frames. */
typedef struct writer_channel {
    gsig_channel_info info; /* with the unit that it has after the chain */
    int origin;             /* which channel of the reader's frames it comes from */
    bool filtered;          /* else it has the input's values, though perhaps at another rate */
} writer_channel;

/* Channels that share their frames. */
typedef struct writer_part {
    gsig_source *like;
    gsig_format format;
    const writer_channel *channels; /* the format's; NULL, as `like` is, if they are not the source's */
    bool remade; /* the chain changed the number of channels, so several, or none, may come from one of `like`'s */
} writer_part;

typedef struct writer {
    gsig_output *output;
    const char *name;       /* the output's */
    int variant;            /* the container's */
    gsig_format format;     /* of the caller's blocks */
    gsig_sample_type type;  /* never AUTO; open refuses one that it cannot store */
    gsig_sample_type asked; /* the sink's params' type, which a `wide` container's writer must store or refuse */
    double range[2];        /* the params' too: the lowest and the highest value, or zeros */
    gsig_source *origin; /* gsig_sink_params' `like`, for what holds of any channels: the start, and if it has a rate */
    gsig_source *like;   /* the same, if the format has its channels */
    const writer_channel *channels; /* the format's, if there is a `like` or the part is remade */
    int64_t frames;                 /* written so far */
    void *state;                    /* state_size bytes, zeroed */

    /* One, unless the class takes_parts(). They are written in turn, and `format`, `like` and `channels` are those of
     * `part`. */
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

/* Where the channels sound, as WAV's channel mask; 0 if that is not known. */
uint32_t writer_speakers(const writer *w);

typedef struct writer_class {
    size_t state_size;
    bool audio;          /* holds only real samples, at a whole number of hertz; the sink checks that */
    bool defers;         /* it writes no sample until it is finished */
    bool copies_columns; /* from an input of its own format, it takes what is not filtered by itself */

    gsig_status (*open)(writer *w);

    /* Takes `count` real numbers, already in pcm_holder(type). For audio, they make whole frames. */
    gsig_status (*write)(writer *w, const void *data, size_t count);

    /* Optional, between writes to a partial file: updates the header, so that the file can be read as it stands. */
    gsig_status (*checkpoint)(writer *w);

    /* Completes the file; the sink then commits it. */
    gsig_status (*finish)(writer *w);

    /* Optional. Follows every open, whatever came of it. */
    void (*close)(writer *w);

    /* Optional: whether one file can hold all the parts of this source. */
    bool (*takes_parts)(gsig_source *like);
} writer_class;

typedef struct container {
    const char *extension;
    const writer_class *writer;
    int variant;           /* for a class that writes several */
    gsig_sample_type most; /* the widest that it stores, if that is not F64 */
    bool floating;         /* it stores no integers */
    bool lossy;
    bool headerless; /* so a reader must be told the type; the extension names it if there is a variant */
    bool wide;       /* its writer is given doubles, whatever it stores */
    bool real;       /* it holds only real samples */
    bool timed;      /* it needs the rate */
    bool named;      /* its channels have names, so events and labels come along even if --columns leaves them out */
    bool ranged;     /* it states the values that its integers span, so it can be given a range */
    bool finite;     /* it holds no NaN, though its writer is given floating point */

    /* Its writer's open is told the type asked for, or else `most`, or else AUTO, and sets the one to be given. */
    bool chooses;
} container;

/* By an extension, or else by that of `name`, the output's. */
gsig_status container_find(const char *name, const char *extension, const container **found);

/* Whether it can hold the format, as far as the writer's class tells. Audio holds complex samples, as pairs of
 * channels, only if `origin` is read as I and Q; it may be NULL. */
gsig_status container_check(const container *c, const char *name, const gsig_format *format, const gsig_source *origin);

/* The type to store: the one `asked` for, or for AUTO, the one that loses least of `own`. */
gsig_sample_type container_choose(const container *c, gsig_sample_type asked, gsig_sample_type own);

/* What follows the last dot of a path's last part, or NULL. */
const char *extension_of(const char *path);

#endif
