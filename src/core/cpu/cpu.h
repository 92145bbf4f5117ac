/* The functions that make up the CPU backend. */
#ifndef CORE_CPU_CPU_H
#define CORE_CPU_CPU_H

#include "core/backend.h"
#include "kernels/cpu/vector.h"

gsig_status cpu_stream_create(int index, int processors, kernel_queue **queue);
void cpu_stream_destroy(kernel_queue *queue);
gsig_status cpu_stream_sync(kernel_queue *queue);

gsig_status cpu_event_create(int index, backend_event **event);
void cpu_event_destroy(backend_event *event);
gsig_status cpu_event_record(backend_event *event, kernel_queue *queue);
gsig_status cpu_event_wait(backend_event *event, kernel_queue *queue);
gsig_status cpu_event_sync(backend_event *event);
gsig_status cpu_event_elapsed(backend_event *start, backend_event *end, double *seconds);

gsig_status cpu_fft_create(kernel_queue *queue, const fft_shape *shape, kernel_fft **out, size_t *size);
void cpu_fft_destroy(kernel_fft *base);

gsig_status cpu_multiply(kernel_queue *queue, const matrix_product *product);

#endif
