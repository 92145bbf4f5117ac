/* Loading plugins: one by its path, a folder of them, or those of GPUSIG_PLUGIN_PATH. */
#include "core/error/status.h"
#include "pipeline/chain/registry.h"
#include "pipeline/plugin/plugin.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#define VARIABLE "GPUSIG_PLUGIN_PATH"

typedef struct loaded_plugin {
    struct loaded_plugin *next;
    const gsig_plugin *entry;
    plugin_class *operators;
    saved_failure result; /* returned again by later loads */
    char path[PATH_MAX];
} loaded_plugin;

/* Recursive, since an init function may look for an operator or load another plugin. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static loaded_plugin *plugins;
static _Thread_local loaded_plugin *loading;

/* Keeps the first failure. */
static void record(saved_failure *result, gsig_status status)
{
    if (status && !result->status)
        failure_save(result, status);
}

const char *plugin_being_loaded(void)
{
    return loading ? loading->path : NULL;
}

gsig_status plugin_note_registration(gsig_status status, plugin_class *added)
{
    if (!loading)
        return status;
    record(&loading->result, status);
    if (added) {
        added->next = loading->operators;
        loading->operators = added;
    }
    return status;
}

static void run_init(loaded_plugin *p)
{
    loaded_plugin *outer = loading;
    loading = p;
    record(&p->result, p->entry->init());
    loading = outer;
    if (!p->result.status && !p->operators)
        record(&p->result, FAIL(GSIG_ERROR_DATA, "it registered no operator with this copy of the library"));

    /* A failed plugin's operators may not be ready to run, and would keep their names from a corrected one. */
    for (const plugin_class *c = p->operators; c && p->result.status; c = c->next)
        registry_remove(&c->listed);
}

/* dlerror() starts with the path, which the caller's message has already. */
static gsig_status fail_to_open(const char *path)
{
    const char *why = dlerror();
    const size_t length = strlen(path);
    why += !strncmp(why, path, length) && why[length] == ':' ? length + 2 : 0;
    if (strstr(why, "undefined symbol: gsig_"))
        return FAIL(GSIG_ERROR_UNSUPPORTED, "it needs a newer gpusig than %s, or was not linked to libgpusig: %s",
                    gsig_version(), why);
    return FAIL(GSIG_ERROR_DATA, "it cannot be loaded: %s", why);
}

/* `path` is absolute, so that dlopen() searches nowhere. */
static gsig_status open_plugin(const char *path)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail_to_open(path);
    const gsig_plugin *entry = dlsym(handle, "gsig_plugin_entry");
    if (!entry)
        return FAIL(GSIG_ERROR_DATA, "it is not a gpusig plugin, since it has no GSIG_PLUGIN()");
    if (entry->abi > GSIG_PLUGIN_ABI)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "it was built for plugin ABI %d, and gpusig %s has only %d", entry->abi,
                    gsig_version(), GSIG_PLUGIN_ABI);

    loaded_plugin *p = plugins;
    while (p && p->entry != entry)
        p = p->next;
    if (!p) {
        p = calloc(1, sizeof(*p));
        if (!p)
            return fail_memory();
        p->next = plugins;
        p->entry = entry;
        snprintf(p->path, sizeof(p->path), "%s", path);
        plugins = p;
        run_init(p);
    }
    return failure_raise(&p->result);
}

static gsig_status load_file(const char *path)
{
    char absolute[PATH_MAX];
    struct stat st;
    if (!realpath(path, absolute) || stat(absolute, &st))
        return fail_errno(path);
    const gsig_status status =
        S_ISREG(st.st_mode) ? open_plugin(absolute) : FAIL(GSIG_ERROR_DATA, "it is not a regular file");
    return status ? FAIL(status, "%s: %s", path, gsig_last_error()) : GSIG_OK;
}

static int is_shared_object(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && !strcmp(extension, ".so");
}

static gsig_status load_from_folder(const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return fail_memory();
    const gsig_status status = load_file(path);
    free(path);
    return status;
}

static gsig_status load(const char *path)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_shared_object, versionsort);
    if (count < 0)
        return errno == ENOTDIR ? load_file(path) : fail_errno(path);
    gsig_status status = GSIG_OK;
    for (int i = 0; i < count; i++) {
        status = status ? status : load_from_folder(path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* An empty entry is skipped and a relative one refused, so the current folder never decides what code runs. */
static gsig_status load_list(const char *list)
{
    char *copy = strdup(list), *rest;
    if (!copy)
        return fail_memory();
    gsig_status status = GSIG_OK;
    for (const char *path = strtok_r(copy, ":", &rest); path && !status; path = strtok_r(NULL, ":", &rest))
        status = *path == '/' ? load(path) : FAIL(GSIG_ERROR_INVALID, "'%s' is not an absolute path", path);
    free(copy);
    return status;
}

static gsig_status load_environment(void)
{
    static bool begun;
    static saved_failure result;
    const char *list = begun ? NULL : secure_getenv(VARIABLE);
    begun = true;
    const gsig_status status = list ? load_list(list) : GSIG_OK;
    if (status)
        failure_save(&result, FAIL(status, VARIABLE ": %s", gsig_last_error()));
    return failure_raise(&result);
}

gsig_status gsig_plugin_load(const char *path)
{
    pthread_mutex_lock(&lock);
    const gsig_status status = path ? load(path) : load_environment();
    pthread_mutex_unlock(&lock);
    return status;
}
