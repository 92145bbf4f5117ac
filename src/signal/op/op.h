/* The interface for writing an operator: a descriptor, and a struct that begins with a gsig_op. The front end in op.c
 * checks options, formats and blocks before any of the descriptor's functions sees them. */
#ifndef SIGNAL_OP_OP_H
#define SIGNAL_OP_OP_H

#include "core/array.h"
#include "core/params/options.h"
#include "kernels/signal.h"
#include "signal/op/effects.h"

#include <gpusig/image.h>

/* A complex tone on its way through operators. */
typedef struct tone {
    double hz;
    double _Complex gain;
    double delay;       /* seconds */
    const char *barred; /* the name of an operator on the way that is not a linear filter */
    gsig_status status; /* of an operator on the way that failed to design its filter */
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
    bool any_media; /* accepts any media, whatever `info` says */
    const option *options;
    int n_options;
    const void *defaults; /* a params struct, which starts with its size */

    /* gsig_op_trait bits. An option in hertz implies NEEDS_RATE, and an output of spectra implies NEEDS_RATE and
     * CHANGES_UNIT. */
    unsigned traits;
    void (*effects)(const void *params, op_effects *e); /* adds what `traits` cannot say; may be NULL */

    /* A class that only builds other operators has build() in place of all the members below. It makes an operator of
     * another class, with no context, and may fill in params that are GSIG_AUTO. On failure the caller destroys
     * `*op`. */
    gsig_status (*build)(void *params, const gsig_format *input, gsig_op **op);

    size_t size; /* the size of the operator's struct, which starts zeroed */

    /* With no device: checks the params against op->in, and sets op->out, op->latency and op->work. */
    gsig_status (*plan)(gsig_op *op, const void *params);
    int64_t (*max_output)(const gsig_op *op, int64_t frames); /* NULL means as many frames as went in */

    /* Allocates on op->ctx. A reset follows. start(), reset() and destroy() may be NULL. */
    gsig_status (*start)(gsig_op *op);
    gsig_status (*reset)(gsig_op *op);

    /* process() and drain() set out->frames, which is 0 on entry; the front end sets the time. `in` is never empty. */
    gsig_status (*process)(gsig_op *op, const gsig_block *in, gsig_block *out);
    gsig_status (*drain)(gsig_op *op, gsig_block *out); /* NULL if nothing is held back */

    /* May be NULL. For a call on an array: process() and drain() in fewer kernels, with no state kept. */
    gsig_status (*whole)(gsig_op *op, const gsig_block *in, const gsig_block *out);

    /* For images. Calls go down a frame from its top, each once gsig_op_rows_needed() rows of the input have
     * arrived. */
    gsig_status (*process_rows)(gsig_op *op, const image_rows *rows);
    int (*rows_needed)(const gsig_op *op, int rows); /* NULL means `rows` + op->halo */
    bool by_field; /* the operator mixes rows, so interlaced frames need an operator for each field */

    void (*respond)(const gsig_op *op, tone *t); /* NULL if the operator is not a linear filter */

    /* Frees whatever plan() and start() allocated, even if they failed part way. */
    void (*destroy)(gsig_op *op);
} op_class;

#define MAX_EFFICIENT_BYTES ((int64_t)48 << 20)

struct gsig_op {
    const op_class *class;
    gsig_context *ctx; /* NULL until start() */
    gsig_format in, out;
    double latency;    /* seconds */
    double work;       /* seconds of one CPU core per frame of input */
    int halo;          /* for images: the input rows below an output row that affect it */
    image_field field; /* set before plan(); `halo` then counts the field's rows */
    bool recursive;    /* a NaN in the input lasts to the end */
    bool mixes;        /* a channel of the output may depend on several of the input */
    bool has_tail;     /* the output lasts longer than the input */
    bool causal;       /* IIR sections that undo an analogue filter, and so run once even with zero phase */
    double offset;     /* seconds from the first input's time to the first output's */

