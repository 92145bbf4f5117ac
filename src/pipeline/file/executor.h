/* A pipeline, as its parts share it.
 *
 * A slot is a host and a device buffer each way. Slots go round a ring: the reader thread fills one; the running
 * thread queues its upload, compute and download on three streams, tied by events; the writer thread waits for the
 * download, writes it, and hands the slot back. A slot has one owner at a time, so nothing else needs ordering. */
#ifndef PIPELINE_FILE_EXECUTOR_H
#define PIPELINE_FILE_EXECUTOR_H

#include "core/context.h"
#include "core/threads/thread.h"

#include "pipeline/file/pipeline_open.h"
#include "pipeline/stream/carrier.h"

#define MAX_DEPTH 16

enum { UPLOAD, COMPUTE, DOWNLOAD, STAGES };
enum { IN, OUT };

typedef struct slot {
    void *host[2], *device[2]; /* by IN and OUT; on the CPU they are the same */
    gsig_block in, out;        /* on the host */
    backend_event *began[STAGES], *ended[STAGES];
} slot;

typedef struct ring {
    size_t frame_size[2]; /* by IN and OUT */
    int64_t capacity[2];
    bool direct[2]; /* the device reaches the caller's memory, so that side has no host buffers */
    kernel_queue *streams[STAGES];
    void *memory[2]; /* of every slot, by memory_kind */
    slot slots[MAX_DEPTH];
} ring;

struct gsig_pipeline {
    gsig_context *ctx;           /* NULL until it is started */
    gsig_pipeline_params params; /* with all three parts set; its strings are not kept */
    own_parts own;
    const routing *route; /* NULL if the operator takes the source's frames, and the sink the operator's */
    carrier *carrier;     /* goes with a route */
    gsig_gaps *gaps;      /* NULL if the input is not searched */
    ring ring;
    int64_t unread;  /* the most frames that are still to be read */
    gsig_block room; /* of a direct sink, past the output that has been queued */
    gsig_pipeline_stats stats;
    double busy_reading, busy[STAGES], busy_writing; /* seconds; the two threads' own until they end */
    bool started, ran;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    int64_t filled, queued, written; /* slots that each thread has passed on */
    bool input_ended, output_ended;
    gsig_status status; /* the first failure */
    char message[MESSAGE_SIZE];
};

static inline bool on_cpu(const gsig_pipeline *p)
{
    return p->ctx->device->kind == GSIG_DEVICE_CPU;
}

/* gsig_pipeline_create() for one part of several, whose channels take that route. */
gsig_status pipeline_create_routed(gsig_context *ctx, const gsig_pipeline_params *given, const routing *route,
                                   gsig_pipeline **pipeline);

/* Sizes and allocates the ring on p->ctx. ring_destroy() frees it, however far that went. */
gsig_status ring_create(gsig_pipeline *p);
void ring_destroy(gsig_pipeline *p);

/* Takes the whole input through the ring, and sets the stats of the stages. */
gsig_status executor_run(gsig_pipeline *p);

/* Whether the run has failed or been cancelled. */
bool executor_has_stopped(gsig_pipeline *p);

#endif
