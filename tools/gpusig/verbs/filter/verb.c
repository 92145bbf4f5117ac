/* gpusig filter: its flags, and the choice between one recording and a batch. */
#include "verbs/filter/filter.h"

#include <limits.h>
#include <math.h>
#include <sys/stat.h>

#define FIELD(kind, field) .type = (kind), .offset = offsetof(filter_arguments, field)

/* In the order of their enums. */
static const char *const sample_types[] = { "auto", "s16", "s24", "s32", "f32", "f64", NULL };
static const char *const nan_policies[] = { "keep", "interp", "zero", "error", NULL };

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "The output of one input, or -" },
    { .name = "out-dir", FIELD(CLI_TEXT, out_dir), .value = "DIR",
      .help = "Run a batch: each input's output goes here, under the input's name" },
    { .name = "type", FIELD(CLI_TEXT, type), .value = "wav|csv|npy|...",
      .help = "The output's format; default its extension, or else the nearest to the input's" },
    { .name = "sample-type", FIELD(CLI_CHOICE, sample_type), .choices = sample_types,
      .help = "Default the input's, or the nearest that the output has" },
    { .name = "range", FIELD(CLI_TEXT, range), .value = "LOW:HIGH",
      .help = "The values that EDF's or BDF's integers span; default each signal's own" },
    { .name = "zero-phase", FIELD(CLI_SWITCH, zero_phase),
      .help = "Run IIR filters forward and backward: no delay, and twice the decibels" },
    { .name = "nan", FIELD(CLI_CHOICE, nan), .choices = nan_policies,
      .help = "NaN and Inf: filter across them and put them back (default), or as named" },
    { .name = "plot", FIELD(CLI_TEXT, plot), .value = "OUT.png|.svg",
      .help = "Also draw the recording before and after, in time and in frequency" },
    { .name = "block", FIELD(CLI_INT, block), .value = "FRAMES", .min = 1, .max = 1 << 24,
      .help = "Frames to take at a time; fewer give a live pipe less delay" },
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace an output that exists" },
    { .name = "recursive", FIELD(CLI_SWITCH, recursive),
      .help = "Batch: take folders within folders too, and mirror them under DIR" },
    { .name = "files-from", FIELD(CLI_TEXT, files_from), .value = "FILE|-",
      .help = "Batch: more inputs, one a line or ended by NULs" },
    { .name = "jobs", .letter = 'j', FIELD(CLI_INT, jobs), .value = "N", .min = 1, .max = GSIG_BATCH_MAX_JOBS,
      .help = "Batch: files in hand at once; default one a core. --device gpu:0,1 shares them out" },
    { .name = "resume", FIELD(CLI_SWITCH, resume),
      .help = "Batch: skip outputs whose input, chain and flags are unchanged, and redo the rest" },
    { .name = "report", FIELD(CLI_TEXT, report), .value = "FILE|-",
      .help = "Batch: write a line of JSON for each input" },
    { .name = "shard", FIELD(CLI_TEXT, shard), .value = "I/N",
      .help = "Batch: do only part I of N, from 1" },
};
/* clang-format on */

static const filter_arguments defaults = {
    .sample_type = GSIG_SAMPLE_AUTO, .nan = GSIG_NAN_KEEP, .block = GSIG_AUTO, .jobs = GSIG_AUTO
};

/* NaN if the text is not two numbers in rising order. */
static void parse_range(const char *text, double range[2])
{
    char *middle, *end;
    range[0] = strtod(text, &middle);
    range[1] = strtod(middle + (*middle == ':'), &end);
    if (middle == text || *middle != ':' || end == middle + 1 || *end || !(range[0] < range[1]))
        range[0] = NAN;
}

static gsig_pipeline_params pipeline_params(const cli_common *common, const filter_arguments *args)
{
    double range[2] = { 0 };
    if (args->range)
        parse_range(args->range, range);
    return GSIG_PIPELINE_PARAMS(.chain = common->operands[0], .zero_phase = args->zero_phase, .nan = args->nan,
                                .container = args->type, .sample_type = (gsig_sample_type)args->sample_type,
                                .block_frames = args->block, .overwrite = args->overwrite, .range_low = range[0],
                                .range_high = range[1]);
}

