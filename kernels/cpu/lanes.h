/* Moving one lane between a signal of any type and a buffer of the type that a kernel computes in. */
#ifndef KERNELS_CPU_LANES_H
#define KERNELS_CPU_LANES_H

#include "kernels/cpu/vector.h"
#include "kernels/signal.h"

typedef struct lane_buffer {
    void *data;
    bool wide; /* double, not float */
    int stride;
} lane_buffer;

void lane_load(lane_buffer to, const kernel_stream *from, int lane, int64_t first, int64_t count);

/* These two move `width` lanes, 1, 2 or 4, which lie side by side both in the signal and in the buffer. */
void lanes_load(lane_buffer to, const kernel_signal *from, int lane, int width, int64_t first, int64_t count);
void lanes_store(const kernel_signal *to, int lane, int width, int64_t first, int64_t count, lane_buffer from);

/* For both stores, the signal `to` is floating point. */
static inline void lane_store(const kernel_signal *to, int lane, int64_t first, int64_t count, lane_buffer from)
{
    lanes_store(to, lane, 1, first, count, from);
}

KERNEL_INLINE lane_buffer buffer_from(lane_buffer b, int64_t index)
{
    b.data = (char *)b.data + index * b.stride * (b.wide ? 8 : 4);
    return b;
}

KERNEL_INLINE int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

KERNEL_INLINE int64_t pieces_of(int64_t count, int64_t piece)
{
    return (count + piece - 1) / piece;
}

/* The grain of a job whose items are piece * lanes + lane. It keeps the lanes of one cache line on one worker. */
KERNEL_INLINE int64_t lanes_grain(int lanes, int64_t work_each)
{
    const int64_t together = least(lanes, 16);
    return pieces_of(cpu_grain(work_each), together) * together;
}

/* 32 bytes of either precision, at any alignment. */
typedef float floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef double doubles __attribute__((vector_size(32), aligned(8), may_alias));

#endif
