/* The operators blur and sharpen. */
#include "signal/image/separable.h"

#include <math.h>

#define MAX_SIGMA 100
#define TRUNCATE  4 /* the Gaussian is cut off at this many sigmas, as in SciPy */

typedef struct blur_params {
    size_t struct_size;
    double amount, sigma;
} blur_params;

typedef struct blur {
    separable separable;
    double sigma;
} blur;

static int radius_of(double sigma)
{
    return (int)(TRUNCATE * sigma + 0.5);
}

static gsig_status make_axis(const separable *s, axis_shape shape, axis_filter *filter)
{
    const double sigma = ((const blur *)s)->sigma / shape.span;
    const int radius = radius_of(sigma);
    double sum = 1;
    float weights[2 * TRUNCATE * MAX_SIGMA + 1];
    for (int k = 1; k <= radius; k++)
        sum += 2 * exp(-0.5 * k * k / (sigma * sigma));
    for (int k = -radius; k <= radius; k++)
        weights[radius + k] = (float)((k ? exp(-0.5 * k * k / (sigma * sigma)) : 1) / sum);

    void *device = NULL;
    filter->taps = 2 * radius + 1;
    const gsig_status status = memory_from_host(s->op.ctx, weights, (size_t)filter->taps * sizeof(float), &device);
    filter->weights = device;
    return status;
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const blur_params *p = params;
    blur *b = (blur *)op;
    b->sigma = p->sigma;
    b->separable.make_axis = make_axis;
    b->separable.job.sharpens = op->class == &op_sharpen;
    b->separable.job.amount = (float)p->amount;
    op->halo = MAX(radius_of(p->sigma), plane_span_y(op, 1) * radius_of(p->sigma / plane_span_y(op, 1)));
    op->work = image_work(&op->in, 0.3e-9 + 0.1e-9 * radius_of(p->sigma));
    return GSIG_OK;
}

static const option blur_options[] = {
    OPTION(blur_params, sigma, .type = GSIG_OPTION_REAL, .required = true, .max = MAX_SIGMA,
           .help = "The Gaussian's standard deviation, in pixels"),
};

static const option sharpen_options[] = {
    OPTION(blur_params, amount, .type = GSIG_OPTION_REAL, .required = true, .max = 10,
           .help = "How much of the difference from the blurred image to add"),
    OPTION(blur_params, sigma, .type = GSIG_OPTION_REAL, .max = MAX_SIGMA, .help = "Of that blur, in pixels"),
};

const op_class op_blur = {
    IMAGE_OPERATOR("blur", "Blur with a Gaussian"),
    .options = blur_options,
    .n_options = COUNT(blur_options),
    .defaults = &(blur_params){ sizeof(blur_params), .sigma = NAN },
    .size = sizeof(blur),
    .plan = plan,
    SEPARABLE_METHODS,
};

const op_class op_sharpen = {
    IMAGE_OPERATOR("sharpen", "Sharpen with an unsharp mask"),
    .options = sharpen_options,
    .n_options = COUNT(sharpen_options),
    .defaults = &(blur_params){ sizeof(blur_params), .amount = NAN, .sigma = 1 },
    .size = sizeof(blur),
    .plan = plan,
    SEPARABLE_METHODS,
};
