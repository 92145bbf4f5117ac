/*
 * The IIR cascade. Each block filters one segment of some neighbouring lanes.
 *
 * The block goes through its segment a tile at a time, with IIR_RUN frames of one lane in each thread's registers. For
 * each section, a thread weighs its frames into the state that they would leave from rest; a scan over the block turns
 * those into the state before each run; and the thread then filters its run. So no recurrence in float32 is longer than
 * a run. The state from tile to tile is carried in double. Per sample and section: about 11 instructions.
 */
#include "kernels/cuda/filter/iir_staging.cuh"

namespace
{

/* A warp's runs fill 4 KB of shared memory in single precision. */
template <class T>
constexpr int MAX_WARPS = 32 / sizeof(T);
constexpr int RESIDENT_BLOCKS = 2; /* blocks of MAX_WARPS on a multiprocessor */

constexpr int MIN_TILE = 128; /* frames */
constexpr int MAX_WAVES = 8;  /* several short segments for each resident block even out the finish */
constexpr int JOIN_TILES = 2; /* the time of the launches between two passes */

struct tiling {
    iir_split split;
    int groups; /* groups of ABREAST lanes; a block takes one group */
    bool probe;
};

/* Returns the matrix product m s, plus `add`. */
template <class T, class Pair>
__device__ inline Pair advance(const quad<T> &m, Pair s, Pair add)
{
    return { fma(m.x, s.x, fma(m.y, s.y, add.x)), fma(m.z, s.x, fma(m.w, s.y, add.y)) };
}

template <class T>
__device__ inline quad<T> table_quad(const T *table, int at)
{
    return *reinterpret_cast<const quad<T> *>(table + at);
}

template <class T>
__device__ inline quad<T> run_power(const T *table, int runs)
{
    return table_quad(table, IIR_RUN_POWERS + 4 * runs);
}

template <class Pair>
__device__ inline double2 widened(Pair s)
{
    return { s.x, s.y };
}

/* The state that a run leaves, from rest. */
template <class T>
__device__ __forceinline__ pair_of<T> weigh(const T (&x)[IIR_RUN], const T *table)
{
    pair_of<T> sums[IIR_RUN / IIR_STEP] = {};
#pragma unroll
    for (int i = 0; i < IIR_STEP; i += 2) {
        const quad<T> w = table_quad(table, IIR_WEIGHTS + 2 * i);
#pragma unroll
        for (int k = 0; k < IIR_RUN / IIR_STEP; k++) {
            const T a = x[k * IIR_STEP + i], b = x[k * IIR_STEP + i + 1];
            sums[k] = { fma(w.z, b, fma(w.x, a, sums[k].x)), fma(w.w, b, fma(w.y, a, sums[k].y)) };
        }
    }
    const quad<T> step = table_quad(table, IIR_STEP_POWER);
#pragma unroll
    for (int k = 1; k < IIR_RUN / IIR_STEP; k++)
        sums[0] = advance(step, sums[0], sums[k]);
    return sums[0];
}

template <class T>
struct section {
    quad<T> a, b;

    __device__ explicit section(const T *table) : a(table_quad(table, IIR_ALPHA)), b(table_quad(table, IIR_B1)) {}

    __device__ T step(pair_of<T> &s, T x) const
    {
        const T y = fma(a.w, x, s.x);
        s = { fma(a.x, s.x, fma(b.x, x, s.y)), fma(a.z, s.x, fma(a.y, s.y, b.y * x)) };
        return y;
    }
};

/* A thread's place in the block, and the shared memory of its lane. */
template <class T, int ABREAST>
struct scanner {
    static constexpr int RUNS = WARP / ABREAST; /* of each lane in a warp */
    int warp, run;                              /* this thread's; the run is within the warp */
    pair_of<T> *totals;                         /* [2][MAX_WARPS], ABREAST apart: what each warp leaves from rest */
    int turn;                                   /* which half of `totals` is in use */

    __device__ pair_of<T> &total(int w) const { return totals[(turn * MAX_WARPS<T> + w) * ABREAST]; }

    /*
     * Scans the warp: from the state that this thread's run leaves, returns the state that the earlier runs leave. Also
     * stores the warp's total.
     */
    __device__ pair_of<T> scan(pair_of<T> s, const T *table)
    {
#pragma unroll
        for (int distance = 1; distance < RUNS; distance *= 2) {
            const pair_of<T> earlier = { warp_earlier(s.x, distance * ABREAST), warp_earlier(s.y, distance * ABREAST) };
            const quad<T> power = run_power(table, distance);
            if (run >= distance)
                s = advance(power, earlier, s);
        }
        turn ^= 1;
        if (run == RUNS - 1)
            total(warp) = s;
        s = { warp_earlier(s.x, ABREAST % WARP), warp_earlier(s.y, ABREAST % WARP) };
        __syncthreads();
        return run ? s : pair_of<T>{};
    }

