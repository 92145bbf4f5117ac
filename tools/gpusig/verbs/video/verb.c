/* gpusig video. Every possible check runs before a device starts. */
#include "verbs/video/video.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define USUAL_BUDGET 5e-3
#define PIPE_SECONDS 60 /* the assumed duration of a video of unknown length */

typedef struct arguments {
    const char *output, *type, *codec, *audio, *ca_file;
    int decoder;
    int64_t stream, threads, depth;
    double quality, budget, timeout;
    bool realtime, allow_network, overwrite;
} arguments;

typedef struct job {
    const cli_common *common;
    const arguments *args;
    const char *name; /* of the input, in messages */
    gsig_transcode *transcode;
    gsig_context *ctx;
    cli_progress progress;
    latencies latencies;
    int warned;
} job;

#define FIELD(kind, field) .type = (kind), .offset = offsetof(arguments, field)

static const char *const decoders[] = { "software", "nvdec", NULL }; /* in the order of their enum */

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "A video file, - for standard output, or null to only measure" },
    { .name = "type", FIELD(CLI_TEXT, type), .value = "mp4|mkv|y4m|...",
      .help = "The output's container; default its extension, or else Y4M" },
    { .name = "codec", FIELD(CLI_TEXT, codec), .value = "NAME",
      .help = "A codec such as hevc, or an FFmpeg encoder; default by the container" },
    { .name = "quality", FIELD(CLI_REAL, quality), .value = "CRF", .min = 0, .max = 255,
      .help = "On the encoder's own scale: less is better and larger" },
    { .name = "audio", FIELD(CLI_TEXT, audio), .value = "CHAIN",
      .help = "Filter the sound and encode it again, instead of copying it" },
    { .name = "stream", FIELD(CLI_INT, stream), .value = "INDEX", .min = 0, .max = 65535,
      .help = "The video stream, as ffprobe numbers them; default the one that ffmpeg chooses" },
    { .name = "decoder", FIELD(CLI_CHOICE, decoder), .choices = decoders,
      .help = "With nvdec, frames are decoded on the GPU and stay there" },
    { .name = "threads", FIELD(CLI_INT, threads), .value = "N", .min = 1, .max = 128,
      .help = "Of the software decoder" },
    { .name = "depth", FIELD(CLI_INT, depth), .value = "FRAMES", .min = 1, .max = 16,
      .help = "Frames on the device at once; default 3 on a GPU, and 1 gives the least delay" },
    { .name = "realtime", FIELD(CLI_SWITCH, realtime),
      .help = "Take one frame at a time, when its timestamp is due, and count those over the budget" },
    { .name = "budget", FIELD(CLI_TIME, budget), .value = "TIME", .min = 1e-6, .max = 3600,
      .help = "For each frame under --realtime; default 5ms" },
    { .name = "allow-network", FIELD(CLI_SWITCH, allow_network),
      .help = "Let IN be a URL" },
    { .name = "ca-file", FIELD(CLI_TEXT, ca_file), .value = "FILE",
      .help = "Trust these certificates (PEM) for a URL, in place of the system's" },
    { .name = "timeout", FIELD(CLI_TIME, timeout), .value = "TIME", .min = 0.1, .max = 86400,
      .help = "End the recording when a URL is silent for this long; default 30 s" },
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace OUT if it exists" },
};
/* clang-format on */

static void print_new_warnings(job *j)
{
    for (const char *text; (text = gsig_transcode_warning(j->transcode, j->warned)); j->warned++) {
        cli_progress_end(&j->progress);
        cli_warn("%s", text);
    }
}

static void after_frame(void *user, const gsig_transcode_stats *stats)
{
    job *j = user;
    latencies_add(&j->latencies, stats->latest);
    print_new_warnings(j);
    cli_progress_update(&j->progress, stats->frames);
}

/* A time budget applies to each frame, however few there are, so --realtime takes a GPU if there is one. */
static gsig_status start(job *j)
{
    const gsig_op *op = gsig_transcode_get_op(j->transcode);
    const gsig_format *in = gsig_op_input_format(op);
    const int64_t frames = in->length != GSIG_UNKNOWN ? in->length : (int64_t)(PIPE_SECONDS * in->rate);
    const bool needs_gpu = j->args->decoder == GSIG_DECODER_NVDEC && !strcmp(j->common->device, "auto");
    const gsig_status status =
        gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = needs_gpu ? "gpu" : j->common->device,
                                                 .work = j->args->realtime ? GSIG_UNKNOWN : gsig_op_work(op, frames)),
                            &j->ctx);
    return status ? status : gsig_transcode_start(j->transcode, j->ctx);
}

