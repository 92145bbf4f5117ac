/* A plugin with an operator of each kind that the API allows. WITH_CUDA adds the kernels of operators.cu. */
#include "operators.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_CUDA
#define KERNEL(function) function
#else
#define KERNEL(function) NULL
#endif

/* smooth: a one-pole low-pass on planar doubles, whose state is in the library's memory. */

static gsig_status smooth_start(gsig_op_instance *self)
{
    smooth *s = self->state;
    const double weights[] = { s->pole, 1 - s->pole };
    const gsig_status status = gsig_op_upload(self, weights, sizeof(weights), &s->weights);
    return status ? status : gsig_op_alloc(self, (size_t)self->in->channels * sizeof(double), &s->last);
}

static gsig_status smooth_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const smooth *s = self->state;
    const double *weights = s->weights, *x = in->data;
    double *y = out->data, *last = s->last;
    for (int c = 0; c < self->in->channels; c++)
        for (int64_t i = 0; i < in->frames; i++)
            y[c * out->pitch + i] = last[c] = weights[0] * last[c] + weights[1] * x[c * in->pitch + i];
    return GSIG_OK;
}

#ifndef WITH_CUDA
gsig_status smooth_gpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    (void)self, (void)in, (void)out;
    return gsig_fail(GSIG_ERROR_UNSUPPORTED, "it was built without nvcc");
}
#endif

static const gsig_op_option smooth_options[] = {
    GSIG_OP_OPTION(smooth, pole, .type = GSIG_OPTION_REAL, .value = "0.9", .max = 1, .help = "The past's share"),
    { 0 },
};

/* advance: y[n] = x[n + frames], which holds output back and drains zeros. */

typedef struct advance {
    int64_t frames, skipped;
} advance;

static gsig_status advance_plan(gsig_op_instance *self)
{
    self->latency = ((const advance *)self->state)->frames;
    return GSIG_OK;
}

static gsig_status advance_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    advance *a = self->state;
    const size_t size = gsig_format_frame_size(self->in);
    const int64_t skip = a->frames - a->skipped < in->frames ? a->frames - a->skipped : in->frames;
    a->skipped += skip;
    out->frames = in->frames - skip;
    memcpy(out->data, (const char *)in->data + (size_t)skip * size, (size_t)out->frames * size);
    return GSIG_OK;
}

static gsig_status advance_drain(gsig_op_instance *self, gsig_block *out)
{
    memset(out->data, 0, (size_t)out->frames * gsig_format_frame_size(self->out));
    return GSIG_OK;
}

static const gsig_op_option advance_options[] = {
    GSIG_OP_OPTION(advance, frames, .type = GSIG_OPTION_INT, .max = 1e6),
    { 0 },
};

/* pad: the input, and then a tail of `frames` that are 0.25. */

static gsig_status pad_plan(gsig_op_instance *self)
{
    self->tail = ((const advance *)self->state)->frames;
    return GSIG_OK;
}

static gsig_status pad_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    memcpy(out->data, in->data, (size_t)in->frames * gsig_format_frame_size(self->in));
    return GSIG_OK;
}

static gsig_status pad_drain(gsig_op_instance *self, gsig_block *out)
{
    for (int64_t i = 0; i < out->frames * self->out->channels; i++)
        ((float *)out->data)[i] = 0.25F;
    return GSIG_OK;
}

/* thin: the sum of the channels in every third frame. */

static gsig_status thin_plan(gsig_op_instance *self)
{
    self->out->rate /= 3;
    self->out->channels = 1;
    return GSIG_OK;
}

static gsig_status thin_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const int channels = self->in->channels;
    const float *x = (const float *)in->data + (3 - self->position % 3) % 3 * channels;
    for (int64_t i = 0; i < out->frames; i++) {
        float sum = 0;
        for (int c = 0; c < channels; c++)
            sum += x[3 * i * channels + c];
        ((float *)out->data)[i] = sum;
    }
    return GSIG_OK;
}

/* mirror: the channels in the opposite order. */

static gsig_status mirror_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const int channels = self->in->channels;
    for (int64_t i = 0; i < in->frames * channels; i += channels)
        for (int c = 0; c < channels; c++)
            ((float *)out->data)[i + c] = ((const float *)in->data)[i + channels - 1 - c];
    return GSIG_OK;
}

/* affine: has an option of every type, and fails on request. */

typedef struct affine {
    const char *file;
    int sign;
    bool twice;
    double offset, factor;
    int64_t fail_at;
} affine;

static gsig_status affine_plan(gsig_op_instance *self)
{
    affine *a = self->state;
    char line[32] = "1";
    if (*a->file) {
        FILE *file = fopen(a->file, "r");
        const bool read = file && fgets(line, sizeof(line), file);
        if (file)
            fclose(file);
        if (!read)
            return gsig_fail(GSIG_ERROR_IO, "%s has no factor", a->file);
    }
    a->factor = strtod(line, NULL) * (a->sign ? -1 : 1) * (a->twice ? 2 : 1);
    return GSIG_OK;
}

static gsig_status affine_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const affine *a = self->state;
    if (a->fail_at != GSIG_AUTO && self->position + in->frames > a->fail_at)
        return gsig_fail(GSIG_ERROR_DATA, "it was told to fail");
    const float *x = in->data;
    for (int64_t i = 0; i < in->frames * self->in->channels; i++) {
        if (!isfinite(x[i]))
            return gsig_fail(GSIG_ERROR_DATA, "it was given a NaN");
        ((float *)out->data)[i] = (float)(a->factor * x[i] + a->offset / self->in->rate);
    }
    return GSIG_OK;
}

