/* Opening and writing outputs. A file is written with no name where the file system allows that, so that not even
 * SIGKILL leaves a partial file behind, and elsewhere under a hidden name. The result of a live input cannot be made
 * again, so it is written under a visible name that outlasts any failure. */
#include "core/file.h"
#include "io/sigmf/files.h"
#include "io/sink/output_state.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS  40 /* as the kernel follows */
#define FLUSH_STEP ((int64_t)1 << 20)

static gsig_status check_unread(const gsig_output *o, const struct stat *file)
{
    if (S_ISCHR(file->st_mode) || S_ISSOCK(file->st_mode))
        return GSIG_OK; /* a terminal, a socket or /dev/null can be both input and output */
    if (o->input && file_is_at(file, o->input))
        return FAIL(GSIG_ERROR_IO, "%s: the output is the same file as the input", o->name);
    if (o->input && sigmf_includes(o->input, file))
        return FAIL(GSIG_ERROR_IO, "%s: the output is the same file as the input's other SigMF file", o->name);
    const processing *done = output_processing(o);
    for (int i = 0; i < done->n_files; i++)
        if (file_is_at(file, done->files[i]))
            return FAIL(GSIG_ERROR_IO, "%s: the output is the same file as one that the chain reads", o->name);
    return GSIG_OK;
}

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", *name == '/' ? "" : folder, name) < PATH_MAX;
}

/* Follows links, even to a file that is not there yet, since it is the file that is replaced and not the link. Finds no
 * target for /dev/stdout and the like, which stand for open descriptors. Sets errno if it fails. */
static bool find_target(gsig_output *o)
{
    char path[PATH_MAX], text[PATH_MAX];
    if (!join(path, ".", o->name))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char *slash = strrchr(path, '/');
        *slash = 0;
        struct statfs fs;
        if (!realpath(path, o->folder) && !(slash == path && realpath("/", o->folder)))
            return false;
        if (!statfs(o->folder, &fs) && fs.f_type == PROC_SUPER_MAGIC) {
            o->target[0] = 0;
            return true;
        }
        if (!join(o->target, o->folder, slash + 1))
            return false;
        const ssize_t length = readlink(o->target, text, sizeof(text) - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT;
        text[length] = 0;
        if (!join(path, o->folder, text))
            return false;
    }
    errno = ELOOP;
    return false;
}

