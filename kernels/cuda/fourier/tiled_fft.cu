/* Turns a job of tiled transforms into sweeps. */
#include "kernels/cuda/fourier/sweep.cuh"

namespace tiled
{
namespace
{

constexpr int64_t MAX_ROWS = 1 << 30; /* in a launch of one stage */

/* Points of a row in the scratch. */
int64_t scratch_pitch(const plan &p)
{
    const stage &first = p.stage[0];
    return p.stages == 1 ? 0
                         : int64_t(p.packing == packing::PAIRED ? first.points / 2 + 1 : first.points) * first.inner;
}

int abreast_log2(const tile &t, int64_t adjacent)
{
    int log2 = 0;
    while (log2 < std::min(t.lanes_log2, WARP_SHIFT) && 1 << log2 < adjacent)
        log2++;
    return log2;
}

/* Makes a stage multiply its bins by a spectrum, and go on with its backward passes. */
void add_way_back(stage *s, const void *spectrum)
{
    const int joined = s->passes > 1; /* the last forward pass takes the first backward pass in */
    pass *turning = s->pass + s->passes - joined;
    turning->factors = { spectrum, unsigned(s->points), 1, unsigned(turning->butterflies) };
    if (joined)
        std::copy(turning + 2, s->pass + 2 * s->passes, turning + 1);
    s->passes = 2 * s->passes - joined;
}

/* The state of a job, from which each of its sweeps is made. */
struct runner {
    const plan &p;
    size_t point_size;
    kernel_queue *queue;
    sweep common;
    int64_t in_adjacent = 1, out_adjacent = 1; /* rows that lie side by side */

    runner(const plan &plan, const tiled_shape &shape, const void *tables, void *scratch, kernel_queue *on)
        : p(plan), point_size(tiled::point_size(shape)), queue(on), common()
    {
        common.tables = tables;
        common.chirp = table(p.chirp);
        common.turns = table(p.turns);
        common.scratch = scratch;
        common.scratch_pitch = scratch_pitch(p);
    }

    const void *table(int64_t at) const
    {
        return at ? static_cast<const char *>(common.tables) + at * point_size : nullptr;
    }

    /* A sweep of a stage, on the way down or up, from the scratch to itself. */
    sweep between(int index, bool rising) const
    {
        sweep s = common;
        s.stage = p.stage[index];
        s.source = source::SCRATCH;
        s.sink = sink::SCRATCH;
        s.places =
            reinterpret_cast<const uint16_t *>(static_cast<const char *>(s.tables) + s.stage.places * point_size);
        s.row_lanes = s.out_step = long_divider(p.points / s.stage.points);
        s.inner = long_divider(s.stage.inner);
        s.earlier = long_divider(rising || !index ? 1 : p.stage[index - 1].points);
        s.circle = s.stage.points * s.stage.inner * int(s.earlier.value);
        s.rising = rising;
        s.kept = s.stage.points;
        return s;
    }

    int launch(sweep s, int64_t rows, int64_t loaded, int64_t stored) const
    {
        const int64_t adjacent = std::max(loaded, stored);
        s.all_lanes = unsigned(rows * s.row_lanes.value);
        s.tile = tile_for(s.stage, { adjacent, p.stages > 1 && adjacent > 1, s.synthesis.halo }, point_size, queue);
        s.loading_log2 = abreast_log2(s.tile, loaded);
        s.storing_log2 = abreast_log2(s.tile, stored);
        return launch_sweep(s, point_size, queue);
    }

