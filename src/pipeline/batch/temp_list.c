#include "pipeline/batch/temp_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define LIST_NAME ".gpusig-batch-drafts."
#define ID_FORM   "XXXXXX"
#define ID_LENGTH (sizeof(ID_FORM) - 1)

/* Some network file systems keep locks to one host, so another host's list must also have been idle this long. */
#define IDLE_SECONDS 3600

/* The part of this host's lists' names that comes before the id. */
static void name_stem(char stem[NAME_MAX])
{
    struct utsname host;
    snprintf(stem, NAME_MAX, LIST_NAME "%s.", uname(&host) || strchr(host.nodename, '/') ? "" : host.nodename);
}

gsig_status temp_list_open(temp_list *list, const batch_plan *plan)
{
    char stem[NAME_MAX], *path;
    name_stem(stem);
    if (asprintf(&path, "%s%s" ID_FORM, plan->prefix, stem) < 0)
        return fail_memory();
    const int fd = mkostemp(path, O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        const gsig_status status = fail_errno(plan->params.out_dir);
        free(path);
        return status;
    }
    flock(fd, LOCK_EX);
    *list = (temp_list){ .path = path, .id = path + strlen(path) - ID_LENGTH, .fd = fd };
    return GSIG_OK;
}

void temp_list_close(temp_list *list)
{
    if (!list->path)
        return;
    unlink(list->path);
    close(list->fd);
    free(list->path);
}

gsig_status temp_list_add(const temp_list *list, const char *name)
{
    return write(list->fd, name, strlen(name) + 1) < 0 ? fail_errno(list->path) : GSIG_OK;
}

static void remove_listed(int folder, FILE *list, const char *id)
{
    char mark[sizeof("gpusig-" ID_FORM "-")], *name = NULL;
    size_t room = 0;
    snprintf(mark, sizeof(mark), "gpusig-%s-", id);
    while (getdelim(&name, &room, 0, list) > 0)
        if (strstr(basename(name), mark))
            unlinkat(folder, name, 0);
    free(name);
}

static void sweep_list(int folder, const char *name, bool this_host)
{
    const int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat st;
    const bool dead = !fstat(fd, &st) && S_ISREG(st.st_mode) &&
                      (this_host || time(NULL) - st.st_mtime > IDLE_SECONDS) && !flock(fd, LOCK_EX | LOCK_NB);
    FILE *list = dead ? fdopen(fd, "r") : NULL;
    if (!list) {
        close(fd);
        return;
    }
    remove_listed(folder, list, name + strlen(name) - ID_LENGTH);
    unlinkat(folder, name, 0);
    fclose(list);
}

void temp_list_sweep(const batch_plan *plan)
{
    char stem[NAME_MAX];
    name_stem(stem);
    DIR *folder = opendir(plan->prefix);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!strncmp(name, LIST_NAME, strlen(LIST_NAME)))
            sweep_list(dirfd(folder), name,
                       strlen(name) == strlen(stem) + ID_LENGTH && !strncmp(name, stem, strlen(stem)));
    }
    closedir(folder);
}
