/* The column transforms of a long convolution, and their inverses.
 *
 * A transform's points are laid out as RADIX x height rows. These kernels are the first passes of decimation in
 * frequency, twiddles included, so each row that they leave can be convolved alone. The order of the rows is of no
 * account, since the taps go through the same passes.
 *
 * `height` threads share a column. The pass next to the signal is of RADIX, in registers. One or two more, of radices
 * chosen at run time, work in place in shared memory. */
#include "kernels/cuda/filter/fir/segment.cuh"

namespace
{

/* A thread's place. Its own points are in rows own, own + height, ... of its column. */
template <class V>
struct column_place {
    int own, column, pitch; /* `pitch` is the length of a row */
    int abreast;            /* columns in the block */
    int channel;
    bool present;     /* false past the last channel */
    int64_t begin;    /* the segment's first output */
    V *shared, *rows; /* the column's first point */

    /* Neighbouring threads have neighbouring channels, as an interleaved signal does, or else `along_rows`. */
    __device__ column_place(const column_job &job, column_tile tile, char *memory, bool along_rows)
    {
        pitch = job.size / (THREAD_BYTES / sizeof(V) * job.height);
        abreast = tile.abreast * tile.width;
        own = threadIdx.x / abreast;
        const unsigned place = threadIdx.x % abreast, tiles = pitch / tile.width;
        const unsigned member = along_rows ? place / tile.width : place % tile.abreast;
        const unsigned offset = along_rows ? place % tile.width : place / tile.abreast;

        /* Neighbouring blocks are neighbours in the signal's memory. */
        const unsigned groups = (job.channels + tile.abreast - 1) / tile.abreast, inner = tile.abreast > 1 ? groups : 1;
        const unsigned across = blockIdx.x / inner, rest = across / tiles;
        const unsigned group = inner > 1 ? blockIdx.x % inner : rest % groups;
        const unsigned segment = inner > 1 ? rest : rest / groups;
        const int wanted = group * tile.abreast + member, index = min(wanted, job.channels - 1);
        column = across % tiles * tile.width + offset;
        present = wanted == index;
        channel = job.first_channel + index;
        begin = (job.first_segment + segment) * job.cut.hop;
        rows = static_cast<V *>(job.rows) + (int64_t(segment) * job.channels + index) * job.size + column;

        /* Rotating each channel's columns keeps both orders of threads free of bank conflicts. */
        const unsigned first = member * tile.width, rotation = first * sizeof(V) / (LINE_FLOATS * sizeof(float));
        shared = reinterpret_cast<V *>(memory) + first + ((offset + rotation) & (tile.width - 1));
    }

