/* Buffers in pinned memory, which a GPU reads and writes with no staging. */
#ifndef GPUSIG_GST_PINNED_H
#define GPUSIG_GST_PINNED_H

#include <gpusig/context.h>
#include <gst/gst.h>

#define GPUSIG_PINNED_MEMORY "GpusigPinned"

/* Creates an allocator, which is thread-safe and may outlive `ctx`. It recycles a few blocks that are pinned when a
 * pool is offered, and beyond those gives ordinary memory: pinning stalls every stream in the process for milliseconds,
 * and a decoder asks for dozens of frames while it plays. */
gsig_status gpusig_pinned_new(const gsig_context *ctx, GstAllocator **allocator);

/* Puts the allocator, and a new pool of video frames from it, first in an allocation query. Each query that is to have
 * blocks of its own needs its own allocator. FALSE for other caps. */
gboolean gpusig_pinned_offer(GstAllocator *allocator, GstQuery *query, guint min_buffers);

#endif
