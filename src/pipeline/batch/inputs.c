/* A batch's tasks, from files, folders and lists of either. */
#include "pipeline/batch/plan.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char bom[] = "\xef\xbb\xbf";

gsig_status inputs_guard(batch_plan *plan, const char *path, const struct stat *st)
{
    guarded_file *guarded = grow(plan->guarded, (int64_t)plan->n_guarded, sizeof(*guarded));
    if (!guarded)
        return fail_memory();
    plan->guarded = guarded;
    guarded[plan->n_guarded] = (guarded_file){ id_of(st), strdup(path) };
    return guarded[plan->n_guarded++].path ? GSIG_OK : fail_memory();
}

batch_task *inputs_add_task(batch_plan *plan, const char *input)
{
    batch_task *tasks = grow(plan->tasks, (int64_t)plan->n_tasks, sizeof(*tasks));
    if (!tasks)
        return NULL;
    plan->tasks = tasks;
    batch_task *task = &tasks[plan->n_tasks++];
    *task = (batch_task){ .input = strdup(input), .input_hash = HASH_START };
    task->name = task->input;
    return task->input ? task : NULL;
}

static gsig_status add_problem(batch_plan *plan, const char *input, const char *problem)
{
    batch_task *task = inputs_add_task(plan, input);
    if (!task)
        return fail_memory();
    task->problem = strdup(problem);
    return task->problem ? GSIG_OK : fail_memory();
}

/* The hash has the ctime as well as the mtime, since a program can restore the mtime. */
static gsig_status add_input_file(batch_plan *plan, batch_task *task, const char *path, const struct stat *st)
{
    char text[128];
    snprintf(text, sizeof(text), "%jd %jd.%09ld %jd.%09ld %ju\n", (intmax_t)st->st_size, (intmax_t)st->st_mtim.tv_sec,
             st->st_mtim.tv_nsec, (intmax_t)st->st_ctim.tv_sec, st->st_ctim.tv_nsec, (uintmax_t)st->st_ino);
    task->input_hash = hash_text(task->input_hash, text);
    task->size += st->st_size;
    return inputs_guard(plan, path, st);
}

/* SigMF's metadata may name any file of its folder as the samples. Bad JSON and a lack of permission are left
 * for the reader. Any other failure ends the batch, which could not keep its outputs off samples that it cannot name.
 */
static gsig_status take_dataset(batch_plan *plan, batch_task *task, const char *meta)
{
    FILE *file = fopen(meta, "re");
    if (!file)
        return errno == EACCES ? GSIG_OK : fail_errno(meta);
    char start[sizeof(bom)] = "";
    const bool has_bom = fgets(start, sizeof(start), file) && !strcmp(start, bom);
    const bool placed = !ferror(file) && (has_bom || !fseek(file, 0, SEEK_SET));
    json_error_t error;
    json_t *root = placed ? json_loadf(file, 0, &error) : NULL;
    gsig_status status = !placed || ferror(file) ? fail_errno(meta) : GSIG_OK;
    if (!status && !root && json_error_code(&error) == json_error_out_of_memory)
        status = fail_memory();
    fclose(file);
    const char *name = json_string_value(json_object_get(json_object_get(root, "global"), "core:dataset"));
    char path[2 * PATH_MAX] = "";
    if (name)
        snprintf(path, sizeof(path), "%.*s%s", (int)(basename(meta) - meta), meta, name);
    json_decref(root);
    struct stat st;
    return status || stat(path, &st) ? status : add_input_file(plan, task, path, &st);
}

static gsig_status add_recording(batch_plan *plan, const char *path, const char *other, const char *relative)
{
    struct stat st;
    if (stat(path, &st))
        return add_problem(plan, path, strerror(errno));
    if (!S_ISREG(st.st_mode))
        return add_problem(plan, path, "a batch reads only files and folders; filter a pipe or a device by itself");
    batch_task *task = inputs_add_task(plan, path);
    if (!task)
        return fail_memory();
    task->id = id_of(&st);
    TRY(add_input_file(plan, task, path, &st));
    char real[PATH_MAX];
    task->path_hash = hash_text(HASH_START, realpath(path, real) ? real : path);
    if (other && !stat(other, &st))
        TRY(add_input_file(plan, task, other, &st));
    if (other)
        TRY(take_dataset(plan, task, path));
    return name_output(plan, relative, task);
}

/* Either file of a SigMF pair gives the same task. */
static gsig_status add_file(batch_plan *plan, const char *path, const char *relative)
{
    if (plan->options.reading.format)
        return add_recording(plan, path, NULL, relative);
    char *paths[MAX_FILES];
    gsig_status status = name_files(path, paths);
    status = status ? status : add_recording(plan, paths[0], paths[1], relative);
    free(paths[0]);
    free(paths[1]);
    return status;
}

/* How many folders lie between `folder` and the out-dir, which may not be there yet; -1 if it is outside `folder`. */
static int out_dir_depth(const batch_plan *plan, const struct stat *folder)
{
    char path[PATH_MAX], real[PATH_MAX];
    snprintf(path, sizeof(path), "%s%s", *plan->prefix == '/' ? "/." : "./", plan->prefix);
    int depth = 0;
    for (char *slash; !realpath(path, real); *slash = 0) {
        slash = strrchr(path, '/');
        if (!slash)
            return -1;
        depth += slash[1] != 0;
    }
    for (;; depth++) {
        struct stat st;
        if (!stat(*real ? real : "/", &st) && same_file(id_of(&st), id_of(folder)))
            return depth;
        char *slash = strrchr(real, '/');
        if (!slash)
            return -1;
        *slash = 0;
    }
}

