/* The input is a WAV or RF64 file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scratch_write("in.wav", data, size);
    read_source(GSIG_SOURCE_PARAMS(.path = "in.wav"));
    scratch_leave();
    return 0;
}
