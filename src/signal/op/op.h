/* How an operator is written: a descriptor, and a struct that begins with a gsig_op.
 * The front end in op.c checks options, formats and blocks before any of the descriptor's functions sees them. */
#ifndef SIGNAL_OP_OP_H
#define SIGNAL_OP_OP_H

#include "core/array.h"
#include "core/options.h"
#include "kernels/signal.h"
#include "signal/op/effects.h"

#include <gpusig/image.h>

/* A complex tone on its way through operators. */
typedef struct tone {
    double hz;
    double _Complex gain;
    double delay;       /* seconds */
    const char *barred; /* the name of an operator on the way that is no filter */
} tone;

/* Some rows of a frame, counted in pixels of `out`. Both bounds are even, unless `end` is the height. */
typedef struct image_rows {
    const gsig_image *in, *out;
    int begin, end;
} image_rows;

/* The rows of each frame that an operator works on. Its formats and its image_rows are still the whole frame's. */
typedef enum image_field { FIELD_BOTH, FIELD_TOP, FIELD_BOTTOM } image_field;

typedef struct op_class {
    gsig_op_info info;
    bool any_media; /* whatever `info` says */
    const option *options;
    int n_options;
    const void *defaults; /* a params struct, which starts with its size */

    /* gsig_op_trait bits. An option in hertz implies NEEDS_RATE, and an output of spectra that and CHANGES_UNIT. */
    unsigned traits;
    void (*effects)(const void *params, op_effects *e); /* adds what `traits` cannot say; may be NULL */

    /* A class that is only a recipe has this in place of all that follows. It makes an operator of another class, with
     * no context, and may fill in params that were left to it. On failure its caller destroys `*op`. */
    gsig_status (*build)(void *params, const gsig_format *input, gsig_op **op);

    size_t size; /* of the operator's struct, which starts as zeros */

    /* With no device: checks the params against op->in, and sets op->out, op->latency and op->work. */
    gsig_status (*plan)(gsig_op *op, const void *params);
    int64_t (*max_output)(const gsig_op *op, int64_t frames); /* NULL is as many as went in */

    /* Allocates on op->ctx. A reset follows. These two and destroy() may be NULL. */
    gsig_status (*start)(gsig_op *op);
    gsig_status (*reset)(gsig_op *op);

    /* Both set out->frames, which is 0 on entry; the front end keeps time. `in` is not empty. */
    gsig_status (*process)(gsig_op *op, const gsig_block *in, gsig_block *out);
    gsig_status (*drain)(gsig_op *op, gsig_block *out); /* NULL if nothing is held back */

    /* May be NULL. For a call on an array: process() and drain() in fewer kernels, with no state kept. */
    gsig_status (*whole)(gsig_op *op, const gsig_block *in, const gsig_block *out);

    /* For images. Calls go down a frame from its top, each once gsig_op_rows_needed() of the input are there. */
    gsig_status (*process_rows)(gsig_op *op, const image_rows *rows);
    int (*rows_needed)(const gsig_op *op, int rows); /* NULL is `rows` and op->halo more */
    bool by_field;                                   /* it mixes rows, so interlaced frames need one for each field */

    void (*respond)(const gsig_op *op, tone *t); /* NULL if it is no linear filter */

    /* Frees whatever plan() and start() got, however far they went. */
    void (*destroy)(gsig_op *op);
} op_class;

#define MAX_EFFICIENT_BYTES ((int64_t)48 << 20)

/* For blocks on the host. */
typedef struct op_staging {
    void *pinned, *device;
    size_t size;
} op_staging;

struct gsig_op {
    const op_class *class;
    gsig_context *ctx; /* NULL until start() */
    gsig_format in, out;
    double latency;    /* seconds */
    double work;       /* seconds of one CPU core for a frame of input */
    int halo;          /* rows of an image's input, below an output row, that decide it */
    image_field field; /* set before plan(); `halo` then counts the field's rows */
    bool recursive;    /* a NaN in its input lasts to the end */
    bool causal;       /* IIR sections that undo an analogue filter, and so run once even with zero phase */
    double offset;     /* seconds from the first input's time to the first output's */

    /* Frames of input below which a block costs much more for each, or 0. With thousands of channels that is more than
     * suits the cache, so it overrides the cache up to MAX_EFFICIENT_BYTES. start() may set it. */
    int64_t efficient_block;

    double origin;                 /* the first input's time */
    int64_t frames_in, frames_out; /* before the call in progress */
    bool started;
    bool draining; /* after the first drain() */
    bool broken;   /* by a failure that left the state unknown */

    op_staging staging[2]; /* in and out */
    char *description;     /* of a chain */
};

extern const op_class op_bandpass, op_bandstop, op_copy, op_gain, op_highpass, op_lowpass, op_notch, op_resample,
    op_shift, op_sonogram, op_spectrogram;

/* `given` is the class's params struct as the caller compiled it, or NULL. */
gsig_status op_create(gsig_context *ctx, const op_class *class, const void *given, const gsig_format *input,
                      gsig_op **out);

/* The same with no context, from a whole params struct. */
gsig_status op_plan(const op_class *class, void *params, const gsig_format *input, gsig_op **out);

gsig_status op_check_started(const gsig_op *op);

/* gsig_op_process() for a caller that knows its blocks are good, and how much will come out. */
gsig_status op_feed(gsig_op *op, const gsig_block *in, gsig_block *out);

void op_respond(const gsig_op *op, tone *t);
void op_staging_free(gsig_context *ctx, op_staging *staging);

/* That a filter can have an edge there. */
gsig_status op_check_frequency(double hz, double rate);

kernel_signal block_signal(const gsig_block *block, const gsig_format *format);

/* The same block, from `frame` on. */
gsig_block block_from(const gsig_block *block, const gsig_format *format, int64_t frame);
gsig_status block_copy(gsig_context *ctx, const gsig_block *to, const gsig_block *from, const gsig_format *format,
                       int64_t frames);

/* That what the operator may write for `in` is no part of it. Each block has been checked by itself. */
gsig_status block_check_apart(const gsig_op *op, const gsig_block *in, const gsig_block *out);

/* An array as one block, with time along one axis and every other axis, in order, flattened into channels. */
typedef struct array_block {
    gsig_array *array; /* a view of the original if its strides suit, else a copy */
    gsig_format format;
    gsig_block block;
} array_block;

/* On success the caller destroys `as->array`. An array with no elements gives an empty block. */
gsig_status array_as_block(const gsig_array *x, int axis, double rate, array_block *as);

/* A new array for samples of `format`, with the axes of the one that `in` was made from. */
gsig_status array_block_like(const array_block *in, int axis, const gsig_format *format, array_block *out);

typedef struct op_maker {
    gsig_status (*create)(const void *user, const gsig_format *input, gsig_op **op); /* on the array's context */
    gsig_status (*finish)(const void *user, gsig_op *op);                            /* may be NULL */
    const void *user;
} op_maker;

/* Runs a new operator over an array. It must give samples, and know how many from the input's length. */
gsig_status op_apply(const op_maker *maker, const gsig_array *x, int axis, double rate, gsig_array **result);
/* For a class that treats every channel alike, so that there may be any number. */
gsig_status op_apply_class(const op_class *class, const void *params, const gsig_array *x, int axis, double rate,
                           gsig_array **result);

#endif
