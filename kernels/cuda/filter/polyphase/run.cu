/* Chooses the kernel for a polyphase job. Decimation by a small factor through a short filter goes to the direct FIR,
 * other short filters to short.cu or cubic.cu, and large jobs to band.cu.
 *
 * team_kernel() gives each output to a team of threads, and serves the smallest blocks and the longest filters. */
#include "kernels/cuda/filter/fir.cuh"
#include "kernels/cuda/filter/polyphase/polyphase.cuh"

namespace
{

constexpr int PARTIAL_SUM = 256; /* terms, so that rounding does not pile up in a filter of millions */

template <class T, class Sample>
__device__ __forceinline__ T dot(int64_t taps, int member, int team, const T *weights, Sample sample)
{
    T total = 0;
    for (int first = member; first < taps; first += PARTIAL_SUM * team) {
        const int end = int(min(taps, int64_t(first + PARTIAL_SUM * team)));
        T sum = 0;
#pragma unroll 4
        for (int k = first; k < end; k += team)
            sum = fma(weights[k], sample(k), sum);
        total += sum;
    }
    return total;
}

template <class T>
__global__ void __launch_bounds__(EACH_THREADS) team_kernel(const __grid_constant__ polyphase_job job, int team)
{
    const int lanes = signal_lanes(&job.out), member = threadIdx.x % team;
    const int64_t wanted = int64_t(blockIdx.x) * (EACH_THREADS / team) + threadIdx.x / team;
    const int64_t item = min(wanted, job.count * lanes - 1);
    const bool abreast = signal_breadth(&job.in.now) == lanes;
    const int lane = int(abreast ? item % lanes : item / job.count);
    const int64_t n = abreast ? item / lanes : item % job.count, position = job.phase + n * job.down;
    const int64_t oldest = job.base + position / job.up - (job.reach - 1), phase = position % job.up;

    const T *row = weight_row<T>(job, phase).row;
    T sum;
    with_lane<T>(job.in, lane, [&](auto reader) {
        const auto *from = reader.at(oldest);
        const int64_t stride = lane_stride(&job.in.now);
        if (reader.in_block(oldest, oldest + job.reach - 1))
            sum = dot<T>(job.reach, member, team, row, [&](int k) { return sample_value<T>(from[k * stride]); });
        else
            sum =
                dot<T>(job.reach, member, team, row, [&](int k) { return reader[polyphase_source(job, oldest + k)]; });
    });
    for (int distance = team / 2; distance; distance /= 2)
        sum += warp_partner(sum, distance);
    if (!member && item == wanted)
        *lane_at<T>(job.out, lane, n) = sum;
}

template <class T>
int run_teams(const polyphase_job *job, kernel_queue *queue)
{
    const int team = job->taps > 512 ? WARP : job->taps > 64 ? 16 : job->taps > 16 ? 8 : 2;
    return launch(team_kernel<T>, blocks_for(job->count * signal_lanes(&job->out), EACH_THREADS / team), EACH_THREADS,
                  0, queue, *job, team);
}

/* With fewer outputs than these, team_kernel() is faster than the direct FIR. */
constexpr int MIN_PLANE_FRAMES = 128, MIN_PLANE_SAMPLES = 16384;

/* The banded product is faster than the direct FIR with more taps to a plane than this, and this much work for each
 * multiprocessor. */
constexpr int MAX_PLANE_TAPS = 48;
constexpr double MAX_PLANE_WORK = 4e6;

bool planes_take(const polyphase_job *job, const kernel_queue *queue)
{
    if (!job->planes || job->pad != GSIG_PAD_ZERO || job->count < MIN_PLANE_FRAMES ||
        job->count * signal_lanes(&job->out) < MIN_PLANE_SAMPLES)
        return false;
    return job->reach <= MAX_PLANE_TAPS * job->down || polyphase_work(job) < MAX_PLANE_WORK * queue->processors ||
           !polyphase_band_takes(job, queue);
}

int run(const polyphase_job *job, kernel_queue *queue)
{
    if (planes_take(job, queue)) {
        const fir_job fir = {
            job->in, job->out, job->base, job->count, job->plane_taps, const_cast<void *>(job->planes)
        };
        return fir_decimate(&fir, int(job->down), queue);
    }
    if (polyphase_short_takes(job, queue))
        return polyphase_short(job, queue);
    if (polyphase_band_takes(job, queue))
        return polyphase_band_run(job, queue);
    if (job->cells)
        return polyphase_cubic(job, queue);
    return dtype_is_double(job->out.dtype) ? run_teams<double>(job, queue) : run_teams<float>(job, queue);
}

} // namespace

const polyphase_kernels polyphase_kernels_cuda = { run, polyphase_band_plan, polyphase_band_fill };
