/* Weighted overlap-add of pieces that are in global or in shared memory. */
#ifndef KERNELS_CUDA_FOURIER_SYNTHESIS_CUH
#define KERNELS_CUDA_FOURIER_SYNTHESIS_CUH

#include "kernels/cuda/fourier/rows.cuh"
#include "kernels/spectral/synthesis.h"

namespace tiled
{

/* A synthesis_job, with positions counted in real numbers. */
struct synthesis {
    void *out;
    const void *window;
    int64_t count, length;
    int size, hop, margin, halo;
    int parts_log2;
    constant gain, least_cover, usual_cover;

    synthesis() = default;
    synthesis(const synthesis_job &job, double more_gain)
        : out(job.out), window(job.window), count(job.count), halo(synthesis_halo(&job)),
          parts_log2(dtype_is_complex(job.dtype)), gain(job.gain * more_gain), least_cover(job.least_cover),
          usual_cover(job.usual_cover)
    {
        length = job.length << parts_log2;
        size = job.size << parts_log2;
        hop = job.hop << parts_log2;
        margin = job.margin << parts_log2;
    }

    /* Makes COUNT numbers, `step` apart from `first` on, of the hop at which piece `slot` starts. That piece may be
     * past the last. get(back, n) gives number n of piece slot - back. */
    template <class Real, int COUNT, class Get>
    __device__ __forceinline__ void add(int64_t signal, int64_t slot, int first, int step, Get get) const
    {
        Real sums[COUNT] = {}, covers[COUNT] = {};
        const int earliest = int(min(slot, int64_t(halo)));
#pragma unroll 2
        for (int back = int(max(slot - count + 1, int64_t(0))); back <= earliest; back++) {
            FOR_BATCH(i, COUNT)
            {
                const int n = first + i * step + back * hop, own = min(n, size - 1);
                const Real weight = entry<Real>(window, own >> parts_log2), value = get(back, own);
                if (n < size)
                    sums[i] = fma(value, weight, sums[i]), covers[i] = fma(weight, weight, covers[i]);
            }
        }
        const int64_t start = slot * hop - margin;
        const int begin = int(max(-start, int64_t(0))), end = int(max(min(length - start, int64_t(hop)), int64_t(0)));
        Real *to = static_cast<Real *>(out) + (signal * length + start);
        FOR_BATCH(i, COUNT)
        {
            const int n = first + i * step;
            const Real cover = covers[i] > least_cover.as<Real>() ? covers[i] : usual_cover.as<Real>();
            store_if(n >= begin && n < end, element(to, n), sums[i] * quotient(gain.as<Real>(), cover));
        }
    }

    __device__ static float quotient(float a, float b)
    {
        return __fdividef(a, b);
    }
    __device__ static double quotient(double a, double b)
    {
        return a / b;
    }
};

} // namespace tiled

#endif
