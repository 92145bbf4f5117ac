/* Addressing signals. A filter with real coefficients works on lanes: a real channel is one lane, and a complex
 * channel two, its real part and then its imaginary part. */
#ifndef KERNELS_SIGNAL_H
#define KERNELS_SIGNAL_H

#include "kernels/queue.h"

/* A block, and the frames before it. Frame n is in `now` for 0 <= n < end, and in `past`, at the same negative index,
 * for begin <= n < 0. Every other frame is zero. `past` and `now` have the same type and channel count. */
typedef struct kernel_stream {
    kernel_signal past, now;
    int64_t begin, end;
} kernel_stream;

/* The type of a filter's output for input of this type. */
KERNEL_INLINE gsig_dtype dtype_of_results(gsig_dtype dtype)
{
    return dtype_floating(dtype_is_double(dtype), dtype_is_complex(dtype));
}

KERNEL_INLINE int signal_lanes(const kernel_signal *s)
{
    return s->channels * dtype_parts(s->dtype);
}

/* Both count real or imaginary parts: the step between a lane's frames, and the index of a sample in `data`. */
KERNEL_INLINE int64_t lane_stride(const kernel_signal *s)
{
    return s->frame_stride * dtype_parts(s->dtype);
}

KERNEL_INLINE int64_t lane_index(const kernel_signal *s, int lane, int64_t frame)
{
    if (dtype_is_complex(s->dtype))
        return 2 * (frame * s->frame_stride + (lane >> 1) * s->channel_stride) + (lane & 1);
    return frame * s->frame_stride + lane * s->channel_stride;
}

/* How many lanes lie side by side in memory. */
KERNEL_INLINE int signal_breadth(const kernel_signal *s)
{
    return s->channel_stride == 1 ? signal_lanes(s) : dtype_parts(s->dtype);
}

#ifndef __cplusplus
/* The same signal, from sample `frame` on. */
static inline kernel_signal signal_from(kernel_signal s, int64_t frame)
{
    s.data = (char *)s.data + frame * s.frame_stride * (int64_t)gsig_dtype_size(s.dtype);
    return s;
}

/* The signal's first `frames`, in reverse order. */
static inline kernel_signal signal_reversed(kernel_signal s, int64_t frames)
{
    s = signal_from(s, frames - 1);
    s.frame_stride = -s.frame_stride;
    return s;
}

static inline kernel_signal signal_planar(void *data, gsig_dtype dtype, int channels, int64_t pitch)
{
    return (kernel_signal){ data, dtype, channels, .frame_stride = 1, .channel_stride = pitch };
}

/* A stream of one block, with no past frames. */
static inline kernel_stream signal_alone(kernel_signal s, int64_t frames)
{
    return (kernel_stream){ .past = s, .now = s, .end = frames };
}
#endif

#endif