static const char *const signs[] = { "plus", "minus", NULL };

static const gsig_op_option affine_options[] = {
    GSIG_OP_OPTION(affine, file, .type = GSIG_OPTION_TEXT, .value = "", .is_file = true, .help = "Holds the factor"),
    GSIG_OP_OPTION(affine, sign, .type = GSIG_OPTION_CHOICE, .value = "plus", .choices = signs),
    GSIG_OP_OPTION(affine, twice, .type = GSIG_OPTION_BOOL),
    GSIG_OP_OPTION(affine, offset, .type = GSIG_OPTION_HZ, .value = "0", .help = "Added, over the rate"),
    GSIG_OP_OPTION(affine, fail_at, .type = GSIG_OPTION_INT, .value = "auto", .allows_auto = true),
    { 0 },
};

/* mean_rows: the mean of the rows `reach` above and below, in gray8 or rgb. */

static gsig_status mean_rows_plan(gsig_op_instance *self)
{
    self->halo = (int)((const mean_rows *)self->state)->reach;
    return GSIG_OK;
}

static uint8_t *row(const gsig_image *image, int y)
{
    return (uint8_t *)image->planes[0] + (y < 0 ? 0 : y < image->height ? y : image->height - 1) * image->strides[0];
}

static gsig_status mean_rows_cpu(gsig_op_instance *self, const gsig_image *in, const gsig_image *out, int begin,
                                 int end)
{
    for (int y = begin; y < end; y++)
        for (int x = 0; x < in->width * (in->pixels == GSIG_PIXELS_RGB ? 3 : 1); x++)
            row(out, y)[x] = (uint8_t)((row(in, y - self->halo)[x] + row(in, y + self->halo)[x]) / 2);
    return GSIG_OK;
}

static const gsig_op_option mean_rows_options[] = {
    GSIG_OP_OPTION(mean_rows, reach, .type = GSIG_OPTION_INT, .value = "3", .max = GSIG_WHOLE_FRAME),
    { 0 },
};

/* bottom: the lower half of a gray8 frame, plus the frame's number. */

static gsig_status bottom_plan(gsig_op_instance *self)
{
    self->out->height /= 2;
    return GSIG_OK;
}

static gsig_status bottom_cpu(gsig_op_instance *self, const gsig_image *in, const gsig_image *out, int begin, int end)
{
    for (int y = begin; y < end; y++)
        for (int x = 0; x < in->width; x++)
            row(out, y)[x] = (uint8_t)(row(in, in->height - out->height + y)[x] + self->position);
    return GSIG_OK;
}

#define SMOOTH(...)                                                                                                    \
    GSIG_OP_DESCRIPTOR(.options = smooth_options, .state_size = sizeof(smooth), .dtypes = GSIG_BIT(GSIG_FLOAT64),      \
                       .layout = GSIG_PLANAR, .per_channel = true, .start = smooth_start, __VA_ARGS__)
#define MEAN_ROWS(...)                                                                                                 \
    GSIG_OP_DESCRIPTOR(.options = mean_rows_options, .state_size = sizeof(mean_rows), .plan = mean_rows_plan,          \
                       .pixels = GSIG_BIT(GSIG_PIXELS_GRAY8) | GSIG_BIT(GSIG_PIXELS_RGB), .rows_cpu = mean_rows_cpu,   \
                       __VA_ARGS__)

static gsig_status init(void)
{
    const gsig_op_descriptor all[] = {
        SMOOTH(.name = "smooth", .summary = "A one-pole low-pass", .process_cpu = smooth_cpu,
               .process_gpu = KERNEL(smooth_gpu)),
        SMOOTH(.name = "smooth_on_cpu", .process_cpu = smooth_cpu),
        SMOOTH(.name = "smooth_on_gpu", .process_gpu = smooth_gpu),
        GSIG_OP_DESCRIPTOR(.name = "advance", .options = advance_options, .state_size = sizeof(advance),
                           .dtypes = GSIG_BIT(GSIG_FLOAT32) | GSIG_BIT(GSIG_COMPLEX64), .plan = advance_plan,
                           .process_cpu = advance_cpu, .drain = advance_drain),
        GSIG_OP_DESCRIPTOR(.name = "pad", .options = advance_options, .state_size = sizeof(advance),
                           .per_channel = true, .plan = pad_plan, .process_cpu = pad_cpu, .drain = pad_drain),
        GSIG_OP_DESCRIPTOR(.name = "thin", .traits = GSIG_OP_CHANGES_RATE | GSIG_OP_CHANGES_CHANNELS, .plan = thin_plan,
                           .process_cpu = thin_cpu),
        GSIG_OP_DESCRIPTOR(.name = "mirror", .process_cpu = mirror_cpu),
        GSIG_OP_DESCRIPTOR(.name = "affine", .summary = "Scale and offset", .options = affine_options,
                           .state_size = sizeof(affine), .plan = affine_plan, .process_cpu = affine_cpu),
        MEAN_ROWS(.name = "mean_rows", .rows_gpu = KERNEL(mean_rows_gpu)),
        MEAN_ROWS(.name = "mean_rows_on_cpu"),
        GSIG_OP_DESCRIPTOR(.name = "bottom", .traits = GSIG_OP_CHANGES_SIZE, .pixels = GSIG_BIT(GSIG_PIXELS_GRAY8),
                           .plan = bottom_plan, .rows_cpu = bottom_cpu),
    };
    gsig_status status = GSIG_OK;
    for (size_t i = 0; !status && i < sizeof(all) / sizeof(*all); i++)
        status = gsig_op_register(&all[i]);
    return status;
}

GSIG_PLUGIN(init)