    __device__ V *own_shared() const { return shared + own * abreast; } /* the others are blockDim.x apart */
    __device__ int first_point() const { return own * pitch + column; }
};

/* squares[s] = W(length)^(n 2^s). A square that is not computed afresh doubles the error of the one before. */
template <class V, int BITS>
__device__ __forceinline__ void make_squares(V (&squares)[BITS], int n, int length)
{
    using Real = real_of<V>;
    const Real half_turns = Real(-2 * n) / Real(length);
#pragma unroll
    for (int s = 0; s < BITS; s++)
        squares[s] = s % (sizeof(Real) / 2) ? squares[s - 1] * squares[s - 1] : phasor(half_turns * (1 << s));
}

/* powers[k] = w^k for 0 < k < COUNT, from the squares of w. */
template <class V, int COUNT, int BITS>
__device__ __forceinline__ void make_powers(V (&powers)[COUNT], const V (&squares)[BITS])
{
#pragma unroll
    for (int k = 1, s = -1; k < COUNT; k++) {
        s += k == 1 << (s + 1);
        powers[k] = k == 1 << s ? squares[s] : powers[k - (1 << s)] * squares[s];
    }
}

/* A pass of radix P over each `span` rows of the column. */
template <int P, bool INVERSE, class V>
__device__ __forceinline__ void pass_of(const column_place<V> &place, int height, int span, const V (&powers)[MAX_PASS])
{
    const int apart = span / P, stride = apart * place.abreast, rows = THREAD_BYTES / sizeof(V) * height;
#pragma unroll 1
    for (int row = place.own / apart * span + place.own % apart; row < rows; row += height * P) {
        V *at = place.shared + row * place.abreast, in[P], out[P];
#pragma unroll
        for (int i = 0; i < P; i++) {
            in[i] = INVERSE ? swapped(at[i * stride]) : at[i * stride];
            in[i] = INVERSE && i ? in[i] * powers[i] : in[i];
        }
        fft<P>(in, out);
#pragma unroll
        for (int k = 0; k < P; k++)
            at[k * stride] = INVERSE ? swapped(out[k]) : k ? out[k] * powers[k] : out[k];
    }
}

/* All the passes through shared memory, with a barrier before and after each. */
template <bool INVERSE, class V>
__device__ __forceinline__ void passes(const column_place<V> &place, int height, int first)
{
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < 2; i++) {
        const int span = i == INVERSE ? height : height / first, radix = i == INVERSE ? first : span;
        if (radix == 1)
            continue;
        V squares[log2_of(MAX_PASS)], powers[MAX_PASS];
        make_squares(squares, place.own % (span / radix) * place.pitch + place.column, span * place.pitch);
        make_powers(powers, squares);
        switch (radix) {
        case 2:
            pass_of<2, INVERSE>(place, height, span, powers);
            break;
        case 3:
            pass_of<3, INVERSE>(place, height, span, powers);
            break;
        case 4:
            pass_of<4, INVERSE>(place, height, span, powers);
            break;
        case 5:
            pass_of<5, INVERSE>(place, height, span, powers);
            break;
        case 6:
            pass_of<6, INVERSE>(place, height, span, powers);
            break;
        case 7:
            pass_of<7, INVERSE>(place, height, span, powers);
            break;
        default:
            pass_of<MAX_PASS, INVERSE>(place, height, span, powers);
        }
        __syncthreads();
    }
}

template <class Real>
__global__ void __launch_bounds__(RESIDENT, 1)
    forward_kernel(const __grid_constant__ column_job job, column_tile tile, int first)
{
    using V = pair_of<Real>;
    constexpr int RADIX = RADIX_OF<Real>;
    extern __shared__ __align__(16) char memory[];
    const column_place<V> place(job, tile, memory, false);
    const int n = place.first_point(), step = job.size / RADIX;
    const bool real = !dtype_is_complex(job.out.dtype);

    V x[RADIX], y[RADIX], squares[log2_of(RADIX)];
    load_points(x, place.own_shared(), job.in, place.channel, job.first + place.begin - job.cut.overlap + n, step,
                real);
    if (job.dropped && drop_samples(x))
        job.dropped[place.channel] = 1;
    if (real)
        twist<false>(x, phasor(Real(n) / Real(2 * job.size)));
    fft<RADIX>(x, y);
    make_squares(squares, n, job.size);
    make_powers(x, squares);
#pragma unroll
    for (int k = 0; k < RADIX; k++)
        place.own_shared()[k * blockDim.x] = k ? y[k] * x[k] : y[k];

    const column_place<V> in_rows(job, tile, memory, true);
    passes<false>(in_rows, job.height, first);
    if (!in_rows.present)
        return;
#pragma unroll
    for (int k = 0; k < RADIX; k++)
        in_rows.rows[in_rows.own * in_rows.pitch + k * step] = in_rows.own_shared()[k * blockDim.x];
}

template <class Real>
__global__ void __launch_bounds__(RESIDENT, 1)
    inverse_kernel(const __grid_constant__ column_job job, column_tile tile, int first)
{
    using V = pair_of<Real>;
    constexpr int RADIX = RADIX_OF<Real>;
    extern __shared__ __align__(16) char memory[];
    const column_place<V> in_rows(job, tile, memory, true);
    const int step = job.size / RADIX;
#pragma unroll
    for (int k = 0; k < RADIX; k++)
        stage_one(in_rows.own_shared() + k * blockDim.x, in_rows.rows + in_rows.own * in_rows.pitch + k * step);

    const column_place<V> place(job, tile, memory, false);
    const int n = place.first_point();
    V x[RADIX], y[RADIX], squares[log2_of(RADIX)];
    make_squares(squares, n, job.size);
    stage_settle();
    passes<true>(in_rows, job.height, first);

#pragma unroll
    for (int k = 0; k < RADIX; k++)
        x[k] = swapped(place.own_shared()[k * blockDim.x]);
    fft_twiddled<RADIX>(x, y, squares);
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = swapped(y[i]);
    if (!dtype_is_complex(job.out.dtype))
        twist<true>(x, phasor(Real(n) / Real(2 * job.size)));
    store_points(x, job.out, place.channel, place.begin - job.cut.overlap + n, step, place.begin,
                 place.present ? job.count : 0);
}

