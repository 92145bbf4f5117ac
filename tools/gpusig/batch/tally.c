#include "batch/tally.h"
#include "batch/state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#define REPORT_OPENING "{\"input\": "
#define SHARD_FIELD    ", \"shard\": \""
#define FILE_WEIGHT    (64 << 10) /* on the bar, each file counts for this many bytes beside its own */

static const char *const fates[FATES] = { "done", "skipped", "failed", "stopped" };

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
                return gsig_fail(GSIG_ERROR_INVALID, "--report %s is also the output of %s", path, task->input);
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
        status = gsig_fail(GSIG_ERROR_IO, "%s: the file exists, and is not a report; --overwrite replaces it", path);
    return status;
}

static bool is_of_other_shard(const batch_plan *plan, const char *line)
{
    const char *field = strstr(line, SHARD_FIELD);
    if (!field || !strchr(field, '\n'))
        return false;
    char *rest;
    return strtol(field + strlen(SHARD_FIELD), &rest, 10) != plan->shard && *rest == '/' &&
           strtol(rest + 1, NULL, 10) == plan->n_shards;
}

/* Replaces the report with the lines that the other shards of this batch wrote to it. */
static gsig_status keep_other_shards(const batch_plan *plan, const char *path, FILE *report)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    char *line = NULL, *kept = NULL;
    size_t room = 0, size = 0;
    FILE *others = open_memstream(&kept, &size);
    bool copied = others;
    while (copied && getline(&line, &room, file) > 0)
        copied = !is_of_other_shard(plan, line) || fputs(line, others) >= 0;
    copied = others && !fclose(others) && copied && kept && feof(file);
    const bool replaced =
        copied && !ftruncate(fileno(report), 0) && fwrite(kept, 1, size, report) == size && !fflush(report);
    const gsig_status status = replaced ? GSIG_OK : fail_errno(path);
    fclose(file);
    free(line);
    free(kept);
    return status;
}

/* Shards may share a report, so each changes it under a lock. A file system with no locks still gets the lines. */
static void lock_report(const tally *t, int operation)
{
    if (t->plan->n_shards > 1 && t->report && t->report != stdout)
        flock(fileno(t->report), operation);
}

/* An earlier report makes way; any other file needs --overwrite. */
static gsig_status empty_report(const batch_plan *plan, const char *path, FILE *report)
{
    const int fd = fileno(report);
    struct stat st;
    if (fstat(fd, &st))
        return fail_errno(path);
    if (!S_ISREG(st.st_mode))
        return GSIG_OK;
    TRY(check_apart(plan, path, &st));
    if (!plan->params->overwrite)
        TRY(check_is_report(path));
    if (plan->n_shards > 1 && st.st_size)
        return keep_other_shards(plan, path, report);
    return st.st_size && ftruncate(fd, 0) ? fail_errno(path) : GSIG_OK;
}

static gsig_status open_report(tally *t, const char *path)
{
    struct stat named, standard;
    const bool existed = !stat(path, &named);
    if (!strcmp(path, "-") ||
        (existed && !fstat(STDOUT_FILENO, &standard) && same_file(id_of(&named), id_of(&standard)))) {
        t->report = stdout;
        return GSIG_OK;
    }
    if (!strncmp(basename(path), STATE_NAME, strlen(STATE_NAME)))
        return gsig_fail(GSIG_ERROR_INVALID, "--report %s has the name of a batch's state", path);
    t->report = fopen(path, "ae");
    if (!t->report)
        return fail_errno(path);
    lock_report(t, LOCK_EX);
    const gsig_status status = empty_report(t->plan, path, t->report);
    lock_report(t, LOCK_UN);
    if (status && !existed)
        unlink(path);
    return status;
}

gsig_status tally_open(tally *t, const batch_plan *plan, double began)
{
    *t = (tally){ .plan = plan, .began = began, .lock = PTHREAD_MUTEX_INITIALIZER };
    int64_t count = 0;
    for (const batch_task *task = plan->tasks; task < plan->tasks + plan->n_tasks; task++) {
        if (task->mine && !state_is_current(plan, task)) {
            t->weight += weight_of(task);
            count++;
        }
    }
    t->progress = cli_progress_begin(plan->common, NULL, count, 0);
    return plan->flags->report ? open_report(t, plan->flags->report) : GSIG_OK;
}

void tally_close(tally *t)
{
    if (t->report && t->report != stdout)
        fclose(t->report);
}

static void move_bar(tally *t, outcome *o, double share)
{
    t->weight_done += (share - o->share) * weight_of(o->task);
    o->share = share;
    cli_progress_bar(&t->progress, t->weight_done / t->weight, t->counts[FATE_DONE] + t->counts[FATE_FAILED]);
}

void tally_advance(tally *t, outcome *o, double share)
{
    pthread_mutex_lock(&t->lock);
    move_bar(t, o, share);
    pthread_mutex_unlock(&t->lock);
}

static void print_figures(FILE *to, const outcome *o)
{
    fprintf(to, ", \"device\": \"%s\", \"channels\": %d, \"sample_rate\": ", o->device, o->channels);
    if (o->rate > 0)
        fprintf(to, "%.17g", o->rate);
    else
        fputs("null", to);
    fprintf(to, ", \"frames_in\": %" PRId64 ", \"frames_out\": %" PRId64 ", \"seconds\": %.6f", o->stats.frames_in,
            o->stats.frames_out, o->seconds);
}

