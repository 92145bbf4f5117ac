/* Loading the toolkit's libraries on first use. */
#include "core/cuda/cuda.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define STARVED_BYTES ((size_t)128 << 20)

/* Searches the loader's own path first, then where the toolkit was at build time, then its usual home. */
static void *open_library(const char *file)
{
    static const char *const folders[] = { "", GPUSIG_CUDA_LIBRARY_DIR "/", "/usr/local/cuda/lib64/" };
    void *handle = NULL;
    for (int i = 0; i < COUNT(folders) && !handle; i++) {
        char path[1024];
        snprintf(path, sizeof(path), "%s%s", folders[i], file);
        handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return handle;
}

/* NVIDIA's wheels give a library no run path, so it finds a file beside it only if that is loaded already. If none
 * loads, the library has its own search, and its own message. */
static void open_companions(void *handle, const char *pattern)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    DIR *listing = dlinfo(handle, RTLD_DI_ORIGIN, folder) ? NULL : opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name);
        if (!fnmatch(pattern, entry->d_name, 0))
            dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    closedir(listing);
}

static gsig_status load(cuda_library *library)
{
    void *handle = open_library(library->file);
    if (!handle)
        return FAIL(GSIG_ERROR_DEVICE,
                    "this operation needs %s, from the CUDA toolkit; install it, or add its folder to LD_LIBRARY_PATH",
                    library->file);
    for (int i = 0; i < library->n_symbols; i++) {
        void *address = dlsym(handle, library->symbols[i].name);
        if (!address) {
            dlclose(handle);
            return FAIL(GSIG_ERROR_DEVICE, "%s has no %s", library->file, library->symbols[i].name);
        }
        memcpy(library->symbols[i].pointer, &address, sizeof(address));
    }
    if (library->companion)
        open_companions(handle, library->companion);
    library->loaded = true;
    return GSIG_OK;
}

gsig_status cuda_library_load(cuda_library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const gsig_status status = library->loaded ? GSIG_OK : load(library);
    pthread_mutex_unlock(&lock);
    return status;
}

bool cuda_library_out_of_memory(void)
{
    size_t available, total;
    return !cudaMemGetInfo(&available, &total) && available < STARVED_BYTES;
}