    int run(int64_t rows) const
    {
        const int sweeps = p.sweeps();
        const bool unfolds_after = common.unfolds && sweeps > 1;
        int error = 0;
        for (int i = 0; i < sweeps && !error; i++) {
            const bool rising = i >= p.stages, last = i == sweeps - 1;
            sweep s = between(rising ? sweeps - 1 - i : i, rising);
            stage &own = s.stage;
            s.source = i ? s.source : common.source;
            s.sink = last && !unfolds_after ? common.sink : s.sink;
            s.kept = last ? int(blocks_for(p.outputs, own.inner)) : s.kept;
            if (p.chirp && !i)
                own.pass[0].factors = { s.chirp, 1, unsigned(own.inner),
                                        unsigned(own.inner * own.pass[0].butterflies) };
            if (p.convolves && i == p.stages - 1)
                add_way_back(&own, table(p.spectrum));
            if (p.packing == packing::PAIRED) {
                s.row_lanes = long_divider(last ? s.row_lanes.value / 2 + 1 : (s.row_lanes.value + 1) / 2);
                s.sink = last ? s.sink : sink::PAIRED_SCRATCH;
            }
            error = sweeps == 1 ? launch(s, rows, in_adjacent, out_adjacent)
                                : launch(s, rows, own.inner, last ? s.row_lanes.value : own.inner);
        }
        return error || !unfolds_after ? error : launch_unfolding(common, rows, point_size, queue);
    }
};

tiled_needs needs(const tiled_shape *shape, const kernel_queue *queue)
{
    const plan p = plan_for(*shape, queue);
    if (!p.stages)
        return {};
    const size_t size = point_size(*shape);
    const auto lanes = [&](const tile_demand &demand) {
        return 1 << tile_for(p.stage[0], demand, size, queue).lanes_log2;
    };

    /* If more of a tile were repeated, a second kernel for the synthesis would be quicker. */
    return { p.sweeps(),
             p.points != p.period,
             p.stages > 1 ? 1 : lanes({ WARP }),
             p.sweeps() > 1 || p.convolves ? -1 : lanes({ 1, false, EACH_THREADS }) * 3 / 8,
             size_t(p.tables) * size,
             size_t(scratch_pitch(p)) * size };
}

/* The taps are transformed in place. */
int prepare(const tiled_shape *shape, void *tables, kernel_queue *queue)
{
    const plan p = plan_for(*shape, queue);
    const runner r(p, *shape, tables, static_cast<char *>(tables) + p.spectrum * point_size(*shape), queue);
    int error = fill_tables(*shape, p, tables, queue);
    for (int i = 0; p.convolves && i < p.stages && !error; i++) {
        sweep s = r.between(i, false);
        s.places = i < p.stages - 1 ? s.places : static_cast<const uint16_t *>(r.table(p.order));
        error = r.launch(s, 1, s.stage.inner, s.stage.inner);
    }
    return error;
}

int64_t adjacent_rows(const tiled_rows &rows, int64_t breadth)
{
    return std::abs(rows.inner) < std::abs(rows.stride) ? breadth : 1;
}

sink sink_for(const tiled_job &job, const plan &p)
{
    if (job.shape.kind == TILED_ANALYTIC)
        return sink::ANALYTIC;
    if (job.synthesis)
        return sink::SYNTHESIS;
    if (job.shape.kind == TILED_INVERSE)
        return dtype_is_complex(job.shape.dtype) || p.packing == packing::FOLDED ? sink::PARTS : sink::REAL;
    return job.values == STFT_COMPLEX ? sink::PARTS : job.values == STFT_POWER ? sink::POWER : sink::MAGNITUDE;
}

/* Fills in what the first and last sweeps need to know of the job. */
void describe_ends(const tiled_job &job, const plan &p, sweep *s)
{
    const bool inverse = job.shape.kind == TILED_INVERSE, forward = job.shape.kind == TILED_FORWARD;
    const bool real = !dtype_is_complex(job.shape.dtype), folded = p.packing == packing::FOLDED;
    s->source = inverse && folded ? source::FOLDED_BINS : source::SAMPLES;
    s->sink = sink_for(job, p);
    s->in = row_view(job.in, job.dtype);
    s->in.whole &= p.packing != packing::PAIRED || p.stage[0].inner % 2 == 0;
    const bool has_parts = inverse ? !real : !forward || job.values == STFT_COMPLEX;
    s->out = row_view(job.out, dtype_floating(dtype_is_double(job.shape.dtype), has_parts));
    s->out.stride *= inverse && folded ? 2 : 1;
    s->dtype = job.dtype;
    s->packing = p.packing;
    s->size = int(job.shape.size);
    s->length = int(std::min(job.length, inverse ? job.shape.bins : job.shape.size));
    s->outputs = p.outputs;
    s->bins = int(job.shape.bins);
    s->conjugates = inverse != (p.chirp != 0);
    s->halves = inverse && real && !folded;
    s->has_edges = real && forward;
    s->mirrors = p.packing == packing::PAIRED;
    s->unfolds = forward && folded;
    s->decibels = job.decibels;
    s->detrend = job.detrend;
    s->window = job.window;

    /* Separating two real signals doubles them. An inverse of an odd size doubles the bins that it does not read. */
    const double gain = job.gain * (s->mirrors || s->unfolds ? 0.5 : s->halves ? 2 : 1);
    s->gains[0] = gain;
    s->gains[1] = inverse ? -gain : gain;
    s->edge_gain = s->has_edges ? job.edge_gain : 1;
    s->synthesis = job.synthesis ? synthesis(*job.synthesis, gain) : synthesis{};
}

int run(const tiled_job *job, kernel_queue *queue)
{
    const plan p = plan_for(job->shape, queue);
    runner r(p, job->shape, job->tables, job->scratch, queue);
    describe_ends(*job, p, &r.common);
    r.in_adjacent = adjacent_rows(job->in, job->breadth);
    r.out_adjacent = adjacent_rows(job->out, job->breadth);

    const int64_t most = p.stages > 1 ? job->batch : MAX_ROWS;
    const int64_t batch = blocks_for(job->count, blocks_for(job->count, most));
    int error = 0;
    for (int64_t done = 0; done < job->count && !error; done += batch) {
        r.common.rows = row_range(job->first + done, job->breadth);
        r.common.trends = job->detrend ? job->trends + done * dtype_parts(job->dtype) : nullptr;
        error = r.run(std::min(batch, job->count - done));
    }
    return error;
}

} // namespace
} // namespace tiled

const tiled_kernels tiled_kernels_cuda = { tiled::needs, tiled::prepare, tiled::run };
