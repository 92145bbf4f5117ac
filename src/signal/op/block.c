/* Blocks, as kernels and strided copies see them. */
#include "core/extent.h"
#include "signal/op/op.h"

kernel_signal block_signal(const gsig_block *block, const gsig_format *format)
{
    const bool planar = format->layout == GSIG_PLANAR;
    return (kernel_signal){ .data = block->data,
                            .dtype = format->dtype,
                            .channels = format->channels,
                            .frame_stride = planar ? 1 : format->channels,
                            .channel_stride = planar && format->channels > 1 ? block->pitch : 1 };
}

gsig_block block_from(const gsig_block *block, const gsig_format *format, int64_t frame)
{
    const size_t step = format->layout == GSIG_PLANAR ? gsig_dtype_size(format->dtype) : gsig_format_frame_size(format);
    return GSIG_BLOCK(.data = frame ? (char *)block->data + (size_t)frame * step : block->data,
                      .frames = block->frames - frame, .capacity = block->capacity - frame, .pitch = block->pitch,
                      .time = block->time + (double)frame / format->rate);
}

static strided view_of(const gsig_block *block, const gsig_format *format, int64_t frames)
{
    if (format->layout == GSIG_PLANAR)
        return (strided){ block->data, format->dtype, 2, { format->channels, frames }, { block->pitch, 1 } };
    return (strided){ block->data, format->dtype, 1, { frames * format->channels * format->bins }, { 1 } };
}

gsig_status block_copy(gsig_context *ctx, const gsig_block *to, const gsig_block *from, const gsig_format *format,
                       int64_t frames)
{
    const strided to_view = view_of(to, format, frames), from_view = view_of(from, format, frames);
    return strided_copy(ctx, &to_view, &from_view);
}

static extent extent_of(const gsig_block *block, const gsig_format *format, int64_t frames)
{
    const int rows = format->layout == GSIG_PLANAR ? format->channels : 1;
    const size_t unit = gsig_format_frame_size(format) / (size_t)rows;
    return (extent){ (uintptr_t)block->data, (size_t)frames * unit, (size_t)block->pitch * unit, frames ? rows : 0 };
}

gsig_status block_check_apart(const gsig_op *op, const gsig_block *in, const gsig_block *out)
{
    const int64_t most = MIN(out->capacity, gsig_op_max_output(op, in->frames));
    if (extents_overlap(extent_of(in, &op->in, in->frames), extent_of(out, &op->out, most)))
        return FAIL(GSIG_ERROR_INVALID, "%s: the input and the output overlap", op->class->info.name);
    return GSIG_OK;
}
