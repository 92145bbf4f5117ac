#include "pinned.h"

#include <gst/video/video.h>

#include <string.h>

#define ALIGNMENT 63 /* as a mask */
#define BLOCKS    6  /* in addition to the buffers that the next element asks for */

typedef struct Block {
    gpointer data;
    gsize size;
    gboolean used;
} Block;

typedef struct GpusigPinned {
    GstAllocator parent;
    GMutex lock;
    gsig_context *ctx; /* owned by the allocator */
    GSList *blocks;
} GpusigPinned;

typedef GstAllocatorClass GpusigPinnedClass;

typedef struct PinnedMemory {
    GstMemory memory;
    Block *block; /* NULL if this memory shares another's */
    guint8 *data;
} PinnedMemory;

GType gpusig_pinned_get_type(void);
G_DEFINE_TYPE(GpusigPinned, gpusig_pinned, GST_TYPE_ALLOCATOR)

static Block *take(GpusigPinned *self, gsize size)
{
    Block *found = NULL;
    g_mutex_lock(&self->lock);
    for (const GSList *link = self->blocks; link && !found; link = link->next) {
        Block *block = link->data;
        if (!block->used && block->size >= size) {
            block->used = TRUE;
            found = block;
        }
    }
    g_mutex_unlock(&self->lock);
    return found;
}

/* Pins blocks until `count` of them can hold a frame with a decoder's padding, as far as memory allows. */
static void reserve(GpusigPinned *self, gsize frame_size, guint count)
{
    const gsize size = frame_size + frame_size / 8 + 4096;
    g_mutex_lock(&self->lock);
    for (GSList *link = self->blocks, *next; link; link = next) {
        Block *block = link->data;
        next = link->next;
        if (block->size >= size) {
            count -= count > 0;
        } else if (!block->used) {
            gsig_host_free(self->ctx, block->data);
            self->blocks = g_slist_delete_link(self->blocks, link);
            g_free(block);
        }
    }
    for (Block block = { .size = size }; count && !gsig_host_alloc(self->ctx, size, &block.data); count--)
        self->blocks = g_slist_prepend(self->blocks, g_memdup2(&block, sizeof(block)));
    g_mutex_unlock(&self->lock);
}

static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    const gsize align = params->align | ALIGNMENT, whole = params->prefix + size + params->padding;
    Block *block = take((GpusigPinned *)allocator, whole + align);
    if (!block)
        return gst_allocator_alloc(NULL, size, params);

    PinnedMemory *m = g_new(PinnedMemory, 1);
    gst_memory_init(&m->memory, params->flags, allocator, NULL, whole, align, params->prefix, size);
    m->block = block;
    m->data = (guint8 *)block->data + (-(guintptr)block->data & align);
    memset(m->data, 0, params->prefix);
    memset(m->data + params->prefix + size, 0, params->padding);
    return &m->memory;
}

static void release(GstAllocator *allocator, GstMemory *memory)
{
    GpusigPinned *self = (GpusigPinned *)allocator;
    Block *block = ((PinnedMemory *)memory)->block;
    g_mutex_lock(&self->lock);
    if (block)
        block->used = FALSE;
    g_mutex_unlock(&self->lock);
    g_free(memory);
}

static gpointer map(GstMemory *memory, gsize size, GstMapFlags flags)
{
    (void)size, (void)flags;
    return ((PinnedMemory *)memory)->data;
}

static void unmap(GstMemory *memory)
{
    (void)memory;
}

static GstMemory *share(GstMemory *memory, gssize offset, gssize size)
{
    PinnedMemory *m = g_new0(PinnedMemory, 1);
    GstMemory *parent = memory->parent ? memory->parent : memory;
    gst_memory_init(&m->memory, GST_MINI_OBJECT_FLAGS(parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY, memory->allocator,
                    parent, memory->maxsize, memory->align, memory->offset + (gsize)offset,
                    size < 0 ? memory->size - (gsize)offset : (gsize)size);
    m->data = ((PinnedMemory *)memory)->data;
    return &m->memory;
}

static void finalize(GObject *object)
{
    GpusigPinned *self = (GpusigPinned *)object;
    for (const GSList *link = self->blocks; link; link = link->next)
        gsig_host_free(self->ctx, ((Block *)link->data)->data);
    g_slist_free_full(self->blocks, g_free);
    gsig_context_destroy(self->ctx);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(gpusig_pinned_parent_class)->finalize(object);
}

static void gpusig_pinned_class_init(GpusigPinnedClass *klass)
{
    klass->alloc = allocate;
    klass->free = release;
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gpusig_pinned_init(GpusigPinned *self)
{
    self->parent.mem_type = GPUSIG_PINNED_MEMORY;
    self->parent.mem_map = map;
    self->parent.mem_unmap = unmap;
    self->parent.mem_share = share;
    g_mutex_init(&self->lock);
}

gsig_status gpusig_pinned_new(const gsig_context *ctx, GstAllocator **allocator)
{
    const gsig_device_info *info = gsig_context_device(ctx);
    gchar device[24];
    g_snprintf(device, sizeof(device), info->kind == GSIG_DEVICE_GPU ? "gpu:%d" : "cpu", info->index);
    gsig_context *own;
    const gsig_status status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = device, .threads = 1), &own);
    if (status)
        return status;
    *allocator = gst_object_ref_sink(g_object_new(gpusig_pinned_get_type(), NULL));
    ((GpusigPinned *)*allocator)->ctx = own;
    return GSIG_OK;
}

gboolean gpusig_pinned_offer(GstAllocator *allocator, GstQuery *query, guint min_buffers)
{
    GstCaps *caps;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_video_info_from_caps(&info, caps))
        return FALSE;

    GstAllocationParams params = { .align = ALIGNMENT };
    if (gst_query_get_n_allocation_params(query)) {
        gst_query_parse_nth_allocation_param(query, 0, NULL, &params);
        gst_query_set_nth_allocation_param(query, 0, allocator, &params);
    } else {
        gst_query_add_allocation_param(query, allocator, &params);
    }
    guint asked = 0;
    if (gst_query_get_n_allocation_pools(query))
        gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &asked, NULL);
    while (gst_query_get_n_allocation_pools(query))
        gst_query_remove_nth_allocation_pool(query, 0);

    reserve((GpusigPinned *)allocator, info.size, asked + BLOCKS);

    /* Decoders reject a pool with a small maximum, so this pool has no maximum. */
    GstBufferPool *pool = gst_video_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, (guint)info.size, asked + min_buffers, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &params);
    const gboolean configured = gst_buffer_pool_set_config(pool, config);
    if (configured)
        gst_query_add_allocation_pool(query, pool, (guint)info.size, asked + min_buffers, 0);
    gst_object_unref(pool);
    return configured;
}
