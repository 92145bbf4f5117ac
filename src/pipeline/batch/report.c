#include "pipeline/batch/report.h"
#include "core/file.h"
#include "pipeline/batch/journal.h"
#include "util/json_text.h"
#include "util/text_stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/file.h>
#include <unistd.h>

#define REPORT_OPENING "{\"input\": "
#define SHARD_FIELD    ", \"shard\": \""
#define FILE_WEIGHT    (64 << 10) /* for progress, each file counts as this many bytes more than its size */

static double weight_of(const batch_task *task)
{
    return (double)task->size + FILE_WEIGHT;
}

static gsig_status check_apart(const batch_plan *plan, const char *path, const struct stat *report)
{
    struct stat st;
    for (const batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++)
        for (const batch_file *file = task->files; file < task->files + task->n_files; file++)
            if (!strcmp(basename(file->path), basename(path)) && !stat(file->path, &st) &&
                same_file(id_of(&st), id_of(report)))
                return FAIL(GSIG_ERROR_INVALID, "`report=%s` is also the output of %s", path, task->input);
    return GSIG_OK;
}

static gsig_status check_is_report(const char *path)
{
    char opening[sizeof(REPORT_OPENING)] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    const size_t size = fread(opening, 1, strlen(REPORT_OPENING), file);
    gsig_status status = ferror(file) ? fail_errno(path) : GSIG_OK;
    fclose(file);
    if (!status && memcmp(opening, REPORT_OPENING, size) != 0)
        status = FAIL_ERRNO(GSIG_ERROR_IO, EEXIST, "%s: the file exists, and is not a report; `overwrite` replaces it",
                            path);
    return status;
}

static bool is_of_other_shard(const batch_plan *plan, const char *line)
{
    const char *field = strstr(line, SHARD_FIELD);
    if (!field || !strchr(field, '\n'))
        return false;
    char *rest;
    return strtol(field + strlen(SHARD_FIELD), &rest, 10) != plan->params.shard && *rest == '/' &&
           strtol(rest + 1, NULL, 10) == plan->params.shards;
}

/* Replaces the report with the lines that the other shards of this batch wrote to it. */
static gsig_status keep_other_shards(const batch_plan *plan, const char *path, int fd)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    char *line = NULL, *kept = NULL;
    size_t room = 0, size = 0;
    FILE *others = text_stream_open(&kept, &size);
    bool copied = others;
    while (copied && getline(&line, &room, file) > 0)
        copied = !is_of_other_shard(plan, line) || fputs(line, others) >= 0;
    copied = others && !fclose(others) && copied && feof(file);
    const bool replaced = copied && !ftruncate(fd, 0) && file_write(fd, -1, kept, size);
    const gsig_status status = replaced ? GSIG_OK : fail_errno(path);
    fclose(file);
    free(line);
    free(kept);
    return status;
}

/* Shards may share a report, so each changes it under a lock. A file system with no locks still gets the lines. */
static void lock_report(const batch_report *r, int operation)
{
    if (r->plan->params.shards > 1 && r->owns_fd)
        flock(r->fd, operation);
}

/* An earlier report is replaced; any other file needs `overwrite`. */
static gsig_status empty_report(const batch_plan *plan, const char *path, int fd)
{
    struct stat st;
    if (fstat(fd, &st))
        return fail_errno(path);
    if (!S_ISREG(st.st_mode))
        return GSIG_OK;
    TRY(check_apart(plan, path, &st));
    if (!plan->options.pipeline.overwrite)
        TRY(check_is_report(path));
    if (plan->params.shards > 1 && st.st_size)
        return keep_other_shards(plan, path, fd);
    return st.st_size && ftruncate(fd, 0) ? fail_errno(path) : GSIG_OK;
}

static gsig_status open_file(batch_report *r, const char *path)
{
    struct stat named, standard;
    const bool existed = !stat(path, &named);
    if (!strcmp(path, "-") ||
        (existed && !fstat(STDOUT_FILENO, &standard) && same_file(id_of(&named), id_of(&standard)))) {
        r->fd = STDOUT_FILENO;
        return GSIG_OK;
    }
    if (!strncmp(basename(path), JOURNAL_NAME, strlen(JOURNAL_NAME)))
        return FAIL(GSIG_ERROR_INVALID, "`report=%s` has the name of a batch's journal", path);
    r->fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (r->fd < 0)
        return fail_errno(path);
    r->owns_fd = true;
    lock_report(r, LOCK_EX);
    const gsig_status status = empty_report(r->plan, path, r->fd);
    lock_report(r, LOCK_UN);
    if (status && !existed)
        unlink(path);
    return status;
}

void report_init(batch_report *r, const batch_plan *plan)
{
    *r =
        (batch_report){ .plan = plan, .fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .stats.devices = plan->device_list };
}

