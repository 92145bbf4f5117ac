/* Manages a plugin operator's instance: its state, its memory, and the conditions in which its callbacks run. */
#include "pipeline/plugin/plugin.h"

#include <math.h>

struct plugin_memory {
    plugin_memory *next;
    void *data;
    size_t cleared; /* bytes that a reset zeroes */
};

static gsig_status make_state(plugin_op *p, const plugin_params *params)
{
    const plugin_class *c = params->owner;
    char *state = p->self.state = malloc(MAX(c->descriptor.state_size, 1));
    if (!state)
        return fail_memory();
    memcpy(state, params->state, c->descriptor.state_size);
    for (int i = 0; i < c->listed.n_options; i++) {
        const option *opt = &c->options[i];
        if (opt->info.type != GSIG_OPTION_TEXT)
            continue;
        p->texts[i] = strdup(option_text(opt, params));
        if (!p->texts[i])
            return fail_memory();
        *(const char **)(state + (opt->offset - offsetof(plugin_params, state))) = p->texts[i];
    }
    p->descriptor = &c->descriptor;
    return GSIG_OK;
}

/* Front ends rely on the traits before there is a format to plan for. */
static gsig_status check_traits(const plugin_op *p)
{
    const gsig_format *a = &p->in, *b = &p->out;
    const struct {
        bool changed;
        gsig_op_trait trait;
        const char *name;
    } changes[] = {
        { a->rate != b->rate, GSIG_OP_CHANGES_RATE, "RATE" },
        { a->channels != b->channels, GSIG_OP_CHANGES_CHANNELS, "CHANNELS" },
        { a->width != b->width || a->height != b->height || a->pixel_aspect != b->pixel_aspect, GSIG_OP_CHANGES_SIZE,
          "SIZE" },
        { a->pixels != b->pixels || a->range != b->range || a->matrix != b->matrix || a->siting != b->siting,
          GSIG_OP_CHANGES_COLOURS, "COLOURS" },
        { a->scan != b->scan, GSIG_OP_CHANGES_SCAN, "SCAN" },
    };
    if (a->media != b->media || a->layout != b->layout)
        return FAIL(GSIG_ERROR_INVALID, "plan() changed the media or the layout");
    for (int i = 0; i < COUNT(changes); i++)
        if (changes[i].changed && !(p->descriptor->traits & changes[i].trait))
            return FAIL(GSIG_ERROR_INVALID, "plan() changed the format, so its traits need GSIG_OP_CHANGES_%s",
                        changes[i].name);
    return GSIG_OK;
}

gsig_status plugin_plan(plugin_op *p, const plugin_params *params, double work)
{
    const gsig_op_descriptor *d = &params->owner->descriptor;
    p->out = p->in;
    p->self = (gsig_op_instance){ .user = d->user, .in = &p->in, .out = &p->out, .work = work };
    TRY(make_state(p, params));
    if (d->plan)
        TRY(d->plan(&p->self));
    TRY(check_traits(p));

    /* A GPU cannot speed up an operator that has no GPU callback. */
    p->op.work = p->op.class->info.needs_gpu ? INFINITY : d->process_gpu || d->rows_gpu ? fmax(p->self.work, 0) : 0;
    return GSIG_OK;
}

gsig_status plugin_enter(plugin_op *p, void **previous)
{
    *previous = p->self.on_gpu ? gsig_context_enter(p->op.ctx) : NULL;
    return p->self.on_gpu ? GSIG_OK : gsig_context_sync(p->op.ctx);
}

gsig_status plugin_leave(plugin_op *p, void *previous, gsig_status status)
{
    if (p->self.on_gpu)
        gsig_context_leave(p->op.ctx, previous);
    return status ? FAIL(status, "%s: %s", p->descriptor->name, gsig_last_error()) : GSIG_OK;
}

static gsig_status call(plugin_op *p, gsig_status (*callback)(gsig_op_instance *self))
{
    void *previous;
    TRY(plugin_enter(p, &previous));
    return plugin_leave(p, previous, callback(&p->self));
}

