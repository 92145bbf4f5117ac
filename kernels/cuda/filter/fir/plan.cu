/* Overlap-save: choosing the transform that costs least, and laying out its memory. */
#include "kernels/cuda/filter/fir/segment.cuh"

namespace
{

/* Bytes of scratch for each multiprocessor. Smaller batches spend more of their time starting and ending. */
constexpr int64_t STREAM_SCRATCH = 1 << 20, ARRAY_SCRATCH = 4 << 20;

/* The window, in lengths of the taps, past which little is gained. A stream pays a whole window for a short block. */
constexpr int STREAM_WINDOW = 8, ARRAY_WINDOW = 24;

constexpr int64_t MAX_SIZE = 1 << 29;
constexpr int MAX_HEIGHT = MAX_PASS * MAX_PASS;
constexpr double TAPS_SHARE = 0.6;                         /* of a segment's cost, for the spectrum of the taps */
constexpr double LEAST_COSTS[FIR_MAX_LEVELS] = { 17, 29 }; /* with one and two levels of columns */

struct search {
    const fir_usage &usage;
    const kernel_queue *queue;
    bool doubles;
    int breadth; /* channels that lie side by side */
    fir_plan best;
    double least;
    column_tile tiles[MAX_HEIGHT + 1]; /* of the outer columns; `abreast` is -1 for none, and 0 until it is known */

    bool fits(const block_kernel &kernel) const
    {
        return kernel.doubles == doubles && block_fft_shared(kernel.size, doubles, kernel.abreast) <= queue->shared;
    }

    void consider(fir_plan plan, double cost)
    {
        const int64_t window = window_of(plan.size, usage.out);
        const int64_t before = usage.once ? usage.first : usage.n_taps;
        const segments cut = cut_segments(window, usage.n_taps, usage.count, before, usage.frames - usage.first);
        if (!cut.count || (!usage.once && cut.hop < window / 8))
            return;
        const int64_t transforms = cut.count * blocks_for(usage.channels, plan.abreast) * plan.abreast;
        cost *= double(plan.size) * (double(transforms) + TAPS_SHARE * usage.tap_channels);
        if (!best.size || cost < least) {
            plan.hop = cut.hop;
            plan.slots = plan.heights[0] ? transforms : 0;
            best = plan;
            least = cost;
        }
    }

    /* An extra sector costs less if a whole frame is within two sectors. */
    void consider_fused(const block_kernel &kernel)
    {
        const bool narrow = breadth * dtype_parts(usage.out) * point_bytes(doubles) / 2 <= 2 * SECTOR;
        const double extra = (narrow ? 2.2 : 5.5) * (sectors_touched(kernel.abreast, breadth, usage.out) - 1);
        consider({ kernel.size, kernel.size, kernel.abreast }, kernel.cost + extra);
    }

    /* Tries each height of the outer columns over rows of `length`, up to a size that is surely enough. */
    void consider_columns(int row, int inner, int64_t length, double cost)
    {
        const int64_t enough =
            std::min((usage.once ? ARRAY_WINDOW : STREAM_WINDOW) * usage.n_taps, usage.count + 2 * usage.n_taps);
        for (int height = 1; height <= MAX_HEIGHT; height++) {
            const int64_t size = length * height * (THREAD_BYTES / point_bytes(doubles));
            if (size > MAX_SIZE)
                break;
            if (window_of(size, usage.out) < usage.n_taps)
                continue;
            column_tile &tile = tiles[height];
            if (!tile.abreast && !(tile = choose_column_tile(height, breadth, breadth, usage.out, queue)).width)
                tile.abreast = -1;
            if (!tile.width)
                continue;
            consider({ size, row, 1, { height, inner } }, cost + tile.cost);
            if (window_of(size, usage.out) >= enough)
                break;
        }
    }

    /* Whether a plan with this many levels of columns could be the best. */
    bool worth_trying(int levels) const
    {
        const double points = double(usage.count) * usage.channels / double(window_of(1, usage.out));
        return !best.size || least > LEAST_COSTS[levels - 1] * points;
    }

    void consider_two_levels(const block_kernel &row)
    {
        for (int inner = 1; inner <= MAX_HEIGHT; inner *= 2) {
            const column_tile tile = choose_column_tile(inner, 1, 1, usage.out, queue);
            if (tile.width)
                consider_columns(row.size, inner, int64_t(row.size) * inner * (THREAD_BYTES / point_bytes(doubles)),
                                 row.cost + tile.cost);
        }
    }
};

fir_call call_of(const fir_job &job)
{
    const size_t point = point_bytes(dtype_is_double(job.out.dtype));
    char *roots = static_cast<char *>(job.memory), *spectra = roots + job.plan.row * point;
    char *scratch = spectra + job.plain.channels * job.plan.size * point;
    return { job,
             {},
             false,
             roots,
             spectra,
             scratch,
             reinterpret_cast<int *>(scratch + job.plan.slots * job.plan.size * point) };
}

int run(const fir_call &call, kernel_queue *queue)
{
    return (call.job.plan.heights[0] ? fir_long : fir_fused)(call, queue);
}

template <class V>
__global__ void roots_kernel(V *roots, int size)
{
    FOR_EACH (k, size) {
        const double2 w = phasor(-2.0 * double(k) / size);
        roots[k] = { real_of<V>(w.x), real_of<V>(w.y) };
    }
}

} // namespace

bool fir_choose_plan(const fir_usage *usage, const kernel_queue *queue, fir_plan *plan)
{
    search s = { *usage, queue, dtype_is_double(usage->out), usage->interleaved ? usage->channels : 1 };
    for (const block_kernel &kernel : fir_fused_kernels())
        if (s.fits(kernel) && kernel.abreast < 2 * s.breadth)
            s.consider_fused(kernel);
    for (const block_kernel &row : fir_row_kernels())
        if (s.fits(row) && s.worth_trying(1))
            s.consider_columns(row.size, 0, row.size, row.cost);
    for (const block_kernel &row : fir_row_kernels())
        if (s.fits(row) && s.worth_trying(2))
            s.consider_two_levels(row);
    *plan = s.best;
    if (!plan->size)
        return false;
    const int64_t scratch = (usage->once ? ARRAY_SCRATCH : STREAM_SCRATCH) * queue->processors;
    plan->slots = std::min(plan->slots, std::max<int64_t>(scratch / (plan->size * point_bytes(s.doubles)), 1));
    plan->memory = size_t(plan->row + (usage->tap_channels + plan->slots) * plan->size) * point_bytes(s.doubles) +
                   usage->channels * sizeof(int);
    return true;
}

int fir_prepare(const fir_job *job, kernel_queue *queue)
{
    fir_call call = call_of(*job);
    call.prepare = true;
    call.cut = { 0, window_of(job->plan.size, job->out.dtype), 1 };
    call.job.in = { job->plain, job->plain, 0, job->n_taps };
    call.job.out.channels = job->plain.channels;
    call.job.first = 0;
    const int row = job->plan.row;
    const int error = dtype_is_double(job->out.dtype)
                          ? launch_each(roots_kernel<double2>, row, queue, static_cast<double2 *>(call.roots), row)
                          : launch_each(roots_kernel<float2>, row, queue, static_cast<float2 *>(call.roots), row);
    return error ? error : run(call, queue);
}

int fir_overlap_save(const fir_job *job, kernel_queue *queue)
{
    fir_call call = call_of(*job);
    call.cut = cut_segments(window_of(job->plan.size, job->out.dtype), job->n_taps, job->count,
                            job->first - job->in.begin, job->in.end - job->first);
    return run(call, queue);
}
