/* Doubles a 4 x 4 array with a CUDA kernel that is compiled as the program runs. It needs a GPU. */
#include "sample.h"

static const char source[] = "__global__ void twice(float *x) { x[4 * threadIdx.y + threadIdx.x] *= 2; }";

int main(void)
{
    gsig_context *ctx = open_device("gpu");
    const gsig_scope scope = gsig_scope_begin(ctx);

    gsig_array *x;
    gsig_kernel *twice;
    check(gsig_array_arange(ctx, GSIG_FLOAT32, 0, 16, 1, &x));
    check(gsig_array_reshape(x, 2, (int64_t[]){ 4, 4 }, &x));
    check(gsig_kernel_create(ctx, &GSIG_KERNEL_PARAMS(.source = source, .name = "twice"), &twice));
    check(gsig_kernel_launch(twice, &GSIG_LAUNCH_PARAMS(.grid = { 1 }, .block = { 4, 4 }),
                             (gsig_operand[]){ gsig_of(x) }, 1));
    check(gsig_array_print(x, stdout));

    gsig_kernel_destroy(twice);
    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}
