/* Resampling of adjacent floats by a filter of TAPS to a phase, as SciPy's is unless it lowers the rate by much.
 *
 * The phases repeat with some period. A thread keeps the weights of four neighbouring outputs in its registers, and
 * makes those four of period after period. A block's threads make one strip of each period, from a ring of the
 * strip's inputs that is filled several periods ahead. Strips are placed so that every access is an aligned quad.
 * Per output: 29 multiply-adds and 8 words of shared memory. */
#include "kernels/cuda/filter/polyphase/polyphase.cuh"

namespace
{

constexpr int TAPS = POLYPHASE_SHORT_TAPS;
constexpr int THREADS = 128, RESIDENT_BLOCKS = 3;
constexpr int WINDOW = 32; /* frames that a thread reads */

/* At most 4 inputs to 3 outputs keep a thread's taps within its window, and a strip's inputs within STRIP_QUADS. */
constexpr int STRIP_QUADS = THREADS * 4 / 3 + 1 + WINDOW / 4;
constexpr int MAX_UP = 2048;

/* On an H100, a ring of 4 periods loses 11%, and so do 12 waves of blocks, each of which must load its weights. */
constexpr int RING = 8, WAVES = 2;
constexpr int MIN_PERIODS = 16; /* to a block */

struct tiling {
    int threads, strips; /* to a period */
    int inputs;          /* of a period */
    int segments;        /* of a lane */
    int64_t periods;     /* of a segment */
    int64_t blocks;
};

/* How far the taps of a thread's output i can start into its window. */
__host__ __device__ constexpr int max_shift(int i)
{
    return 3 + (4 * i + 2) / 3;
}

/* An output's oldest frame and its row of weights. It may be up to a period before output 0. */
struct output_place {
    int64_t oldest;
    int row;

