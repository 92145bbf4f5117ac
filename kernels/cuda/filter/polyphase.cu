/* Polyphase resampling, in two kernels. Decimation by a small factor goes to the direct FIR instead, and a short
 * filter to polyphase_short.cu or polyphase_cubic.cu.
 *
 * band_kernel() treats resampling as a matrix product. The rows are periods of the ratio, of some neighbouring lanes; a
 * block takes one strip of outputs for a tile of rows, and a thread BAND_GROUP outputs of a few rows. Weights are the
 * same across a warp, and each staged sample feeds BAND_GROUP multiply-adds.
 *
 * team_kernel() gives each output to a team of threads, and serves any ratio and the smallest blocks. */
#include "kernels/cuda/filter/fir.cuh"
#include "kernels/cuda/filter/polyphase.cuh"

namespace
{

constexpr int BAND_THREADS = BAND_STRIP / BAND_GROUP * WARP;
constexpr int CHUNK = 64; /* columns that are staged at once */

template <class T>
constexpr int ROWS_EACH = 8 / sizeof(T);

template <class T>
struct band_shared {
    quad<T> weights[CHUNK * BAND_STRIP / 4];
    T samples[ROWS_EACH<T> * WARP * (CHUNK + 1)]; /* [period][CHUNK + 1][ABREAST], and later [BAND_STRIP + 1] */
};

/* Frames from a period's base to the newest frame that one of its outputs reads. */
__device__ inline int newest(const polyphase_job &job, int output)
{
    return unsigned(output) * unsigned(job.down) / unsigned(job.up);
}

/*
 * The block's threads walk a [PERIODS][WIDTH][ABREAST] tile in the order of memory. Each calls body(period, column,
 * periods) for some columns, to cover `periods` periods from `period` on.
 */
template <int PERIODS, int WIDTH, int ABREAST, class Body>
__device__ __forceinline__ void for_columns(int columns, Body body)
{
    constexpr int SHARES = BAND_THREADS > WIDTH * ABREAST ? BAND_THREADS / (WIDTH * ABREAST) : 1;
    const int index = threadIdx.x / ABREAST;
#pragma unroll 1
    for (int column = index % WIDTH; column < columns; column += BAND_THREADS / ABREAST)
        body(index / WIDTH * (PERIODS / SHARES), column, PERIODS / SHARES);
}

template <int ABREAST, class T>
__device__ __forceinline__ void multiply(T (&sums)[ROWS_EACH<T>][BAND_GROUP], const band_shared<T> &shared, int begin,
                                         int end)
{
    const int row = threadIdx.x % WARP;
    const T *samples = shared.samples + row / ABREAST * (CHUNK + 1) * ABREAST + row % ABREAST;
    const quad<T> *weights = shared.weights + threadIdx.x / WARP * (BAND_GROUP / 4);
#pragma unroll 4
    for (int column = begin; column < end; column++) {
        const quad<T> a = weights[column * (BAND_STRIP / 4)], b = weights[column * (BAND_STRIP / 4) + 1];
        const T w[BAND_GROUP] = { a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w };
#pragma unroll
        for (int r = 0; r < ROWS_EACH<T>; r++) {
            const T x = samples[r * WARP * (CHUNK + 1) + column * ABREAST];
#pragma unroll
            for (int i = 0; i < BAND_GROUP; i++)
                sums[r][i] = fma(w[i], x, sums[r][i]);
        }
    }
}

/* `first` is the index of the tile's first output, of which each period has `width`. */
template <int ABREAST, class T>
__device__ __forceinline__ void store(const T (&sums)[ROWS_EACH<T>][BAND_GROUP], T *staged, const polyphase_job &job,
                                      int lane, int64_t first, int width)
{
    constexpr int PERIODS = ROWS_EACH<T> * WARP / ABREAST, PITCH = (BAND_STRIP + 1) * ABREAST;
    const int row = threadIdx.x % WARP, outputs = job.band.outputs;
    staged += threadIdx.x % ABREAST;
#pragma unroll
    for (int r = 0; r < ROWS_EACH<T>; r++)
#pragma unroll
        for (int i = 0; i < BAND_GROUP; i++)
            staged[(r * WARP + row) / ABREAST * PITCH + (threadIdx.x / WARP * BAND_GROUP + i) * ABREAST] = sums[r][i];
    __syncthreads();

    const int64_t stride = outputs * lane_stride(&job.out);
    for_columns<PERIODS, BAND_STRIP, ABREAST>(width, [&](int period, int column, int periods) {
        const int64_t n = first + period * outputs + column;
        const T *from = staged + period * PITCH + column * ABREAST;
        const int left = int(max(min(job.count - n, int64_t(periods * outputs)), int64_t(0)));
        const int begin = n < 0, end = (left + outputs - 1) / outputs;
        T *to = lane_at<T>(job.out, lane, n) + begin * stride;
#pragma unroll 8
        for (int i = begin; i < end; i++, to += stride)
            *to = from[i * PITCH];
    });
}

/* Calls polyphase_mend() on the outputs that store() wrote, in the same threads. */
template <int ABREAST, class T>
__device__ __noinline__ void mend(const polyphase_job &job, int lane, int64_t first, int width)
{
    for_columns<ROWS_EACH<T> * WARP / ABREAST, BAND_STRIP, ABREAST>(width, [&](int period, int column, int periods) {
#pragma unroll 1
        for (int i = period; i < period + periods; i++) {
            const int64_t n = first + i * job.band.outputs + column;
            if (n >= 0 && n < job.count)
                polyphase_mend<T>(job, lane, n);
        }
    });
}

template <class T, int ABREAST>
__global__ void __launch_bounds__(BAND_THREADS) band_kernel(const __grid_constant__ polyphase_job job, int groups)
{
    constexpr int PERIODS = ROWS_EACH<T> * WARP / ABREAST, PITCH = (CHUNK + 1) * ABREAST;
    extern __shared__ __align__(16) char memory[];
    band_shared<T> &shared = *reinterpret_cast<band_shared<T> *>(memory);
    const polyphase_band &band = job.band;
    const int strips = (band.outputs + BAND_STRIP - 1) / BAND_STRIP, lanes = signal_lanes(&job.out);
    const int strip = blockIdx.x % strips, wanted = blockIdx.x / strips % groups * ABREAST + threadIdx.x % ABREAST;
    const int64_t first_period = int64_t(blockIdx.x / strips / groups) * PERIODS;

    const int output = strip * BAND_STRIP, origin = newest(job, output), own = output + threadIdx.x / WARP * BAND_GROUP;
    const int columns = newest(job, output + BAND_STRIP - 1) - origin + band.taps;
    const int begin = newest(job, own) - origin, end = newest(job, own + BAND_GROUP - 1) - origin + band.taps;
    const int64_t frame = job.band_base + first_period * band.inputs + origin - (band.taps - 1);
    const quad<T> *weights = static_cast<const quad<T> *>(band.weights) + strip * band.columns * (BAND_STRIP / 4);

    T sums[ROWS_EACH<T>][BAND_GROUP] = {};
    for (int done = 0; done < columns; done += CHUNK) {
        const int width = min(columns - done, CHUNK);
        for_columns<PERIODS, CHUNK, ABREAST>(width, [&](int period, int column, int periods) {
            stage<PITCH>(shared.samples + period * PITCH + column * ABREAST + threadIdx.x % ABREAST, job.in,
                         min(wanted, lanes - 1), frame + period * band.inputs + done + column, band.inputs, periods);
        });
#pragma unroll 4
        for (int i = threadIdx.x; i < width * (BAND_STRIP / 4); i += BAND_THREADS)
            shared.weights[i] = weights[done * (BAND_STRIP / 4) + i];
        stage_wait();
        multiply<ABREAST>(sums, shared, max(begin - done, 0), min(end - done, width));
        __syncthreads();
    }
    const int64_t first = first_period * band.outputs + output - job.band_skip;
    const int width = wanted < lanes ? min(band.outputs - output, BAND_STRIP) : 0;
    store<ABREAST>(sums, shared.samples, job, wanted, first, width);
    if (__syncthreads_or(!isfinite(sums[0][0] + sums[ROWS_EACH<T> - 1][0]))) /* a group reads the same frames */
        mend<ABREAST, T>(job, wanted, first, width);
}

constexpr int PARTIAL_SUM = 256; /* terms, so that rounding does not pile up in a filter of millions */

template <class T, class Weight, class Sample>
__device__ __forceinline__ T dot(int64_t taps, int member, int team, Weight weight, Sample sample)
{
    T total = 0;
    for (int first = member; first < taps; first += PARTIAL_SUM * team) {
        const int end = int(min(taps, int64_t(first + PARTIAL_SUM * team)));
        T sum = 0;
#pragma unroll 4
        for (int k = first; k < end; k += team)
            sum = fma(weight(k), sample(k), sum);
        total += sum;
    }
    return total;
}

template <class T, bool CUBIC>
__global__ void __launch_bounds__(EACH_THREADS) team_kernel(const __grid_constant__ polyphase_job job, int team)
{
    const int lanes = signal_lanes(&job.out), member = threadIdx.x % team;
    const int64_t wanted = int64_t(blockIdx.x) * (EACH_THREADS / team) + threadIdx.x / team;
    const int64_t item = min(wanted, job.count * lanes - 1);
    const bool abreast = signal_breadth(&job.in.now) == lanes;
    const int lane = int(abreast ? item % lanes : item / job.count);
    const int64_t n = abreast ? item / lanes : item % job.count, position = job.phase + n * job.down;
    const int64_t oldest = job.base + position / job.up - (job.reach - 1), phase = position % job.up;

    const int64_t taps = job.taps, cell = CUBIC ? phase * job.cells / job.up : 0;
    const T within = CUBIC ? T(phase * job.cells - cell * job.up) / T(job.up) : 0;
    const T *row =
        static_cast<const T *>(job.weights) + (CUBIC ? cell * POLYPHASE_CUBIC : phase) * taps + polyphase_padding(&job);
    const auto weight = [&](int k) {
        return CUBIC ? ((row[3 * taps + k] * within + row[2 * taps + k]) * within + row[taps + k]) * within + row[k]
                     : row[k];
    };

    T sum;
    with_lane<T>(job.in, lane, [&](auto reader) {
        const auto *from = reader.at(oldest);
        const int64_t stride = lane_stride(&job.in.now);
        if (reader.in_block(oldest, oldest + job.reach - 1))
            sum = dot<T>(job.reach, member, team, weight, [&](int k) { return sample_value<T>(from[k * stride]); });
        else
            sum = dot<T>(job.reach, member, team, weight, [&](int k) { return reader[oldest + k]; });
    });
    for (int distance = team / 2; distance; distance /= 2)
        sum += warp_read(sum, int(threadIdx.x % WARP) ^ distance);
    if (!member && item == wanted)
        *lane_at<T>(job.out, lane, n) = sum;
}

template <class T>
int run_teams(const polyphase_job *job, kernel_queue *queue)
{
    const int team = job->taps > 512 ? WARP : job->taps > 64 ? 16 : job->taps > 16 ? 8 : 2;
    return launch(job->cells ? team_kernel<T, true> : team_kernel<T, false>,
                  blocks_for(job->count * signal_lanes(&job->out), EACH_THREADS / team), EACH_THREADS, 0, queue, *job,
                  team);
}

template <class T>
int run_as(const polyphase_job *job, kernel_queue *queue)
{
    const polyphase_band &band = job->band;
    if (!band.weights)
        return run_teams<T>(job, queue);
    const int abreast = lanes_abreast(job->in.now), groups = int(blocks_for(signal_lanes(&job->out), abreast));
    const int64_t periods = blocks_for(job->band_skip + job->count, band.outputs), tile = ROWS_EACH<T> * WARP / abreast;
    const int64_t blocks = blocks_for(periods, tile) * groups * blocks_for(band.outputs, BAND_STRIP);
    const int least_blocks = abreast <= 2 && band.taps > 8 * CHUNK ? queue->processors : queue->processors / 8;
    if (8 * periods < tile || blocks < least_blocks) /* the device would mostly idle */
        return run_teams<T>(job, queue);
    const auto kernel = abreast == 1   ? band_kernel<T, 1>
                        : abreast == 2 ? band_kernel<T, 2>
                        : abreast == 4 ? band_kernel<T, 4>
                                       : band_kernel<T, 8>;
    return launch(kernel, blocks, BAND_THREADS, sizeof(band_shared<T>), queue, *job, groups);
}

/* With fewer outputs than these, team_kernel() is faster than the direct FIR. */
constexpr int MIN_PLANE_FRAMES = 128, MIN_PLANE_SAMPLES = 16384;

int run(const polyphase_job *job, kernel_queue *queue)
{
    const int lanes = signal_lanes(&job->out);
    if (job->planes && job->count >= MIN_PLANE_FRAMES && job->count * lanes >= MIN_PLANE_SAMPLES) {
        const fir_job fir = {
            job->in, job->out, job->base, job->count, job->plane_taps, const_cast<void *>(job->planes)
        };
        return fir_decimate(&fir, int(job->down), queue);
    }
    if (polyphase_cubic_takes(job))
        return polyphase_cubic(job, queue);
    if (polyphase_short_takes(job, queue))
        return polyphase_short(job, queue);
    return dtype_is_double(job->out.dtype) ? run_as<double>(job, queue) : run_as<float>(job, queue);
}

} // namespace

const polyphase_kernels polyphase_kernels_cuda = { run, true };
