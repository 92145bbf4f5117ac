/*
 * A file job: one input through a chain into one output. Everything that can be checked is checked before a device
 * starts.
 */
#include "pipeline/file/file_job.h"

#include "core/threads/thread.h"
#include "io/warnings.h"
#include "pipeline/chain/coefficient_files.h"
#include "pipeline/chain/parse.h"
#include "pipeline/stream/warnings.h"

#include <math.h>

struct gsig_file_job {
    gsig_file_job_params params;
    file_options options;
    const char *name;                    /* of the input, in messages */
    gsig_parsed_chain *own_chain;        /* NULL if it is the caller's */
    gsig_coefficients *own_coefficients; /* NULL if they are the caller's */
    gsig_source *source;
    gsig_context *ctx, *own_ctx;
    gsig_file_job_stats stats;
    warning_list warnings; /* other than the source's */
    bool ran;

    pthread_mutex_t lock; /* held to change `pipeline` and `cancelled`, and to read them from another thread */
    gsig_pipeline *pipeline;
    bool cancelled;
};

gsig_status file_options_import(file_options *options, const gsig_pipeline_params *pipeline,
                                const gsig_source_params *reading)
{
    *options = (file_options){ GSIG_PIPELINE_PARAMS(), GSIG_SOURCE_PARAMS() };
    TRY(params_import(&options->pipeline, pipeline, "gsig_pipeline_params"));
    TRY(params_import(&options->reading, reading, "gsig_source_params"));
    if (!options->pipeline.chain == !options->pipeline.parsed_chain || options->pipeline.source ||
        options->pipeline.op || options->pipeline.sink)
        return FAIL(
            GSIG_ERROR_INVALID,
            "filtering files needs a pipeline with either `chain` or `parsed_chain`, and no source, op or sink");
    if (options->pipeline.nan == GSIG_AUTO)
        options->pipeline.nan = GSIG_NAN_KEEP;
    options->reading.rate_optional = true;
    return GSIG_OK;
}

gsig_status gsig_file_job_create(const gsig_file_job_params *given, gsig_file_job **job)
{
    gsig_file_job_params params = GSIG_FILE_JOB_PARAMS();
    file_options options;
    *job = NULL;
    TRY(params_import(&params, given, "gsig_file_job_params"));
    TRY(file_options_import(&options, params.pipeline, params.reading));
    const char *input = options.pipeline.input;
    if (!input || !options.pipeline.output)
        return FAIL(GSIG_ERROR_INVALID, "a file job needs a pipeline with an input and an output");
    gsig_parsed_chain *own_chain;
    TRY(chain_parse_unless_given(options.pipeline.chain, &options.pipeline.parsed_chain, &own_chain));
    options.pipeline.chain = NULL;

    gsig_file_job *j = malloc(sizeof(*j));
    if (!j) {
        gsig_parsed_chain_destroy(own_chain);
        return fail_memory();
    }
    *j = (gsig_file_job){ .params = params,
                          .options = options,
                          .own_chain = own_chain,
                          .name = strcmp(input, "-") ? input : "standard input",
                          .stats.length = GSIG_UNKNOWN,
                          .lock = PTHREAD_MUTEX_INITIALIZER };
    *job = j;
    return GSIG_OK;
}

void gsig_file_job_destroy(gsig_file_job *j)
{
    if (!j)
        return;
    gsig_pipeline_destroy(j->pipeline);
    gsig_source_close(j->source);
    gsig_context_destroy(j->own_ctx);
    gsig_coefficients_destroy(j->own_coefficients);
    gsig_parsed_chain_destroy(j->own_chain);
    warnings_free(&j->warnings);
    pthread_mutex_destroy(&j->lock);
    free(j);
}

double gsig_source_work(const gsig_source *source, const gsig_op *op, int64_t frames)
{
    const bool fast = gsig_source_describe(source)->uncompressed && gsig_source_format(source)->length != GSIG_UNKNOWN;
    const double work = gsig_op_work(op, frames);
    return fast || isinf(work) ? work : 0;
}

/* Reads the coefficients once, since the chain is planned for each part of the input and their file may be a pipe. */
static gsig_status read_coefficients(gsig_file_job *j)
{
    gsig_pipeline_params *params = &j->options.pipeline;
    if (params->coefficients)
        return GSIG_OK;
    TRY(coefficients_read(params->parsed_chain, &j->own_coefficients));
    params->coefficients = j->own_coefficients;
    return GSIG_OK;
}

static gsig_status open_input(gsig_file_job *j)
{
    j->options.reading.path = j->options.pipeline.input;
    j->options.reading.output = j->options.pipeline.output;
    TRY(gsig_source_open(&j->options.reading, &j->source));
    const gsig_format *format = gsig_source_format(j->source);
    j->stats.channels = format->channels;
    j->stats.rate = gsig_source_describe(j->source)->has_rate ? format->rate : 0;
    return GSIG_OK;
}

