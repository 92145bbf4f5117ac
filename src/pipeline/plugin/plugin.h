/* Operators from outside the library. descriptor.c makes an op_class of each, whose functions are in instance.c and
 * in samples.c or images.c; load.c opens the shared objects. */
#ifndef PIPELINE_PLUGIN_PLUGIN_H
#define PIPELINE_PLUGIN_PLUGIN_H

#include "signal/op/op.h"

#include <gpusig/plugin.h>

#include <stdalign.h>

#define PLUGIN_MAX_OPTIONS 64

typedef struct plugin_class plugin_class;

typedef struct plugin_params {
    size_t struct_size;
    const plugin_class *owner;
    alignas(max_align_t) char state[]; /* as the descriptor lays it out, with the options */
} plugin_params;

struct plugin_class {
    op_class listed; /* the class in the registry; for images it builds `inner` between pixel format conversions */
    op_class inner;
    gsig_op_descriptor descriptor;
    option options[PLUGIN_MAX_OPTIONS];
    plugin_class *next; /* of the same plugin */
};

typedef struct plugin_memory plugin_memory;

typedef struct plugin_op {
    gsig_op op;
    const gsig_op_descriptor *descriptor; /* NULL until there is a state to destroy */
    gsig_op_instance self;
    gsig_format in, out; /* as the callbacks see them */
    void *started_state; /* a copy, for a descriptor with no reset() */
    char *texts[PLUGIN_MAX_OPTIONS];
    plugin_memory *memory;

    /* The callbacks' input and output buffers; NULL where the stream's own memory suits the callbacks. */
    void *buffers[2];
    int64_t slice; /* samples: frames of input at a time */
    int64_t room;  /* samples: frames in the output's buffer */
    int fetched;   /* images: rows of this frame in the input's buffer */
} plugin_op;

/* The functions of each medium, with no name or options. */
extern const op_class plugin_samples_class, plugin_images_class;

gsig_status plugin_build_images(void *params, const gsig_format *input, gsig_op **op);

/* Makes the state and calls the descriptor's plan(), once p->in is set. `work` is the default for self.work. */
gsig_status plugin_plan(plugin_op *p, const plugin_params *params, double work);
gsig_status plugin_start(plugin_op *p);
gsig_status plugin_reset(gsig_op *op);
void plugin_destroy(gsig_op *op);

/* Whether the stream is on a GPU and the callbacks on the CPU. */
static inline bool plugin_is_off_device(const plugin_op *p)
{
    return !p->self.on_gpu && p->op.ctx->device->kind == GSIG_DEVICE_GPU;
}

/* Off the device, the buffers are pinned, so that the library's kernels and the callbacks both reach them. */
gsig_status plugin_alloc_buffer(plugin_op *p, int index, size_t size);

/*
 * Call these before and after each callback. CPU callbacks run on the caller's thread, so plugin_enter() first waits
 * for the stream; for GPU callbacks it makes the device current. plugin_leave() names the operator in a failure.
 */
gsig_status plugin_enter(plugin_op *p, void **previous);
gsig_status plugin_leave(plugin_op *p, void *previous, gsig_status status);

/* The file whose init function is running on this thread, or NULL. It lives as long as the process. */
const char *plugin_being_loaded(void);

/* Records the result of gsig_op_register(), which an init function may have ignored, and passes it on.
 * `added` is the new class, or NULL after a failure. */
gsig_status plugin_note_registration(gsig_status status, plugin_class *added);

#endif
