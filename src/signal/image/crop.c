/* The operator crop, and copy for images. */
#include "signal/image/image_op.h"

#include <inttypes.h>

typedef struct crop_params {
    size_t struct_size;
    const char *size;
    int64_t x, y;
} crop_params;

typedef struct crop {
    gsig_op op;
    int x, y;
} crop;

/* `unit` is the pixels after which the pattern of chroma samples and fields repeats. */
static gsig_status place(const char *name, int64_t asked, int side, int whole, int unit, int *at)
{
    *at = asked == GSIG_AUTO ? (whole - side) / 2 / unit * unit : (int)asked;
    if (*at % unit == 0)
        return GSIG_OK;
    return unit == 2
               ? FAIL(GSIG_ERROR_INVALID, "%s is %d; with subsampled chroma or two fields it must be even", name, *at)
               : FAIL(GSIG_ERROR_INVALID, "%s is %d; in interlaced 4:2:0 it must be a multiple of 4", name, *at);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const crop_params *p = params;
    crop *c = (crop *)op;
    gsig_format *out = &op->out;
    TRY(image_parse_size(p->size, &out->width, &out->height));
    out->width = out->width ? out->width : op->in.width;
    out->height = out->height ? out->height : op->in.height;
    if (MAX(p->x, 0) + out->width > op->in.width || MAX(p->y, 0) + out->height > op->in.height)
        return FAIL(GSIG_ERROR_INVALID, "%dx%d at %" PRId64 ",%" PRId64 " does not fit in the image, which is %dx%d",
                    out->width, out->height, MAX(p->x, 0), MAX(p->y, 0), op->in.width, op->in.height);
    TRY(place("x", p->x, out->width, op->in.width, plane_span_x(op, 1), &c->x));
    TRY(place("y", p->y, out->height, op->in.height, plane_span_y(op, 1) * (op->in.scan ? 2 : 1), &c->y));
    op->halo = c->y;
    op->work = image_work(out, 0.1e-9);
    return GSIG_OK;
}

static gsig_status plan_copy(gsig_op *op, const void *params)
{
    (void)params;
    op->work = image_work(&op->in, 0.1e-9);
    return GSIG_OK;
}

static gsig_status process_rows(gsig_op *op, const image_rows *rows)
{
    const crop *c = (const crop *)op;
    const pixel_layout *layout = op_layout(op);
    gsig_image part = *rows->in;
    part.width = op->out.width;
    part.height = op->out.height;
    for (int i = 0; i < layout_planes(layout); i++)
        part.planes[i] = (char *)part.planes[i] + c->y / plane_span_y(op, i) * part.strides[i] +
                         (int64_t)c->x / plane_span_x(op, i) * layout->channels[i] * layout->depth.bytes;
    return image_copy_planes(op, &(image_rows){ &part, rows->out, rows->begin, rows->end }, 0);
}

static const option options[] = {
    OPTION(crop_params, size, .type = GSIG_OPTION_TEXT, .required = true,
           .help = "Such as 1280x720; a side that is left out, as in 1280x, stays whole"),
    OPTION(crop_params, x, .type = GSIG_OPTION_INT, .allows_auto = true, .max = GSIG_MAX_IMAGE_SIDE,
           .help = "The left edge; auto centres it"),
    OPTION(crop_params, y, .type = GSIG_OPTION_INT, .allows_auto = true, .max = GSIG_MAX_IMAGE_SIDE,
           .help = "The top edge; auto centres it"),
};

const op_class op_crop = {
    IMAGE_OPERATOR("crop", "Keep a rectangle"),
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(crop_params){ sizeof(crop_params), .x = GSIG_AUTO, .y = GSIG_AUTO },
    .traits = GSIG_OP_CHANGES_SIZE,
    .size = sizeof(crop),
    .plan = plan,
    .process_rows = process_rows,
};

const op_class op_image_copy = {
    IMAGE_OPERATOR("copy", NULL), .defaults = &(size_t){ sizeof(size_t) }, .size = sizeof(crop), .plan = plan_copy,
    .process_rows = process_rows,
};
