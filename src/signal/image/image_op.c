#include "signal/image/image_op.h"
#include "kernels/pixels.h"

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
    const int unit = 1 << pixel_layout_of(op->out.pixels)->shift_y, in_unit = 1 << op_layout(op)->shift_y;
    const int wanted = (int)MIN(div_up(rows, unit) * unit, op->out.height);
    const int needed = op->class->rows_needed ? op->class->rows_needed(op, wanted) : wanted + op->halo;
    return (int)MIN(div_up(needed, in_unit) * in_unit, op->in.height);
}

image_pass image_pass_part(const image_rows *rows, int first, int end)
{
    const pixel_layout *layout = pixel_layout_of(rows->out->pixels);
    image_pass pass = { .depth = layout->depth };
    for (int i = first; i < MIN(end, layout_planes(layout)); i++)
        pass.planes[pass.count++] =
            (plane_pass){ image_plane(rows->in, i), image_plane(rows->out, i),
                          subsampled(rows->begin, i, layout->shift_y), subsampled(rows->end, i, layout->shift_y) };
    return pass;
}

image_pass image_pass_of(const image_rows *rows)
{
    return image_pass_part(rows, 0, IMAGE_PLANES);
}

gsig_status image_copy_planes(gsig_op *op, const image_rows *rows, int first)
{
    const image_pass pass = image_pass_part(rows, first, IMAGE_PLANES);
    return pass.count ? context_check(op->ctx, CONTEXT_KERNELS(op->ctx, pixels)->copy(&pass, op->ctx->queue)) : GSIG_OK;
}

kernel_plane format_plane(const gsig_format *format, int plane)
{
    const gsig_image image = image_packed(format, NULL);
    return image_plane(&image, plane);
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
