/* The transfer unit: takes data from the host through the device and back, with the copies overlapping the kernels.
 *
 *     caller's memory --stage in--> pinned --upload--> device --compute--> device --download--> pinned --stage out-->
 *
 * Upload, compute and download each have a stream, tied by events. Staging is done by a pool of host threads, since one
 * core copies at a fifth of the speed of the bus. A job in flight holds a slot, which has the buffers and the events.
 * A job may be cut into bands, so that one band is computed while the next is uploaded.
 *
 * The context's thread submits. Another thread may wait for a slot, if that slot's job has no STEP_STAGE_OUT. */
#ifndef CORE_TRANSFER_H
#define CORE_TRANSFER_H

#include "core/context.h"
#include "core/threads/pool.h"

#define TRANSFER_MAX_SLOTS  16
#define TRANSFER_MAX_BANDS  64
#define TRANSFER_MAX_COPIES 4 /* in one step of one band: the planes of a picture */

enum { SIDE_IN, SIDE_OUT };

/* The first TRANSFER_STREAMS run on the device's streams, in this order. */
typedef enum transfer_step { STEP_UPLOAD, STEP_COMPUTE, STEP_DOWNLOAD, STEP_STAGE_IN, STEP_STAGE_OUT } transfer_step;
#define TRANSFER_STREAMS 3

typedef struct transfer_job {
    int bands;
    bool stage_in, upload, download, stage_out; /* which copies the job needs; staging needs its pinned buffer */

    /* Fills in the copies of one step of a band, and returns how many there are. For the download and the staging out,
     * it is called after the band's compute(). Staging calls it from several threads. */
    int (*describe)(const void *user, transfer_step step, int band, row_copy copies[TRANSFER_MAX_COPIES]);

    /* Queues a band's kernels on the context's stream. */
    gsig_status (*compute)(void *user, int band);
    void *user; /* must outlive the job */
} transfer_job;

typedef struct transfer_slot {
    void *pinned[2], *device[2]; /* by side; on the CPU, pinned[side] is device[side] */
    transfer_job job;            /* the latest */
} transfer_slot;

typedef struct transfer_params {
    int slots, bands; /* the most jobs in flight, and the most bands in a job */
    bool overlap;     /* give the upload and the download streams of their own */
    bool timed;       /* record when each step begins, for transfer_add_times() */
} transfer_params;

typedef struct transfer {
    gsig_context *ctx;
    transfer_params params;
    transfer_slot slots[TRANSFER_MAX_SLOTS];
    size_t sizes[2]; /* bytes in each buffer, by side */

    /* The rest is private. */
    void *memory[2]; /* all slots' buffers, by memory_kind */
    kernel_queue *streams[TRANSFER_STREAMS];
    struct step_events *events; /* by slot, band and stream; NULL if waiting for the one stream is enough */
    thread_pool *stagers;
} transfer;

/* Makes the streams and events. Call transfer_close() even if this fails; it also accepts a struct of zeros. */
gsig_status transfer_open(transfer *t, gsig_context *ctx, const transfer_params *params);
void transfer_close(transfer *t);

/* Replaces every slot's buffers: on each side, device memory of that size, and pinned memory too if it is wanted.
 * No job may be in flight. */
gsig_status transfer_allocate(transfer *t, const size_t sizes[2], const bool pinned[2]);

/* Stages the job's input, and queues the rest. If this fails, call transfer_sync() before reusing any of its memory. */
gsig_status transfer_submit(transfer *t, int slot, const transfer_job *job);

/* Returns when the slot's job is complete, with its output staged. */
gsig_status transfer_wait(transfer *t, int slot);

/* Adds the seconds that each stream spent on a slot's completed job. */
gsig_status transfer_add_times(const transfer *t, int slot, double seconds[TRANSFER_STREAMS]);

/* Waits for every stream, even after one has failed. */
gsig_status transfer_sync(transfer *t);

/* Describes a copy of adjacent bytes, and returns the number of copies: 0 if there are no bytes. */
static inline int transfer_dense_copy(row_copy *copy, void *to, const void *from, size_t size)
{
    *copy = (row_copy){ to, from, (int64_t)size, (int64_t)size, size, 1 };
    return size != 0;
}

#endif
