/* A banded matrix times spectra of any size, which the transform has just left in L2.
 * Eight lanes share a band, so that they read a sector at a time, and do it for eight spectra, so that a weight is
 * loaded once for all. A warp has a quad of bands, which are about equally wide. */
#include "kernels/cuda/spectral/mel.cuh"

namespace
{

constexpr int LANES = WARP / MEL_QUAD, SPECTRA = LANES;

template <class Real, bool RAISED>
__global__ void map_kernel(const mel_map_job job, const mel_curve<Real> curve, int quads, int64_t count)
{
    const mel_matrix &matrix = job.matrix;
    const int lane = threadIdx.x % LANES;
    FOR_EACH (i, count) {
        const int64_t warp = i >> WARP_SHIFT, group = warp / quads, first = group * SPECTRA;
        const int row = int(warp - group * quads) * MEL_QUAD + threadIdx.x % WARP / LANES;
        const int spectra = int(min(job.items - first, int64_t(SPECTRA)));
        const mel_band band = matrix.bands[row];
        const Real *weights = static_cast<const Real *>(matrix.weights) + band.start;
        const Real *in = static_cast<const Real *>(job.in) + first * matrix.columns + band.first;

        Real sums[SPECTRA] = {}, own = 0;
#pragma unroll 1
        for (int k = lane; k < band.count; k += LANES) {
#pragma unroll
            for (int s = 0; s < SPECTRA; s++) {
                const Real x = in[min(s, spectra - 1) * matrix.columns + k];
                sums[s] += weights[k] * (RAISED ? curve.raised(x) : x);
            }
        }
#pragma unroll
        for (int s = 0; s < SPECTRA; s++) {
            const Real sum = warp_sum<LANES>(sums[s]);
            own = s == lane ? sum : own;
        }
        if (lane < spectra && row < matrix.rows)
            static_cast<Real *>(job.out)[(first + lane) * matrix.rows + row] = curve.gain == 0 ? own : curve.level(own);
    }
}

template <class Real>
int map_as(const mel_map_job &job, kernel_queue *queue)
{
    const int quads = int(blocks_for(job.matrix.rows, MEL_QUAD));
    const int64_t count = blocks_for(job.items, SPECTRA) * quads * WARP;
    return launch_each(job.law.exponent == 1 ? map_kernel<Real, false> : map_kernel<Real, true>, count, queue, job,
                       mel_curve<Real>(job.law), quads, count);
}

int map(const mel_map_job *job, kernel_queue *queue)
{
    return job->doubles ? map_as<double>(*job, queue) : map_as<float>(*job, queue);
}

} // namespace

const mel_kernels mel_kernels_cuda = { map, mel_fused };
