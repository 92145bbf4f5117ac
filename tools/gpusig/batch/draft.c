#include "batch/draft.h"
#include "util/text_stream.h"

#include <fcntl.h>
#include <inttypes.h>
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

gsig_status draft_begin(draft *d, const batch_plan *plan, const batch_task *task)
{
    d->plan = plan;
    d->task = task;
    const uint64_t hash = hash_text(HASH_START, basename(task->name));
    for (int i = 0; i < task->n_files; i++) {
        /* A name with no extension keeps its input's format, and a leading dot would give it one. */
        const char *path = task->files[i].path, *extension = name_extension(path);
        errno = ENAMETOOLONG;
        if (snprintf(d->paths[i], PATH_MAX, "%.*s%sgpusig-%016" PRIx64 "%s", (int)(basename(path) - path), path,
                     *extension ? "." : "", hash, extension) >= PATH_MAX)
            return fail_errno(path);
    }
    draft_discard(d);
    return GSIG_OK;
}

void draft_discard(const draft *d)
{
    for (int i = 0; i < d->task->n_files; i++)
        unlink(d->paths[i]);
}

/* `recent` says that it has come since the state was read. */
static gsig_status fail_exists(const batch_plan *plan, const batch_file *file, bool recent)
{
    const char *why = !plan->flags->resume ? "and neither --overwrite nor --resume was given"
                      : recent             ? "and was written after this batch began; is another at work?"
                      : file->foreign      ? "and was made from another recording; --overwrite replaces it"
                                           : "and is not as a batch left it; --overwrite replaces it";
    return gsig_fail(GSIG_ERROR_IO, "%s: the file exists, %s", file->path, why);
}

/* Sets `*old` to the file that is to be replaced, or its mode to 0 if there is none. */
static gsig_status check_place(const batch_plan *plan, const batch_file *file, struct stat *old)
{
    if (lstat(file->path, old)) {
        old->st_mode = 0;
        return errno == ENOENT ? GSIG_OK : fail_errno(file->path);
    }
    if (!S_ISREG(old->st_mode) && !S_ISLNK(old->st_mode))
        return gsig_fail(GSIG_ERROR_IO, "%s: something that is not a file has this name", file->path);
    char stamp[STAMP_SIZE];
    state_stamp(old, stamp);
    if (!plan->params->overwrite && !(file->ours && !strcmp(stamp, file->stamp)))
        return fail_exists(plan, file, strcmp(stamp, file->stamp) != 0);
    return S_ISREG(old->st_mode) && faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) ? fail_errno(file->path)
                                                                                      : GSIG_OK;
}

gsig_status draft_prepare(const draft *d)
{
    struct stat old;
    for (int i = 0; i < d->task->n_files; i++)
        TRY(check_place(d->plan, &d->task->files[i], &old));
    return strchr(d->task->name, '/') ? make_folders(d->paths[0]) : GSIG_OK;
}

/* As with -o, the old group's rights must not pass to another group. */
static void inherit_rights(const char *path, const struct stat *old)
{
    const bool same_group = !chown(path, old->st_uid, old->st_gid) || !chown(path, (uid_t)-1, old->st_gid);
    chmod(path, old->st_mode & (same_group ? 0777 : 0707));
}

/* Never replaces a file, even one that appeared a moment ago, on file systems that have either way to promise it. */
static int rename_new(const char *from, const char *to)
{
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return 0;
    if (errno != EEXIST && !link(from, to))
        return unlink(from);
    return errno == EEXIST ? -1 : rename(from, to);
}

static gsig_status take_name(const draft *d, int half, bool replace)
{
    const char *path = d->task->files[half].path;
    if (!(replace || d->plan->params->overwrite ? rename : rename_new)(d->paths[half], path))
        return GSIG_OK;
    return errno == EEXIST ? fail_exists(d->plan, &d->task->files[half], true) : fail_errno(path);
}

gsig_status draft_publish(const draft *d, batch_state *state)
{
    const batch_task *task = d->task;
    char stamps[MAX_HALVES][STAMP_SIZE];
    bool replace[MAX_HALVES] = { false };
    for (int i = 0; i < task->n_files; i++) {
        struct stat old, made;
        TRY(check_place(d->plan, &task->files[i], &old));
        replace[i] = old.st_mode;
        if (S_ISREG(old.st_mode))
            inherit_rights(d->paths[i], &old);
        if (stat(d->paths[i], &made))
            return fail_errno(task->files[i].path);
        state_stamp(&made, stamps[i]);
    }
    TRY(state_add(state, task, stamps));

    /* The half that describes a pair leaves first and arrives last, so it is never seen beside the wrong samples. */
    if (task->n_files > 1) {
        if (replace[0] && unlink(task->files[0].path))
            return fail_errno(task->files[0].path);
        TRY(take_name(d, 1, replace[1]));
    }
    return take_name(d, 0, replace[0]);
}

char *draft_reword(const draft *d, const char *message)
{
    char *text;
    size_t size;
    FILE *to = text_stream_open(&text, &size);
    if (!to)
        return NULL;
    const char *hidden = basename(d->paths[0]), *name = basename(d->task->name);
    char stem[32];
    snprintf(stem, sizeof(stem), "%.*s", (int)(name_extension(hidden) - hidden), hidden);
    for (const char *found; (found = strstr(message, stem)); message = found + strlen(stem))
        fprintf(to, "%.*s%.*s", (int)(found - message), message, (int)(name_extension(name) - name), name);
    fputs(message, to);
    return fclose(to) ? NULL : text;
}
