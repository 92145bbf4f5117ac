/* What the mel kernels share. */
#ifndef KERNELS_CUDA_SPECTRAL_MEL_CUH
#define KERNELS_CUDA_SPECTRAL_MEL_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/spectral/mel.h"

/* A mel_law's numbers, narrowed on the host, since most GPUs are slow even to convert a double. */
template <class Real>
struct mel_curve {
    Real exponent, offset, least, gain, shift;

    mel_curve() = default;
    __host__ __device__ explicit mel_curve(const mel_law &law)
        : exponent(Real(law.exponent)), offset(Real(law.offset)), least(Real(law.least)), gain(Real(law.gain)),
          shift(Real(law.shift))
    {
    }

    __device__ Real raised(Real x) const
    {
        return exponent == 1 ? x : exponent == Real(0.5) ? sqrt(x) : pow(x, exponent);
    }

    /* Converts a band's sum to a level in decibels. The gain must not be 0. */
    __device__ Real level(Real sum) const
    {
        const Real value = sum + offset;
        return gain * decibels(value < least ? least : value) + shift;
    }
};

__device__ inline float add_products(float sum, float4 a, float4 b)
{
    return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

/* Adds the products of two quads that are in global and in shared memory. */
__device__ inline float add_products(float sum, const float *weights, const float *values)
{
    return add_products(sum, __ldg(reinterpret_cast<const float4 *>(weights)),
                        *reinterpret_cast<const float4 *>(values));
}

__device__ inline double add_products(double sum, const double *weights, const double *values)
{
#pragma unroll
    for (int i = 0; i < MEL_QUAD / 2; i++) {
        const double2 a = __ldg(reinterpret_cast<const double2 *>(weights) + i);
        const double2 b = reinterpret_cast<const double2 *>(values)[i];
        sum = fma(a.y, b.y, fma(a.x, b.x, sum));
    }
    return sum;
}

int mel_fused(const mel_fused_job *job, kernel_queue *queue);

#endif
