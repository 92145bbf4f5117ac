/* The input is a miniSEED file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scratch_write("in.mseed", data, size);
    read_source(GSIG_SOURCE_PARAMS(.path = "in.mseed"));
    scratch_leave();
    return 0;
}
