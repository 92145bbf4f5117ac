/* Matrix products by cuBLAS. It takes matrices by columns, and so is asked for the transpose: c' = b' a'. */
#include "core/cuda/cuda.h"

#include <cublas_v2.h>

#define CUBLAS_FUNCTIONS(X)                                                                                            \
    X(Create_v2) X(Destroy_v2) X(SetStream_v2) X(GetStatusString) X(GemmEx_64) X(GemmStridedBatchedEx_64)
#define AS_FIELD(name)  __typeof__(cublas##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define AS_SYMBOL(name) { "cublas" #name, &cublas.name },

static struct {
    CUBLAS_FUNCTIONS(AS_FIELD)
} cublas;

static const cuda_symbol symbols[] = { CUBLAS_FUNCTIONS(AS_SYMBOL) };
static cuda_library library = { .file = "libcublas.so." TEXT(CUBLAS_VER_MAJOR),
                                .symbols = symbols,
                                .n_symbols = COUNT(symbols) };

static gsig_status check(cublasStatus_t result)
{
    if (!result)
        return GSIG_OK;
    if (result == CUBLAS_STATUS_ALLOC_FAILED || cuda_library_out_of_memory())
        return FAIL(GSIG_ERROR_MEMORY, "out of GPU memory in cuBLAS: %s", cublas.GetStatusString(result));
    return FAIL(GSIG_ERROR_DEVICE, "cuBLAS failed: %s", cublas.GetStatusString(result));
}

static gsig_status start(cuda_stream *stream)
{
    cublasHandle_t handle;
    TRY(cuda_library_load(&library));
    TRY(check(cublas.Create_v2(&handle)));
    const gsig_status status = check(cublas.SetStream_v2(handle, stream->queue.stream));
    if (status)
        cublas.Destroy_v2(handle);
    else
        stream->blas = handle;
    return status;
}

gsig_status cuda_multiply(kernel_queue *queue, const matrix_product *p)
{
    ON_DEVICE(queue->device);
    static const cudaDataType types[] = { [GSIG_FLOAT32] = CUDA_R_32F,
                                          [GSIG_FLOAT64] = CUDA_R_64F,
                                          [GSIG_COMPLEX64] = CUDA_C_32F,
                                          [GSIG_COMPLEX128] = CUDA_C_64F };
    static const _Alignas(16) float single_one[2] = { 1, 0 };
    static const _Alignas(16) double double_one[2] = { 1, 0 }, zero[2];
    cuda_stream *stream = (cuda_stream *)queue;
    if (!stream->blas)
        TRY(start(stream));

    const bool wide = dtype_is_double(p->dtype);
    const void *one = wide ? (const void *)double_one : single_one;
    const cudaDataType type = types[p->dtype];
    const cublasOperation_t a = p->a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, b = p->adjoint        ? CUBLAS_OP_C
                                                                                 : p->b.transposed ? CUBLAS_OP_T
                                                                                                   : CUBLAS_OP_N;
    const cublasComputeType_t compute = wide      ? CUBLAS_COMPUTE_64F
                                        : p->tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                  : CUBLAS_COMPUTE_32F;
    if (p->batch == 1)
        return check(cublas.GemmEx_64(stream->blas, b, a, p->n, p->m, p->k, one, p->b.data, type, p->b.pitch, p->a.data,
                                      type, p->a.pitch, zero, p->c, type, p->n, compute, CUBLAS_GEMM_DEFAULT));
    return check(cublas.GemmStridedBatchedEx_64(stream->blas, b, a, p->n, p->m, p->k, one, p->b.data, type, p->b.pitch,
                                                p->b.step, p->a.data, type, p->a.pitch, p->a.step, zero, p->c, type,
                                                p->n, p->m * p->n, p->batch, compute, CUBLAS_GEMM_DEFAULT));
}

void cuda_blas_destroy(cuda_stream *stream)
{
    if (stream->blas)
        cublas.Destroy_v2(stream->blas);
}