/* The first flag given that only a batch has, or NULL. */
static const char *batch_flag(const cli_common *common, const filter_arguments *args)
{
    const struct {
        const char *name;
        bool given;
    } own[] = {
        { "--recursive", args->recursive },
        { "--files-from", args->files_from },
        { "-j", args->jobs != GSIG_AUTO },
        { "--resume", args->resume },
        { "--report", args->report },
        { "--shard", args->shard },
        { "a list of devices", strchr(common->device, ',') },
    };
    for (int i = 0; i < COUNT(own); i++)
        if (own[i].given)
            return own[i].name;
    return NULL;
}

static cli_exit check_single(const cli_common *common, const filter_arguments *args)
{
    const char *flag = batch_flag(common, args);
    if (flag)
        return cli_error(CLI_USAGE, "%s is for a batch, which needs --out-dir DIR", flag);
    if (!args->output)
        return cli_error(CLI_USAGE, "filter needs an output: -o FILE, -o - for standard output, or --out-dir DIR");
    if (common->n_operands < 2)
        return cli_error(CLI_USAGE, "filter needs a chain and an input; see 'gpusig filter --help'");
    if (common->n_operands > 2)
        return cli_error(CLI_USAGE, "-o names one output, but there are %d inputs; use --out-dir DIR",
                         common->n_operands - 1);
    const char *input = common->operands[1];
    struct stat st;
    if (strcmp(input, "-") != 0 && !stat(input, &st) && S_ISDIR(st.st_mode))
        return cli_error(CLI_FAILED, "%s: this is a folder; use --out-dir DIR in place of -o", input);
    return CLI_DONE;
}

static cli_exit run(const cli_common *common, const void *given)
{
    const filter_arguments *args = given;
    const gsig_pipeline_params pipeline = pipeline_params(common, args);
    if (isnan(pipeline.range_low))
        return cli_error(CLI_USAGE, "--range takes two numbers, LOW:HIGH, with the lower first, not '%s'", args->range);
    if (!args->out_dir) {
        const cli_exit code = check_single(common, args);
        return code ? code : filter_run_single(common, args, pipeline);
    }
    if (args->output)
        return cli_error(CLI_USAGE, "give -o for one output or --out-dir for a batch, not both");
    if (args->plot)
        return cli_error(CLI_USAGE, "--plot draws one recording, not a batch; give one input and -o, not --out-dir");
    if (common->print0 && args->report && !strcmp(args->report, "-"))
        return cli_error(CLI_USAGE, "--print0 does not go with --report -, whose lines take the place of the paths");
    if (common->n_operands < 2 && !args->files_from)
        return cli_error(CLI_USAGE, "a batch needs a chain and inputs: files, folders or --files-from");
    return filter_run_batch(common, args, &pipeline);
}

const cli_verb verb_filter = {
    .name = "filter",
    .operands = "CHAIN IN... (-o OUT | --out-dir DIR)",
    .summary = "Run recordings through a chain of filters, which 'gpusig ops' lists",
    .examples = "  gpusig filter highpass=20,notch=50,resample=16k in.wav -o out.wav\n"
                "  gpusig filter bandpass=0.5:40:order=2 ecg.npy --rate 360 --zero-phase -o clean.npy\n"
                "  gpusig filter fir=hall.wav,gain=-6 dry.flac --sample-type s24 -o wet.flac\n"
                "  ffmpeg -i talk.mp4 -f wav - | gpusig filter lowpass=4k - -o - | aplay\n"
                "  gpusig filter highpass=0.5,notch=50 logger.csv --columns ECG,EMG -o clean.csv\n"
                "  gpusig filter bandpass=0.5:40,notch=50,resample=250 recordings/ --zero-phase --out-dir clean/\n"
                "  gpusig filter notch=60 study/ --recursive --out-dir clean/ --resume --report clean.jsonl\n"
                "  gpusig filter lowpass=20 --files-from list.txt --shard 3/8 --type npy --out-dir arrays/\n",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .reads = true,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &defaults,
    .size = sizeof(defaults),
    .run = run,
};