    /* Advances the tile's starting state over its first `warps`. `power` is the transition matrix for one warp. */
    template <class U>
    __device__ pair_of<U> across(double2 start, int warps, const quad<U> power) const
    {
        pair_of<U> s = { U(start.x), U(start.y) };
#pragma unroll
        for (int w = 0; w < MAX_WARPS<T>; w++) {
            if (w >= warps)
                break;
            s = advance(power, s, pair_of<U>{ U(total(w).x), U(total(w).y) });
        }
        return s;
    }
};

/* A section's tables, as a block keeps them in shared memory. */
template <class T>
struct resident_table {
    T table[IIR_TABLE];
    quad<double> over_warp;
};

/* Filters a tile of `frames` through one section, and leaves the state after them in `*end`. */
template <class T, int ABREAST>
__device__ __forceinline__ void filter_tile(T (&x)[IIR_RUN], scanner<T, ABREAST> &place,
                                            const resident_table<T> &resident, const double *exact, int frames,
                                            const double2 *start, double2 *end)
{
    const T *table = resident.table;
    const pair_of<T> before = place.scan(weigh(x, table), table);
    const int warps = blockDim.x / WARP, mine = frames - (place.warp * place.RUNS + place.run) * IIR_RUN;
    if (frames == warps * place.RUNS * IIR_RUN) {
        if (!place.warp && !place.run) /* the first thread has no earlier warps to cross */
            *end = place.across(*start, warps, resident.over_warp);
    } else if (mine > 0 && mine <= IIR_RUN) {
        double2 s =
            advance(run_power(exact, place.run), place.across(*start, place.warp, resident.over_warp), widened(before));
        const section<double> filter(exact);
#pragma unroll
        for (int i = 0; i < IIR_RUN; i++)
            if (i < mine)
                filter.step(s, x[i]);
        *end = s;
    }

    pair_of<T> s =
        advance(run_power(table, place.run), place.across(*start, place.warp, run_power(table, place.RUNS)), before);
    const section<T> filter(table);
#pragma unroll
    for (int i = 0; i < IIR_RUN; i++)
        x[i] = filter.step(s, x[i]);
}

/* How many of a thread's elements, `step` frames apart from `frame` on, come before frame `end`. */
__device__ inline int elements_before(int64_t end, int64_t frame, int step)
{
    const int64_t left = end - frame;
    return left <= 0 ? 0 : left >= IIR_RUN * step ? IIR_RUN : (int(left) + step - 1) / step;
}

template <class T>
__device__ void fetch_tables(resident_table<T> *resident, const iir_job &job, int runs)
{
    constexpr int QUADS = IIR_TABLE / 4;
    const void *tables = sizeof(T) == 4 ? static_cast<const void *>(job.narrow) : job.tables;
    for (int i = threadIdx.x; i < job.sections * QUADS; i += blockDim.x)
        reinterpret_cast<quad<T> *>(resident[i / QUADS].table)[i % QUADS] = static_cast<const quad<T> *>(tables)[i];
    if (threadIdx.x < job.sections)
        resident[threadIdx.x].over_warp = run_power(job.tables + threadIdx.x * IIR_TABLE, runs);
}

/* Shared memory holds two sets of states, the warps' totals, the tables, and a staging area for each warp. */
template <class T>
__host__ __device__ size_t tables_offset(int sections, int abreast)
{
    return 2 * abreast * (sections * sizeof(double2) + MAX_WARPS<T> * sizeof(pair_of<T>));
}

template <class T, int ABREAST>
__global__ void __launch_bounds__(MAX_WARPS<T> *WARP, RESIDENT_BLOCKS)
    iir_kernel(const __grid_constant__ iir_job job, const __grid_constant__ tiling t)
{
    extern __shared__ __align__(16) char shared[];
    constexpr int RUNS = WARP / ABREAST;
    const int column = threadIdx.x % ABREAST, states = job.sections * ABREAST;
    double2 *start = reinterpret_cast<double2 *>(shared) + column, *end = start + states; /* ABREAST apart */
    scanner<T, ABREAST> place = { int(threadIdx.x / WARP), int(threadIdx.x % WARP) / ABREAST,
                                  reinterpret_cast<pair_of<T> *>(shared + 2 * states * sizeof(double2)) + column, 0 };
    auto *tables = reinterpret_cast<resident_table<T> *>(shared + tables_offset<T>(job.sections, ABREAST));
    const staging<T, ABREAST> stage = { reinterpret_cast<T *>(tables + job.sections) +
                                        place.warp * staging<T, ABREAST>::SIZE };

    const int segment = blockIdx.x / t.groups, lane = blockIdx.x % t.groups * ABREAST + column;
    const bool present = lane < signal_lanes(&job.in);
    const int tile = blockDim.x / ABREAST * IIR_RUN;
    const int64_t first = segment * t.split.hop, last = min(first + t.split.span, job.frames);
    const int64_t written = t.probe ? last : segment ? first + t.split.span - t.split.hop : 0;
    const auto column_at = [&](int64_t at) {
        const int64_t frame = at + place.warp * RUNS * IIR_RUN;
        return column_of_tile{ lane, frame + place.run, present ? elements_before(last, frame + place.run, RUNS) : 0,
                               present && frame + RUNS * IIR_RUN <= last };
    };

    fetch_tables(tables, job, RUNS);
    const double *source = present ? iir_source(&job, &t.split, lane, segment, t.probe) : nullptr;
    for (int s = threadIdx.x / ABREAST; s < job.sections; s += blockDim.x / ABREAST)
        start[s * ABREAST] = source ? double2{ source[2 * s], source[2 * s + 1] } : double2{};
    __syncthreads();

    /* Each turn stores the tile before `at`, and fetches the one after. */
    T x[IIR_RUN] = {};
    for (int64_t at = first - tile; at - tile < last; at += tile) {
        if (at >= first)
            stage.exchange(x);
        if (const column_of_tile done = column_at(at - tile); at > first && done.frame >= written)
            stage.store(job.out, done);
        if (at + tile < last)
            stage.fetch(job.in, column_at(at + tile));
        if (at < first || at >= last)
            continue;
        for (int s = 0; s < job.sections; s++)
            filter_tile(x, place, tables[s], job.tables + s * IIR_TABLE, int(min(last - at, int64_t(tile))),
                        start + s * ABREAST, end + s * ABREAST);
        double2 *const next = end;
        end = start;
        start = next;
    }

    __syncthreads();
    double *target = present ? iir_target(&job, &t.split, lane, segment, t.probe) : nullptr;
    for (int s = threadIdx.x / ABREAST; target && s < job.sections; s += blockDim.x / ABREAST) {
        target[2 * s] = start[s * ABREAST].x;
        target[2 * s + 1] = start[s * ABREAST].y;
    }
}

/* Lanes that are side by side in memory go together, and so do lanes too short to fill a warp. */
int choose_abreast(const iir_job *job)
{
    const int lanes = signal_lanes(&job->in), breadth = signal_breadth(&job->in);
    if (breadth > 8 && blocks_for(lanes, WARP) * WARP * 3 <= lanes * 4)
        return WARP;
    int abreast = lanes_abreast(job->in);
    while (abreast < std::min(lanes, 8) && job->frames * abreast * 2 <= WARP * IIR_RUN)
        abreast *= 2;
    return abreast;
}

template <class T, int ABREAST>
int run_abreast(const iir_job *job, kernel_queue *queue)
{
    tiling t = { {}, int(blocks_for(signal_lanes(&job->in), ABREAST)) };
    constexpr int64_t per_warp = WARP / ABREAST * IIR_RUN;
    const auto shared = [&](int warps) {
        return tables_offset<T>(job->sections, ABREAST) + job->sections * sizeof(resident_table<T>) +
               warps * staging<T, ABREAST>::SIZE * sizeof(T);
    };

    /*
     * Small blocks wait least at their barriers, but they need more segments, and each segment repeats some work.
     * `affordable` is how many blocks keep the repeated work under a 32nd of the whole. On an H100, blocks under half
     * the full size gain only if there are lanes enough for them.
     */
    const int64_t affordable = job->frames * t.groups / (32 * iir_round_up(job->memory, per_warp));
    int64_t resident = RESIDENT_BLOCKS * queue->processors;
    int warps = MAX_WARPS<T>;
    const auto should_shrink = [&] {
        const bool uncut = t.groups >= 2 * resident;
        return warps > (uncut ? 1 : MAX_WARPS<T> / 2) && warps * per_warp > MIN_TILE && affordable >= resident;
    };
    for (; shared(warps) > queue->shared || should_shrink(); warps /= 2)
        resident *= 2;
    warps = int(std::min<int64_t>(blocks_for(job->frames, per_warp), warps));
    const int64_t blocks = resident * std::clamp<int64_t>(affordable / resident, 1, MAX_WAVES);
    t.split = iir_choose_split(job, blocks / t.groups, warps * per_warp, per_warp, JOIN_TILES * warps * per_warp);

    const auto pass = [&](bool probe) {
        t.probe = probe;
        return launch(iir_kernel<T, ABREAST>, int64_t(t.split.segments - probe) * t.groups, warps * WARP, shared(warps),
                      queue, *job, t);
    };
    int error = t.split.two_passes ? pass(true) : 0;
    error = error || !t.split.two_passes ? error : iir_carry(job, t.split, queue);
    error = error ? error : pass(false);
    return error || t.split.segments == 1 ? error : iir_finish(job, t.split, queue);
}

template <class T>
int run_as(const iir_job *job, kernel_queue *queue)
{
    const int abreast = choose_abreast(job);
    return (abreast == 1   ? run_abreast<T, 1>
            : abreast == 2 ? run_abreast<T, 2>
            : abreast == 4 ? run_abreast<T, 4>
            : abreast == 8 ? run_abreast<T, 8>
                           : run_abreast<T, WARP>)(job, queue);
}

int run(const iir_job *job, kernel_queue *queue)
{
    return job->wide ? run_as<double>(job, queue) : run_as<float>(job, queue);
}

} // namespace

const iir_kernels iir_kernels_cuda = { run, iir_steady };
