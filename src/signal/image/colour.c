/* The operator format. Levels go to R, G and B from 0 to 1 and on to the new levels, as one matrix, so nothing is
 * clipped on the way. Primaries and transfer curves are not changed. */
#include "kernels/image/pixels.h"
#include "signal/image/image_op.h"

#include <math.h>
#include <string.h>

typedef struct format_params {
    size_t struct_size;
    gsig_pixels pixels;
    gsig_range range;
    gsig_matrix matrix;
    gsig_siting siting;
} format_params;

typedef struct colour {
    gsig_op op;
    colour_job job;
} colour;

/* The shares of red and of blue in the luma. */
static const struct {
    double red, blue;
} shares[] = {
    [GSIG_MATRIX_BT601] = { 0.299, 0.114 },    [GSIG_MATRIX_BT709] = { 0.2126, 0.0722 },
    [GSIG_MATRIX_BT2020] = { 0.2627, 0.0593 }, [GSIG_MATRIX_SMPTE240M] = { 0.212, 0.087 },
    [GSIG_MATRIX_FCC] = { 0.3, 0.11 },         [GSIG_MATRIX_YCGCO] = { 0.25, 0.25 },
};

static bool is_convertible(gsig_matrix matrix)
{
    return matrix < COUNT(shares);
}

/* A matrix that cannot be converted is the same on both sides, where it cancels, so BT.709 can stand in for it. */
static gsig_matrix matrix_of(const gsig_format *f)
{
    return is_convertible(f->matrix) ? f->matrix : GSIG_MATRIX_BT709;
}

static void levels_to_rgb(const gsig_format *f, double v[3])
{
    const pixel_model model = pixel_layout_of(f->pixels)->model;
    const level_range luma = luma_range(f), chroma = model == MODEL_RGB ? luma : chroma_range(f);
    const double red = shares[matrix_of(f)].red, blue = shares[matrix_of(f)].blue, y = (v[0] - luma.zero) / luma.span;
    const double cb = model == MODEL_GRAY ? 0 : (v[1] - chroma.zero) / chroma.span;
    const double cr = model == MODEL_GRAY ? 0 : (v[2] - chroma.zero) / chroma.span;
    const bool ycgco = f->matrix == GSIG_MATRIX_YCGCO;
    v[0] = model == MODEL_RGB ? y : ycgco ? y - cb + cr : y + 2 * (1 - red) * cr;
    v[2] = model == MODEL_RGB ? cr : ycgco ? y - cb - cr : y + 2 * (1 - blue) * cb;
    v[1] = model == MODEL_RGB ? cb : (y - red * v[0] - blue * v[2]) / (1 - red - blue);
}

static void rgb_to_levels(const gsig_format *f, double v[3])
{
    const bool rgb = pixel_layout_of(f->pixels)->model == MODEL_RGB, ycgco = f->matrix == GSIG_MATRIX_YCGCO;
    const level_range luma = luma_range(f), chroma = rgb ? luma : chroma_range(f);
    const double red = shares[matrix_of(f)].red, blue = shares[matrix_of(f)].blue;
    const double y = red * v[0] + (1 - red - blue) * v[1] + blue * v[2];
    const double cb = ycgco ? v[1] - y : (v[2] - y) / (2 * (1 - blue));
    const double cr = ycgco ? (v[0] - v[2]) / 2 : (v[0] - y) / (2 * (1 - red));
    v[0] = luma.zero + luma.span * (rgb ? v[0] : y);
    v[1] = chroma.zero + chroma.span * (rgb ? v[1] : cb);
    v[2] = chroma.zero + chroma.span * (rgb ? v[2] : cr);
}

/* Finds the affine matrix by converting each unit level, and zero. */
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

/* Chroma along one axis of one side of the conversion. */
typedef struct chroma_grid {
    int shift;
    double offset; /* of the first sample, in the operator's pixels: a multiple of 1/4, from 0 to 1 */
} chroma_grid;

static chroma_grid grid_across(const gsig_format *f)
{
    return (chroma_grid){ pixel_layout_of(f->pixels)->shift_x, chroma_offset(f).x };
}

static chroma_grid grid_down(const gsig_op *op, const gsig_format *f)
{
    return (chroma_grid){ pixel_layout_of(f->pixels)->shift_y,
                          (chroma_offset(f).y + field_first(op)) / field_step(op) };
}

