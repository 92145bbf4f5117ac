#include "kernels/cpu/lanes.h"

KERNEL_INLINE double wide_sample(const void *from, gsig_dtype type, int64_t at)
{
    if (type == GSIG_INT16 || type == GSIG_INT32)
        return (type == GSIG_INT16 ? ((const int16_t *)from)[at] : ((const int32_t *)from)[at]) *
               dtype_sample_scale(type);
    return type == GSIG_FLOAT32 ? ((const float *)from)[at] : ((const double *)from)[at];
}

KERNEL_INLINE float narrow_sample(const void *from, gsig_dtype type, int64_t at)
{
    if (type == GSIG_INT16 || type == GSIG_INT32)
        return (float)(type == GSIG_INT16 ? ((const int16_t *)from)[at] : ((const int32_t *)from)[at]) *
               (float)dtype_sample_scale(type);
    return type == GSIG_FLOAT32 ? ((const float *)from)[at] : (float)((const double *)from)[at];
}

KERNEL_INLINE void move_loop(void *restrict to, bool wide, int64_t to_stride, const void *restrict from,
                             gsig_dtype type, int64_t from_stride, int64_t count)
{
    int64_t i = 0;
    for (; type == GSIG_INT16 && from_stride == 2 && i < count - 1; i++) {
        const int32_t raised = raised_of_pair((const int16_t *)from + 2 * i);
        if (wide)
            ((double *)to)[i * to_stride] = raised * 0x1p-31;
        else
            ((float *)to)[i * to_stride] = (float)raised * 0x1p-31F;
    }
    for (; i < count; i++) {
        if (wide)
            ((double *)to)[i * to_stride] = wide_sample(from, type, i * from_stride);
        else
            ((float *)to)[i * to_stride] = narrow_sample(from, type, i * from_stride);
    }
}

KERNEL_INLINE void move_together(void *restrict to, bool wide, int64_t to_stride, const void *restrict from,
                                 gsig_dtype type, int64_t from_stride, int64_t count, int width)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        for (int lane = 0; lane < width; lane++) {
            if (wide)
                ((double *)to)[i * to_stride + lane] = wide_sample(from, type, i * from_stride + lane);
            else
                ((float *)to)[i * to_stride + lane] = narrow_sample(from, type, i * from_stride + lane);
        }
        CPU_KEEP_APART();
    }
}

/* Constant types and strides let the loop be vectorised. */
KERNEL_INLINE void move_typed(void *to, bool wide, int64_t to_stride, const void *from, gsig_dtype type,
                              int64_t from_stride, int64_t count, int width)
{
    if (width == 4)
        move_together(to, wide, to_stride, from, type, from_stride, count, 4);
    else if (width == 2)
        move_together(to, wide, to_stride, from, type, from_stride, count, 2);
    else if (to_stride == 1 && from_stride == 1)
        move_loop(to, wide, 1, from, type, 1, count);
    else if (to_stride == 1 && from_stride == 2)
        move_loop(to, wide, 1, from, type, 2, count);
    else
        move_loop(to, wide, to_stride, from, type, from_stride, count);
}

KERNEL_INLINE void move_to(void *to, bool wide, int64_t to_stride, const void *from, gsig_dtype type,
                           int64_t from_stride, int64_t count, int width)
{
    if (type == GSIG_FLOAT32)
        move_typed(to, wide, to_stride, from, GSIG_FLOAT32, from_stride, count, width);
    else if (type == GSIG_FLOAT64)
        move_typed(to, wide, to_stride, from, GSIG_FLOAT64, from_stride, count, width);
    else if (type == GSIG_INT16)
        move_typed(to, wide, to_stride, from, GSIG_INT16, from_stride, count, width);
    else
        move_typed(to, wide, to_stride, from, GSIG_INT32, from_stride, count, width);
}

CPU_DISPATCH static void move(void *to, bool wide, int64_t to_stride, const void *from, gsig_dtype type,
                              int64_t from_stride, int64_t count, int width)
{
    if (wide)
        move_to(to, true, to_stride, from, type, from_stride, count, width);
    else
        move_to(to, false, to_stride, from, type, from_stride, count, width);
}

static char *lane_address(const kernel_signal *s, int lane, int64_t frame)
{
    return (char *)s->data + lane_index(s, lane, frame) * (int64_t)gsig_dtype_size(dtype_real(s->dtype));
}

void lane_load(lane_buffer to, const kernel_stream *from, int lane, int64_t first, int64_t count)
{
    static const float zero = 0;
    const int64_t ends[] = { from->begin, 0, from->end, first + count };
    const kernel_signal *const parts[] = { NULL, &from->past, &from->now, NULL };
    for (int i = 0; i < 4; i++) {
        const kernel_signal *s = parts[i];
        const int64_t n = least(ends[i] - first, count);
        if (n <= 0)
            continue;
        if (s)
            move(to.data, to.wide, to.stride, lane_address(s, lane, first), dtype_real(s->dtype), lane_stride(s), n, 1);
        else
            move(to.data, to.wide, to.stride, &zero, GSIG_FLOAT32, 0, n, 1);
        to = buffer_from(to, n);
        first += n;
        count -= n;
    }
}

void lanes_load(lane_buffer to, const kernel_signal *from, int lane, int width, int64_t first, int64_t count)
{
    move(to.data, to.wide, to.stride, lane_address(from, lane, first), dtype_real(from->dtype), lane_stride(from),
         count, width);
}

void lanes_store(const kernel_signal *to, int lane, int width, int64_t first, int64_t count, lane_buffer from)
{
    move(lane_address(to, lane, first), dtype_is_double(to->dtype), lane_stride(to), from.data,
         from.wide ? GSIG_FLOAT64 : GSIG_FLOAT32, from.stride, count, width);
}
