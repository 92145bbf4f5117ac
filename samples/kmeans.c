/* k-means of float64 points, (count, dimensions), from the first K as centres: by array code, and on a GPU also by a
 * kernel of its own, which reads the points once a step.
 *
 *     ./kmeans POINTS.npy K [auto|cpu|gpu]
 */
#include "sample.h"

enum { STEPS = 10 };

static void step_by_arrays(const gsig_array *points, gsig_array *centres)
{
    gsig_array *column, *distances, *nearest, *labels, *members, *sums, *counts;
    check(gsig_array_expand_dims(points, 1, &column));
    check(gsig_subtract(gsig_of(column), gsig_of(centres), NULL, &distances)); /* (count, K, dimensions) */
    check(gsig_norm(distances, 2, 2, &distances));
    check(gsig_argmin(distances, 1, &nearest));

    check(
        gsig_array_arange(gsig_array_context(points), GSIG_INT64, 0, (double)gsig_array_shape(centres)[0], 1, &labels));
    check(gsig_array_expand_dims(labels, 1, &labels));
    check(gsig_equal(gsig_of(labels), gsig_of(nearest), NULL, &members));
    check(gsig_array_expand_dims(members, 2, &members)); /* (K, count, 1) */
    check(gsig_where(members, gsig_of(points), gsig_int(0), NULL, &sums));
    check(gsig_sum(sums, 1, &sums));
    check(gsig_sum(members, 1, &counts));
    check(gsig_divide(gsig_of(sums), gsig_of(counts), centres, NULL));
}

static const char source[] =
    "template <int K, int D>\n"
    "__global__ void gather(const double (*points)[D], long long count, const double (*centres)[D],\n"
    "                       double (*totals)[D + 1]) {\n"
    "    double own[K][D + 1] = {};\n"
    "    #pragma unroll 4\n"
    "    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {\n"
    "        double least = 1e308;\n"
    "        int nearest = 0;\n"
    "        for (int k = 0; k < K; k++) {\n"
    "            double square = 0;\n"
    "            for (int d = 0; d < D; d++)\n"
    "                square += (points[i][d] - centres[k][d]) * (points[i][d] - centres[k][d]);\n"
    "            if (square < least) least = square, nearest = k;\n"
    "        }\n"
    "        for (int k = 0; k < K; k++)\n"
    "            for (int d = 0; d <= D; d++) own[k][d] += k != nearest ? 0 : d < D ? points[i][d] : 1;\n"
    "    }\n"
    "    for (int k = 0; k < K; k++)\n"
    "        for (int d = 0; d <= D; d++) {\n"
    "            for (int lane = 16; lane; lane /= 2) own[k][d] += __shfl_down_sync(~0u, own[k][d], lane);\n"
    "            if (threadIdx.x % 32 == 0) atomicAdd(&totals[k][d], own[k][d]);\n"
    "        }\n"
    "}\n";

static void step_by_kernel(const gsig_array *points, gsig_array *centres, gsig_kernel *gather)
{
    gsig_context *ctx = gsig_array_context(points);
    const int64_t *shape = gsig_array_shape(centres), blocks = 4L * gsig_context_device(ctx)->processors;
    gsig_array *totals, *sums, *counts;
    check(gsig_array_zeros(ctx, GSIG_FLOAT64, 2, (int64_t[]){ shape[0], shape[1] + 1 }, &totals));
    const gsig_operand arguments[] = { gsig_of(points), gsig_int(gsig_array_shape(points)[0]), gsig_of(centres),
                                       gsig_of(totals) };
    check(gsig_kernel_launch(gather, &GSIG_LAUNCH_PARAMS(.grid = { blocks }, .block = { 256 }), arguments, 4));
    check(gsig_array_slice(totals, 1, 0, shape[1], 1, &sums));
    check(gsig_array_slice(totals, 1, shape[1], 1, 1, &counts));
    check(gsig_divide(gsig_of(sums), gsig_of(counts), centres, NULL));
}

/* It runs twice, since the first time also fills the pool and loads the kernels. */
static void cluster(const gsig_array *points, const gsig_array *first, gsig_kernel *kernel)
{
    gsig_context *ctx = gsig_array_context(points);
    gsig_array *centres;
    double ms;
    for (int run = 0; run < 2; run++) {
        gsig_event *timer = start_timer(ctx);
        check(gsig_array_astype(first, GSIG_FLOAT64, &centres));
        for (int step = 0; step < STEPS; step++) {
            const gsig_scope scope = gsig_scope_begin(ctx);
            kernel ? step_by_kernel(points, centres, kernel) : step_by_arrays(points, centres);
            gsig_scope_end(scope, NULL, 0);
        }
        ms = stop_timer(ctx, timer);
    }
    printf("%s: %.3f ms\n", kernel ? "kernel" : "arrays", ms);
    check(gsig_array_print(centres, stdout));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        check(gsig_fail(GSIG_ERROR_INVALID, "usage: kmeans POINTS.npy K [DEVICE]"));
    gsig_context *ctx = open_device(argc > 3 ? argv[3] : "auto");
    const gsig_scope scope = gsig_scope_begin(ctx);
    const long k = strtol(argv[2], NULL, 10);

    gsig_array *points, *first;
    check(gsig_array_load(ctx, argv[1], &points));
    check(gsig_array_astype(points, GSIG_FLOAT64, &points));
    check(gsig_array_slice(points, 0, 0, k, 1, &first));
    cluster(points, first, NULL);

    if (gsig_context_device(ctx)->kind == GSIG_DEVICE_GPU) {
        char name[64];
        gsig_kernel *gather;
        snprintf(name, sizeof(name), "gather<%ld, %ld>", k, (long)gsig_array_shape(points)[1]);
        check(gsig_kernel_create(ctx, &GSIG_KERNEL_PARAMS(.source = source, .name = name), &gather));
        cluster(points, first, gather);
        gsig_kernel_destroy(gather);
    }
    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}
