/* Matrix products by the system's CBLAS, which is loaded on first use and runs on threads of its own. */
#include "core/cpu/cpu.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum { ROW_MAJOR = 101, PLAIN = 111, TRANSPOSED = 112, ADJOINT = 113 }; /* fixed by the CBLAS standard */

#define GEMM(scalar) (int, int, int, int, int, int, scalar, const void *, int, const void *, int, scalar, void *, int)

static struct {
    void(*s) GEMM(float);
    void(*d) GEMM(double);
    void(*c) GEMM(const void *);
    void(*z) GEMM(const void *);
    bool loaded;
} gemm;

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof(address));
    return address;
}

static void load(void)
{
    static const char *const files[] = { "libopenblas.so.0", "libcblas.so.3", "libblas.so.3" };
    for (int i = 0; i < COUNT(files) && !gemm.loaded; i++) {
        void *library = dlopen(files[i], RTLD_LAZY | RTLD_LOCAL);
        gemm.loaded = library && find(library, "cblas_sgemm", &gemm.s) && find(library, "cblas_dgemm", &gemm.d) &&
                      find(library, "cblas_cgemm", &gemm.c) && find(library, "cblas_zgemm", &gemm.z);
    }
}

static void multiply_task(const void *job, int64_t begin, int64_t end, int worker)
{
    (void)begin, (void)end, (void)worker;
    const matrix_product *p = job;
    const int64_t size = (int64_t)gsig_dtype_size(p->dtype);
    flush_denormals(false);
    for (int64_t i = 0; i < p->batch; i++) {
#define RUN_GEMM(function, one, zero)                                                                                  \
    function(ROW_MAJOR, p->a.transposed ? TRANSPOSED : PLAIN,                                                          \
             p->adjoint        ? ADJOINT                                                                               \
             : p->b.transposed ? TRANSPOSED                                                                            \
                               : PLAIN,                                                                                \
             (int)p->m, (int)p->n, (int)p->k, one, p->a.data + i * p->a.step * size, (int)p->a.pitch,                  \
             p->b.data + i * p->b.step * size, (int)p->b.pitch, zero, p->c + i * p->m * p->n * size, (int)p->n)
        if (p->dtype == GSIG_FLOAT32)
            RUN_GEMM(gemm.s, 1, 0);
        else if (p->dtype == GSIG_FLOAT64)
            RUN_GEMM(gemm.d, 1, 0);
        else if (p->dtype == GSIG_COMPLEX64)
            RUN_GEMM(gemm.c, ((float[]){ 1, 0 }), ((float[]){ 0, 0 }));
        else
            RUN_GEMM(gemm.z, ((double[]){ 1, 0 }), ((double[]){ 0, 0 }));
    }
    flush_denormals(true);
}

gsig_status cpu_multiply(kernel_queue *queue, const matrix_product *product)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int64_t longest = MAX(MAX(MAX(product->m, product->n), product->k), MAX(product->a.pitch, product->b.pitch));
    if (longest > INT32_MAX)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "a side of %" PRId64 " is too long for a matrix product on the CPU",
                    longest);
    pthread_once(&once, load);
    if (!gemm.loaded)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "a matrix product on the CPU needs CBLAS; install OpenBLAS (libopenblas0)");
    CPU_ENQUEUE(queue, multiply_task, product, 1, 1);
    return GSIG_OK;
}
