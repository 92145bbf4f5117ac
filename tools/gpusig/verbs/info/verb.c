/* gpusig info: what an input holds, and how each figure was decided. */
#include "cli.h"
#include "verbs/info/json.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define BLOCK_SIZE      (1 << 16) /* bytes */
#define MOST_GAP_FRAMES 1000      /* the most missing frames that are skipped to find a first value */

typedef struct info_args {
    bool json;
} info_args;

typedef struct facts {
    const char *path;
    const gsig_source *source;
    double first_value; /* of the first channel, with PCM scaled to ±1; NaN if there is none */
} facts;

static gsig_status read_first_value(gsig_source *source, gsig_block block, double *value)
{
    block.capacity = 1;
    const gsig_status status = gsig_source_read(source, &block);
    *value = block.frames ? cli_value_at(block.data, gsig_source_format(source)->dtype, 0) : NAN;
    return status;
}

/* Counts by reading, since a seek would trust the file about what it skips. A table is always read, to find its bad
 * cells. */
static gsig_status count_frames(const cli_common *common, gsig_source *source, gsig_block block, const char *label)
{
    const gsig_format *format = gsig_source_format(source);
    const gsig_source_info *info = gsig_source_describe(source);
    cli_progress progress = cli_progress_begin(common, label, format->length, format->rate);
    gsig_status status = GSIG_OK;
    bool more = !info->length_exact || strstr(info->encoding, " text");
    for (int64_t frames = 0; more && !status; frames += block.frames) {
        cli_progress_update(&progress, frames);
        status = gsig_source_read(source, &block);
        more = block.frames;
    }
    cli_progress_end(&progress);
    return status;
}

static void print_origin(const gsig_source_info *info)
{
    struct tm civil;
    char text[64];
    if (fabs(info->start_time) < 1e11 && gmtime_r(&(time_t){ (time_t)floor(info->start_time) }, &civil) &&
        strftime(text, sizeof(text), "%F %T", &civil))
        printf("  start        %s\n", text);
    if (isfinite(info->center_frequency))
        printf("  centre       %.12g Hz\n", info->center_frequency);
}

static void print_decisions(const gsig_source *source)
{
    int widths[2] = { 0 };
    const gsig_decision *d;
    for (int i = 0; (d = gsig_source_decision(source, i)); i++) {
        widths[0] = (int)fmax(widths[0], fmin((double)strlen(d->subject), 44));
        widths[1] = (int)fmax(widths[1], fmin((double)strlen(d->choice), 20));
    }
    if (gsig_source_decision(source, 0))
        putchar('\n');
    for (int i = 0; (d = gsig_source_decision(source, i)); i++)
        cli_printf(stdout, "  %-*s  %-*s  %s\n", widths[0], d->subject, widths[1], d->choice, d->reason);
}

static void print_notes(const gsig_source *source)
{
    const gsig_tag *tag;
    for (int i = 0; (tag = gsig_source_tag(source, i)); i++)
        cli_printf(stdout, "  %-12s %.200s\n", tag->key, tag->value);
    int count = 0;
    while (gsig_source_annotation(source, count))
        count++;
    const gsig_annotation *first = gsig_source_annotation(source, 0);
    if (count)
        cli_printf(stdout, "  annotations  %-14d the first is '%.60s', at %.9g s\n", count, first->text, first->onset);
}

static void print_text(const facts *f)
{
    const gsig_format *format = gsig_source_format(f->source);
    const gsig_source_info *info = gsig_source_describe(f->source);
    cli_printf(stdout, "%s\n", f->path);
    cli_printf(stdout, "  container    %s, read by %s\n", info->container, info->reader);
    cli_printf(stdout, "  encoding     %s\n", info->encoding);
    cli_printf(stdout, "  channels     %-14d from %s\n", info->channels, info->channels_from);
    if (info->has_rate)
        cli_printf(stdout, "  sample rate  %-14.12g from %s\n", format->rate, info->rate_from);
    else
        printf("  sample rate  unknown        not in the file; --rate gives it\n");
    cli_printf(stdout, "  frames       %-14" PRId64 " from %s\n", format->length, info->frames_from);
    if (info->has_rate)
        printf("  duration     %.9g s\n", (double)format->length / format->rate);
    if (format->length)
        printf("  first value  %.*g\n", info->measured && format->dtype == GSIG_FLOAT64 ? 15 : 9, f->first_value);
    print_origin(info);
    print_notes(f->source);
    print_decisions(f->source);
}

