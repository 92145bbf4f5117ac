#include "verbs/filter/flags.h"

#include <math.h>
#include <stdlib.h>

#define FIELD(kind, field) .type = (kind), .offset = offsetof(filter_arguments, field)

/* In the order of their enums. */
static const char *const sample_types[] = { "auto", "s16", "s24", "s32", "f32", "f64", NULL };
static const char *const nan_policies[] = { "keep", "interp", "zero", "error", NULL };

/* clang-format off */
const cli_flag filter_flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "The output of one input, or -" },
    { .name = "out-dir", FIELD(CLI_TEXT, batch.out_dir), .value = "DIR",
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
    { .name = "recursive", FIELD(CLI_SWITCH, batch.recursive),
      .help = "Batch: take folders within folders too, and mirror them under DIR" },
    { .name = "files-from", FIELD(CLI_TEXT, batch.files_from), .value = "FILE|-",
      .help = "Batch: more inputs, one a line or ended by NULs" },
    { .name = "jobs", .letter = 'j', FIELD(CLI_INT, batch.jobs), .value = "N", .min = 1, .max = BATCH_MAX_JOBS,
      .help = "Batch: files in hand at once; default one a core. --device gpu:0,1 shares them out" },
    { .name = "resume", FIELD(CLI_SWITCH, batch.resume),
      .help = "Batch: skip outputs whose input, chain and flags are unchanged, and redo the rest" },
    { .name = "report", FIELD(CLI_TEXT, batch.report), .value = "FILE|-",
      .help = "Batch: write a line of JSON for each input" },
    { .name = "shard", FIELD(CLI_TEXT, batch.shard), .value = "I/N",
      .help = "Batch: do only part I of N, from 1" },
};
/* clang-format on */

_Static_assert(COUNT(filter_flags) == FILTER_N_FLAGS, "FILTER_N_FLAGS counts the table");

const filter_arguments filter_defaults = { .sample_type = GSIG_SAMPLE_AUTO, .nan = GSIG_NAN_KEEP, .block = GSIG_AUTO };

/* NaN, which the library refuses, if the text is not two numbers in rising order. */
static void parse_range(const char *text, double range[2])
{
    char *middle, *end;
    range[0] = strtod(text, &middle);
    range[1] = strtod(middle + (*middle == ':'), &end);
    if (middle == text || *middle != ':' || end == middle + 1 || *end || !(range[0] < range[1]))
        range[0] = NAN;
}

gsig_pipeline_params filter_params(const cli_common *common, const filter_arguments *args)
{
    double range[2] = { 0 };
    if (args->range)
        parse_range(args->range, range);
    return GSIG_PIPELINE_PARAMS(.chain = common->operands[0], .zero_phase = args->zero_phase, .nan = args->nan,
                                .container = args->type, .sample_type = (gsig_sample_type)args->sample_type,
                                .block_frames = args->block, .overwrite = args->overwrite, .range_low = range[0],
                                .range_high = range[1]);
}
