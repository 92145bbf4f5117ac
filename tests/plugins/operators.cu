#include "operators.h"

static gsig_status launched()
{
    const cudaError_t error = cudaGetLastError();
    return error ? gsig_fail(GSIG_ERROR_DEVICE, "%s", cudaGetErrorString(error)) : GSIG_OK;
}

static __global__ void smooth_kernel(smooth s, gsig_block in, gsig_block out)
{
    const double *weights = static_cast<double *>(s.weights), *x = static_cast<double *>(in.data);
    double *y = static_cast<double *>(out.data), &last = static_cast<double *>(s.last)[blockIdx.x];
    for (int64_t i = 0; i < in.frames; i++)
        y[blockIdx.x * out.pitch + i] = last = weights[0] * last + weights[1] * x[blockIdx.x * in.pitch + i];
}

gsig_status smooth_gpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    smooth_kernel<<<self->in->channels, 1, 0, static_cast<cudaStream_t>(self->stream)>>>(
        *static_cast<smooth *>(self->state), *in, *out);
    return launched();
}

static __global__ void mean_rows_kernel(gsig_image in, gsig_image out, int begin, int reach, int size)
{
    const int y = begin + int(blockIdx.x);
    const uint8_t *top = static_cast<uint8_t *>(in.planes[0]);
    const uint8_t *above = top + max(y - reach, 0) * in.strides[0];
    const uint8_t *below = top + min(y + reach, in.height - 1) * in.strides[0];
    for (int x = int(threadIdx.x); x < size; x += int(blockDim.x))
        static_cast<uint8_t *>(out.planes[0])[y * out.strides[0] + x] = uint8_t((above[x] + below[x]) / 2);
}

gsig_status mean_rows_gpu(gsig_op_instance *self, const gsig_image *in, const gsig_image *out, int begin, int end)
{
    const int size = in->width * (in->pixels == GSIG_PIXELS_RGB ? 3 : 1);
    mean_rows_kernel<<<end - begin, 64, 0, static_cast<cudaStream_t>(self->stream)>>>(
        *in, *out, begin, int(static_cast<mean_rows *>(self->state)->reach), size);
    return launched();
}
