/* The cascade, over one segment of some neighbouring lanes a block.
 *
 * The block goes through its segment a tile at a time, with IIR_RUN frames of one lane in each thread's registers. For
 * each section, a thread weighs its frames into the state that they would leave from rest; a scan over the block turns
 * those into the state before each run; and the thread then filters its run. So no recurrence in float32 is longer
 * than a run. What lasts longer, the state from tile to tile, is carried in double.
 * Per sample and section: about 11 instructions. */
#include "kernels/cuda/iir.cuh"

namespace
{

/* A warp's runs fill 4 KB of shared memory in single precision, and a block stays under 64 KB. */
template <class T>
constexpr int MAX_WARPS = 32 / sizeof(T);
constexpr int RESIDENT_BLOCKS = 2; /* of that size */

constexpr int MIN_WARPS = 2, MIN_TILE = 128; /* frames */
constexpr int MAX_WAVES = 8;                 /* several short segments for each resident block even out the finish */
constexpr int JOIN_TILES = 2;                /* the time of the launches between two passes */
constexpr int STAGED = WARP * (IIR_RUN + 1);

struct tiling {
    iir_split split;
    int abreast; /* lanes in a block: 1, 2, 4, 8 or WARP. Thread t has lane t % abreast and run t / abreast */
    int groups;  /* of that many lanes */
    bool probe;
};

/* m s + add */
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

/* Between the order of memory, where x[i] is element i * WARP + thread of the warp's runs, and a run a thread. */
template <int ABREAST, bool TO_RUNS, class T>
__device__ __forceinline__ void transpose(T (&x)[IIR_RUN], T *staged)
{
    const int thread = threadIdx.x % WARP;
    T *in_order = staged + thread, *run = staged + thread / ABREAST * (IIR_RUN + 1) * ABREAST + thread % ABREAST;
    const auto slot = [&](bool of_run, int i) -> T & {
        return of_run ? run[i * ABREAST] : in_order[i * WARP + i / ABREAST * ABREAST];
    };
    warp_sync();
#pragma unroll
    for (int i = 0; i < IIR_RUN; i++)
        slot(!TO_RUNS, i) = x[i];
    warp_sync();
#pragma unroll
    for (int i = 0; i < IIR_RUN; i++)
        x[i] = slot(TO_RUNS, i);
}

template <bool TO_RUNS, class T>
__device__ __forceinline__ void transpose(T (&x)[IIR_RUN], T *staged, int abreast)
{
    if (abreast == 1)
        transpose<1, TO_RUNS>(x, staged);
    else if (abreast == 2)
        transpose<2, TO_RUNS>(x, staged);
    else if (abreast == 4)
        transpose<4, TO_RUNS>(x, staged);
    else if (abreast == 8)
        transpose<8, TO_RUNS>(x, staged);
}

/* Calls access(i, element) for the first `count` of a thread's elements. The usual case has constant offsets. */
template <class Element, class Access>
__device__ __forceinline__ void for_elements(Element *at, int64_t stride, int count, Access access)
{
    if (count == IIR_RUN && stride == WARP) {
#pragma unroll
        for (int i = 0; i < IIR_RUN; i++)
            access(i, at[i * WARP]);
    } else {
#pragma unroll
        for (int i = 0; i < IIR_RUN; i++, at += stride)
            if (i < count)
                access(i, *at);
    }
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
template <class T>
struct scanner {
    int abreast, runs;  /* lanes, and runs of each, in a warp */
    int warp, run;      /* this thread's; the run is within the warp */
    pair_of<T> *totals; /* [2][MAX_WARPS], `abreast` apart: what each warp leaves from rest */
    int turn;           /* which half of those is in use */

    __device__ pair_of<T> &total(int w) const { return totals[(turn * MAX_WARPS<T> + w) * abreast]; }

    /* From what this thread's run leaves, to what the warp's runs before it leave. Every warp's total follows. */
    __device__ pair_of<T> scan(pair_of<T> s, const T *table)
    {
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            if (distance >= runs)
                break;
            const pair_of<T> earlier = { warp_earlier(s.x, distance * abreast), warp_earlier(s.y, distance * abreast) };
            const quad<T> power = run_power(table, distance);
            if (run >= distance)
                s = advance(power, earlier, s);
        }
        turn ^= 1;
        if (run == runs - 1)
            total(warp) = s;
        s = { warp_earlier(s.x, abreast % WARP), warp_earlier(s.y, abreast % WARP) };
        __syncthreads();
        return run ? s : pair_of<T>{};
    }

    /* Takes the state at the tile's start over its first `warps`, each of which is `power`. */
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

/* What a block keeps of a section in shared memory. */
template <class T>
struct resident_table {
    T table[IIR_TABLE];
    quad<double> over_warp;
};

/* Filters a tile of `frames` through one section, and leaves the state after them in `*end`. */
template <class T>
__device__ __forceinline__ void filter_tile(T (&x)[IIR_RUN], scanner<T> &place, const resident_table<T> &resident,
                                            const double *exact, int frames, const double2 *start, double2 *end)
{
    const T *table = resident.table;
    const pair_of<T> before = place.scan(weigh(x, table), table);
    const int warps = blockDim.x / WARP, mine = frames - (place.warp * place.runs + place.run) * IIR_RUN;
    if (frames == warps * place.runs * IIR_RUN) {
        if (!place.warp && !place.run) /* which has no warps before it to cross */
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
        advance(run_power(table, place.run), place.across(*start, place.warp, run_power(table, place.runs)), before);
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
__device__ __forceinline__ void load(T (&x)[IIR_RUN], const kernel_signal &in, int lane, int64_t frame, int step,
                                     int count)
{
#pragma unroll
    for (int i = 0; i < IIR_RUN; i++)
        x[i] = 0;
    with_part_type(in.dtype, [&](auto *type) {
        const auto *at = static_cast<decltype(type)>(in.data) + lane_index(&in, lane, frame);
        for_elements(at, step * lane_stride(&in), count, [&](int i, auto sample) { x[i] = sample_value<T>(sample); });
    });
}

template <class T>
__device__ __forceinline__ void store(const T (&x)[IIR_RUN], const kernel_signal &out, int lane, int64_t frame,
                                      int step, int count)
{
    const int64_t stride = step * lane_stride(&out);
    if (sizeof(T) == 8 && dtype_is_double(out.dtype))
        for_elements(lane_at<double>(out, lane, frame), stride, count, [&](int i, double &to) { to = x[i]; });
    else
        for_elements(lane_at<float>(out, lane, frame), stride, count, [&](int i, float &to) { to = float(x[i]); });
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

template <class T>
__global__ void __launch_bounds__(MAX_WARPS<T> *WARP, RESIDENT_BLOCKS)
    iir_kernel(const __grid_constant__ iir_job job, const __grid_constant__ tiling t)
{
    extern __shared__ __align__(16) char shared[];
    const int abreast = t.abreast, column = threadIdx.x & (abreast - 1), states = job.sections * abreast;
    double2 *start = reinterpret_cast<double2 *>(shared) + column, *end = start + states; /* `abreast` apart */
    scanner<T> place = { abreast,
                         WARP / abreast,
                         int(threadIdx.x / WARP),
                         int(threadIdx.x % WARP) / abreast,
                         reinterpret_cast<pair_of<T> *>(shared + 2 * states * sizeof(double2)) + column,
                         0 };
    auto *tables = reinterpret_cast<resident_table<T> *>(shared + tables_offset<T>(job.sections, abreast));
    T *staged = reinterpret_cast<T *>(tables + job.sections) + place.warp * STAGED;
    fetch_tables(tables, job, place.runs);

    const int segment = blockIdx.x / t.groups, lane = blockIdx.x % t.groups * abreast + column;
    const bool present = lane < signal_lanes(&job.in);
    const double *source = present ? iir_source(&job, &t.split, lane, segment, t.probe) : nullptr;
    for (int s = threadIdx.x / abreast; s < job.sections; s += blockDim.x / abreast)
        start[s * abreast] = source ? double2{ source[2 * s], source[2 * s + 1] } : double2{};
    __syncthreads();

    const int tile = blockDim.x / abreast * IIR_RUN;
    const int64_t first = segment * t.split.hop, last = min(first + t.split.span, job.frames);
    const int64_t written = t.probe ? last : segment ? first + t.split.span - t.split.hop : 0;
    for (int64_t at = first; at < last; at += tile) {
        T x[IIR_RUN];
        const int64_t frame = at + place.warp * place.runs * IIR_RUN + place.run;
        const int count = present ? elements_before(last, frame, place.runs) : 0;
        load(x, job.in, lane, frame, place.runs, count);
        transpose<true>(x, staged, abreast);
        for (int s = 0; s < job.sections; s++)
            filter_tile(x, place, tables[s], job.tables + s * IIR_TABLE, int(min(last - at, int64_t(tile))),
                        start + s * abreast, end + s * abreast);
        if (frame >= written) {
            transpose<false>(x, staged, abreast);
            store(x, job.out, lane, frame, place.runs, count);
        }
        double2 *const next = end;
        end = start;
        start = next;
    }

    __syncthreads();
    double *target = present ? iir_target(&job, &t.split, lane, segment, t.probe) : nullptr;
    for (int s = threadIdx.x / abreast; target && s < job.sections; s += blockDim.x / abreast) {
        target[2 * s] = start[s * abreast].x;
        target[2 * s + 1] = start[s * abreast].y;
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

template <class T>
int run_as(const iir_job *job, kernel_queue *queue)
{
    tiling t = { {}, choose_abreast(job) };
    t.groups = int(blocks_for(signal_lanes(&job->in), t.abreast));
    const int64_t per_warp = WARP / t.abreast * IIR_RUN;

    /* Small blocks wait least at their barriers, but they need more segments, and each segment repeats some work.
     * `affordable` is how many blocks keep that under a 32nd of the whole. */
    const int64_t affordable = job->frames * t.groups / (32 * iir_round_up(job->memory, per_warp));
    int64_t resident = RESIDENT_BLOCKS * queue->processors;
    int warps = MAX_WARPS<T>;
    for (; warps > MIN_WARPS && warps * per_warp > MIN_TILE && affordable >= resident; warps /= 2)
        resident *= 2;
    warps = int(std::min<int64_t>(blocks_for(job->frames, per_warp), warps));
    const int64_t blocks = resident * std::clamp<int64_t>(affordable / resident, 1, MAX_WAVES);
    const size_t shared = tables_offset<T>(job->sections, t.abreast) + job->sections * sizeof(resident_table<T>) +
                          (t.abreast < WARP ? warps * STAGED * sizeof(T) : 0);
    t.split = iir_choose_split(job, blocks / t.groups, warps * per_warp, per_warp, JOIN_TILES * warps * per_warp);

    const auto pass = [&](bool probe) {
        t.probe = probe;
        return launch(iir_kernel<T>, int64_t(t.split.segments - probe) * t.groups, warps * WARP, shared, queue, *job,
                      t);
    };
    int error = t.split.two_passes ? pass(true) : 0;
    error = error || !t.split.two_passes ? error : iir_carry(job, t.split, queue);
    error = error ? error : pass(false);
    return error || t.split.segments == 1 ? error : iir_finish(job, t.split, queue);
}

int run(const iir_job *job, kernel_queue *queue)
{
    return job->wide ? run_as<double>(job, queue) : run_as<float>(job, queue);
}

} // namespace

const iir_kernels iir_kernels_cuda = { run, iir_steady };
