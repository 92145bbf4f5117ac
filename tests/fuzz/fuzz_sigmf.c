/* The input is a SigMF archive, or if it starts as JSON does, the metadata, a NUL and the samples. */
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && *data == '{') {
        char *meta = take_text(&data, &size);
        scratch_write("in.sigmf-meta", meta, strlen(meta));
        scratch_write("in.sigmf-data", data, size);
        read_source(GSIG_SOURCE_PARAMS(.path = size % 2 ? "in.sigmf-data" : "in.sigmf-meta"));
        free(meta);
    } else {
        scratch_write("in.sigmf", data, size);
        read_source(GSIG_SOURCE_PARAMS(.path = "in.sigmf"));
    }
    scratch_leave();
    return 0;
}
