/* Batches: one chain over many files, several at a time, with a journal from which a later run resumes. */
#ifndef GPUSIG_BATCH_H
#define GPUSIG_BATCH_H

#include <gpusig/file_job.h>

GSIG_BEGIN_DECLS

#define GSIG_BATCH_MAX_JOBS   128 /* each worker holds several of the usual 1024 descriptors */
#define GSIG_BATCH_MAX_SHARDS 1000000

/* One thread at a time, except for gsig_batch_cancel(). Several batches may write to one folder at once. */
typedef struct gsig_batch gsig_batch;

typedef enum gsig_batch_status {
    GSIG_BATCH_DONE,
    GSIG_BATCH_SKIPPED, /* `resume` found the output up to date */
    GSIG_BATCH_FAILED,
    GSIG_BATCH_STOPPED, /* the run ended first */
} gsig_batch_status;

/* What happened to one input. The report has these fields. */
typedef struct gsig_batch_result {
    const char *input, *output; /* `output` is NULL if the input was not found or is not a file */
    gsig_batch_status status;
    const char *error; /* NULL unless it failed */
    const char *const *warnings;
    int n_warnings;

    /* Of a file that the batch filtered; otherwise NULL and 0. */
    const char *device;
    int channels; /* of the input */
    double rate;  /* of the input, in hertz; 0 if it has none */
    int64_t frames_in, frames_out;
    double seconds;
} gsig_batch_result;

typedef struct gsig_batch_stats {
    /* Set by the plan. */
    int64_t inputs;  /* in all shards */
    int64_t ignored; /* entries of folders that are hidden, of no known type, or folders that were not entered */

    /* Set when the run begins. */
    int64_t to_run;      /* inputs of this shard that are not up to date */
    const char *devices; /* such as "cpu" or "gpu:0,gpu:1" */
    int workers;         /* 0 if the run failed before it reached the files */

    int64_t done, skipped, failed, stopped; /* inputs with each status so far */
    int64_t warned;                         /* inputs with warnings */
    double progress;                        /* from 0 to 1, by bytes */
    int64_t frames_in;
    double read, upload, compute, download, write; /* seconds that each stage was busy, over all files */
} gsig_batch_stats;

typedef struct gsig_batch_params {
    size_t struct_size;
    const char *const *inputs; /* files and folders */
    int64_t n_inputs;
    const char *files_from; /* NULL, or a list of more inputs, one a line or ended by NULs; "-" is standard input */
    bool recursive;         /* enter folders within folders, and mirror them under `out_dir` */
    const char *out_dir;    /* it is created if need be */

    /* For every file, as in gsig_file_job_params. `input` and `output` are not used, `container` also sets each
     * output's extension, and the chain's coefficient files are read once. It has no tap. */
    const gsig_pipeline_params *pipeline;
    const gsig_source_params *reading;

    const char *device;    /* "auto", "cpu", "gpu", "gpu:N", or a list of one kind such as "gpu:0,1" */
    int64_t jobs;          /* files in progress at once; GSIG_AUTO is one a core */
    int64_t shard, shards; /* do only this part of the inputs, counted from 1 */
    bool resume;           /* skip outputs that are up to date, and replace those that an earlier batch left stale */
    const char *report;    /* NULL, or a file for a line of JSON on each input; "-" is standard output */

    /* These two may be NULL. They are called on any of the batch's threads, one call at a time, and their arguments
     * last only for the call. They may call gsig_batch_cancel(). */
    void (*result)(void *user, const gsig_batch_result *result); /* once for each input of the shard */
    void (*progress)(void *user, const gsig_batch_stats *stats);

    /* In place of `pipeline` and `out_dir`, the caller's own job, with an output for each input. Workers call it at the
     * same time, taking the inputs in the order given, and it fails with gsig_fail(). It opens both paths and chooses
     * its device itself, so the batch enters no folders and keeps no journal. */
    gsig_status (*job)(void *user, const char *input, const char *output);
    const char *const *outputs;

    void *user; /* for all three functions */
} gsig_batch_params;

