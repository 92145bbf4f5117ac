#include "core/file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/*
 * A signal handler walks this list, so the list has no lock, and its slots are reused but never freed. Whoever takes a
 * path out of its slot owns the path.
 */
typedef struct temp_slot {
    _Atomic(char *) path;
    struct temp_slot *next;
} temp_slot;

static _Atomic(temp_slot *) slots;

bool file_is_at(const struct stat *file, const char *path)
{
    struct stat st;
    return !(strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st)) && st.st_dev == file->st_dev &&
           st.st_ino == file->st_ino;
}

static bool write_all(int fd, int64_t offset, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t n = offset < 0 ? write(fd, data + done, size - done)
                                     : pwrite(fd, data + done, size - done, offset + (int64_t)done);
        if (n >= 0)
            done += (size_t)n;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_write(int fd, int64_t offset, const void *data, size_t size)
{
    if (offset >= 0)
        return write_all(fd, offset, data, size);

    sigset_t broken_pipe, callers;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &callers);
    const bool written = write_all(fd, offset, data, size);
    const int cause = errno;
    if (!written && cause == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    errno = cause;
    return written;
}

static const char *spool_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

gsig_status fail_spool(const char *name)
{
    return FAIL_ERRNO(GSIG_ERROR_IO, errno, "%s: it must go through a temporary file in %s: %s", name, spool_folder(),
                      strerror(errno));
}

gsig_status file_open_spool(const char *name, int *fd)
{
    temp_name temp;
    TRY(temp_name_make(&temp, spool_folder()));
    *fd = open(temp.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const gsig_status status = *fd < 0 ? fail_spool(name) : GSIG_OK;
    temp_name_release(&temp);
    return status;
}

int file_create_partial(const char *path, const char *extension, mode_t mode, char **made)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    if (!dot || dot == name)
        dot = name + strlen(name);
    for (int number = 1;; number++) {
        char count[16] = "", ending[NAME_MAX + 1], partial[PATH_MAX + NAME_MAX];
        if (number > 1)
            snprintf(count, sizeof(count), ".%d", number);
        const int room =
            NAME_MAX - snprintf(ending, sizeof(ending), "%s.partial%s", count, extension ? extension : dot);
        const int stem = MIN((int)(dot - name), MAX(room, 0));
        snprintf(partial, sizeof(partial), "%.*s%s", (int)(name - path) + stem, path, ending);

        *made = strdup(partial);
        const int fd = *made ? open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
        if (fd >= 0)
            return fd;
        const int cause = *made ? errno : ENOMEM;
        free(*made);
        *made = NULL;
        errno = cause;
        if (cause != EEXIST)
            return -1;
    }
}

static temp_slot *take_slot(const temp_name *temp)
{
    for (temp_slot *slot = slots; slot; slot = slot->next)
        if (atomic_compare_exchange_strong(&slot->path, &(char *){ NULL }, temp->path))
            return slot;

    temp_slot *slot = malloc(sizeof(*slot));
    if (!slot)
        return NULL;
    atomic_init(&slot->path, temp->path);
    slot->next = slots;
    while (!atomic_compare_exchange_weak(&slots, &slot->next, slot))
        continue;
    return slot;
}

gsig_status temp_name_make(temp_name *temp, const char *folder)
{
    static atomic_uint made;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);

    *temp = (temp_name){ 0 };
    char *path;
    if (asprintf(&path, "%s/.gpusig-%x-%x-%lx", folder, (unsigned)getpid(), made++, (unsigned long)now.tv_nsec) < 0)
        return fail_memory();
    temp->path = path;
    temp->slot = take_slot(temp);
    if (temp->slot)
        return GSIG_OK;
    free(path);
    temp->path = NULL;
    return fail_memory();
}

void temp_name_release(temp_name *temp)
{
    if (!temp->path)
        return;
    unlink(temp->path);
    if (atomic_compare_exchange_strong(&temp->slot->path, &(char *){ temp->path }, NULL))
        free(temp->path);
    temp->path = NULL;
}

void temp_names_remove_all(void)
{
    for (temp_slot *slot = slots; slot; slot = slot->next) {
        const char *path = atomic_exchange(&slot->path, NULL);
        if (path)
            unlink(path);
    }
}