/* Zero phase reads everything before it writes, so reading and writing are each half of the job. */
static void pass_progress(void *user, const gsig_pipeline_stats *stats)
{
    gsig_file_job *j = user;
    const gsig_op *op = gsig_pipeline_get_op(j->pipeline);
    const double written = (double)stats->frames_out * gsig_op_input_format(op)->rate / gsig_op_output_format(op)->rate;
    j->stats.done = j->options.pipeline.zero_phase ? (stats->frames_in + (int64_t)written) / 2 : stats->frames_in;
    if (j->params.progress)
        j->params.progress(j->params.user, &j->stats);
}

static gsig_status create_pipeline(gsig_file_job *j)
{
    gsig_pipeline_params params = j->options.pipeline;
    params.input = NULL;
    params.source = j->source;
    params.progress = pass_progress;
    params.user = j;
    gsig_pipeline *pipeline;
    TRY(gsig_pipeline_create(NULL, &params, &pipeline));
    j->stats.length = gsig_source_format(j->source)->length;

    pthread_mutex_lock(&j->lock);
    j->pipeline = pipeline;
    const bool cancelled = j->cancelled;
    pthread_mutex_unlock(&j->lock);
    return cancelled ? FAIL(GSIG_ERROR_CANCELLED, "cancelled") : GSIG_OK;
}

static gsig_status start_device(gsig_file_job *j, gsig_context *ctx)
{
    const double began = clock_now();
    if (!ctx) {
        const double work = gsig_source_work(j->source, gsig_pipeline_get_op(j->pipeline), j->stats.length);
        TRY(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = j->params.device, .work = work), &j->own_ctx));
    }
    j->ctx = ctx ? ctx : j->own_ctx;
    TRY(gsig_pipeline_start(j->pipeline, j->ctx));
    j->stats.startup = clock_now() - began;
    return GSIG_OK;
}

static void warn_of_gaps(gsig_file_job *j, const gsig_gaps_info *gaps)
{
    const bool forced = gaps->nan == GSIG_NAN_INTERP && j->options.pipeline.nan == GSIG_NAN_KEEP;
    const bool spectra = gsig_op_output_format(gsig_pipeline_get_op(j->pipeline))->media == GSIG_MEDIA_SPECTRA;
    const char *reason = spectra ? ", since the chain would spread it" : ", since the output cannot hold NaN";
    char text[MESSAGE_SIZE];
    warnings_add(&j->warnings, "%s%s", gaps_warning(text, j->name, gaps, j->stats.rate), forced ? reason : "");
}

static void warn_of_clipping(gsig_file_job *j, int64_t clipped)
{
    const gsig_pipeline_params *params = &j->options.pipeline;
    const char *name = strcmp(params->output, "-") ? params->output : "standard output";
    const char *advice = params->range_low < params->range_high
                             ? " to the given range"
                             : "; add gain=-DB to the chain, or write floating point with `sample_type=f32`";
    char text[MESSAGE_SIZE];
    warnings_add(&j->warnings, "%s", clipping_warning(text, name, clipped, SPELL(advice)));
}

static void warn_of_result(gsig_file_job *j)
{
    const gsig_pipeline_params *params = &j->options.pipeline;
    const gsig_pipeline_stats *stats = gsig_pipeline_get_stats(j->pipeline);
    if (stats->gaps && stats->gaps->count)
        warn_of_gaps(j, stats->gaps);
    if (stats->clipped)
        warn_of_clipping(j, stats->clipped);
    if (stats->frames_in && !stats->frames_out)
        warnings_add(&j->warnings, "%s: it is too short for the chain, so the output is empty", j->name);
    if (params->zero_phase && !isinf(gsig_op_latency(gsig_pipeline_get_op(j->pipeline))))
        warnings_add(&j->warnings,
                     "`zero_phase` changes only IIR filters other than deemphasis, and the chain has none");
}

gsig_status gsig_file_job_run(gsig_file_job *j, gsig_context *ctx)
{
    if (j->ran)
        return FAIL(GSIG_ERROR_INVALID, "a file job runs only once");
    j->ran = true;
    const double began = clock_now();
    TRY(read_coefficients(j));
    TRY(open_input(j));
    TRY(create_pipeline(j));
    TRY(start_device(j, ctx));
    TRY(gsig_pipeline_run(j->pipeline));
    warn_of_result(j);
    j->stats.seconds = clock_now() - began;
    return GSIG_OK;
}

void gsig_file_job_cancel(gsig_file_job *j)
{
    pthread_mutex_lock(&j->lock);
    j->cancelled = true;
    if (j->pipeline)
        gsig_pipeline_cancel(j->pipeline);
    pthread_mutex_unlock(&j->lock);
}

const char *gsig_file_job_warning(const gsig_file_job *j, int index)
{
    int of_source = 0;
    while (j->source && gsig_source_warning(j->source, of_source))
        of_source++;
    return index >= 0 && index < of_source ? gsig_source_warning(j->source, index)
                                           : warnings_at((warning_list *)&j->warnings, index - of_source);
}

const gsig_file_job_stats *gsig_file_job_get_stats(const gsig_file_job *j)
{
    return &j->stats;
}

const gsig_source *gsig_file_job_get_source(const gsig_file_job *j)
{
    return j->source;
}

const gsig_pipeline *gsig_file_job_get_pipeline(const gsig_file_job *j)
{
    return j->pipeline;
}

gsig_context *gsig_file_job_get_context(const gsig_file_job *j)
{
    return j->ctx;
}