/* The radix of the first pass through shared memory, where a second does the rest of `height`. 0 if two are too few. */
int first_pass(int height)
{
    int radix = MAX_PASS;
    while (height % radix)
        radix--;
    return height / radix <= MAX_PASS ? radix : 0;
}

double tile_cost(column_tile tile, int height, int breadth, int64_t stride, gsig_dtype dtype)
{
    constexpr double LEAST = 12, SECOND_PASS = 1.2;
    constexpr double EXTRA_SECTOR = 6; /* for each sector of the signal that is touched beyond the least */
    constexpr double NARROW_ROWS = 2;  /* where a block takes one sector of each row */
    constexpr double ONE_BLOCK = 3;    /* where no other block computes while this one loads */
    constexpr double EMPTY = 6;        /* times the share of a multiprocessor that whole blocks cannot fill */

    const int threads = tile.abreast * tile.width * height, blocks = RESIDENT / int(blocks_for(threads, WARP) * WARP);
    const double row_sectors = double(tile.width * point_bytes(dtype_is_double(dtype))) / SECTOR;
    const double signal_sectors = row_sectors * tile.abreast * dtype_parts(dtype) / 2;
    const double touched = sectors_touched(tile.abreast, breadth > 1 ? int(std::abs(stride)) : 1, dtype);
    const double cost = LEAST + SECOND_PASS * (height > MAX_PASS) +
                        EXTRA_SECTOR * (std::max(touched, 1 / signal_sectors) - 1) +
                        NARROW_ROWS / (row_sectors * row_sectors) + ONE_BLOCK / (blocks * blocks) +
                        EMPTY * (1 - double(blocks * threads) / RESIDENT);
    return cost * double(blocks_for(breadth, tile.abreast) * tile.abreast) / breadth;
}

} // namespace

column_tile choose_column_tile(int height, int breadth, int64_t stride, gsig_dtype dtype, const kernel_queue *queue)
{
    constexpr int FEWEST = RESIDENT / 4; /* threads; smaller blocks gain nothing */
    const int most = int(std::min<size_t>(RESIDENT, queue->shared / THREAD_BYTES));
    column_tile best = {};
    const auto consider = [&](column_tile tile) {
        tile.cost = float(tile_cost(tile, height, breadth, stride, dtype));
        if (2 * tile.abreast * tile.width * height > FEWEST && (!best.width || tile.cost < best.cost))
            best = tile;
    };
    for (int threads = FEWEST; threads <= most && first_pass(height); threads *= 2) {
        for (int width = SECTOR / point_bytes(dtype_is_double(dtype)); width <= FEWEST && width * height <= threads;
             width *= 2) {
            const int room = std::min(threads / (width * height), breadth);
            consider({ int(blocks_for(breadth, blocks_for(breadth, room))), width });
            if (room < breadth)
                consider({ 1 << log2_of(room), width });
        }
    }
    return best;
}

int fir_columns(const column_job &job, bool inverse, kernel_queue *queue)
{
    const bool doubles = dtype_is_double(job.out.dtype);
    const kernel_signal &signal = inverse ? job.out : job.in.now;
    const int breadth = signal.channel_stride == 1 ? job.channels : 1;
    const column_tile tile = choose_column_tile(job.height, breadth, signal.frame_stride, job.out.dtype, queue);
    const int threads = tile.abreast * tile.width * job.height;
    const int64_t tiles = int64_t(job.size) * point_bytes(doubles) / THREAD_BYTES / (job.height * tile.width);
    const auto kernel = inverse ? (doubles ? inverse_kernel<double> : inverse_kernel<float>)
                                : (doubles ? forward_kernel<double> : forward_kernel<float>);
    return launch(kernel, job.n_segments * blocks_for(job.channels, tile.abreast) * tiles, threads,
                  size_t(threads) * THREAD_BYTES, queue, job, tile, first_pass(job.height));
}
