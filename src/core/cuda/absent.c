/* Stands for the CUDA backend in a build without it. */
#include "core/backend.h"

static gsig_status count(int *devices)
{
    *devices = 0;
    return FAIL(GSIG_ERROR_NO_DEVICE,
                "no GPU: this gpusig was built without CUDA; build it with CUDA 13's nvcc on PATH");
}

static gsig_status describe(int index, const gsig_device_info **info)
{
    *info = NULL;
    return count(&index);
}

const backend backend_cuda = { .count = count, .describe = describe };
