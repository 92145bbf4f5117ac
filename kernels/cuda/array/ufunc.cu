/* Elementwise functions, in one kernel for each type to compute in. A thread takes a few elements along the job's axis,
 * a warp's width apart, and so finds its place in the arrays once for all of them. Slow functions are called and not
 * inlined, which keeps the kernels small. Arithmetic on dense arrays has a kernel of its own, with 16-byte accesses. */
#include "kernels/array/ufunc_complex.h"
#include "kernels/array/ufunc_real.h"
#include "kernels/cuda/array/elements.cuh"

namespace
{

template <class T>
constexpr int PER_THREAD = sizeof(T) == 4   ? 8
                           : sizeof(T) == 8 ? 4
                                            : 2;

template <class T>
__device__ inline T apply(ufunc_op op, T a, T b, T c)
{
    if constexpr (is_complex<T>)
        return ufunc_complex(op, a, b, c);
    else if constexpr (std::is_integral_v<T>)
        return ufunc_integer(op, a, b, c);
    else
        return ufunc_real(op, a, b, c);
}

template <class T>
__device__ __noinline__ T apply_slow(ufunc_op op, T a, T b)
{
    return apply(op, a, b, T{});
}

template <class T>
__device__ inline T number_of(const ufunc_operand &operand)
{
    if constexpr (std::is_integral_v<T>)
        return operand.number.integer;
    else
        return convert<T>(complex_of<double>{ operand.number.parts[0], operand.number.parts[1] });
}

/* Threads are laid out as the elements are, but with `along` of them on the job's axis, in groups of 1 << shift. */
template <class T>
__global__ void __launch_bounds__(EACH_THREADS, 3)
    map_kernel(const __grid_constant__ ufunc_job job, int64_t threads, int64_t along, int shift)
{
    constexpr int N = PER_THREAD<T>;
    int64_t rest = int64_t(blockIdx.x) * EACH_THREADS + threadIdx.x, first[UFUNC_MAX_INPUTS] = {}, out = 0;
    int count = 0;
    if (rest >= threads)
        return;
#pragma unroll 1
    for (int d = job.ndim - 1; d >= 0; d--) {
        const int64_t length = d == job.axis ? along : job.shape[d], outer = d ? rest / length : 0;
        int64_t at = rest - outer * length;
        rest = outer;
        if (d == job.axis) {
            at += (at >> shift << shift) * (N - 1);
            count = run_length<N>(job.shape[d] - at, shift);
        }
        out += at * job.out.strides[d];
#pragma unroll
        for (int k = 0; k < UFUNC_MAX_INPUTS; k++)
            first[k] += at * job.in[k].strides[d];
    }

    T x[UFUNC_MAX_INPUTS][N];
#pragma unroll
    for (int k = 0; k < UFUNC_MAX_INPUTS; k++) {
        const ufunc_operand &in = job.in[k];
        const int64_t step = in.strides[job.axis] * (1 << shift);
#pragma unroll
        for (int i = 0; i < N; i++)
            x[k][i] = number_of<T>(in);
        if (in.kind == OPERAND_MEMORY)
            load(x[k], { in.data, in.dtype, first[k], step, count });
        if (!k && in.kind == OPERAND_POSITION) {
#pragma unroll
            for (int i = 0; i < N; i++)
                x[k][i] = convert<T>(first[k] + i * step);
        }
    }

#define APPLY(op)                                                                                                      \
    case op:                                                                                                           \
        _Pragma("unroll") for (int i = 0; i < N; i++) x[0][i] = apply(op, x[0][i], x[1][i], x[2][i]);                  \
        break;
    switch (job.op) {
        QUICK_UFUNCS(APPLY)
    default:
#pragma unroll
        for (int i = 0; i < N; i++)
            x[0][i] = apply_slow(job.op, x[0][i], x[1][i]);
    }
    store({ job.out.data, job.out.dtype, out, job.out.strides[job.axis] * (1 << shift), count }, x[0]);
}

template <class T>
struct alignas(16) pack {
    static constexpr int N = 16 / sizeof(T);
    T values[N];
};

template <class T>
__global__ void dense_kernel(const __grid_constant__ ufunc_job job, int64_t packs)
{
    const int64_t at = int64_t(blockIdx.x) * EACH_THREADS + threadIdx.x;
    if (at >= packs)
        return;
    pack<T> x[2];
#pragma unroll
    for (int k = 0; k < 2; k++) {
        for (T &value : x[k].values)
            value = number_of<T>(job.in[k]);
        if (job.in[k].kind == OPERAND_MEMORY)
            x[k] = static_cast<const pack<T> *>(job.in[k].data)[at];
    }
#pragma unroll
    for (int i = 0; i < pack<T>::N; i++) {
        T &a = x[0].values[i];
        const T b = x[1].values[i];
        a = job.op == UFUNC_MULTIPLY ? a * b : job.op == UFUNC_ADD ? a + b : a - b;
    }
    static_cast<pack<T> *>(job.out.data)[at] = x[0];
}

bool is_dense(const ufunc_job &job, const ufunc_operand &x)
{
    return x.kind == OPERAND_NUMBER ||
           (x.kind == OPERAND_MEMORY && x.dtype == job.dtype && x.strides[0] == 1 && uintptr_t(x.data) % 16 == 0);
}

template <class T>
int map_as(ufunc_job job, kernel_queue *queue)
{
    if constexpr (std::is_floating_point_v<T>) {
        const bool simple = job.op == UFUNC_ADD || job.op == UFUNC_SUBTRACT || job.op == UFUNC_MULTIPLY;
        const int64_t packs = job.shape[0] / pack<T>::N;
        if (simple && job.ndim == 1 && job.shape[0] % pack<T>::N == 0 && is_dense(job, job.out) &&
            is_dense(job, job.in[0]) && is_dense(job, job.in[1]))
            return launch(dense_kernel<T>, blocks_for(packs, EACH_THREADS), EACH_THREADS, 0, queue, job, packs);
    }
    const int shift = shift_for(blocks_for(job.shape[job.axis], PER_THREAD<T>), WARP_SHIFT);
    const int64_t along = blocks_for(job.shape[job.axis], PER_THREAD<T> << shift) << shift;
    int64_t threads = 1;
    for (int d = 0; d < job.ndim; d++)
        threads *= d == job.axis ? along : job.shape[d];
    return launch(map_kernel<T>, blocks_for(threads, EACH_THREADS), EACH_THREADS, 0, queue, job, threads, along, shift);
}

int map(const ufunc_job *job, kernel_queue *queue)
{
    const auto run = job->dtype == GSIG_INT64       ? map_as<int64_t>
                     : job->dtype == GSIG_FLOAT32   ? map_as<float>
                     : job->dtype == GSIG_FLOAT64   ? map_as<double>
                     : job->dtype == GSIG_COMPLEX64 ? map_as<complex_of<float>>
                                                    : map_as<complex_of<double>>;
    return run(*job, queue);
}

} // namespace

const ufunc_kernels ufunc_kernels_cuda = { map };
