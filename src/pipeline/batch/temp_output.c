#include "pipeline/batch/temp_output.h"
#include "util/text_stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

gsig_status make_folders(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[PATH_MAX];
        struct stat st;
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
        if (stat(folder, &st) && mkdir(folder, 0777) && errno != EEXIST)
            return fail_errno(folder);
    }
    return GSIG_OK;
}

/* `run` is the temp list's id, or NULL for the name that version 0.1.0 gave. Sets errno if the path is too long. */
static bool name_temp(char temp_path[PATH_MAX], const batch_task *task, int index, const char *run)
{
    /* A name with no extension keeps its input's format, and a leading dot would give it one. */
    const char *path = task->files[index].path, *extension = name_extension(path);
    errno = ENAMETOOLONG;
    return snprintf(temp_path, PATH_MAX, "%.*s%sgpusig-%s%s%016" PRIx64 "%s", (int)(basename(path) - path), path,
                    *extension ? "." : "", run ? run : "", run ? "-" : "", hash_text(HASH_START, basename(task->name)),
                    extension) < PATH_MAX;
}

void temp_output_discard(const temp_output *t)
{
    for (int i = 0; t->task && i < t->task->n_files; i++)
        unlink(t->paths[i]);
}

/* `recent` says that the file has appeared since the journal was read. */
static gsig_status fail_exists(const batch_plan *plan, const batch_file *file, bool recent)
{
    if (!plan->params.resume)
        return FAIL_ERRNO(GSIG_ERROR_IO, EEXIST, "%s: the file exists, and neither `overwrite` nor `resume` was given",
                          file->path);
    if (recent)
        return FAIL_ERRNO(GSIG_ERROR_IO, EEXIST,
                          "%s: the file exists, and was written after this batch began; is another batch running?",
                          file->path);
    return FAIL_ERRNO(GSIG_ERROR_IO, EEXIST, "%s: the file exists, and %s; `overwrite` replaces it", file->path,
                      file->foreign ? "was made from another recording" : "is not as a batch left it");
}

/* Sets `*old` to the file that is to be replaced, or its mode to 0 if there is none. */
static gsig_status check_destination(const batch_plan *plan, const batch_file *file, struct stat *old)
{
    if (lstat(file->path, old)) {
        old->st_mode = 0;
        return errno == ENOENT ? GSIG_OK : fail_errno(file->path);
    }
    if (!S_ISREG(old->st_mode) && !S_ISLNK(old->st_mode))
        return FAIL(GSIG_ERROR_IO, "%s: something that is not a file has this name", file->path);
    char stamp[STAMP_SIZE];
    journal_stamp(old, stamp);
    if (!plan->options.pipeline.overwrite && !(file->ours && !strcmp(stamp, file->stamp)))
        return fail_exists(plan, file, strcmp(stamp, file->stamp) != 0);
    return S_ISREG(old->st_mode) && faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) ? fail_errno(file->path)
                                                                                      : GSIG_OK;
}

gsig_status temp_output_begin(temp_output *t, const batch_journal *journal, const batch_task *task)
{
    const batch_plan *plan = t->plan = journal->plan;
    t->task = task;
    for (int i = 0; i < task->n_files; i++) {
        char path[PATH_MAX];
        struct stat old;
        if (plan->params.resume && name_temp(path, task, i, NULL))
            unlink(path);
        TRY(check_destination(plan, &task->files[i], &old));
        if (!name_temp(path, task, i, journal->temps.id))
            return fail_errno(task->files[i].path);
        TRY(temp_list_add(&journal->temps, path + strlen(plan->prefix)));
        memcpy(t->paths[i], path, strlen(path) + 1);
    }
    return strchr(task->name, '/') ? make_folders(t->paths[0]) : GSIG_OK;
}

/* The kernel stamps files by a clock that ticks every few milliseconds, so two runs' outputs could share a stamp. */
void temp_output_stamp(const temp_output *t)
{
    struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
    clock_gettime(CLOCK_REALTIME, &times[1]);
    for (int i = 0; i < t->task->n_files; i++)
        utimensat(AT_FDCWD, t->paths[i], times, 0);
}

gsig_status temp_output_flush(const temp_output *t, const dev_t *flushed)
{
    for (int i = 0; i < t->task->n_files; i++) {
        struct stat st;
        if (flushed && !stat(t->paths[i], &st) && st.st_dev == *flushed)
            continue;
        const int fd = open(t->paths[i], O_RDONLY | O_CLOEXEC);
        const gsig_status status = fd < 0 || (fsync(fd) && errno != EINVAL) ? fail_errno(t->paths[i]) : GSIG_OK;
        if (fd >= 0)
            close(fd);
        TRY(status);
    }
    return GSIG_OK;
}

/* As in gsig_output, the old group's permissions must not pass to another group. */
static void inherit_permissions(const char *path, const struct stat *old)
{
    const bool same_group = !chown(path, old->st_uid, old->st_gid) || !chown(path, (uid_t)-1, old->st_gid);
    chmod(path, old->st_mode & (same_group ? 0777 : 0707));
}

/* Renames without replacing a file, even a brand-new one, if the file system has RENAME_NOREPLACE or hard links. */
static int rename_new(const char *from, const char *to)
{
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return 0;
    if (errno != EEXIST && !link(from, to))
        return unlink(from);
    return errno == EEXIST ? -1 : rename(from, to);
}

static gsig_status take_name(const temp_output *t, int index)
{
    const char *path = t->task->files[index].path;
    if (!(t->replaces[index] || t->plan->options.pipeline.overwrite ? rename : rename_new)(t->paths[index], path))
        return GSIG_OK;
    return errno == EEXIST ? fail_exists(t->plan, &t->task->files[index], true) : fail_errno(path);
}

gsig_status temp_output_record(temp_output *t, batch_journal *journal)
{
    const batch_task *task = t->task;
    char stamps[MAX_FILES][STAMP_SIZE];
    for (int i = 0; i < task->n_files; i++) {
        struct stat old, made;
        TRY(check_destination(t->plan, &task->files[i], &old));
        t->replaces[i] = old.st_mode;
        if (S_ISREG(old.st_mode))
            inherit_permissions(t->paths[i], &old);
        if (stat(t->paths[i], &made))
            return fail_errno(task->files[i].path);
        journal_stamp(&made, stamps[i]);
    }
    return journal_add(journal, task, stamps);
}

gsig_status temp_output_publish(const temp_output *t)
{
    const batch_task *task = t->task;

    /* The metadata of a SigMF pair is removed first and renamed last, so it is never seen beside the wrong samples. */
    if (task->n_files > 1) {
        if (t->replaces[0] && unlink(task->files[0].path))
            return fail_errno(task->files[0].path);
        TRY(take_name(t, 1));
    }
    return take_name(t, 0);
}

char *temp_output_reword(const temp_output *t, const char *message)
{
    if (!*t->paths[0])
        return strdup(message);
    char *text;
    size_t size;
    FILE *to = text_stream_open(&text, &size);
    if (!to)
        return NULL;
    const char *hidden = basename(t->paths[0]), *name = basename(t->task->name);
    char stem[48];
    snprintf(stem, sizeof(stem), "%.*s", (int)(name_extension(hidden) - hidden), hidden);
    for (const char *found; (found = strstr(message, stem)); message = found + strlen(stem))
        fprintf(to, "%.*s%.*s", (int)(found - message), message, (int)(name_extension(name) - name), name);
    fputs(message, to);
    return fclose(to) ? NULL : text;
}
