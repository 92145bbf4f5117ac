/* Conversion, and the operators gain and copy. */
#include "signal/op/convert.h"
#include "core/format.h"
#include "signal/op/history.h"

#include <math.h>
#include <string.h>

typedef struct convert_setup {
    size_t struct_size;
    gsig_dtype dtype;
    double gain;
} convert_setup;

typedef struct convert {
    gsig_op op;
    double gain;
    void *clipped; /* a uint64_t on the device */
} convert;

static gsig_status plan(gsig_op *op, const void *params)
{
    const convert_setup *setup = params;
    if (!gsig_dtype_size(setup->dtype))
        return FAIL(GSIG_ERROR_INVALID, "there is no dtype %d", setup->dtype);
    TRY(dtype_check_samples(setup->dtype));
    if (dtype_is_complex(op->in.dtype) && !dtype_is_complex(setup->dtype))
        return FAIL(GSIG_ERROR_INVALID, "complex samples cannot become %s", gsig_dtype_name(setup->dtype));
    ((convert *)op)->gain = setup->gain;
    op->out.dtype = setup->dtype;
    op->work = 0.5e-9 * op->in.channels;
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    return memory_alloc(op->ctx, MEMORY_DEVICE, sizeof(uint64_t), &((convert *)op)->clipped);
}

static gsig_status reset(gsig_op *op)
{
    return op->ctx->backend->zero(op->ctx->queue, ((convert *)op)->clipped, sizeof(uint64_t));
}

static gsig_status process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    const convert *c = (const convert *)op;
    out->frames = in->frames;
    if (c->gain == 1 && op->in.dtype == op->out.dtype && (op->in.layout == GSIG_INTERLEAVED || op->in.channels == 1))
        return op->ctx->backend->copy(op->ctx->queue, out->data, in->data,
                                      (size_t)in->frames * gsig_format_frame_size(&op->in));
    return signal_convert(op->ctx, &(convert_job){ .in = signal_alone(block_signal(in, &op->in), in->frames),
                                                   .out = block_signal(out, &op->out),
                                                   .count = in->frames,
                                                   .gain = c->gain,
                                                   .clipped = c->clipped });
}

static void respond(const gsig_op *op, tone *t)
{
    t->gain *= ((const convert *)op)->gain;
}

static void destroy(gsig_op *op)
{
    memory_free(op->ctx, MEMORY_DEVICE, ((convert *)op)->clipped);
}

static const op_class op_convert = {
    .info = { .name = "convert" },
    .defaults = &(convert_setup){ .struct_size = sizeof(convert_setup) },
    .size = sizeof(convert),
    .plan = plan,
    .start = start,
    .reset = reset,
    .process = process,
    .respond = respond,
    .destroy = destroy,
};

gsig_status convert_create(gsig_dtype dtype, double gain, const gsig_format *input, gsig_op **op)
{
    return op_create(NULL, &op_convert, &(convert_setup){ sizeof(convert_setup), dtype, gain }, input, op);
}

bool convert_is(const gsig_op *op)
{
    return op->class == &op_convert;
}

gsig_status convert_clipped(gsig_op *op, int64_t *count)
{
    *count = 0;
    TRY(op_check_started(op));
    if (convert_is(op))
        TRY(op->ctx->backend->copy(op->ctx->queue, count, ((convert *)op)->clipped, sizeof(*count)));
    return op->ctx->backend->stream_sync(op->ctx->queue);
}

typedef struct gain_params {
    size_t struct_size;
    double db;
} gain_params;

static gsig_status build_gain(void *params, const gsig_format *input, gsig_op **op)
{
    return convert_create(dtype_of_results(input->dtype), pow(10, ((const gain_params *)params)->db / 20), input, op);
}

static gsig_status build_copy(void *params, const gsig_format *input, gsig_op **op)
{
    (void)params;
    return convert_create(input->dtype, 1, input, op);
}

static const option gain_options[] = {
    OPTION(gain_params, db, .type = GSIG_OPTION_REAL, .required = true, .min = -400, .max = 400,
           .help = "Decibels; negative is quieter"),
};

static void gain_effects(const void *params, op_effects *e)
{
    (void)params;
    e->flat = true;
}

const op_class op_gain = {
    .info = { .name = "gain", .summary = "Change the level" },
    .options = gain_options,
    .n_options = COUNT(gain_options),
    .defaults = &(gain_params){ sizeof(gain_params), NAN },
    .effects = gain_effects,
    .build = build_gain,
};

static void copy_effects(const void *params, op_effects *e)
{
    (void)params;
    e->copies = e->flat = true;
}

const op_class op_copy = {
    .info = { .name = "copy", .summary = "Change nothing; it takes images too" },
    .defaults = &(size_t){ sizeof(size_t) },
    .effects = copy_effects,
    .build = build_copy,
};

/* Each float is written behind the doubles that are still to be read. */
void narrow_in_place(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float narrow = (float)values[i];
        memcpy((char *)values + (size_t)i * sizeof(narrow), &narrow, sizeof(narrow));
    }
}
