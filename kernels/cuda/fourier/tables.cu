/* The tables of a tiled transform. They are computed in double, and rounded once. */
#include "kernels/cuda/fourier/plan.cuh"

namespace tiled
{
namespace
{

/* The bin so far of the points that forward twiddle `index` of pass `last` is for. */
__device__ int bin_so_far(const stage &s, int last, int index)
{
    const int rows = s.pass[last].rows.value;
    int bin = 0, rest = index / rows;
    for (int i = last - 1; i > 0; rest /= s.pass[i--].radix)
        bin = bin * s.pass[i].radix + rest % s.pass[i].radix;
    return bin * rows + index % rows;
}

__device__ int place_of_bin(const stage &s, int bin)
{
    int place = 0;
    for (int i = 0; i < s.passes; bin /= s.pass[i++].radix)
        place += bin % s.pass[i].radix * (i ? s.pass[i].stride.value : s.pitch);
    return place;
}

/* Of point n / butterflies of butterfly n % butterflies. */
__device__ int place_in_last_pass(const stage &s, int n)
{
    const pass &last = s.pass[s.passes - 1];
    const int i = n % last.butterflies, rows = last.rows.value;
    return i % rows * s.pitch + i / rows * last.radix + n / last.butterflies * (s.passes > 1 ? 1 : s.pitch);
}

__device__ int power_modulo(int base, int exponent, int modulus)
{
    int power = 1;
    for (; exponent; exponent /= 2, base = base * base % modulus)
        power = exponent % 2 ? power * base % modulus : power;
    return power;
}

/* exp(-2 pi i k / n) */
__device__ __noinline__ double2 root(int64_t k, int64_t n)
{
    double2 w;
    sincospi(-2 * double(k) / double(n), &w.y, &w.x);
    return w;
}

__device__ double2 chirp(int64_t n, int64_t period)
{
    return root(-(n * n % (2 * period)), 2 * period);
}

/* Tap `lag` of the circular filter that makes the Hilbert transform of `size` samples. */
__device__ double hilbert_tap(int64_t lag, int64_t size)
{
    lag += 2 * lag > size ? -size : 2 * lag < -size ? size : 0; /* a small angle is more exact */
    if (!lag)
        return 0;
    const double2 w = root(-lag, 2 * size);
    const double odd = size % 2 ? 1 + w.x : 2 * w.x; /* the even taps of an even size are 0, and are not asked for */
    return (lag % 2 ? odd / w.y : -w.y / (1 + w.x)) / double(size);
}

/* Of an even size, the Hilbert transform's odd samples depend only on the even samples, and the reverse, so one real
 * filter serves both parts of a folded point. Of an odd size, the two parts of the taps make its two halves. */
__device__ double2 tap(const tiled_shape &shape, const plan &p, int64_t lag)
{
    if (shape.kind != TILED_ANALYTIC)
        return chirp(lag, p.period);
    if (p.packing == packing::FOLDED)
        return { hilbert_tap(2 * lag + 1, shape.size), 0 };
    return { hilbert_tap(lag, shape.size), hilbert_tap(lag + p.outputs, shape.size) };
}

__global__ void tables_kernel(const __grid_constant__ tiled_shape shape, const __grid_constant__ plan p, void *tables)
{
    const bool doubles = dtype_is_double(shape.dtype);
    const auto put = [&](int64_t at, double2 value) {
        if (doubles)
            static_cast<double2 *>(tables)[at] = value;
        else
            static_cast<float2 *>(tables)[at] = { float(value.x), float(value.y) };
    };
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    const auto put_place = [&](int64_t table, int index, int place) {
        reinterpret_cast<uint16_t *>(static_cast<float2 *>(tables) + (table << doubles))[index] = uint16_t(place);
    };
    if (p.chirp && n < p.points)
        put(p.chirp + n, n < p.period ? chirp(n, p.period) : double2{});
    if (p.turns && n < p.period)
        put(p.turns + n, root(n, shape.size));
    if (p.convolves && n < p.points) {
        const int lag = n < p.outputs ? n : n - p.points;
        put(p.spectrum + n, lag > -p.inputs ? 1.0 / p.points * tap(shape, p, lag) : double2{});
    }
#pragma unroll 1
    for (int i = 0; i < p.stages; i++) {
        const stage &s = p.stage[i];
        if (n >= s.points)
            continue;
        const bool returns = p.convolves && i == p.stages - 1;
        put_place(s.places, n, returns ? s.place(n) : place_of_bin(s, n));
        if (returns)
            put_place(p.order, n, place_in_last_pass(s, n));
#pragma unroll 1
        for (int j = 0; j < 2 * s.passes; j++) {
            const pass &own = s.pass[j];
            for (int k = n; own.generator && k < prime_entries(own.radix); k += s.points) {
                const int power = power_modulo(own.generator, k, own.radix);
                put(own.roots + k, root(power, own.radix));
                put_place(own.roots + prime_entries(own.radix), k, power);
            }
            if (n >= twiddle_count(own.radix) * own.variety)
                continue;
            const int base = j < s.passes ? bin_so_far(s, j, n % own.variety) : n % own.variety;
            put(own.twiddles + n, root(base * twiddle_exponent(own.radix, n / own.variety), own.variety * own.radix));
        }
    }
}

} // namespace

int fill_tables(const tiled_shape &shape, const plan &plan, void *tables, kernel_queue *queue)
{
    return launch(tables_kernel, blocks_for(plan.points, EACH_THREADS), EACH_THREADS, 0, queue, shape, plan, tables);
}

} // namespace tiled
