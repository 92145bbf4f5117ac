/* The CPU as a device: its description, memory and copies. */
#include "core/cpu/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define ALIGNMENT  256
#define HUGE_PAGE  ((size_t)2 << 20)
#define COPY_GRAIN ((int64_t)1 << 20)

static gsig_device_info cpu_info = { .kind = GSIG_DEVICE_CPU, .name = "CPU" };

static void find_name(void)
{
#ifdef __x86_64__
    static unsigned brand[13];
    for (unsigned *word = brand, leaf = 0x80000002; leaf <= 0x80000004; leaf++, word += 4)
        if (!__get_cpuid(leaf, word, word + 1, word + 2, word + 3))
            return;
    char *name = (char *)brand + strspn((char *)brand, " ");
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = 0;
    if (*name)
        cpu_info.name = name;
#endif
}

static void probe(void)
{
    cpu_set_t allowed;
    const long cores =
        sched_getaffinity(0, sizeof(allowed), &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    cpu_info.processors = (int)MAX(cores, 1);
    cpu_info.memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    find_name();
}

static gsig_status count(int *devices)
{
    *devices = 1;
    return GSIG_OK;
}

static gsig_status describe(int index, const gsig_device_info **info)
{
    (void)index;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    *info = &cpu_info;
    return GSIG_OK;
}

static gsig_status explain(int index, int code)
{
    (void)index;
    return FAIL_ERRNO(GSIG_ERROR_DEVICE, code, "a CPU kernel failed: %s", strerror(code));
}

static gsig_status allocate(int index, memory_kind kind, size_t size, void **memory)
{
    (void)index, (void)kind;
    /* Overcommit would grant more than there is, and the process would be killed on using it. */
    if (size > (size_t)cpu_info.memory || posix_memalign(memory, size >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT, size))
        return FAIL(GSIG_ERROR_MEMORY, "out of memory: %zu bytes were asked for", size);
    if (size >= HUGE_PAGE)
        madvise(*memory, size, MADV_HUGEPAGE);
    return GSIG_OK;
}

static void release(int index, memory_kind kind, void *memory)
{
    (void)index, (void)kind;
    free(memory);
}

static gsig_status locate(int index, const void *memory, memory_place *place)
{
    (void)index, (void)memory;
    *place = PLACE_DEVICE;
    return GSIG_OK;
}

typedef struct bytes_job {
    char *to;
    const char *from; /* NULL for zeros */
} bytes_job;

static void bytes_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const bytes_job *job = arguments;
    if (job->from)
        memcpy(job->to + begin, job->from + begin, (size_t)(end - begin));
    else
        memset(job->to + begin, 0, (size_t)(end - begin));
}

static gsig_status copy(kernel_queue *queue, void *to, const void *from, size_t size)
{
    queue->enqueue(queue, bytes_task, &(bytes_job){ to, from }, sizeof(bytes_job), (int64_t)size, COPY_GRAIN);
    return GSIG_OK;
}

static void rows_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const row_copy *c = job;
    const bool dense = c->to_stride == (int64_t)c->size && c->from_stride == (int64_t)c->size;
    for (int64_t y = begin, rows = dense ? end - begin : 1; y < end; y += rows)
        memcpy((char *)c->to + y * c->to_stride, (const char *)c->from + y * c->from_stride, c->size * (size_t)rows);
}

static gsig_status copy_rows(kernel_queue *queue, const row_copy *c)
{
    queue->enqueue(queue, rows_task, c, sizeof(*c), c->rows, div_up(COPY_GRAIN, (int64_t)c->size));
    return GSIG_OK;
}

static gsig_status zero(kernel_queue *queue, void *memory, size_t size)
{
    return copy(queue, memory, NULL, size);
}

static void range_begin(const char *name)
{
    (void)name;
}

static void range_end(void) {}

const backend backend_cpu = {
    .id = BACKEND_CPU,
    .count = count,
    .describe = describe,
    .explain = explain,
    .allocate = allocate,
    .release = release,
    .locate = locate,
    .stream_create = cpu_stream_create,
    .stream_destroy = cpu_stream_destroy,
    .stream_sync = cpu_stream_sync,
    .copy = copy,
    .copy_rows = copy_rows,
    .zero = zero,
    .event_create = cpu_event_create,
    .event_destroy = cpu_event_destroy,
    .event_record = cpu_event_record,
    .event_wait = cpu_event_wait,
    .event_sync = cpu_event_sync,
    .event_elapsed = cpu_event_elapsed,
    .fft_create = cpu_fft_create,
    .fft_destroy = cpu_fft_destroy,
    .multiply = cpu_multiply,
    .range_begin = range_begin,
    .range_end = range_end,
};
