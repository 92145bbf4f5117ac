/* Filtering one file, as `gpusig filter` does: a pipeline, with the choice of a device and the warnings around it. */
#ifndef GPUSIG_FILE_JOB_H
#define GPUSIG_FILE_JOB_H

#include <gpusig/pipeline.h>

GSIG_BEGIN_DECLS

/* One thread at a time, except for gsig_file_job_cancel(). */
typedef struct gsig_file_job gsig_file_job;

typedef struct gsig_file_job_stats {
    /* Set once the input is open. */
    int64_t length; /* frames of input, or GSIG_UNKNOWN */
    int channels;
    double rate; /* of the input, in hertz; 0 if it has none */

    int64_t done;            /* progress towards `length`; with zero phase, reading and writing are half each */
    double startup, seconds; /* to start the device, and for the whole run */
} gsig_file_job_stats;

typedef struct gsig_file_job_params {
    size_t struct_size;
    const gsig_pipeline_params *pipeline; /* with an `input`, an `output` and a chain; its `progress` is not used */
    const gsig_source_params *reading;    /* how to read the input, or NULL; its `path` and `output` are not used */
    const char *device;                   /* as in gsig_context_params; "auto" chooses by the input and the chain */
    void (*progress)(void *user, const gsig_file_job_stats *stats); /* after each block, on the running thread */
    void *user;
} gsig_file_job_params;

#define GSIG_FILE_JOB_DEFAULTS                                                                                         \
    .struct_size = sizeof(gsig_file_job_params), .pipeline = NULL, .reading = NULL, .device = "auto",                  \
    .progress = NULL, .user = NULL
#define GSIG_FILE_JOB_PARAMS(...) ((gsig_file_job_params){ GSIG_FILE_JOB_DEFAULTS, __VA_ARGS__ })

/* Checks the chain's text, and opens nothing. The three params structs are copied, but the strings and other objects
 * that they point to must outlive the job. */
GSIG_API gsig_status gsig_file_job_create(const gsig_file_job_params *params, gsig_file_job **job);
GSIG_API void gsig_file_job_destroy(gsig_file_job *job);

/* Writes the output; a job runs once. `ctx` must outlive the job. If it is NULL, the job makes a context on `device`,
 * after the input, the chain and the output have been checked. */
GSIG_API gsig_status gsig_file_job_run(gsig_file_job *job, gsig_context *ctx);

/* From any thread, before or during the run: as gsig_pipeline_cancel(). */
GSIG_API void gsig_file_job_cancel(gsig_file_job *job);

/* After the run, even a failed one: the input's warnings, then those about gaps, clipping and the chain. From 0, and
 * NULL past the last. */
GSIG_API const char *gsig_file_job_warning(const gsig_file_job *job, int index);

GSIG_API const gsig_file_job_stats *gsig_file_job_get_stats(const gsig_file_job *job);

/* The job's parts, which last as long as it does. Each is NULL until the run has made it. */
GSIG_API const gsig_source *gsig_file_job_get_source(const gsig_file_job *job);
GSIG_API const gsig_pipeline *gsig_file_job_get_pipeline(const gsig_file_job *job);
GSIG_API gsig_context *gsig_file_job_get_context(const gsig_file_job *job);

/* The `work` of gsig_context_params for running `frames` of a source through `op`. It is 0 for a compressed file or a
 * pipe, since a GPU cannot speed up a decoder or another process, unless `op` needs a GPU. */
GSIG_API double gsig_source_work(const gsig_source *source, const gsig_op *op, int64_t frames);

GSIG_END_DECLS

#endif