    __device__ output_place(const polyphase_job &job, const tiling &t, int n)
    {
        const unsigned position = unsigned(job.phase) + unsigned(n + 4 * t.threads) * unsigned(job.down);
        oldest = job.base + position / unsigned(job.up) - t.inputs - (TAPS - 1);
        row = int(position % unsigned(job.up));
    }
};

/*
 * Loads a row of weights, shifted `shift` < 8 columns along. Registers cannot be indexed, so it moves by each bit in
 * turn.
 */
__device__ __forceinline__ void load_weights(float (&w)[WINDOW], const quad<float> *row, int shift)
{
#pragma unroll
    for (int k = 0; k < WINDOW; k += 4) {
        const quad<float> q = k < TAPS ? row[k / 4] : quad<float>{};
        w[k] = q.x, w[k + 1] = q.y, w[k + 2] = q.z, w[k + 3] = q.w;
    }
#pragma unroll
    for (int bit = 1; bit < 8; bit *= 2)
#pragma unroll
        for (int k = WINDOW - 1; k >= 0; k--)
            w[k] = !(shift & bit) ? w[k] : k >= bit ? w[k - bit] : 0;
}

__device__ __forceinline__ void fetch(quad<float> *to, const lane_reader<float, float> &in, int64_t frame, int quads)
{
    if (in.in_block(frame, frame + 4 * quads - 1)) {
        const quad<float> *from = reinterpret_cast<const quad<float> *>(in.now + frame);
#pragma unroll
        for (int i = 0; i < STRIP_QUADS; i += THREADS)
            if (i + int(threadIdx.x) < quads)
                stage_one(to + i + threadIdx.x, from + i + threadIdx.x);
    } else {
#pragma unroll 1
        for (int i = threadIdx.x; i < 4 * quads; i += THREADS)
            reinterpret_cast<float *>(to)[i] = in[frame + i];
    }
}

__device__ __forceinline__ void filter(float (&sums)[4], const float (&weights)[4][WINDOW], const quad<float> *window)
{
#pragma unroll
    for (int k = 0; k < WINDOW; k += 4) {
        const quad<float> q = window[k / 4];
        const float x[] = { q.x, q.y, q.z, q.w };
#pragma unroll
        for (int j = 0; j < 4; j++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (k + j < TAPS + max_shift(i))
                    sums[i] = fma(weights[i][k + j], x[j], sums[i]);
    }
}

__device__ __forceinline__ void store(const float (&sums)[4], float *out, int64_t n, int64_t count)
{
    if (n >= 0 && n + 4 <= count) {
        *reinterpret_cast<quad<float> *>(out + n) = { sums[0], sums[1], sums[2], sums[3] };
        return;
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (n + i >= 0 && n + i < count)
            out[n + i] = sums[i];
}

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    short_kernel(const __grid_constant__ polyphase_job job, const __grid_constant__ tiling t)
{
    __shared__ quad<float> ring[RING][STRIP_QUADS];
    const int strip = blockIdx.x % t.strips, segment = blockIdx.x / t.strips % t.segments;
    const int lane = blockIdx.x / t.strips / t.segments, working = min(t.threads - strip * THREADS, THREADS);
    const lane_reader<float, float> in(job.in, lane);
    float *out = lane_at<float>(job.out, lane, 0);

    /* In the first period: the strip's first output and input, and this thread's. */
    const int first = 4 * strip * THREADS - floats_past(out, LINE_FLOATS);
    const int own = first + 4 * min(int(threadIdx.x), working - 1);
    const int64_t oldest = output_place(job, t, first).oldest, origin = oldest - floats_past(in.now + oldest, 4);
    const auto quads_before = [&](int n) { return int(output_place(job, t, n).oldest - origin) / 4; };
    const int window = quads_before(own), quads = quads_before(first + 4 * (working - 1)) + WINDOW / 4;

    const int64_t outputs = 4 * t.threads, begin = segment * t.periods;
    const int periods = int(min(t.periods, (job.count - first + outputs - 1) / outputs - begin));
    int64_t frame = origin + begin * t.inputs, n = own + begin * outputs;
    const auto fetch_period = [&](int p) {
        if (p < periods)
            fetch(ring[p % unsigned(RING)], in, frame, quads);
        frame += t.inputs;
        stage_settle<RING - 2>();
    };
#pragma unroll 1
    for (int p = 0; p < RING - 2; p++)
        fetch_period(p);

    float weights[4][WINDOW];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const output_place place(job, t, own + i);
        load_weights(weights[i], static_cast<const quad<float> *>(job.weights) + place.row * (TAPS / 4),
                     int(place.oldest - origin) - 4 * window);
    }

    bool spoilt = false;

    /* The ring slot being filled was last read two periods ago, so one barrier a period is enough. */
#pragma unroll 1
    for (int p = 0; p < periods; p++, n += outputs) {
        fetch_period(p + RING - 2);
        __syncthreads();
        float sums[4] = {};
        filter(sums, weights, ring[p % unsigned(RING)] + window);
        if (int(threadIdx.x) < working)
            store(sums, out, n, job.count);
        spoilt |= !isfinite(sums[3]); /* the last output reads every frame that the others do */
    }
#pragma unroll 1
    for (int i = 0; spoilt && int(threadIdx.x) < working && i < 4 * periods; i++) {
        const int64_t made = n - (1 + i / 4) * outputs + i % 4;
        if (made >= 0 && made < job.count)
            polyphase_mend<float>(job, lane, made);
    }
}

/* The period is the shortest that is whole lines, and leaves few threads of its strips idle. */
tiling choose_tiling(const polyphase_job *job, const kernel_queue *queue)
{
    const int up = int(job->up);
    int threads = up;
    while (4 * threads % LINE_FLOATS || blocks_for(threads, THREADS) * THREADS * 15 > threads * 16)
        threads += up;
    tiling t = { threads, int(blocks_for(threads, THREADS)), int(4 * (threads / up) * job->down) };
    const int64_t periods = blocks_for(job->count + LINE_FLOATS, 4 * threads);
    const int64_t blocks = WAVES * RESIDENT_BLOCKS * queue->processors;
    t.periods = blocks_for(periods, std::max<int64_t>(blocks / t.strips / signal_lanes(&job->out), 1));
    t.periods = std::min(std::max<int64_t>(t.periods, MIN_PERIODS), periods);
    t.segments = int(blocks_for(periods, t.periods));
    t.blocks = int64_t(t.strips) * t.segments * signal_lanes(&job->out);
    return t;
}

bool is_adjacent_floats(const kernel_signal &s)
{
    return s.dtype == GSIG_FLOAT32 && s.frame_stride == 1;
}

} // namespace

bool polyphase_short_takes(const polyphase_job *job, const kernel_queue *queue)
{
    if (job->taps != TAPS || job->cells || job->pad != GSIG_PAD_ZERO || job->up > MAX_UP ||
        3 * job->down > 4 * job->up || !is_adjacent_floats(job->in.now) || !is_adjacent_floats(job->out))
        return false;
    const tiling t = choose_tiling(job, queue);
    return t.periods >= MIN_PERIODS && t.blocks >= queue->processors;
}

int polyphase_short(const polyphase_job *job, kernel_queue *queue)
{
    const tiling t = choose_tiling(job, queue);
    return launch(short_kernel, t.blocks, THREADS, 0, queue, *job, t);
}
