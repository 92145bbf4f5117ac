/* gpusig psd: the power spectral density of a recording. */
#include "plot/signature.h"
#include "verbs/psd/psd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PNG, SVG, CSV, NPY };

typedef struct arguments {
    const char *output, *window, *freq, *title;
    int type, detrend, freq_scale;
    int64_t channel, nfft, hop;
    bool linear, light, overwrite;
} arguments;

static const arguments defaults = {
    .window = "hann",
    .type = GSIG_AUTO,
    .detrend = GSIG_DETREND_CONSTANT,
    .freq_scale = GSIG_AUTO,
    .channel = GSIG_AUTO,
    .nfft = 256,
    .hop = GSIG_AUTO,
};

/* In the order of their enums. */
static const char *const types[] = { "png", "svg", "csv", "npy", NULL };
static const char *const detrends[] = { "none", "constant", "linear", NULL };
static const char *const freq_scales[] = { "linear", "log", NULL };

#define FIELD(kind, field) .type = (kind), .offset = offsetof(arguments, field)

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "A .png, .svg, .csv or .npy file, or -; default NAME.psd.png" },
    { .name = "type", FIELD(CLI_CHOICE, type), .choices = types,
      .help = "The output's type, whatever its name" },
    { .name = "channel", FIELD(CLI_INT, channel), .value = "N", .min = 1, .max = GSIG_MAX_CHANNELS,
      .help = "Only this channel, from 1; a picture shows the first 16" },
    { .name = "nfft", FIELD(CLI_INT, nfft), .value = "N", .min = 2, .max = GSIG_MAX_NFFT,
      .help = "Samples in a window, up to 4194304; default 256" },
    { .name = "hop", FIELD(CLI_INT, hop), .value = "N", .min = 1, .max = INT32_MAX,
      .help = "Samples between windows; default half of one" },
    { .name = "window", .letter = 'w', FIELD(CLI_TEXT, window), .value = "NAME", .names = gsig_window_usage,
      .help = "One of SciPy's, such as flattop or kaiser:8.6; default hann" },
    { .name = "detrend", FIELD(CLI_CHOICE, detrend), .choices = detrends,
      .help = "What to remove from each window first; default its mean" },
    { .name = "linear", FIELD(CLI_SWITCH, linear),
      .help = "Power per hertz, with no logarithm" },
    { .name = "freq", FIELD(CLI_TEXT, freq), .value = "LO:HI",
      .help = "Frequencies to show, such as 40:70 or :8k" },
    { .name = "freq-scale", FIELD(CLI_CHOICE, freq_scale), .choices = freq_scales,
      .help = "The frequency axis" },
    { .name = "light", .letter = 'l', FIELD(CLI_SWITCH, light),
      .help = "A light background, for print" },
    { .name = "title", .letter = 't', FIELD(CLI_TEXT, title), .value = "TEXT",
      .help = "Default the input's name" },
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace OUT even if it is not a picture that gpusig drew" },
};
/* clang-format on */

typedef struct job {
    const cli_common *common;
    const arguments *args;
    int type;
    char *path;
    psd_spectrum spectrum;
    psd_view view;
    gsig_op *op;
    gsig_context *ctx;
    gsig_output *output;
} job;

static gsig_status check_flags(job *j)
{
    const arguments *a = j->args;
    const gsig_status status = cli_output_type(a->output, types, PNG, &j->type);
    if (!status && j->type >= CSV && (a->freq || a->freq_scale != GSIG_AUTO || a->light || a->title))
        return gsig_fail(GSIG_ERROR_INVALID, "--freq, --freq-scale, -l and -t are for pictures, not .%s",
                         types[j->type]);
    return status ? status : gsig_get_window(a->window, 16, GSIG_WINDOW_PERIODIC, NULL);
}