static void print_video(const char *path, gsig_transcode *job)
{
    const gsig_format *format = gsig_op_input_format(gsig_transcode_get_op(job));
    const gsig_transcode_stats *stats = gsig_transcode_get_stats(job);
    cli_printf(stdout, "%s\n", path);
    puts("  sound        none that can be read");
    printf("  video        %dx%d %s, read by FFmpeg's %s\n", format->width, format->height,
           gsig_pixels_name(format->pixels), stats->decoder);
    printf("  frame rate   %-14.6g from the header\n", format->rate);
    printf("  frames       %-14" PRId64 " from decoding\n", stats->frames);
}

static void show_progress(void *progress, const gsig_transcode_stats *stats)
{
    cli_progress_update(progress, stats->frames);
}

/* Tries a file as video after its audio has failed to open. If that fails too, the first error is reported. */
static gsig_status describe_video(const cli_common *common, const info_args *args, const char *path)
{
    char failure[2048];
    snprintf(failure, sizeof(failure), "%s", gsig_last_error());
    cli_progress progress;
    gsig_transcode *job;
    if (gsig_transcode_create(
            NULL, &GSIG_TRANSCODE_PARAMS(.input = path, .chain = "copy", .progress = show_progress, .user = &progress),
            &job))
        return gsig_fail(GSIG_ERROR_DATA, "%s", failure);

    const gsig_format *format = gsig_op_input_format(gsig_transcode_get_op(job));
    progress = cli_progress_begin(common, path, format->length, format->rate);
    gsig_context *ctx;
    gsig_status status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &ctx);
    status = status ? status : gsig_transcode_start(job, ctx);
    status = status ? status : gsig_transcode_run(job);
    cli_progress_end(&progress);
    for (int i = 0; gsig_transcode_warning(job, i); i++)
        cli_warn("%s", gsig_transcode_warning(job, i));
    if (!status && args->json)
        status = info_print_video_json(path, job);
    else if (!status)
        print_video(path, job);
    gsig_transcode_destroy(job);
    gsig_context_destroy(ctx);
    return status;
}

static bool can_be_read_again(const char *path)
{
    struct stat file;
    return strcmp(path, "-") != 0 && !stat(path, &file) && S_ISREG(file.st_mode);
}

static gsig_status describe(const cli_common *common, const info_args *args, const char *path)
{
    gsig_source *source;
    gsig_source_params params = cli_source_params(common, path);
    params.rate_optional = true;
    params.strict = common->n_operands == 1;
    params.uneven = common->regrid ? GSIG_UNEVEN_REGRID : GSIG_UNEVEN_ACCEPT;
    gsig_status status = gsig_source_open(&params, &source);
    if (status)
        return status == GSIG_ERROR_DATA && can_be_read_again(path) ? describe_video(common, args, path) : status;

    facts f = { .path = path, .source = source };
    const size_t frame_size = gsig_format_frame_size(gsig_source_format(source)),
                 capacity = BLOCK_SIZE / frame_size + 1;
    const gsig_block block = GSIG_BLOCK(.data = calloc(capacity, frame_size), .capacity = (int64_t)capacity);
    status = block.data ? read_first_value(source, block, &f.first_value) : fail_memory();
    for (int i = 1; i < MOST_GAP_FRAMES && !status && isnan(f.first_value); i++)
        status = read_first_value(source, block, &f.first_value);
    if (!status)
        status = count_frames(common, source, block, path);
    free(block.data);
    cli_warn_about(source);
    if (!status && args->json)
        status = info_print_json(path, source, f.first_value);
    else if (!status)
        print_text(&f);
    gsig_source_close(source);
    return status;
}

static cli_exit run_info(const cli_common *common, const void *arguments)
{
    cli_exit code = CLI_DONE;
    bool any_done = false;
    for (int i = 0; i < common->n_operands; i++) {
        const cli_exit one = cli_report(describe(common, arguments, common->operands[i]));
        code = one ? one : code;
        any_done |= !one;
    }
    return code && any_done ? CLI_PARTLY_FAILED : code;
}

static const cli_flag info_flags[] = {
    { .name = "json",
      .type = CLI_SWITCH,
      .offset = offsetof(info_args, json),
      .help = "Print a JSON object for each input, one a line" },
};

const cli_verb verb_info = {
    .name = "info",
    .operands = "IN... [--json]",
    .summary = "Say what a file holds: frames, channels, sample rate",
    .examples = "  gpusig info take.wav talk.m4a\n"
                "  gpusig info scope.csv --time-unit ms\n"
                "  sox in.flac -t wav - | gpusig info - --json\n",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .reads = true,
    .cpu_only = true,
    .lacks = "stats print0",
    .flags = info_flags,
    .n_flags = COUNT(info_flags),
    .defaults = &(const info_args){ 0 },
    .size = sizeof(info_args),
    .run = run_info,
};
