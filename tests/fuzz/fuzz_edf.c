/* The input is an EDF or BDF file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scratch_write("in.edf", data, size);
    read_source(GSIG_SOURCE_PARAMS(.path = "in.edf"));
    scratch_leave();
    return 0;
}
