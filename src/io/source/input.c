#include "io/source/input.h"

#include "core/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_KEPT    (16 << 20) /* bytes; FFmpeg looks at 5 MB to find a file's streams */
#define BUFFER_SIZE (1 << 16)
#define POLL_MS     100 /* how often an idle pipe asks live_is_over() */

gsig_status input_open_name(input *in, const char *name)
{
    *in = (input){ .name = strdup(name), .size = GSIG_UNKNOWN, .fd = -1, .wake = -1 };
    return in->name ? GSIG_OK : fail_memory();
}

gsig_status input_open_url(input *in, const char *url)
{
    TRY(input_open_name(in, url));
    live_open(&in->live);
    return GSIG_OK;
}

gsig_status input_open(input *in, const char *path)
{
    const bool standard = !strcmp(path, "-");
    TRY(input_open_name(in, standard ? "standard input" : path));
    in->standard = standard;

    struct stat st;
    in->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (in->fd < 0 || fstat(in->fd, &st))
        return fail_errno(in->name);
    if (S_ISDIR(st.st_mode))
        return FAIL_ERRNO(GSIG_ERROR_IO, EISDIR, "%s: this is a directory", in->name);
    if (S_ISREG(st.st_mode)) {
        in->origin = lseek(in->fd, 0, SEEK_CUR);
        in->size = MAX(st.st_size - in->origin, 0);
        return in->origin < 0 ? fail_errno(in->name) : GSIG_OK;
    }
    if (isatty(in->fd))
        return FAIL(GSIG_ERROR_IO, "%s: this is a terminal, not a file or a pipe", in->name);

    live_open(&in->live);
    fcntl(in->fd, F_SETPIPE_SZ, 1 << 20); /* a larger pipe means fewer context switches, where it is allowed */
    in->keeping = true;
    in->wake = eventfd(0, EFD_CLOEXEC);
    return in->wake < 0 ? fail_errno(in->name) : GSIG_OK;
}

void input_close(input *in)
{
    if (in->fd >= 0)
        close(in->fd);
    if (in->wake >= 0)
        close(in->wake);
    live_close(&in->live);
    free(in->head);
    free(in->name);
}

void input_interrupt(input *in)
{
    in->interrupted = true;
    if (in->wake >= 0)
        eventfd_write(in->wake, 1);
}

gsig_status input_check(const input *in)
{
    return in->interrupted ? FAIL(GSIG_ERROR_CANCELLED, "%s: reading was interrupted", in->name) : GSIG_OK;
}

void input_settle(input *in)
{
    in->keeping = false;
}

static void keep(input *in, const void *data, size_t size)
{
    uint8_t *head = in->kept + size <= MAX_KEPT ? realloc(in->head, in->kept + size) : NULL;
    in->keeping = head;
    if (!head)
        return;
    memcpy(head + in->kept, data, size);
    in->head = head;
    in->kept += size;
}

/* Waits for the pipe's next bytes. */
static gsig_status take(input *in, void *data, size_t size, size_t *got)
{
    *got = 0;
    while (!*got && !in->ended) {
        in->ended = live_is_over(&in->live, in->fd, in->taken);
        struct pollfd fds[] = { { .fd = in->fd, .events = POLLIN }, { .fd = in->wake, .events = POLLIN } };
        const int ready = in->ended ? 0 : poll(fds, COUNT(fds), POLL_MS);
        TRY(input_check(in));
        if (!ready)
            continue;
        const ssize_t n = ready < 0 ? -1 : read(in->fd, data, size);
        if (n < 0 && errno != EINTR && errno != EAGAIN)
            return fail_errno(in->name);
        in->ended = !n;
        *got = (size_t)MAX(n, 0);
    }
    in->taken += (int64_t)*got;
    live_back_up(&in->live, data, *got);
    if (in->keeping && *got)
        keep(in, data, *got);
    return GSIG_OK;
}

static gsig_status take_until(input *in, int64_t position)
{
    char buffer[BUFFER_SIZE];
    for (size_t got; in->taken < position && !in->ended;)
        TRY(take(in, buffer, (size_t)MIN(position - in->taken, BUFFER_SIZE), &got));
    return GSIG_OK;
}