#define GSIG_BATCH_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_batch_params), .inputs = NULL, .n_inputs = 0, .files_from = NULL, .recursive = false,   \
    .out_dir = NULL, .pipeline = NULL, .reading = NULL, .device = "auto", .jobs = GSIG_AUTO, .shard = 1, .shards = 1,  \
    .resume = false, .report = NULL, .result = NULL, .progress = NULL, .job = NULL, .outputs = NULL, .user = NULL
#define GSIG_BATCH_PARAMS(...) ((gsig_batch_params){ GSIG_BATCH_DEFAULTS, __VA_ARGS__ })

/* Checks the params and reads the chain's coefficient files. The three params structs are copied, but the strings and
 * arrays that they point to must outlive the batch. */
GSIG_API gsig_status gsig_batch_create(const gsig_batch_params *params, gsig_batch **batch);
GSIG_API void gsig_batch_destroy(gsig_batch *batch);

/* Lists the inputs, names the outputs and, for `resume`, reads the journal. It writes nothing. Outputs that would
 * replace each other or an input fail with GSIG_ERROR_INVALID, and gsig_batch_collision() then describes the first ten,
 * from 0, with NULL past the last. */
GSIG_API gsig_status gsig_batch_plan(gsig_batch *batch);
GSIG_API const char *gsig_batch_collision(const gsig_batch *batch, int index);

/* Plans the batch if that has not been done, and runs it, once. A file that fails does not fail the run: see `failed`
 * in the stats. A full disk, a failed device or a report that cannot be written stops the run, and is the result.
 * An output's name only ever holds a whole file. */
GSIG_API gsig_status gsig_batch_run(gsig_batch *batch);

/* From any thread or a signal handler: unfinished files are dropped, and the run fails with GSIG_ERROR_CANCELLED unless
 * none was left. */
GSIG_API void gsig_batch_cancel(gsig_batch *batch);

/* Not while another thread runs the batch; `progress` gets the stats then. */
GSIG_API const gsig_batch_stats *gsig_batch_get_stats(const gsig_batch *batch);

/* ---- A batch under another scheduler, such as Dask ----
 *
 * In place of gsig_batch_run(), one process plans the batch and writes the report, and others run its tasks, one for
 * each of the stats' `inputs`. All of them see the files under the same paths. Such a batch has one shard and one
 * device, and no `job`. Text that these functions return lasts until the batch returns another. */

/* Three strings, for the scheduler to send to a worker. */
typedef struct gsig_batch_task {
    const char *input, *output;
    const char *state; /* JSON: what the plan knows of both. NULL if the input is unreadable or needs no work. */
} gsig_batch_task;

/* After gsig_batch_plan(): the `device` and `work` of gsig_context_params with which a worker should choose the device.
 * The planning process needs no GPU. */
GSIG_API gsig_status gsig_batch_wanted_device(gsig_batch *batch, const char **device, double *work);

/* With the device that was chosen, "cpu" or "gpu:N": creates `out_dir` and opens the report. */
GSIG_API gsig_status gsig_batch_begin(gsig_batch *batch, const char *device);

/* After gsig_batch_begin(). Tasks count from 0, in order of output. */
GSIG_API gsig_status gsig_batch_export_task(gsig_batch *batch, int64_t index, gsig_batch_task *task);

/* In a worker, once, on a new batch that has the planner's `pipeline`, `reading`, `out_dir` and `resume`, and the
 * chosen device. It may repeat a task that a lost worker began or finished. `gpu` is NULL, or a context on that device.
 * `*line` is the task's line of the report. The call fails only if the whole batch should stop, and `*line` may then be
 * NULL. */
GSIG_API gsig_status gsig_batch_run_task(gsig_batch *batch, const gsig_batch_task *task, gsig_context *gpu,
                                         const char **line);

/* The line for a task that no worker answered. If the task needed a worker, it failed with `error`, or was stopped if
 * that is NULL. */
GSIG_API gsig_status gsig_batch_unanswered(gsig_batch *batch, int64_t index, const char *error, const char **line);

/* Adds a line to the report, if the batch has one. */
GSIG_API gsig_status gsig_batch_report_line(gsig_batch *batch, const char *line);

GSIG_END_DECLS

#endif
