/* One matrix product on the CPU and, if there is one, on the GPU. The seed gives both the same matrix.
 *
 *     ./matmul [SIDE]
 */
#include "sample.h"

static void multiply(const char *device, int64_t side)
{
    gsig_context *ctx = open_device(device);
    const gsig_scope scope = gsig_scope_begin(ctx);

    gsig_array *a, *product, *mean;
    check(gsig_random_uniform(ctx, &(gsig_random){ .seed = 1 }, GSIG_FLOAT32, 2, (int64_t[]){ side, side }, &a));
    check(gsig_matmul(a, a, NULL, &product)); /* the first loads the library */
    gsig_array_destroy(product);

    gsig_event *timer = start_timer(ctx);
    check(gsig_matmul(a, a, NULL, &product));
    printf("%s: %.3f ms, mean ", device, stop_timer(ctx, timer));
    check(gsig_mean(product, GSIG_ALL_AXES, &mean));
    check(gsig_array_print(mean, stdout));

    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}

int main(int argc, char **argv)
{
    const int64_t side = argc > 1 ? strtol(argv[1], NULL, 10) : 4096;
    int gpus;
    multiply("cpu", side);
    if (!gsig_gpu_count(&gpus))
        multiply("gpu", side);
}
