/* The CPU backend's parts. */
#ifndef CORE_CPU_CPU_H
#define CORE_CPU_CPU_H

#include "core/backend.h"
#include "kernels/cpu/vector.h"

/* Threads that share a loop with their caller. */
typedef struct crew crew;

/* `size` counts the caller. The threads start with the first loop that needs them. */
crew *crew_create(int size);
void crew_destroy(crew *c);

/* Runs `task` over [0, count) and returns when all of it is done. One caller at a time. */
void crew_run(crew *c, kernel_task task, const void *job, int64_t count, int64_t grain);

/* Some of its rows, on the calling thread. */
void copy_rows_now(const row_copy *copy, int64_t begin, int64_t end);

gsig_status cpu_stream_create(int index, int processors, kernel_queue **queue);
void cpu_stream_destroy(kernel_queue *queue);
gsig_status cpu_stream_sync(kernel_queue *queue);

gsig_status cpu_event_create(backend_event **event);
void cpu_event_destroy(backend_event *event);
gsig_status cpu_event_record(backend_event *event, kernel_queue *queue);
gsig_status cpu_event_wait(backend_event *event, kernel_queue *queue);
gsig_status cpu_event_sync(backend_event *event);
gsig_status cpu_event_elapsed(backend_event *start, backend_event *end, double *seconds);

gsig_status cpu_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size);
void cpu_fft_destroy(kernel_fft *base);

gsig_status cpu_multiply(kernel_queue *queue, const matrix_product *product);

#endif
