#include "signal/op/framer.h"
#include "core/array.h"

#define ZEROS_SIZE 256 /* one element is enough; this keeps the seams aligned */

gsig_status framer_start(framer *f, gsig_context *ctx, const gsig_format *format)
{
    const int64_t pitch = 2 * f->size;
    const size_t seam_size = (size_t)pitch * gsig_format_frame_size(format);
    f->ctx = ctx;
    TRY(memory_alloc(ctx, MEMORY_DEVICE, ZEROS_SIZE + 2 * seam_size, &f->memory));

    f->zeros = (kernel_signal){ .data = f->memory, .dtype = format->dtype, .channels = format->channels };
    f->seam = f->zeros;
    f->seam.frame_stride = 1;
    f->seam.channel_stride = pitch;
    f->spare = f->seam;
    f->seam.data = (char *)f->memory + ZEROS_SIZE;
    f->spare.data = (char *)f->seam.data + seam_size;
    return ctx->backend->zero(ctx->queue, f->memory, ZEROS_SIZE);
}

void framer_destroy(framer *f)
{
    memory_free(f->ctx, MEMORY_DEVICE, f->memory);
}

void framer_reset(framer *f)
{
    f->held = f->skip = 0;
}

static strided view_of(kernel_signal s, int64_t frames)
{
    return (strided){ s.data, s.dtype, 2, { s.channels, frames }, { s.channel_stride, s.frame_stride } };
}

static gsig_status append(framer *f, kernel_signal from, int64_t frames)
{
    const strided to_view = view_of(signal_from(f->seam, f->held), frames), from_view = view_of(from, frames);
    f->held += frames;
    return strided_copy(f->ctx, &to_view, &from_view);
}

/* Processes the windows that start among the held samples. Afterwards either nothing is held and `skip` leads to the
 * next window in this block, or the whole block has joined the seam. */
static gsig_status cross_seam(framer *f, const kernel_signal *in, int64_t frames, framer_fn take, void *user)
{
    const int64_t old = f->held, starts = div_up(old, f->hop);
    TRY(append(f, *in, MIN(frames, (starts - 1) * f->hop + f->size - old)));
    const int64_t count = framer_windows(f, f->held), next = count * f->hop, left = f->held - next;
    if (!count)
        return GSIG_OK;
    TRY(take(user, &f->seam, count));

    f->held = 0;
    if (count == starts) {
        f->skip = next - old;
        return GSIG_OK;
    }
    const kernel_signal full = f->seam;
    f->seam = f->spare;
    f->spare = full;
    return append(f, signal_from(full, next), left);
}

gsig_status framer_push(framer *f, const kernel_signal *in, int64_t frames, framer_fn take, void *user)
{
    if (f->held)
        TRY(cross_seam(f, in, frames, take, user));
    if (f->held)
        return GSIG_OK;

    const int64_t count = framer_windows(f, frames - f->skip), next = f->skip + count * f->hop;
    if (count) {
        const kernel_signal rest = signal_from(*in, f->skip);
        TRY(take(user, &rest, count));
    }
    f->skip = MAX(next - frames, 0);
    return next < frames ? append(f, signal_from(*in, next), frames - next) : GSIG_OK;
}
