#include "softclip.h"

static __global__ void kernel(const float *x, float *y, int64_t count, float limit)
{
    const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = limit * tanhf(x[i] / limit);
}

gsig_status softclip_gpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const int64_t count = in->frames * self->in->channels;
    const auto *state = static_cast<const softclip *>(self->state);
    kernel<<<unsigned((count + 255) / 256), 256, 0, static_cast<cudaStream_t>(self->stream)>>>(
        static_cast<const float *>(in->data), static_cast<float *>(out->data), count, float(state->limit));
    const cudaError_t error = cudaGetLastError();
    return error ? gsig_fail(GSIG_ERROR_DEVICE, "%s", cudaGetErrorString(error)) : GSIG_OK;
}
