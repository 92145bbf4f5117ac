/* gpusig filter: its flags. */
#include "filter.h"
#include "filter_plot.h"

#include <limits.h>
#include <string.h>

typedef struct arguments {
    const char *output, *type, *plot;
    int sample_type, nan;
    int64_t block;
    bool zero_phase, overwrite;
} arguments;

#define FIELD(kind, field) .type = (kind), .offset = offsetof(arguments, field)

/* In the order of their enums. */
static const char *const sample_types[] = { "auto", "s16", "s24", "s32", "f32", "f64", NULL };
static const char *const nan_policies[] = { "keep", "interp", "zero", "error", NULL };

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "An audio or .npy file, or -" },
    { .name = "type", FIELD(CLI_TEXT, type), .value = "wav|flac|npy|...",
      .help = "The output's format; default its extension, or else NPY for NPY and WAV for the rest" },
    { .name = "sample-type", FIELD(CLI_CHOICE, sample_type), .choices = sample_types,
      .help = "Default the input's, or the nearest that the output has" },
    { .name = "zero-phase", FIELD(CLI_SWITCH, zero_phase),
      .help = "Run IIR filters forward and backward: no delay, and twice the decibels" },
    { .name = "nan", FIELD(CLI_CHOICE, nan), .choices = nan_policies,
      .help = "NaN and Inf: filter across them and put them back (default), or as named" },
    { .name = "plot", FIELD(CLI_TEXT, plot), .value = "OUT.png|.svg",
      .help = "Also draw the recording before and after, in time and in frequency" },
    { .name = "block", FIELD(CLI_INT, block), .value = "FRAMES", .min = 1, .max = 1 << 24,
      .help = "Frames to take at a time; fewer give a live pipe less delay" },
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace OUT if it exists" },
};
/* clang-format on */

static cli_exit run(const cli_common *common, const void *given)
{
    const arguments *args = given;
    const char *chain = common->operands[0];
    if (!args->output)
        return cli_error(CLI_USAGE, "filter needs an output: -o FILE, or -o - for standard output");
    if (common->n_operands > 2)
        return cli_error(CLI_USAGE, "-o names one output, but there are %d inputs", common->n_operands - 1);

    filter_batch batch = {
        .common = common,
        .params = GSIG_PIPELINE_PARAMS(.chain = chain, .zero_phase = args->zero_phase, .nan = args->nan,
                                       .container = args->type, .sample_type = (gsig_sample_type)args->sample_type,
                                       .block_frames = args->block, .overwrite = args->overwrite),
        .remaining = 1,
    };
    gsig_status status = gsig_chain_check(chain);
    if (!status && args->plot)
        status = filter_plot_check(common->operands[1], args->output, args->plot);
    if (!status)
        status = filter_convert(&batch, common->operands[1], args->output);
    if (!status && args->plot)
        status = filter_plot(common, batch.ctx, &batch.params, common->operands[1], args->plot);
    const cli_exit code = cli_report(status);
    if (!code)
        cli_announce(common, args->output);
    if (!code && args->plot && strcmp(args->output, "-") != 0)
        cli_announce(common, args->plot);
    gsig_context_destroy(batch.ctx);
    return code;
}

const cli_verb verb_filter = {
    .name = "filter",
    .operands = "CHAIN IN -o OUT",
    .summary = "Run a recording through a chain of filters, which 'gpusig ops' lists",
    .examples = "  gpusig filter highpass=20,notch=50,resample=16k in.wav -o out.wav\n"
                "  gpusig filter bandpass=0.5:40:order=2 ecg.npy --rate 360 --zero-phase -o clean.npy\n"
                "  gpusig filter fir=hall.wav,gain=-6 dry.flac --sample-type s24 -o wet.flac\n"
                "  ffmpeg -i talk.mp4 -f wav - | gpusig filter lowpass=4k - -o - | aplay\n",
    .min_operands = 2,
    .max_operands = INT_MAX,
    .reads = true,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &(const arguments){ .sample_type = GSIG_SAMPLE_AUTO, .nan = GSIG_NAN_KEEP, .block = GSIG_AUTO },
    .size = sizeof(arguments),
    .run = run,
};
