/* Weighted overlap-add of pieces in global memory. */
#include "kernels/cuda/fourier/synthesis.cuh"

namespace
{

constexpr int EACH = 8; /* numbers that a thread makes */

constexpr int64_t MAX_GROUPS = 1 << 30; /* in a launch */

/* A hop is shared among `shares` groups of 2^lanes_log2 threads. */
struct sharing {
    int lanes_log2;
    tiled::long_divider shares, slots; /* `slots` are the hops of a signal */
    int64_t first_signal, first_slot, signals;
};

template <class Real>
__global__ void add_kernel(const __grid_constant__ tiled::synthesis job, const Real *pieces, int pitch, const sharing s)
{
    const unsigned group = (blockIdx.x << (EACH_SHIFT - s.lanes_log2)) + (threadIdx.x >> s.lanes_log2);
    const unsigned item = s.shares.quotient(group), later = s.slots.quotient(item);
    const int64_t signal = s.first_signal + later, slot = s.first_slot + (item - later * s.slots.value);
    const int first =
        int(group - item * s.shares.value) * EACH << s.lanes_log2 | (threadIdx.x & ((1 << s.lanes_log2) - 1));
    const Real *own = pieces + (signal * job.count + slot) * pitch;
    if (later < s.signals)
        job.add<Real, EACH>(signal, slot, first, 1 << s.lanes_log2,
                            [&](int back, int n) { return __ldg(tiled::element(own - int64_t(back) * pitch, n)); });
}

template <class Real>
int add_as(const synthesis_job *given, kernel_queue *queue)
{
    const tiled::synthesis job(*given, 1);
    int lanes_log2 = 0;
    while (lanes_log2 < WARP_SHIFT && EACH << lanes_log2 < job.hop)
        lanes_log2++;
    const int64_t shares = blocks_for(job.hop, EACH << lanes_log2), slots = job.count + job.halo,
                  most = MAX_GROUPS / shares;
    const int64_t together = std::max<int64_t>(most / slots, 1);
    int error = 0;
    for (int64_t signal = 0; signal < given->signals; signal += together) {
        for (int64_t slot = 0; slot < slots && !error; slot += most) {
            const sharing s = { lanes_log2,
                                tiled::long_divider(shares),
                                tiled::long_divider(std::min(most, slots - slot)),
                                signal,
                                slot,
                                std::min(together, given->signals - signal) };
            error = launch(add_kernel<Real>, blocks_for(s.signals * s.slots.value * shares << lanes_log2, EACH_THREADS),
                           EACH_THREADS, 0, queue, job, static_cast<const Real *>(given->pieces),
                           given->pitch << job.parts_log2, s);
        }
    }
    return error;
}

int add(const synthesis_job *job, kernel_queue *queue)
{
    return dtype_is_double(job->dtype) ? add_as<double>(job, queue) : add_as<float>(job, queue);
}

} // namespace

const synthesis_kernels synthesis_kernels_cuda = { add };
