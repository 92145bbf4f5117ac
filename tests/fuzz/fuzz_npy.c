/* The input is an NPY file, which is read as a signal and as an array. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gsig_context *ctx;
    REQUIRE(ctx || !gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &ctx));

    scratch_write("in.npy", data, size);
    read_source(GSIG_SOURCE_PARAMS(.path = "in.npy"));
    gsig_array *array;
    const gsig_status status = gsig_array_load(ctx, "in.npy", &array);
    REQUIRE(status ? !array : !!array);
    gsig_array_destroy(array);
    scratch_leave();
    return 0;
}