gsig_status report_open(batch_report *r)
{
    const batch_plan *plan = r->plan;
    for (const batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++) {
        if (task->in_shard && !journal_is_current(plan, task)) {
            r->weight += weight_of(task);
            r->stats.to_run++;
        }
    }
    return plan->params.report ? open_file(r, plan->params.report) : GSIG_OK;
}

void report_free(batch_report *r)
{
    if (r->owns_fd)
        close(r->fd);
    pthread_mutex_destroy(&r->lock);
}

/* The set functions below return false if memory ran out. */
static bool set(json_t *object, const char *key, json_t *value)
{
    return !json_object_set_new(object, key, value);
}

static bool set_figures(json_t *line, const gsig_batch_result *result)
{
    const double rate = result->rate;
    const bool whole = rate == floor(rate) && rate < 0x1p53;
    return set(line, "device", json_string(result->device)) && set(line, "channels", json_integer(result->channels)) &&
           set(line, "sample_rate",
               rate <= 0 ? json_null()
               : whole   ? json_integer((json_int_t)rate)
                         : json_real(rate)) &&
           set(line, "frames_in", json_integer(result->frames_in)) &&
           set(line, "frames_out", json_integer(result->frames_out)) &&
           set(line, "seconds", json_real(result->seconds));
}

static bool set_warnings(json_t *line, const gsig_batch_result *result)
{
    json_t *warnings = json_array();
    bool ok = set(line, "warnings", warnings);
    for (int i = 0; ok && i < result->n_warnings; i++)
        ok = !json_array_append_new(warnings, json_text(result->warnings[i]));
    return ok;
}

gsig_status report_format(const batch_plan *plan, const gsig_batch_result *result, char **text)
{
    static const char *const statuses[] = { "done", "skipped", "failed", "stopped" };
    char shard[48];
    snprintf(shard, sizeof(shard), "%" PRId64 "/%" PRId64, plan->params.shard, plan->params.shards);
    json_t *line = json_object();
    const bool ok = line && set(line, "input", json_path(result->input)) &&
                    set(line, "output", result->output ? json_path(result->output) : json_null()) &&
                    set(line, "status", json_string(statuses[result->status])) &&
                    (plan->params.shards == 1 || set(line, "shard", json_string(shard))) &&
                    (!result->device || set_figures(line, result)) &&
                    (!result->error || set(line, "error", json_text(result->error))) && set_warnings(line, result);
    *text = ok ? json_line(line) : NULL;
    json_decref(line);
    return *text ? GSIG_OK : fail_memory();
}

gsig_status report_write(batch_report *r, const char *line)
{
    if (r->fd < 0 || r->broken)
        return GSIG_OK;
    lock_report(r, LOCK_EX);
    r->broken = !file_write(r->fd, -1, line, strlen(line));
    const gsig_status status = r->broken ? fail_errno(r->plan->params.report) : GSIG_OK;
    lock_report(r, LOCK_UN);
    return status;
}

static void advance(batch_report *r, const batch_task *task, double share)
{
    const gsig_batch_params *params = &r->plan->params;
    r->weight_done += share * weight_of(task);
    r->stats.progress = r->weight > 0 ? fmin(r->weight_done / r->weight, 1) : 0;
    if (params->progress)
        params->progress(params->user, &r->stats);
}

void report_advance(batch_report *r, const batch_task *task, double share)
{
    pthread_mutex_lock(&r->lock);
    advance(r, task, share);
    pthread_mutex_unlock(&r->lock);
}

static void count(gsig_batch_stats *total, const gsig_batch_result *result, const gsig_pipeline_stats *stats)
{
    int64_t *const counts[] = { &total->done, &total->skipped, &total->failed, &total->stopped };
    ++*counts[result->status];
    total->warned += result->n_warnings > 0;
    total->frames_in += stats->frames_in;
    total->read += stats->read;
    total->upload += stats->upload;
    total->compute += stats->compute;
    total->download += stats->download;
    total->write += stats->write;
}

gsig_status report_add(batch_report *r, const batch_task *task, const gsig_batch_result *result,
                       const gsig_pipeline_stats *stats, double share)
{
    const gsig_batch_params *params = &r->plan->params;
    pthread_mutex_lock(&r->lock);
    count(&r->stats, result, stats);
    if (params->result)
        params->result(params->user, result);
    if (result->status == GSIG_BATCH_DONE || result->status == GSIG_BATCH_FAILED)
        advance(r, task, share);
    char *line = NULL;
    gsig_status status = r->fd < 0 ? GSIG_OK : report_format(r->plan, result, &line);
    if (line)
        status = report_write(r, line);
    pthread_mutex_unlock(&r->lock);
    free(line);
    return status;
}
