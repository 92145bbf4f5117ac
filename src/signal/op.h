/* How an operator is written: a descriptor, and a struct that begins with a gsig_op.
 * The front end in op.c checks options, formats and blocks before any of the descriptor's functions sees them. */
#ifndef SIGNAL_OP_H
#define SIGNAL_OP_H

#include "core/array.h"
#include "core/options.h"

typedef struct op_class {
    gsig_op_info info;
    const option *options;
    int n_options;
    const void *defaults; /* a params struct, which starts with its size */
    size_t size;          /* of the operator's struct, which starts as zeros */

    /* With no device: checks the params against op->in, and sets op->out, op->latency and op->work. */
    gsig_status (*plan)(gsig_op *op, const void *params);
    int64_t (*max_output)(const gsig_op *op, int64_t frames);

    /* Allocates on op->ctx. A reset follows. */
    gsig_status (*start)(gsig_op *op);
    gsig_status (*reset)(gsig_op *op);

    /* Both set out->frames, which is 0 on entry; the front end keeps time. `in` is not empty. */
    gsig_status (*process)(gsig_op *op, const gsig_block *in, gsig_block *out);
    gsig_status (*drain)(gsig_op *op, gsig_block *out); /* NULL if nothing is held back */

    /* Frees whatever plan() and start() got, however far they went. */
    void (*destroy)(gsig_op *op);
} op_class;

struct gsig_op {
    const op_class *class;
    gsig_context *ctx; /* NULL until start() */
    gsig_format in, out;
    double latency; /* seconds */
    double work;    /* seconds of one CPU core for a frame of input */
    double offset;  /* seconds from the first input's time to the first output's */

    double origin;                 /* the first input's time */
    int64_t frames_in, frames_out; /* before the call in progress */
    bool started;
    bool draining; /* after the first drain() */
    bool broken;   /* by a failure that left the state unknown */
};

extern const op_class op_sonogram, op_spectrogram;

/* `given` is the class's params struct as the caller compiled it, or NULL. */
gsig_status op_create(gsig_context *ctx, const op_class *class, const void *given, const gsig_format *input,
                      gsig_op **out);

kernel_signal block_signal(const gsig_block *block, const gsig_format *format);

/* An array as one block, with time along one axis and every other axis, in order, flattened into channels. */
typedef struct array_block {
    gsig_array *array; /* a view of the original if its strides suit, else a copy */
    gsig_format format;
    gsig_block block;
} array_block;

/* On success the caller destroys `as->array`. An array with no elements gives an empty block. */
gsig_status array_as_block(const gsig_array *x, int axis, double rate, array_block *as);

#endif