static gsig_status choose_view(job *j)
{
    const arguments *a = j->args;
    const psd_spectrum *s = &j->spectrum;
    const bool log = a->freq_scale == GSIG_FREQ_LOG;
    const double lowest = s->two_sided ? s->center - s->rate / 2 : 0, highest = s->center + s->rate / 2;
    psd_view *view = &j->view;
    *view = (psd_view){ .title = a->title ? a->title : basename(s->name),
                        .lo = -INFINITY,
                        .hi = highest,
                        .scale = log ? GSIG_FREQ_LOG : GSIG_FREQ_LINEAR,
                        .light = a->light,
                        .svg = j->type == SVG };
    const gsig_status status = a->freq ? cli_parse_band(a->freq, &view->lo, &view->hi) : GSIG_OK;
    if (status)
        return status;
    if (isinf(view->lo))
        view->lo = log ? fmin(psd_hz(s, 1), view->hi / 10) : lowest;
    if (log && (s->two_sided || view->lo <= 0))
        return gsig_fail(GSIG_ERROR_INVALID, "a log axis is for real samples, and starts above 0 Hz");
    if (view->lo < lowest || view->hi > highest || view->lo >= view->hi)
        return gsig_fail(GSIG_ERROR_INVALID, "--freq is outside the spectrum, which runs from %.12g to %.12g Hz",
                         lowest, highest);
    return GSIG_OK;
}

static gsig_status open_output(job *j)
{
    const char *input = j->common->operands[0];
    j->path = j->args->output ? strdup(j->args->output) : cli_output_name(input, "psd", types[j->type]);
    if (!j->path)
        return fail_memory();
    const bool overwrite = j->args->overwrite || plot_is_own_picture(j->path);
    return gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = j->path, .overwrite = overwrite, .input = input), &j->output);
}

/* An array is saved by path, so the open output served only to check the path before the work. */
static gsig_status write_output(job *j)
{
    if (j->type == NPY)
        return psd_save_npy(&j->spectrum, j->ctx, j->path);
    const gsig_status status =
        j->type == CSV ? psd_write_csv(&j->spectrum, j->output) : psd_write_picture(&j->spectrum, &j->view, j->output);
    return status ? status : gsig_output_commit(j->output);
}

static cli_exit run(const cli_common *common, const void *given)
{
    const arguments *a = given;
    job j = { .common = common, .args = a, .type = a->type, .spectrum.linear = a->linear };
    j.spectrum.params =
        GSIG_WELCH_PARAMS(.window = a->window, .nperseg = a->nfft, .hop = a->hop, .detrend = (gsig_detrend)a->detrend);

    gsig_status status = check_flags(&j);
    status = status ? status : psd_prepare(&j.spectrum, common, a->channel, &j.op);
    status = status ? status : choose_view(&j);
    status = status ? status : open_output(&j);
    status = status ? status : psd_measure(&j.spectrum, common, j.op, &j.ctx);
    status = status ? status : write_output(&j);
    if (j.spectrum.source)
        cli_warn_about(j.spectrum.source);
    if (!status)
        cli_announce(common, j.path);

    const cli_exit code = cli_report(status);
    gsig_output_close(j.output);
    gsig_op_destroy(j.op);
    gsig_context_destroy(j.ctx);
    gsig_source_close(j.spectrum.source);
    free(j.spectrum.levels);
    free(j.path);
    return code;
}

const cli_verb verb_psd = {
    .name = "psd",
    .operands = "IN [-o OUT.png|.svg|.csv|.npy]",
    .summary = "Plot or save a power spectral density, by Welch's method",
    .examples = "  gpusig psd in.wav --nfft 8192 --freq-scale log\n"
                "  gpusig psd imu.csv --columns 2-4 --linear -o imu.psd.csv\n"
                "  rtl_sdr -f 100e6 -n 20e6 - | gpusig psd - --format cu8 --rate 2.048M -o band.png\n",
    .min_operands = 1,
    .max_operands = 1,
    .reads = true,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &defaults,
    .size = sizeof(defaults),
    .run = run,
};