static gsig_status walk(batch_plan *plan, const char *folder, size_t root);

/* `root` is the length of the part of `path` that was given. Links to folders are not followed, as they can loop. */
static gsig_status add_entry(batch_plan *plan, const char *path, size_t root) /* NOLINT(misc-no-recursion) */
{
    struct stat st;
    const bool hidden = *basename(path) == '.';
    if (!hidden && plan->params.recursive && !lstat(path, &st) && S_ISDIR(st.st_mode))
        return walk(plan, path, root);
    const bool wanted = plan->options.reading.format ? !name_has_header(path) : name_is_recording(path);
    if (!hidden && wanted && (stat(path, &st) || S_ISREG(st.st_mode)))
        return add_file(plan, path, path + root);
    plan->ignored++;
    return GSIG_OK;
}

static const char *separator(const char *folder)
{
    return folder[strlen(folder) - 1] == '/' ? "" : "/";
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The depth is bounded by the length of a path. */
static gsig_status walk(batch_plan *plan, const char *folder, size_t root) /* NOLINT(misc-no-recursion) */
{
    struct dirent **entries;
    const int count = faccessat(AT_FDCWD, folder, X_OK, AT_EACCESS) ? -1 : scandir(folder, &entries, is_entry, NULL);
    if (count < 0)
        return add_problem(plan, folder, strerror(errno));
    gsig_status status = GSIG_OK;
    for (int i = 0; i < count; i++) {
        char *path = NULL;
        if (!status && asprintf(&path, "%s%s%s", folder, separator(folder), entries[i]->d_name) < 0) {
            status = fail_memory();
        } else if (!status) {
            status = add_entry(plan, path, root);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

static gsig_status add_input(batch_plan *plan, const char *path)
{
    struct stat st;
    if (!strcmp(path, "-"))
        return FAIL(GSIG_ERROR_INVALID, "a batch cannot name standard input's output; filter it by itself, or give a "
                                        "list of files as `files_from=-`");
    if (stat(path, &st) || !S_ISDIR(st.st_mode))
        return add_file(plan, path, basename(path));
    const int depth = out_dir_depth(plan, &st);
    if (depth == 0 || (depth > 0 && plan->params.recursive))
        return FAIL(GSIG_ERROR_INVALID, "`out_dir=%s` is %sthe input folder %s, so its outputs would be inputs too",
                    plan->params.out_dir, depth ? "inside " : "", path);
    return walk(plan, path, strlen(path) + strlen(separator(path)));
}

static gsig_status add_lines(batch_plan *plan, char *text)
{
    text += strncmp(text, bom, strlen(bom)) != 0 ? 0 : strlen(bom);
    for (char *rest, *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        TRY(add_input(plan, line));
    return GSIG_OK;
}

/* A list with no NUL is read in one piece, and split into lines. */
static gsig_status read_list(batch_plan *plan, FILE *list, const char *name)
{
    struct stat st;
    gsig_status status = fstat(fileno(list), &st) ? fail_errno(name) : inputs_guard(plan, name, &st);
    char *text = NULL;
    size_t room = 0;
    bool first = true;
    for (ssize_t size; !status && (size = getdelim(&text, &room, 0, list)) > 0 && !ferror(list); first = false) {
        if (first && text[size - 1])
            status = add_lines(plan, text);
        else if (*text)
            status = add_input(plan, text);
    }
    if (!status && !feof(list))
        status = fail_errno(name);
    free(text);
    return status;
}

/* A task for the caller's own job, which opens both paths itself. */
static gsig_status add_pair(batch_plan *plan, const char *input, const char *output)
{
    batch_task *task = inputs_add_task(plan, input);
    if (!task)
        return fail_memory();
    task->name = task->files[0].path = strdup(output);
    task->n_files = 1;
    return task->name ? GSIG_OK : fail_memory();
}

gsig_status inputs_gather(batch_plan *plan)
{
    const gsig_batch_params *p = &plan->params;
    for (int64_t i = 0; i < p->n_inputs; i++)
        TRY(p->job ? add_pair(plan, p->inputs[i], p->outputs[i]) : add_input(plan, p->inputs[i]));
    const char *name = p->files_from;
    if (!name)
        return GSIG_OK;
    if (!strcmp(name, "-"))
        return read_list(plan, stdin, "standard input");
    FILE *list = fopen(name, "re");
    if (!list)
        return fail_errno(name);
    const gsig_status status = read_list(plan, list, name);
    fclose(list);
    return status;
}

void inputs_free_task(batch_task *task)
{
    free(task->input);
    free(task->problem);
    for (int i = 0; i < MAX_FILES; i++)
        free(task->files[i].path);
}

void inputs_free(batch_plan *plan)
{
    for (size_t i = 0; i < plan->n_tasks; i++)
        inputs_free_task(&plan->tasks[i]);
    for (size_t i = 0; i < plan->n_guarded; i++)
        free(plan->guarded[i].path);
    free(plan->tasks);
    free(plan->guarded);
}
