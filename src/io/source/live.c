#include "io/source/live.h"

#include "core/file.h"
#include "core/threads/thread.h"

#include <gpusig/output.h>

#include <sys/ioctl.h>
#include <unistd.h>

#define GRACE        0.25 /* seconds for a sender that got the same signal to flush its buffer */
#define LONG_SECONDS 10

static atomic_uint n_open, requests;

bool gsig_end_live_inputs(void)
{
    requests++;
    return n_open;
}

void live_open(live_input *live)
{
    live->open = true;
    live->opened = clock_now();
    live->requests = requests;
    n_open++;
}

static void close_backup(live_input *live, bool keep)
{
    if (!live->backup_path)
        return;
    if (!keep)
        unlink(live->backup_path);
    close(live->backup);
    free(live->backup_path);
    live->backup_path = NULL;
}

void live_close(live_input *live)
{
    if (!live->open)
        return;
    close_backup(live, live_was_cut(live) || clock_now() - live->opened > LONG_SECONDS);
    n_open--;
}

bool live_is_over(live_input *live, int fd, int64_t taken)
{
    if (live->requests == requests)
        return false;
    if (!live->deadline) {
        int waiting;
        live->last_byte = taken + (fd < 0 || ioctl(fd, FIONREAD, &waiting) ? 0 : waiting);
        live->deadline = clock_now() + GRACE;
    }
    return taken >= live->last_byte && clock_now() >= live->deadline;
}

bool live_was_cut(const live_input *live)
{
    return live->open && (live->lost || live->requests != requests);
}

void live_begin_backup(live_input *live)
{
    struct stat st;
    if (!live->output || live->backup_path || !strcmp(live->output, "-"))
        return;
    const bool exists = !stat(live->output, &st);
    if (!exists || S_ISREG(st.st_mode))
        live->backup = file_create_partial(live->output, ".input", exists ? 0600 : 0666, &live->backup_path);
}

void live_back_up(live_input *live, const void *data, size_t size)
{
    if (live->backup_path && !file_write(live->backup, -1, data, size))
        live_drop_backup(live);
}

void live_drop_backup(live_input *live)
{
    close_backup(live, false);
}
