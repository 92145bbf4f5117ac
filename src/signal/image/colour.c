/* The operator format. Levels go to R, G and B from 0 to 1 and on to the new levels, as one matrix, so nothing is
 * clipped on the way. Primaries and transfer curves are not changed. */
#include "kernels/pixels.h"
#include "signal/image/image_op.h"

#include <string.h>

typedef struct format_params {
    size_t struct_size;
    gsig_pixels pixels;
    gsig_range range;
    gsig_matrix matrix;
} format_params;

typedef struct colour {
    gsig_op op;
    colour_job job;
} colour;

/* The shares of red and of blue in the luma. */
static const struct {
    double red, blue;
} shares[] = {
    [GSIG_MATRIX_BT601] = { 0.299, 0.114 },
    [GSIG_MATRIX_BT709] = { 0.2126, 0.0722 },
    [GSIG_MATRIX_BT2020] = { 0.2627, 0.0593 },
};

static void levels_to_rgb(const gsig_format *f, double v[3])
{
    const pixel_model model = pixel_layout_of(f->pixels)->model;
    const level_range luma = luma_range(f), chroma = model == MODEL_RGB ? luma : chroma_range(f);
    const double y = (v[0] - luma.zero) / luma.span, red = shares[f->matrix].red, blue = shares[f->matrix].blue;
    const double cb = model == MODEL_GRAY ? 0 : (v[1] - chroma.zero) / chroma.span;
    const double cr = model == MODEL_GRAY ? 0 : (v[2] - chroma.zero) / chroma.span;
    v[0] = model == MODEL_RGB ? y : y + 2 * (1 - red) * cr;
    v[2] = model == MODEL_RGB ? cr : y + 2 * (1 - blue) * cb;
    v[1] = model == MODEL_RGB ? cb : (y - red * v[0] - blue * v[2]) / (1 - red - blue);
}

static void rgb_to_levels(const gsig_format *f, double v[3])
{
    const bool rgb = pixel_layout_of(f->pixels)->model == MODEL_RGB;
    const level_range luma = luma_range(f), chroma = rgb ? luma : chroma_range(f);
    const double red = shares[f->matrix].red, blue = shares[f->matrix].blue;
    const double y = red * v[0] + (1 - red - blue) * v[1] + blue * v[2];
    const double cb = (v[2] - y) / (2 * (1 - blue)), cr = (v[0] - y) / (2 * (1 - red));
    v[0] = luma.zero + luma.span * (rgb ? v[0] : y);
    v[1] = chroma.zero + chroma.span * (rgb ? v[1] : cb);
    v[2] = chroma.zero + chroma.span * (rgb ? v[2] : cr);
}

/* From what becomes of each unit level, and of none. */
static void find_matrix(const gsig_op *op, float matrix[3][4])
{
    double v[4][3] = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { 0, 0, 0 } };
    for (int i = 0; i < 4; i++) {
        levels_to_rgb(&op->in, v[i]);
        rgb_to_levels(&op->out, v[i]);
    }
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < 4; i++)
            matrix[c][i] = (float)(i < 3 ? v[i][c] - v[3][c] : v[3][c]);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const format_params *p = params;
    const pixel_layout *from = op_layout(op), *to = pixel_layout_of(p->pixels);
    op->out.pixels = p->pixels;
    op->out.range = p->range || from->model != to->model ? p->range : op->in.range;
    op->out.matrix = p->matrix || from->model != MODEL_YUV ? p->matrix : op->in.matrix;
    TRY(image_format_settle(&op->out));

    colour_job *job = &((colour *)op)->job;
    *job = (colour_job){ .from = from->depth, .to = to->depth };
    find_matrix(op, job->matrix);
    op->halo = from->shift_y > to->shift_y ? 2 : 0;
    op->work = 3e-9 * op->in.width * op->in.height;
    return GSIG_OK;
}

static void find_components(const gsig_image *image, component components[4])
{
    const pixel_layout *layout = pixel_layout_of(image->pixels);
    int count = 0;
    memset(components, 0, 4 * sizeof(component));
    for (int i = 0; i < layout_planes(layout); i++) {
        for (int channel = 0; channel < layout->channels[i]; channel++, count++) {
            component *c = &components[layout->blue_first && count < IMAGE_ALPHA ? 2 - count : count];
            *c = (component){ image_plane(image, i), i ? layout->shift_x : 0, i ? layout->shift_y : 0 };
            c->plane.data += (ptrdiff_t)channel * layout->depth.bytes;
        }
    }
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    colour_job *job = &((colour *)op)->job;
    find_components(rows->in, job->in);
    find_components(rows->out, job->out);
    job->begin = rows->begin;
    job->end = rows->end;
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, pixels)->colour(job, op->ctx->queue));
}

static const option options[] = {
    OPTION(format_params, pixels, .type = GSIG_OPTION_CHOICE, .required = true, .choices = pixels_names,
           .help = "The new pixel format"),
    OPTION(format_params, range, .type = GSIG_OPTION_CHOICE, .choices = range_names,
           .help = "auto keeps it among YUV or gray formats; otherwise YUV is limited and the rest full"),
    OPTION(format_params, matrix, .type = GSIG_OPTION_CHOICE, .choices = matrix_names,
           .help = "auto keeps that of YUV; otherwise it is bt601 up to 576 rows, and bt709 above"),
};

const op_class op_format = {
    IMAGE_OPERATOR("format", "Change the pixel format, range or colour matrix"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(format_params){ sizeof(format_params), .pixels = (gsig_pixels)GSIG_AUTO },
    .size = sizeof(colour),
    .plan = plan,
    .process_rows = process_rows,
};