/* Coarser chroma is the mean over two pixels' width about the sample, which may cover parts of three. */
static chroma_axis find_axis(chroma_grid in, chroma_grid out)
{
    chroma_axis axis = { .last = out.shift, .weights = { out.shift ? 0.5F : 1, out.shift ? 0.5F : 0 } };
    for (int parity = 0; in.shift && parity < 2; parity++)
        axis.eighths[parity] = (int)lround(4 * ((out.shift ? out.offset : parity) - in.offset));
    if (out.shift <= in.shift)
        return axis;
    axis.first = out.offset < 0.5 ? -1 : 0;
    axis.last = out.offset > 0.5 ? 2 : 1;
    for (int i = axis.first; i <= axis.last; i++)
        axis.weights[i - axis.first] = (float)(fmin(1.5 - fabs(i - out.offset), 1) / 2);
    return axis;
}

static gsig_status check_matrix(const gsig_format *in, const gsig_format *out)
{
    if (is_convertible(in->matrix) || pixel_layout_of(in->pixels)->model != MODEL_YUV ||
        (pixel_layout_of(out->pixels)->model != MODEL_RGB && out->matrix == in->matrix))
        return GSIG_OK;
    return FAIL(GSIG_ERROR_UNSUPPORTED,
                "the input's colour matrix is %s, which cannot be converted to RGB or to another matrix",
                gsig_matrix_name(in->matrix));
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const format_params *p = params;
    const pixel_layout *from = op_layout(op), *to = pixel_layout_of(p->pixels);
    op->out.pixels = p->pixels;
    op->out.range = p->range || from->model != to->model ? p->range : op->in.range;
    op->out.matrix = p->matrix || from->model != MODEL_YUV ? p->matrix : op->in.matrix;
    op->out.siting = p->siting ? p->siting : op->in.siting;
    op->out.alpha = from->channels[0] > IMAGE_ALPHA ? op->in.alpha : GSIG_ALPHA_IGNORED; /* new alpha is opaque */
    TRY(image_format_settle(&op->out));
    TRY(check_matrix(&op->in, &op->out));

    colour_job *job = &((colour *)op)->job;
    *job = (colour_job){ .from = from->depth,
                         .to = to->depth,
                         .across = find_axis(grid_across(&op->in), grid_across(&op->out)),
                         .down = find_axis(grid_down(op, &op->in), grid_down(op, &op->out)) };
    find_matrix(op, job->matrix);
    op->halo = job->down.eighths[1] > 0 || job->down.last > to->shift_y ? 2 : 0;
    op->work = 3e-9 * op->in.width * op->in.height;
    return GSIG_OK;
}

static void find_components(const gsig_op *op, const gsig_image *image, component components[4])
{
    const pixel_layout *layout = pixel_layout_of(image->pixels);
    int count = 0;
    memset(components, 0, 4 * sizeof(component));
    for (int i = 0; i < layout_planes(layout); i++) {
        for (int channel = 0; channel < layout->channels[i]; channel++, count++) {
            component *c = &components[layout->blue_first && count < IMAGE_ALPHA ? 2 - count : count];
            *c = (component){ op_plane(op, image, i), i ? layout->shift_x : 0, i ? layout->shift_y : 0 };
            c->plane.data += (ptrdiff_t)channel * layout->depth.bytes;
        }
    }
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    colour_job *job = &((colour *)op)->job;
    find_components(op, rows->in, job->in);
    find_components(op, rows->out, job->out);
    job->begin = field_rows(op, rows->begin);
    job->end = field_rows(op, rows->end);
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, pixels)->colour(job, op->ctx->queue));
}

static const option options[] = {
    OPTION(format_params, pixels, .type = GSIG_OPTION_CHOICE, .required = true, .choices = pixels_names,
           .help = "The new pixel format"),
    OPTION(format_params, range, .type = GSIG_OPTION_CHOICE, .choices = range_names,
           .help = "auto keeps it among YUV or gray formats; otherwise YUV is limited and the rest full"),
    OPTION(format_params, matrix, .type = GSIG_OPTION_CHOICE, .choices = matrix_names,
           .help = "auto keeps that of YUV; otherwise it is bt601 up to 576 rows, and bt709 above"),
    OPTION(format_params, siting, .type = GSIG_OPTION_CHOICE, .choices = siting_names,
           .help = "Where subsampled chroma lies; auto keeps the input's"),
};

const op_class op_format = {
    IMAGE_OPERATOR("format", "Change the pixel format, range, colour matrix or chroma siting"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(format_params){ sizeof(format_params), .pixels = (gsig_pixels)GSIG_AUTO },
    .traits = GSIG_OP_CHANGES_COLOURS,
    .size = sizeof(colour),
    .plan = plan,
    .process_rows = process_rows,
    .by_field = true,
};