static gsig_status read_pipe(input *in, void *data, size_t size, size_t *got)
{
    if (in->position < (int64_t)in->kept) {
        *got = MIN(size, in->kept - (size_t)in->position);
        memcpy(data, in->head + in->position, *got);
        return GSIG_OK;
    }
    if (in->position < in->taken)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: this input cannot be read from a pipe; save it to a file", in->name);
    if (in->position > in->taken)
        TRY(take_until(in, in->position));
    return take(in, data, size, got);
}

static gsig_status read_file(input *in, void *data, size_t size, size_t *got)
{
    ssize_t n = 0;
    while (in->position < in->size && (n = pread(in->fd, data, size, in->origin + in->position)) < 0)
        if (errno != EINTR)
            return fail_errno(in->name);
    *got = (size_t)n;
    return GSIG_OK;
}

gsig_status input_read_some(input *in, void *data, size_t size, size_t *got)
{
    *got = 0;
    TRY(input_check(in));
    if (size)
        TRY(input_is_pipe(in) ? read_pipe(in, data, size, got) : read_file(in, data, size, got));
    in->position += (int64_t)*got;
    return GSIG_OK;
}

gsig_status input_read(input *in, void *data, size_t size, size_t *got)
{
    *got = 0;
    for (size_t n = 1; n && *got < size; *got += n)
        TRY(input_read_some(in, (char *)data + *got, size - *got, &n));
    return GSIG_OK;
}

gsig_status input_peek(input *in, int64_t offset, void *data, size_t size)
{
    const int64_t position = in->position;
    size_t got;
    memset(data, 0, size);
    in->position = offset;
    const gsig_status status = input_read(in, data, size, &got);
    in->position = position;
    return status;
}

gsig_status input_read_at(const input *in, int64_t offset, void *data, size_t size, size_t *got)
{
    *got = 0;
    TRY(input_check(in));
    input view = { .name = in->name, .size = in->size, .position = offset, .fd = in->fd, .origin = in->origin };
    return input_read(&view, data, (size_t)MIN((int64_t)size, MAX(in->size - offset, 0)), got);
}

int64_t input_seek(input *in, int64_t offset, int whence)
{
    const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? in->position : in->size;
    if (base < 0 || offset < -base || offset > INT64_MAX - base)
        return -1;
    in->position = base + offset;
    return in->position;
}

gsig_status input_drain(input *in)
{
    if (input_is_pipe(in))
        TRY(take_until(in, INT64_MAX));
    in->position = input_is_pipe(in) ? in->taken : in->size;
    return GSIG_OK;
}

void input_begin_backup(input *in)
{
    if (!input_is_pipe(in) || in->taken != (int64_t)in->kept)
        return;
    live_begin_backup(&in->live);
    live_back_up(&in->live, in->head, in->kept);
}

void input_replace(input *in, int fd, int64_t size)
{
    close(in->fd);
    in->fd = fd;
    in->size = size;
    in->origin = in->position = 0;
}

static gsig_status copy_to_spool(const input *in, read_function *read, void *from, int spool, int64_t *size)
{
    char buffer[BUFFER_SIZE];
    for (size_t got = 1; got; *size += (int64_t)got) {
        TRY(read(from, buffer, sizeof(buffer), &got));
        if (!file_write(spool, *size, buffer, got))
            return fail_spool(in->name);
    }
    return GSIG_OK;
}

gsig_status input_replace_by(input *in, read_function *read, void *from)
{
    int spool;
    int64_t size = 0;
    TRY(file_open_spool(in->name, &spool));
    const gsig_status status = copy_to_spool(in, read, from, spool, &size);
    input_replace(in, spool, size);
    return status;
}

static gsig_status read_some(void *in, void *data, size_t size, size_t *got)
{
    return input_read_some(in, data, size, got);
}

gsig_status input_spool(input *in)
{
    if (!input_is_pipe(in))
        return GSIG_OK;
    input_settle(in);
    input_begin_backup(in);
    in->position = 0;
    return input_replace_by(in, read_some, in);
}
