/* The operator scale. The picture's edges stay its edges, and chroma keeps its siting and fields their rows. The filter
 * widens when the image shrinks. At an edge it is cut off and scaled back to a sum of 1, as in Pillow. */
#include "signal/image/separable.h"

#include <math.h>
#include <stdlib.h>

typedef enum scale_method { BILINEAR, BICUBIC, LANCZOS } scale_method;

typedef struct scale_params {
    size_t struct_size;
    const char *size;
    scale_method method;
} scale_params;

typedef struct scale {
    separable separable;
    scale_method method;
} scale;

static int support_of(scale_method method)
{
    return 1 + (int)method;
}

static double weight_at(scale_method method, double x)
{
    x = fabs(x);
    if (x >= support_of(method))
        return 0;
    if (method == BILINEAR)
        return 1 - x;
    if (method == BICUBIC) /* Keys's, with a = -1/2 */
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
    return x > 0 ? 3 * sin(M_PI * x) * sin(M_PI * x / 3) / (M_PI * M_PI * x * x) : 1;
}

static double stretch_of(axis_shape shape)
{
    return fmax(shape.ratio, 1);
}

/* The centre of an output sample, in samples of the input. A centre past the plane's edge is clamped, so that its
 * weights do not sum to 0. */
static double centre_of(axis_shape shape, int output)
{
    const double pixel = ((double)output * shape.pitch + shape.origin + 0.5) * shape.ratio - 0.5;
    const double reach = 0.75 * stretch_of(shape);
    return fmin(fmax((pixel - shape.origin) / shape.pitch, -reach), shape.in - 1 + reach);
}

static int count_taps(scale_method method, axis_shape shape)
{
    return shape.ratio == 1 ? 1 : (int)fmin(ceil(2 * support_of(method) * stretch_of(shape)), shape.in);
}

static int first_tap(scale_method method, axis_shape shape, int output)
{
    const double first = floor(centre_of(shape, output) - support_of(method) * stretch_of(shape)) + 1;
    return shape.ratio == 1 ? output : (int)fmin(fmax(first, 0), shape.in - count_taps(method, shape));
}

static void fill_axis(scale_method method, axis_shape shape, int *first, float *weights)
{
    const int taps = count_taps(method, shape);
    for (int i = 0; i < shape.out; i++, weights += taps) {
        first[i] = first_tap(method, shape, i);
        double sum = 0;
        for (int k = 0; k < taps; k++)
            sum += weights[k] = (float)weight_at(method, (first[i] + k - centre_of(shape, i)) / stretch_of(shape));
        for (int k = 0; k < taps; k++)
            weights[k] = (float)(weights[k] / sum);
    }
}

static gsig_status make_axis(const separable *s, axis_shape shape, axis_filter *filter)
{
    const scale_method method = ((const scale *)s)->method;
    const int taps = count_taps(method, shape);
    const size_t first_size = (size_t)shape.out * sizeof(int), size = (size_t)shape.out * (size_t)taps * sizeof(float);
    int *first = malloc(first_size);
    float *weights = malloc(size);
    void *tables[2] = { 0 };
    gsig_status status = first && weights ? GSIG_OK : fail_memory();
    if (!status)
        fill_axis(method, shape, first, weights);
    status = status ? status : memory_from_host(s->op.ctx, weights, size, &tables[0]);
    status = status ? status : memory_from_host(s->op.ctx, first, first_size, &tables[1]);
    *filter = (axis_filter){ tables[0], tables[1], taps };
    free(first);
    free(weights);
    return status;
}

static int rows_needed(const gsig_op *op, int rows)
{
    const scale_method method = ((const scale *)op)->method;
    int needed = 0;
    for (int i = 0; i < layout_planes(op_layout(op)); i++) {
        const axis_shape shape = axis_down(op, i);
        const int last = (rows - 1) / shape.pitch;
        needed = MAX(needed, shape.pitch * (first_tap(method, shape, last) + count_taps(method, shape)));
    }
    return needed;
}

/* The side that keeps the image's shape, in whole samples of every plane and field. */
static int side_for(int side, double ratio, int span)
{
    return span * (int)fmax(fmin(round(side * ratio / span), INT32_MAX >> 1), 1);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const scale_params *p = params;
    const gsig_format *in = &op->in;
    gsig_format *out = &op->out;
    TRY(image_parse_size(p->size, &out->width, &out->height));
    if (!out->width)
        out->width = side_for(in->width, (double)out->height / in->height, plane_span_x(op, 1));
    else if (!out->height)
        out->height = side_for(in->height, (double)out->width / in->width, plane_span_y(op, 1) * (in->scan ? 2 : 1));
    else
        out->pixel_aspect *= (double)in->width * out->height / ((double)in->height * out->width);
    TRY(image_format_settle(out));

    ((scale *)op)->method = p->method;
    ((scale *)op)->separable.make_axis = make_axis;
    op->work = (image_work(in, 0.3e-9) + image_work(out, 1e-9)) * support_of(p->method);
    return GSIG_OK;
}

static const char *const methods[] = { "bilinear", "bicubic", "lanczos", NULL };

static const option options[] = {
    OPTION(scale_params, size, .type = GSIG_OPTION_TEXT, .required = true,
           .help = "Such as 1280x720; a side that is left out, as in 1280x, keeps the shape"),
    OPTION(scale_params, method, .type = GSIG_OPTION_CHOICE, .choices = methods,
           .help = "Pillow's filter of that name"),
};

const op_class op_scale = {
    IMAGE_OPERATOR("scale", "Change the size, with no aliasing"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(scale_params){ sizeof(scale_params), .method = BICUBIC },
    .traits = GSIG_OP_CHANGES_SIZE,
    .size = sizeof(scale),
    .plan = plan,
    .rows_needed = rows_needed,
    SEPARABLE_METHODS,
};
