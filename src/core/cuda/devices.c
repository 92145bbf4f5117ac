/* Finding and starting the GPUs, once, and saying why there are none. */
#include "core/cuda/cuda.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIN_CAPABILITY 75

typedef struct gpu {
    gsig_device_info info;
    void *primary; /* the device's CUcontext, from its start until the process ends */
    char name[sizeof(((struct cudaDeviceProp *)0)->name)];
} gpu;

static struct {
    pthread_mutex_t lock;
    bool probed, forked;
    int count;
    gpu *gpus; /* each is filled when first asked for */
    char reason[256];
} found = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The runtime can only select a device, and has no way to name a context that is not primary. */
static struct {
    int (*get_current)(void **context);
    int (*set_current)(void *context);
    int (*get_device)(int *device, int index);
    int (*retain_primary)(void **context, int device);
} driver;

static const cuda_symbol symbols[] = { { "cuCtxGetCurrent", &driver.get_current },
                                       { "cuCtxSetCurrent", &driver.set_current },
                                       { "cuDeviceGet", &driver.get_device },
                                       { "cuDevicePrimaryCtxRetain", &driver.retain_primary } };
static cuda_library library = { .file = "libcuda.so.1", .symbols = symbols, .n_symbols = COUNT(symbols) };

static void note_fork(void)
{
    found.forked = true;
}

/* With no driver, counting fails as though the driver were old; the version tells the two apart. */
static void probe(void)
{
    int version = 0, count = 0;
    cudaDriverGetVersion(&version);
    if (!version) {
        snprintf(found.reason, sizeof(found.reason), "no NVIDIA driver is installed (libcuda.so.1 did not load)");
        return;
    }
    if (version / 1000 < CUDART_VERSION / 1000) {
        snprintf(found.reason, sizeof(found.reason),
                 "the NVIDIA driver is too old: it runs CUDA %d.%d, and gpusig needs CUDA %d (driver 580 or later)",
                 version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
        return;
    }
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorNoDevice || (!error && !count)) {
        snprintf(found.reason, sizeof(found.reason), "the NVIDIA driver finds no card%s",
                 getenv("CUDA_VISIBLE_DEVICES") ? " among CUDA_VISIBLE_DEVICES" : "");
    } else if (error || !(found.gpus = calloc((size_t)count, sizeof(gpu)))) {
        snprintf(found.reason, sizeof(found.reason), "CUDA did not start: %s",
                 cudaGetErrorString(error ? error : cudaErrorMemoryAllocation));
    } else {
        found.count = count;
        pthread_atfork(NULL, NULL, note_fork);
    }
}

gsig_status cuda_check_fork(void)
{
    return found.forked ? FAIL(GSIG_ERROR_NO_DEVICE, "no GPU: this process was forked after CUDA had started")
                        : GSIG_OK;
}

gsig_status cuda_count(int *count)
{
    *count = 0;
    TRY(cuda_check_fork());
    pthread_mutex_lock(&found.lock);
    if (!found.probed)
        probe();
    found.probed = true;
    pthread_mutex_unlock(&found.lock);
    *count = found.count;
    return *count ? GSIG_OK : FAIL(GSIG_ERROR_NO_DEVICE, "no GPU: %s", found.reason);
}

static gsig_status fill(gpu *g, int index)
{
    struct cudaDeviceProp props;
    TRY(cuda_check(cudaGetDeviceProperties(&props, index), "asking about the GPU"));
    memcpy(g->name, props.name, sizeof(g->name));
    g->info = (gsig_device_info){ .kind = GSIG_DEVICE_GPU,
                                  .index = index,
                                  .name = g->name,
                                  .memory = (int64_t)props.totalGlobalMem,
                                  .processors = props.multiProcessorCount,
                                  .capability = 10 * props.major + props.minor,
                                  .shared_memory = (int)props.sharedMemPerBlockOptin };
    return GSIG_OK;
}

gsig_status cuda_describe(int index, const gsig_device_info **info)
{
    int count;
    TRY(cuda_count(&count));
    if (index >= count)
        return FAIL(GSIG_ERROR_NO_DEVICE, "no GPU %d: the last is gpu:%d", index, count - 1);

    gpu *g = &found.gpus[index];
    pthread_mutex_lock(&found.lock);
    const gsig_status status = g->info.name ? GSIG_OK : fill(g, index);
    pthread_mutex_unlock(&found.lock);
    TRY(status);
    if (g->info.capability < MIN_CAPABILITY)
        return FAIL(GSIG_ERROR_NO_DEVICE, "gpu:%d, %s, has compute capability %.1f; gpusig needs %.1f or later", index,
                    g->name, g->info.capability / 10.0, MIN_CAPABILITY / 10.0);
    *info = &g->info;
    return GSIG_OK;
}

static gsig_status retain_primary(gpu *g, int index)
{
    int device;
    if (driver.get_device(&device, index) || driver.retain_primary(&g->primary, device))
        return FAIL(GSIG_ERROR_DEVICE, "the CUDA driver gives no primary context for gpu:%d", index);
    return GSIG_OK;
}

gsig_status cuda_start(int index)
{
    TRY(cuda_check_fork());
    TRY(cuda_library_load(&library));
    TRY(cuda_check(cudaInitDevice(index, 0, 0), "starting the GPU"));
    gpu *g = &found.gpus[index];
    pthread_mutex_lock(&found.lock);
    const gsig_status status = g->primary ? GSIG_OK : retain_primary(g, index);
    pthread_mutex_unlock(&found.lock);
    return status;
}

void *cuda_primary_context(int index)
{
    return found.gpus[index].primary;
}

/* The driver calls fail only after a fork or at exit, when the call that they surround fails too. */
void *cuda_swap_context(void *context)
{
    void *previous = NULL;
    driver.get_current(&previous);
    if (previous != context)
        driver.set_current(context);
    return previous;
}
