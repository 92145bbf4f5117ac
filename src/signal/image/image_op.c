#include "signal/image/image_op.h"
#include "kernels/image/pixels.h"

#include <stdlib.h>
#include <string.h>

gsig_status image_process(gsig_op *op, const gsig_block *in, gsig_block *out)
{
    for (; out->frames < in->frames; out->frames++) {
        const gsig_image from = image_packed(&op->in, block_from(in, &op->in, out->frames).data);
        const gsig_image to = image_packed(&op->out, block_from(out, &op->out, out->frames).data);
        TRY(op->class->process_rows(op, &(image_rows){ &from, &to, 0, to.height }));
    }
    return GSIG_OK;
}

int gsig_op_rows_needed(const gsig_op *op, int rows)
{
    if (op->in.media != GSIG_MEDIA_IMAGES || rows <= 0)
        return 0;
    const int unit = op->field ? 4 : 1 << pixel_layout_of(op->out.pixels)->shift_y;
    const int in_unit = 1 << op_layout(op)->shift_y, wanted = (int)MIN(div_up(rows, unit) * unit, op->out.height);
    const int needed = op->class->rows_needed ? op->class->rows_needed(op, wanted) : wanted + op->halo * field_step(op);
    return (int)MIN(div_up(needed, in_unit) * in_unit, op->in.height);
}

kernel_plane op_plane(const gsig_op *op, const gsig_image *image, int plane)
{
    kernel_plane p = image_plane(image, plane);
    if (p.data)
        p.data += (ptrdiff_t)field_first(op) * p.stride;
    p.stride = (int)((int64_t)p.stride * field_step(op));
    p.height = field_rows(op, p.height);
    return p;
}

kernel_plane format_plane(const gsig_op *op, const gsig_format *format, int plane)
{
    const gsig_image image = image_packed(format, NULL);
    return op_plane(op, &image, plane);
}

image_pass image_pass_part(const gsig_op *op, const image_rows *rows, int first, int end)
{
    const pixel_layout *layout = pixel_layout_of(rows->out->pixels);
    image_pass pass = { .depth = layout->depth };
    for (int i = first; i < MIN(end, layout_planes(layout)); i++)
        pass.planes[pass.count++] = (plane_pass){ op_plane(op, rows->in, i), op_plane(op, rows->out, i),
                                                  field_rows(op, subsampled(rows->begin, i, layout->shift_y)),
                                                  field_rows(op, subsampled(rows->end, i, layout->shift_y)) };
    return pass;
}

image_pass image_pass_of(const gsig_op *op, const image_rows *rows)
{
    return image_pass_part(op, rows, 0, IMAGE_PLANES);
}

gsig_status image_weight_by_alpha(gsig_op *op, const image_rows *rows, alpha_job job)
{
    if (!format_weights_by_alpha(&op->in))
        return GSIG_OK;
    job.pass = image_pass_of(op, rows);
    return context_check(op->ctx, CONTEXT_KERNELS(op->ctx, alpha)->refilter(&job, op->ctx->queue));
}

gsig_status image_copy_planes(gsig_op *op, const image_rows *rows, int first)
{
    const image_pass pass = image_pass_part(op, rows, first, IMAGE_PLANES);
    return pass.count ? context_check(op->ctx, CONTEXT_KERNELS(op->ctx, pixels)->copy(&pass, op->ctx->queue)) : GSIG_OK;
}

int plane_span_x(const gsig_op *op, int plane)
{
    return plane ? 1 << op_layout(op)->shift_x : 1;
}

int plane_span_y(const gsig_op *op, int plane)
{
    return plane ? 1 << op_layout(op)->shift_y : 1;
}

double image_work(const gsig_format *format, double each)
{
    return each * (double)image_size(format) / pixel_layout_of(format->pixels)->depth.bytes;
}

double image_levels(const gsig_op *op, double levels)
{
    return levels * op_layout(op)->depth.peak / UINT8_MAX;
}

/* Returns what follows, or NULL for a number out of range. */
static const char *read_side(const char *text, int *side)
{
    const size_t digits = strspn(text, "0123456789");
    const long value = digits ? strtol(text, NULL, 10) : 0;
    *side = (int)MIN(value, GSIG_MAX_IMAGE_SIDE);
    return digits && (value < 1 || value > GSIG_MAX_IMAGE_SIDE) ? NULL : text + digits;
}

gsig_status image_parse_size(const char *text, int *width, int *height)
{
    const char *rest = read_side(text, width);
    rest = rest && *rest == 'x' ? read_side(rest + 1, height) : NULL;
    if (!rest || *rest || !(*width || *height))
        return FAIL(GSIG_ERROR_INVALID, "a size is such as 1280x720, 1280x or x720, with sides of 1 to %d, not '%s'",
                    GSIG_MAX_IMAGE_SIDE, text);
    return GSIG_OK;
}