static gsig_status open_direct(gsig_output *o, bool standard, const struct stat *st)
{
    o->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open(o->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (o->fd < 0)
        return fail_errno(o->name);
    /* A descriptor opened again by name starts at offset 0, and would overwrite what was already written. */
    const int whence = !standard && S_ISREG(st->st_mode) ? SEEK_END : SEEK_CUR;
    o->origin = fcntl(o->fd, F_GETFL) & O_APPEND ? -1 : lseek(o->fd, 0, whence);
    return GSIG_OK;
}

static gsig_status open_temporary(gsig_output *o, mode_t mode)
{
    if (o->live) {
        o->fd = file_create_partial(o->target, NULL, mode, &o->partial);
        return o->fd < 0 ? fail_errno(o->name) : GSIG_OK;
    }
    o->fd = open(o->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (o->fd >= 0) {
        snprintf(o->fd_path, sizeof(o->fd_path), "/proc/self/fd/%d", o->fd);
        if (!access(o->fd_path, F_OK))
            return GSIG_OK;
        close(o->fd);
        o->fd = -1;
    }
    TRY(temp_name_make(&o->temp, o->folder));
    o->fd = open(o->temp.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return o->fd < 0 ? fail_errno(o->name) : GSIG_OK;
}

static gsig_status open_replacement(gsig_output *o, const struct stat *old)
{
    if (!o->overwrite)
        return fail_exists(o);
    if (faccessat(AT_FDCWD, o->target, W_OK, AT_EACCESS))
        return fail_errno(o->name);
    TRY(open_temporary(o, 0600));
    o->replaces = true;

    /* The old group's rights must not pass to another group. Some file systems have neither owners nor modes. */
    const bool same_group = !fchown(o->fd, old->st_uid, old->st_gid) || !fchown(o->fd, (uid_t)-1, old->st_gid);
    fchmod(o->fd, old->st_mode & (same_group ? 0777 : 0707));
    return GSIG_OK;
}

static gsig_status open_output(gsig_output *o, const gsig_output_params *params)
{
    if (!params->path || !*params->path)
        return FAIL(GSIG_ERROR_INVALID, "the output has no name");
    const bool standard = !strcmp(params->path, "-");
    o->name = strdup(standard ? "standard output" : params->path);
    o->input = params->input ? strdup(params->input) : NULL;
    if (!o->name || !o->input != !params->input)
        return fail_memory();

    struct stat st;
    const bool exists = !(standard ? fstat(STDOUT_FILENO, &st) : stat(o->name, &st));
    if (!exists && (standard || errno != ENOENT))
        return fail_errno(o->name);
    if (exists)
        TRY(check_unread(o, &st));
    if (!standard && (!exists || S_ISREG(st.st_mode)) && !find_target(o))
        return fail_errno(o->name);

    if (!exists)
        return o->target[0] ? open_temporary(o, 0666)
                            : FAIL_ERRNO(GSIG_ERROR_IO, ENOENT, "%s: %s", o->name, strerror(ENOENT));
    return o->target[0] ? open_replacement(o, &st) : open_direct(o, standard, &st);
}

/* Takes over `done`. */
static gsig_status create(const gsig_output_params *params, processing done, const gsig_output *principal,
                          live_input *live, gsig_output **output)
{
    gsig_output *o = *output = calloc(1, sizeof(*o));
    if (!o) {
        processing_free(&done);
        return fail_memory();
    }
    o->fd = o->pipe = -1;
    o->overwrite = params->overwrite;
    o->processing = done;
    o->principal = principal;
    o->live = live && live->open ? live : NULL;
    const gsig_status status = open_output(o, params);
    if (status) {
        gsig_output_close(o);
        *output = NULL;
    }
    return status;
}

gsig_status output_open(const gsig_output_params *params, processing *done, live_input *live, gsig_output **output)
{
    const processing taken = done ? *done : (processing){ 0 };
    if (done)
        *done = (processing){ 0 };
    return create(params, taken, NULL, live, output);
}

gsig_status output_open_companion(gsig_output *o, const char *path, gsig_output **companion)
{
    gsig_output_close(o->companion);
    TRY(create(&GSIG_OUTPUT_PARAMS(.path = path, .overwrite = o->overwrite, .input = o->input), (processing){ 0 }, o,
               o->live, &o->companion));
    if (o->target[0] && !strcmp(o->target, o->companion->target))
        return FAIL(GSIG_ERROR_IO, "%s: this is the same file as %s", o->name, path);
    *companion = o->companion;
    return GSIG_OK;
}

/* A file is flushed to the disk before it replaces another. This hint starts the flush as the file grows, which leaves
 * little to wait for at the commit. */
static void flush_early(const gsig_output *o, int64_t new_size)
{
    const int64_t begin = o->size / FLUSH_STEP * FLUSH_STEP, end = new_size / FLUSH_STEP * FLUSH_STEP;
    if (o->replaces && end > begin)
        sync_file_range(o->fd, begin, end - begin, SYNC_FILE_RANGE_WRITE);
}

gsig_status output_write_at(gsig_output *o, int64_t offset, const void *data, size_t size)
{
    TRY(check_open(o));
    o->failed = !file_write(o->fd, o->origin < 0 ? -1 : o->origin + offset, data, size);
    if (o->failed)
        return o->pipe < 0 ? fail_errno(o->name) : fail_spool(o->name);
    flush_early(o, offset + (int64_t)size);
    o->size = MAX(o->size, offset + (int64_t)size);
    return GSIG_OK;
}

gsig_status gsig_output_write(gsig_output *output, const void *data, size_t size)
{
    return output_write_at(output, output->size, data, size);
}

gsig_status output_make_seekable(gsig_output *o)
{
    if (output_is_seekable(o))
        return GSIG_OK;
    int spool;
    TRY(file_open_spool(o->name, &spool));
    o->pipe = o->fd;
    o->fd = spool;
    o->origin = o->size = 0;
    return GSIG_OK;
}

const char *output_name(const gsig_output *output)
{
    return output->name;
}

const processing *output_processing(const gsig_output *output)
{
    return &(output->principal ? output->principal : output)->processing;
}

bool output_is_partial(const gsig_output *output)
{
    return output->partial;
}

gsig_status output_restart_partial(gsig_output *output)
{
    output->size = 0;
    return ftruncate(output->fd, 0) ? fail_errno(output->name) : GSIG_OK;
}

bool output_is_terminal(const gsig_output *output)
{
    return isatty(output->fd);
}

bool output_is_seekable(const gsig_output *output)
{
    return output->origin >= 0;
}

int64_t output_size(const gsig_output *output)
{
    return output->size;
}