    /* The block length, in input frames, below which each frame costs much more; or 0. With thousands of channels such
     * a block exceeds the cache, and is still used up to MAX_EFFICIENT_BYTES. start() may set it. */
    int64_t efficient_block;

    double origin;                 /* the first input's time */
    int64_t frames_in, frames_out; /* before the call in progress */
    bool started;
    bool draining; /* after the first drain() */
    bool broken;   /* a failure left the state unknown */

    struct transfer *transfer; /* made by the first block on the host that goes to a GPU */
    char *description;         /* set only for a chain */
};

extern const op_class op_bandpass, op_bandstop, op_copy, op_gain, op_highpass, op_lowpass, op_notch, op_resample,
    op_shift, op_sonogram, op_spectrogram;

/* `given` is the class's params struct as the caller compiled it, or NULL. */
gsig_status op_create(gsig_context *ctx, const op_class *class, const void *given, const gsig_format *input,
                      gsig_op **out);

/* As op_create(), with no context, from a complete params struct. */
gsig_status op_plan(const op_class *class, void *params, const gsig_format *input, gsig_op **out);

gsig_status op_check_started(const gsig_op *op);

/* Fails unless `out` can hold the most that `frames` of input can give. */
gsig_status op_check_room(const gsig_op *op, int64_t frames, const gsig_block *out);

/* gsig_op_process() for a caller that knows its blocks are valid, and how much will come out. */
gsig_status op_feed(gsig_op *op, const gsig_block *in, gsig_block *out);

/* Takes a new operator through a whole signal, which is not empty, and fills `out` to its capacity. op_stream_whole()
 * does that by process() and drain(), even if the class has whole(). */
gsig_status op_run_whole(gsig_op *op, const gsig_block *in, const gsig_block *out);
gsig_status op_stream_whole(gsig_op *op, const gsig_block *in, const gsig_block *out);

void op_respond(const gsig_op *op, tone *t);
void op_free_transfer(gsig_op *op);

/* Checks that a filter can have an edge at `hz`: above 0 and below Nyquist. */
gsig_status op_check_frequency(double hz, double rate);

kernel_signal block_signal(const gsig_block *block, const gsig_format *format);

/* The same block, from `frame` on. */
gsig_block block_from(const gsig_block *block, const gsig_format *format, int64_t frame);
gsig_status block_copy(gsig_context *ctx, const gsig_block *to, const gsig_block *from, const gsig_format *format,
                       int64_t frames);

/* Checks that the output for `in` cannot overlap `in`. Each block must already have been checked by itself. */
gsig_status block_check_apart(const gsig_op *op, const gsig_block *in, const gsig_block *out);

/* An array as one block, with time along one axis and every other axis, in order, flattened into channels. */
typedef struct array_block {
    gsig_array *array; /* a view of the original if its strides suit, else a copy */
    gsig_format format;
    gsig_block block;
} array_block;

/* On success the caller destroys `as->array`. An array with no elements gives an empty block. */
gsig_status array_as_block(const gsig_array *x, int axis, double rate, array_block *as);

/* A new array for samples of `format`, with the axes of the array that `in` was made from. */
gsig_status array_block_like(const array_block *in, int axis, const gsig_format *format, array_block *out);

typedef struct op_maker {
    gsig_status (*create)(const void *user, const gsig_format *input, gsig_op **op); /* on the array's context */
    gsig_status (*finish)(const void *user, gsig_op *op);                            /* may be NULL */
    const void *user;
} op_maker;

/* Runs a new operator over an array. The operator must give samples, and know their count from the input's length. */
gsig_status op_apply(const op_maker *maker, const gsig_array *x, int axis, double rate, gsig_array **result);
/* As op_apply(), for a class that treats every channel alike, so that there may be any number of channels. */
gsig_status op_apply_class(const op_class *class, const void *params, const gsig_array *x, int axis, double rate,
                           gsig_array **result);

#endif
