/* Buffers in pinned memory, which a GPU reads and writes with no staging. */
#ifndef GPUSIG_GST_PINNED_H
#define GPUSIG_GST_PINNED_H

#include <gpusig/context.h>
#include <gst/gst.h>

#define GPUSIG_PINNED_MEMORY "GpusigPinned"

/* Thread-safe, and free to outlive `ctx`. It keeps freed blocks for reuse, since pinning is slow and decoders copy
 * frames outside any pool. When no more can be pinned it gives ordinary memory. */
gsig_status gpusig_pinned_new(const gsig_context *ctx, GstAllocator **allocator);

/* Puts the allocator, and a new pool of video frames from it, first in an allocation query. FALSE for other caps. */
gboolean gpusig_pinned_offer(GstAllocator *allocator, GstQuery *query, guint min_buffers);

#endif
