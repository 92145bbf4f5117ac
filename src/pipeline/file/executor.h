/* The state of a gsig_pipeline, shared by the files that open and run one.
 *
 * Blocks go round a ring: the reader thread fills a slot; the running thread submits the slot to the transfer unit;
 * the writer thread waits for the result, and writes it. */
#ifndef PIPELINE_FILE_EXECUTOR_H
#define PIPELINE_FILE_EXECUTOR_H

#include "core/threads/ring.h"
#include "core/transfer.h"
#include "pipeline/file/carry.h"
#include "pipeline/file/pipeline_open.h"
#include "pipeline/stream/stream.h"

/* The blocks of one slot. Its buffers are those of the transfer slot with the same index. */
typedef struct block_slot {
    gsig_pipeline *pipeline;
    gsig_block in, out; /* on the host */
    void *device[2];    /* where the operator reads and writes, by side */
} block_slot;

struct gsig_pipeline {
    gsig_context *ctx;           /* NULL until the pipeline is started */
    gsig_pipeline_params params; /* with the source, op and sink set; its strings are not kept */
    gsig_tap tap;                /* what params.tap points to, unless that is NULL */
    own_parts own;
    carry carry;
    gsig_stream *stream;

    ring ring;
    transfer transfer;
    block_slot slots[TRANSFER_MAX_SLOTS];
    size_t frame_size[2]; /* by side */
    int64_t capacity[2];  /* frames in a block */
    bool direct[2];       /* the device reaches the caller's memory, so that side needs no pinned buffers */

    int64_t unread;  /* the most frames that are still to be read */
    gsig_block room; /* in a direct sink, past the output that has been queued */
    double began;
    gsig_pipeline_stats stats;
    double reading, busy[TRANSFER_STREAMS], writing; /* seconds; the reader and writer own theirs until the run ends */
    bool started, ran;
};

static inline bool on_cpu(const gsig_pipeline *p)
{
    return p->ctx->device->kind == GSIG_DEVICE_CPU;
}

/* gsig_pipeline_create() for one part of a file, whose channels follow `route`. */
gsig_status pipeline_create_routed(gsig_context *ctx, const gsig_pipeline_params *given, const routing *route,
                                   gsig_pipeline **pipeline);

/* Runs a pipeline that does some of the work of `outer`, and is cancelled with it. */
gsig_status pipeline_run_nested(gsig_pipeline *outer, gsig_pipeline *inner);

/* Chooses the size of the blocks, and opens the transfer unit on p->ctx. */
gsig_status slots_create(gsig_pipeline *p);

extern const ring_class executor_ring;

/* Takes the whole input through the ring, and sets the stats of the stages. */
gsig_status executor_run(gsig_pipeline *p);

#endif