static void report_budget(const job *j)
{
    const latencies *l = &j->latencies;
    if (l->over)
        cli_warn("%s: %" PRId64 " of %" PRId64 " frames over the budget of %g ms", j->name, l->over, l->count,
                 1e3 * l->budget);
    else if (!j->common->quiet)
        fprintf(stderr, "%s: 0 of %" PRId64 " frames over the budget of %g ms\n", j->name, l->count, 1e3 * l->budget);
}

static gsig_status convert(job *j, const gsig_transcode_params *params)
{
    const double began = cli_now();
    gsig_status status = gsig_transcode_create(NULL, params, &j->transcode);
    if (status)
        return status;
    const double opened = cli_now();
    status = start(j);
    const double startup = cli_now() - opened;

    const gsig_format *in = gsig_op_input_format(gsig_transcode_get_op(j->transcode));
    j->progress = cli_progress_begin(j->common, basename(j->name), in->length, in->rate);
    if (!status)
        status = gsig_transcode_run(j->transcode);
    cli_progress_end(&j->progress);
    print_new_warnings(j);
    if (!status && j->common->stats)
        video_print_stats(j->name, j->transcode, &j->latencies, j->ctx, cli_now() - began, startup);
    if (!status && params->realtime)
        report_budget(j);
    return status;
}

static cli_exit run(const cli_common *common, const void *given)
{
    const arguments *args = given;
    const char *input = common->operands[1];
    if (!args->output)
        return cli_error(CLI_USAGE, "video needs an output: -o FILE, -o - for standard output, or -o null");
    if (args->budget != GSIG_AUTO && !args->realtime)
        return cli_error(CLI_USAGE, "--budget needs --realtime");

    job j = { .common = common,
              .args = args,
              .name = strcmp(input, "-") ? input : "standard input",
              .latencies.budget = args->budget == GSIG_AUTO ? USUAL_BUDGET : args->budget };
    const gsig_transcode_params params =
        GSIG_TRANSCODE_PARAMS(.input = input, .chain = common->operands[0], .audio_chain = args->audio,
                              .output = strcmp(args->output, "null") ? args->output : NULL, .container = args->type,
                              .codec = args->codec, .quality = args->quality, .stream = args->stream,
                              .threads = args->threads, .depth = args->depth, .progress = after_frame, .user = &j,
                              .decoder = (gsig_decoder)args->decoder, .overwrite = args->overwrite,
                              .allow_network = args->allow_network, .realtime = args->realtime, .timed = common->stats,
                              .ca_file = args->ca_file, .timeout = args->timeout);
    cli_drain_on_signal();
    const cli_exit code = cli_report(convert(&j, &params));
    if (!code && params.output)
        cli_announce(common, params.output);
    gsig_transcode_destroy(j.transcode);
    gsig_context_destroy(j.ctx);
    return code;
}

const cli_verb verb_video = {
    .name = "video",
    .images = true,
    .lacks = "rate", /* video keeps its input's timestamps */
    .operands = "CHAIN IN -o OUT",
    .summary = "Run a video's frames through a chain of filters, which 'gpusig ops' lists",
    .examples = "  gpusig video median=3,blur=2,sharpen=0.8 in.mp4 -o out.mp4\n"
                "  gpusig video denoise,scale=1280x720 talk.mkv --audio highpass=80 --codec hevc -o small.mkv\n"
                "  gpusig video blur=2 4k.mp4 --decoder nvdec -o null --realtime --stats\n"
                "  ffmpeg -i in.avi -f yuv4mpegpipe - | gpusig video sobel - -o - | ffplay -\n",
    .min_operands = 2,
    .max_operands = 2,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &(const arguments){ .stream = GSIG_AUTO,
                                    .threads = GSIG_AUTO,
                                    .depth = GSIG_AUTO,
                                    .quality = GSIG_AUTO,
                                    .budget = GSIG_AUTO,
                                    .timeout = GSIG_AUTO },
    .size = sizeof(arguments),
    .run = run,
};