gsig_status plugin_start(plugin_op *p)
{
    const gsig_op_descriptor *d = p->descriptor;
    p->self.on_gpu = p->op.ctx->device->kind == GSIG_DEVICE_GPU && (d->process_gpu || d->rows_gpu);
    p->self.stream = p->self.on_gpu ? gsig_context_stream(p->op.ctx) : NULL;
    if (!p->self.on_gpu && p->op.class->info.needs_gpu)
        return FAIL(GSIG_ERROR_NO_DEVICE, "%s runs only on a GPU, and this job is on the CPU", d->name);
    if (d->start)
        TRY(call(p, d->start));
    if (d->reset || !d->state_size)
        return GSIG_OK;
    p->started_state = malloc(d->state_size);
    if (!p->started_state)
        return fail_memory();
    memcpy(p->started_state, p->self.state, d->state_size);
    return GSIG_OK;
}

gsig_status plugin_reset(gsig_op *op)
{
    plugin_op *p = (plugin_op *)op;
    p->self.position = p->fetched = 0;
    for (const plugin_memory *m = p->memory; m; m = m->next) {
        if (!p->self.on_gpu)
            memset(m->data, 0, m->cleared);
        else if (m->cleared)
            TRY(op->ctx->backend->zero(op->ctx->queue, m->data, m->cleared));
    }
    if (p->started_state)
        memcpy(p->self.state, p->started_state, p->descriptor->state_size);
    return p->descriptor->reset ? call(p, p->descriptor->reset) : GSIG_OK;
}

static memory_kind buffer_kind(const plugin_op *p)
{
    return plugin_is_off_device(p) ? MEMORY_PINNED : MEMORY_DEVICE;
}

gsig_status plugin_alloc_buffer(plugin_op *p, int index, size_t size)
{
    return memory_alloc(p->op.ctx, buffer_kind(p), size, &p->buffers[index]);
}

void plugin_destroy(gsig_op *op)
{
    plugin_op *p = (plugin_op *)op;
    if (op->ctx)
        gsig_context_sync(op->ctx);
    if (p->descriptor && p->descriptor->destroy) {
        void *previous = p->self.on_gpu ? gsig_context_enter(op->ctx) : NULL;
        p->descriptor->destroy(&p->self);
        plugin_leave(p, previous, GSIG_OK);
    }
    for (plugin_memory *m = p->memory, *next; m; m = next) {
        next = m->next;
        if (p->self.on_gpu)
            memory_free(op->ctx, MEMORY_DEVICE, m->data);
        else
            free(m->data);
        free(m);
    }
    for (int i = 0; op->ctx && i < COUNT(p->buffers); i++)
        memory_free(op->ctx, buffer_kind(p), p->buffers[i]);
    for (int i = 0; i < COUNT(p->texts); i++)
        free(p->texts[i]);
    free(p->started_state);
    free(p->self.state);
}

/* Allocates memory for the instance, holding a copy of `data`, or zeros if `data` is NULL. */
static gsig_status add_memory(gsig_op_instance *self, const void *data, size_t size, void **memory)
{
    plugin_op *p = (plugin_op *)((char *)self - offsetof(plugin_op, self));
    gsig_context *ctx = p->op.ctx;
    *memory = NULL;
    if (!ctx)
        return FAIL(GSIG_ERROR_INVALID, "there is no device to allocate on before start()");
    plugin_memory *m = calloc(1, sizeof(*m));
    if (!m)
        return fail_memory();

    gsig_status status;
    if (self->on_gpu)
        status = memory_alloc(ctx, MEMORY_DEVICE, size, &m->data);
    else
        status = (m->data = calloc(MAX(size, 1), 1)) ? GSIG_OK : fail_memory();
    if (status) {
        free(m);
        return status;
    }
    m->cleared = data ? 0 : size;
    m->next = p->memory;
    p->memory = m;
    *memory = m->data;

    if (self->on_gpu && size)
        return data ? memory_upload(ctx, m->data, data, size) : ctx->backend->zero(ctx->queue, m->data, size);
    if (data && size)
        memcpy(m->data, data, size);
    return GSIG_OK;
}

gsig_status gsig_op_alloc(gsig_op_instance *self, size_t size, void **memory)
{
    return add_memory(self, NULL, size, memory);
}

gsig_status gsig_op_upload(gsig_op_instance *self, const void *data, size_t size, void **memory)
{
    *memory = NULL;
    return data || !size ? add_memory(self, data, size, memory) : FAIL(GSIG_ERROR_INVALID, "the data is NULL");
}
