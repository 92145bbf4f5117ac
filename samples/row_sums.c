/* numpy.arange(6, dtype="float32").reshape(2, 3).sum(axis=1)
 *
 *     ./row_sums [auto|cpu|gpu]
 */
#include "sample.h"

int main(int argc, char **argv)
{
    gsig_context *ctx = open_device(argc > 1 ? argv[1] : "auto");
    const gsig_scope scope = gsig_scope_begin(ctx);

    gsig_array *x, *sums;
    check(gsig_array_arange(ctx, GSIG_FLOAT32, 0, 6, 1, &x));
    check(gsig_array_reshape(x, 2, (int64_t[]){ 2, 3 }, &x));
    check(gsig_sum(x, 1, &sums));
    check(gsig_array_print(x, stdout));
    check(gsig_array_print(sums, stdout));

    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}