static bool write_line(FILE *to, const outcome *o, int shard, int n_shards)
{
    cli_print_json_path(to, REPORT_OPENING, o->task->input);
    if (o->task->n_files)
        cli_print_json_path(to, ", \"output\": ", o->task->files[0].path);
    else
        fputs(", \"output\": null", to);
    cli_print_json(to, ", \"status\": ", fates[o->fate]);
    if (n_shards > 1)
        fprintf(to, SHARD_FIELD "%d/%d\"", shard, n_shards);
    if (o->fate == FATE_DONE)
        print_figures(to, o);
    if (o->fate == FATE_FAILED)
        cli_print_json(to, ", \"error\": ", o->error);
    fputs(", \"warnings\": [", to);
    for (int i = 0; i < o->n_warnings; i++)
        cli_print_json(to, i ? ", " : "", o->warnings[i]);
    fputs("]}\n", to);
    return !fflush(to);
}

bool tally_write_line(FILE *to, const outcome *o)
{
    return write_line(to, o, 1, 1);
}

/* Not every message names its file: one about the chain does not. */
static void print_message(const char *kind, const batch_task *task, const char *message)
{
    const size_t length = strlen(task->input);
    const bool named = !strncmp(message, task->input, length) && strchr(":,", message[length]);
    cli_error(CLI_FAILED, "%s%s%s%s", kind, named ? "" : task->input, named ? "" : ": ", message);
}

static void print_outcome(tally *t, const outcome *o)
{
    const bool announced = o->fate == FATE_DONE && t->report != stdout;
    if (o->n_warnings || o->fate == FATE_FAILED || (t->progress.shown && isatty(STDOUT_FILENO)))
        cli_progress_end(&t->progress);
    for (int i = 0; i < o->n_warnings; i++)
        print_message("warning: ", o->task, o->warnings[i]);
    if (o->fate == FATE_FAILED)
        print_message("", o->task, o->error);
    if (announced)
        cli_announce(t->plan->common, o->task->files[0].path);
}

static void add_stats(gsig_pipeline_stats *total, const gsig_pipeline_stats *s)
{
    total->frames_in += s->frames_in;
    total->read += s->read;
    total->upload += s->upload;
    total->compute += s->compute;
    total->download += s->download;
    total->write += s->write;
}

gsig_status tally_add(tally *t, outcome *o)
{
    pthread_mutex_lock(&t->lock);
    t->counts[o->fate]++;
    t->warned += o->n_warnings > 0;
    add_stats(&t->total, &o->stats);
    print_outcome(t, o);
    lock_report(t, LOCK_EX);
    const bool lost = t->report && !ferror(t->report) && !write_line(t->report, o, t->plan->shard, t->plan->n_shards);
    const gsig_status status = lost ? fail_errno(t->plan->flags->report) : GSIG_OK;
    lock_report(t, LOCK_UN);
    if (o->fate == FATE_DONE || o->fate == FATE_FAILED)
        move_bar(t, o, 1);
    pthread_mutex_unlock(&t->lock);
    return status;
}

static void print_count(int64_t count, const char *what)
{
    if (count)
        fprintf(stderr, ", %" PRId64 " %s", count, what);
}

static void print_summary(const tally *t)
{
    const batch_plan *plan = t->plan;
    int64_t total = 0;
    for (int fate = 0; fate < FATES; fate++)
        total += t->counts[fate];
    fprintf(stderr, "gpusig: %" PRId64 " of %" PRId64 " done", t->counts[FATE_DONE], total);
    print_count(t->counts[FATE_SKIPPED], "skipped as up to date");
    print_count(t->counts[FATE_FAILED], "failed");
    print_count(t->counts[FATE_STOPPED], "left for --resume");
    print_count(t->warned, "with warnings");
    fprintf(stderr, "; %.2f s on ", cli_now() - t->began);
    devices_print(plan, stderr);
    if (plan->n_shards > 1)
        fprintf(stderr, "; shard %d/%d of %zu inputs", plan->shard, plan->n_shards, plan->n_tasks);
    if (plan->passed_over)
        fprintf(stderr, "; %" PRId64 " skipped in folders (hidden, of no known type%s)", plan->passed_over,
                plan->flags->recursive ? "" : ", or folders without --recursive");
    fputc('\n', stderr);
}

cli_exit tally_sum_up(tally *t, int n_workers)
{
    const gsig_pipeline_stats *s = &t->total;
    cli_progress_end(&t->progress);
    if (!t->plan->common->quiet || t->counts[FATE_FAILED] || t->counts[FATE_STOPPED])
        print_summary(t);
    if (t->plan->common->stats)
        fprintf(stderr,
                "  %" PRId64
                " frames, -j %d; ms busy: read %.1f, upload %.1f, compute %.1f, download %.1f, write %.1f\n",
                s->frames_in, n_workers, 1e3 * s->read, 1e3 * s->upload, 1e3 * s->compute, 1e3 * s->download,
                1e3 * s->write);
    if (!t->counts[FATE_FAILED])
        return CLI_DONE;
    return t->counts[FATE_DONE] || t->counts[FATE_SKIPPED] ? CLI_PARTLY_FAILED : CLI_FAILED;
}
