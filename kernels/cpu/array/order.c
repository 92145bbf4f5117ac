/* Sorting and histograms on the CPU. */
#include "kernels/array/order.h"
#include "kernels/cpu/array/elements.h"

#define SHORT_ROW  48   /* insertion sort is faster up to this length */
#define LOCAL_BINS 4096 /* up to this many bins, each worker counts into its own histogram */

typedef struct sort_entry {
    uint64_t key;
    int64_t place;
} sort_entry;

static void insertion_sort(sort_entry *entries, int64_t length)
{
    for (int64_t i = 1; i < length; i++) {
        const sort_entry entry = entries[i];
        int64_t to = i;
        for (; to && entries[to - 1].key > entry.key; to--)
            entries[to] = entries[to - 1];
        entries[to] = entry;
    }
}

/* One radix pass, by one byte of the keys. Returns false, and moves nothing, if that byte is the same in all keys. */
static bool radix_pass(sort_entry *to, const sort_entry *from, int64_t length, int shift)
{
    int64_t starts[257] = { 0 };
    for (int64_t i = 0; i < length; i++)
        starts[(from[i].key >> shift & 255) + 1]++;
    if (starts[(from[0].key >> shift & 255) + 1] == length)
        return false;
    for (int digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
    for (int64_t i = 0; i < length; i++)
        to[starts[from[i].key >> shift & 255]++] = from[i];
    return true;
}

static void sort_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const sort_job *job = arguments;
    const int64_t length = job->length;
    for (int64_t first = begin * length; first < end * length; first += length) {
        sort_entry *entries = (sort_entry *)job->scratch + 2 * begin * length, *spare = entries + length;
        for (int64_t i = 0; i < length; i++)
            entries[i] = (sort_entry){ sort_key(job, sort_load(job, first + i)), i };
        if (length <= SHORT_ROW)
            insertion_sort(entries, length);
        for (int byte = 0; length > SHORT_ROW && byte < job->size; byte++) {
            if (radix_pass(spare, entries, length, 8 * byte)) {
                sort_entry *sorted = spare;
                spare = entries;
                entries = sorted;
            }
        }
        for (int64_t i = 0; job->places && i < length; i++)
            job->places[first + i] = entries[i].place;
        for (int64_t i = 0; job->values && i < length; i++)
            sort_store(job, first + i, sort_value(job, entries[i].key));
    }
}

static int sort_scratch(sort_job *job, kernel_queue *queue)
{
    (void)queue;
    job->scratch_size = 2 * (size_t)(job->rows * job->length) * sizeof(sort_entry);
    return 0;
}

static int sort(const sort_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, sort_task, job, job->rows, cpu_grain(job->length));
    return 0;
}

static void histogram_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const histogram_job *job = arguments;
    const bool local = job->bins <= LOCAL_BINS;
    int64_t counts[LOCAL_BINS] = { 0 };
    flush_denormals(false);
    for (int64_t at = begin; at < end; at += RUN) {
        double x[RUN];
        const int count = run_length(end - at);
        load_reals(x, (element_run){ job->in, job->dtype, at * job->stride, job->stride, count });
        for (int i = 0; i < count; i++) {
            const int64_t bin = histogram_bin(job, x[i]);
            if (bin >= 0 && local)
                counts[bin]++;
            else if (bin >= 0)
                __atomic_fetch_add(&job->counts[bin], 1, __ATOMIC_RELAXED);
        }
    }
    flush_denormals(true);
    for (int bin = 0; local && bin < job->bins; bin++)
        __atomic_fetch_add(&job->counts[bin], counts[bin], __ATOMIC_RELAXED);
}

static int histogram(const histogram_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, histogram_task, job, job->count, 8 * cpu_grain(1));
    return 0;
}

const order_kernels order_kernels_cpu = { .sort_scratch = sort_scratch, .sort = sort, .histogram = histogram };
