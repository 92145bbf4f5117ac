#include "io/archive/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

struct libarchive libarchive;

static bool loaded; /* and never unloaded */
static char why_missing[256];

static void load(void)
{
    void *handle = dlopen("libarchive.so.13", RTLD_LAZY | RTLD_LOCAL);
    loaded = handle;
#define FIND(name) loaded = loaded && (libarchive.name = dlsym(handle, "archive_" #name));
    LIBARCHIVE_FUNCTIONS(FIND)
    if (!loaded)
        snprintf(why_missing, sizeof(why_missing), "%s", dlerror());
}

gsig_status libarchive_load(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded ? GSIG_OK
                  : FAIL(GSIG_ERROR_UNSUPPORTED, "%s: archives and compression need libarchive: %s", name, why_missing);
}

const char *libarchive_error(struct archive *archive)
{
    const char *cause = libarchive.error_string(archive);
    return cause ? cause : "libarchive gives no cause";
}
