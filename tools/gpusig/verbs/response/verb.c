/* gpusig response: what a chain does to each frequency. */
#include "plot/signature.h"
#include "verbs/response/response.h"

#include <stdlib.h>
#include <string.h>

#define LOG_SPAN   1e-7 /* of the highest frequency: how far down to search for a band's edge */
#define USUAL_SPAN 1e-3 /* of the highest frequency: a log axis starts no higher */
#define EDGE       0.7  /* of the peak gain */

enum { PNG, SVG, CSV, TXT };

typedef struct arguments {
    const char *output, *freq, *at, *title;
    int type, freq_scale;
    int64_t channels;
    bool zero_phase, light, overwrite;
} arguments;

#define FIELD(kind, field) .type = (kind), .offset = offsetof(arguments, field)

/* In the order of their enums. */
static const char *const types[] = { "png", "svg", "csv", "txt", NULL };
static const char *const freq_scales[] = { "linear", "log", NULL };

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "A .png, .svg, .csv or .txt file; default a short table on standard output" },
    { .name = "type", FIELD(CLI_CHOICE, type), .choices = types,
      .help = "The output's type, whatever its name" },
    { .name = "zero-phase", FIELD(CLI_SWITCH, zero_phase),
      .help = "As 'gpusig filter --zero-phase' runs the chain" },
    { .name = "freq", FIELD(CLI_TEXT, freq), .value = "LO:HI",
      .help = "Frequencies to show, such as 40:70 or :8k; default all that the rate holds" },
    { .name = "freq-scale", FIELD(CLI_CHOICE, freq_scale), .choices = freq_scales,
      .help = "The frequency axis; default log, unless --freq starts at 0 or below" },
    { .name = "at", FIELD(CLI_TEXT, at), .value = "HZ,HZ...",
      .help = "Tabulate just these frequencies" },
    { .name = "channels", FIELD(CLI_INT, channels), .value = "N", .min = 1, .max = GSIG_MAX_CHANNELS,
      .help = "For fir with taps for each channel; the first is shown" },
    { .name = "light", .letter = 'l', FIELD(CLI_SWITCH, light),
      .help = "A light background, for print" },
    { .name = "title", .letter = 't', FIELD(CLI_TEXT, title), .value = "TEXT",
      .help = "Default the chain" },
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace OUT even if it is not a picture that gpusig drew" },
};
/* clang-format on */

typedef struct job {
    const arguments *args;
    int type;
    gsig_op *op, *causal; /* `causal` is set only with zero phase */
    response_curve curve;
    response_view view;
} job;

static gsig_status choose_type(job *j)
{
    const arguments *args = j->args;
    j->type = args->type;
    const gsig_status status = cli_output_type(args->output, types, TXT, &j->type);
    if (status)
        return status;
    if (args->at && (j->type < CSV || args->freq))
        return gsig_fail(GSIG_ERROR_INVALID, "--at is for a table, and takes the place of --freq");
    if (args->at && args->freq_scale != GSIG_AUTO)
        return gsig_fail(GSIG_ERROR_INVALID, "--freq-scale does not go with --at, which lists the frequencies");
    if (j->type >= CSV && (args->light || args->title))
        return gsig_fail(GSIG_ERROR_INVALID, "-l and -t are for pictures, not .%s", types[j->type]);
    return GSIG_OK;
}

static gsig_status create_chain(const cli_common *common, const arguments *args, bool zero_phase, gsig_op **op)
{
    return gsig_chain_create(NULL, &GSIG_CHAIN_PARAMS(.text = common->operands[0], .zero_phase = zero_phase),
                             &GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = (int)args->channels, .rate = common->rate),
                             op);
}

static gsig_status check_frequency(const job *j, double hz)
{
    const double nyquist = gsig_op_input_format(j->op)->rate / 2;
    if (fabs(hz) > nyquist)
        return gsig_fail(GSIG_ERROR_INVALID, "%.12g Hz is beyond half the rate, %.12g Hz", hz, nyquist);
    return GSIG_OK;
}

static gsig_status evaluate_list(job *j)
{
    char *list = strdup(j->args->at), *rest = list;
    gsig_status status = list ? GSIG_OK : fail_memory();
    while (!status && rest) {
        double hz;
        if (gsig_parse_hz(strsep(&rest, ","), &hz))
            status = gsig_fail(GSIG_ERROR_INVALID, "--at: %s", gsig_last_error());
        else if (!(status = check_frequency(j, hz)))
            status = response_add(&j->curve, j->op, &hz, 1);
    }
    free(list);
    return status;
}

/* Leaves `lo` NaN if the response is to decide it. */
static gsig_status choose_range(job *j)
{
    response_view *view = &j->view;
    view->lo = NAN;
    view->hi = gsig_op_input_format(j->op)->rate / 2;
    if (gsig_op_output_format(j->op)->dtype == GSIG_COMPLEX128 && !j->args->freq &&
        j->args->freq_scale != GSIG_FREQ_LOG)
        view->lo = -view->hi; /* a complex response is not symmetric */
    gsig_status status = j->args->freq ? cli_parse_band(j->args->freq, &view->lo, &view->hi) : GSIG_OK;
    if (status || (status = check_frequency(j, view->lo)) || (status = check_frequency(j, view->hi)))
        return status;

    const int usual = view->lo <= 0 ? GSIG_FREQ_LINEAR : GSIG_FREQ_LOG;
    view->scale = (gsig_freq_scale)(j->args->freq_scale == GSIG_AUTO ? usual : j->args->freq_scale);
    if (isnan(view->lo) && view->hi <= 0)
        return gsig_fail(GSIG_ERROR_INVALID, "--freq %s is an empty range of frequencies", j->args->freq);
    if (view->scale == GSIG_FREQ_LOG && view->lo <= 0)
        return gsig_fail(GSIG_ERROR_INVALID, "a log axis starts above 0 Hz, not at %g", view->lo);
    if (view->scale == GSIG_FREQ_LINEAR && isnan(view->lo))
        view->lo = 0;
    return GSIG_OK;
}

/* Starts a log axis at a decade that is well below the lowest edge of a band. */
static void crop(job *j)
{
    response_curve *curve = &j->curve;
    const double edge = EDGE * response_peak(curve);
    int i = 0;
    while (i < curve->count - 1 && (curve->points[i].size > edge) == (curve->points[0].size > edge))
        i++;
    const double lo = fmin(curve->points[i].hz / 4, USUAL_SPAN * j->view.hi);
    j->view.lo = fmax(pow(10, floor(log10(lo))), curve->points[0].hz);

    for (i = 0; curve->points[i].hz < j->view.lo; i++)
        continue;
    curve->count -= i;
    memmove(curve->points, curve->points + i, (size_t)curve->count * sizeof(*curve->points));
}

static gsig_status evaluate_range(job *j)
{
    gsig_status status = choose_range(j);
    const double lo = isnan(j->view.lo) ? LOG_SPAN * j->view.hi : j->view.lo;
    if (!status)
        status = response_trace(&j->curve, j->op, j->causal ? j->causal : j->op, lo, j->view.hi);
    if (!status && isnan(j->view.lo))
        crop(j);
    return status;
}

static gsig_status write_output(const job *j, const char *chain)
{
    const bool overwrite = j->args->overwrite || plot_is_own_picture(j->args->output);
    gsig_output *output;
    gsig_status status =
        gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = j->args->output, .overwrite = overwrite, .chain = chain), &output);
    if (status)
        return status;
    if (j->type < CSV)
        status = response_write_picture(&j->view, j->type == SVG, output);
    else if (j->type == CSV || j->args->at)
        status = response_write_rows(&j->curve, j->type == CSV, output);
    else
        status = response_write_table(&j->view, output);
    if (!status)
        status = gsig_output_commit(output);
    gsig_output_close(output);
    return status;
}

static cli_exit run(const cli_common *common, const void *given)
{
    const arguments *args = given;
    const char *chain = common->operands[0];
    if (common->rate == GSIG_AUTO)
        return cli_error(CLI_USAGE, "response needs the sample rate: --rate HZ");

    job j = { .args = args };
    gsig_status status = choose_type(&j);
    if (!status)
        status = create_chain(common, args, args->zero_phase, &j.op);
    if (!status && args->zero_phase && !args->at)
        status = create_chain(common, args, false, &j.causal);
    j.view = (response_view){ .op = j.op,
                              .curve = &j.curve,
                              .title = args->title ? args->title : chain,
                              .zero_phase = args->zero_phase,
                              .light = args->light };
    if (!status)
        status = args->at ? evaluate_list(&j) : evaluate_range(&j);
    if (!status)
        status = write_output(&j, chain);
    if (!status)
        cli_announce(common, args->output);
    free(j.curve.points);
    gsig_op_destroy(j.causal);
    gsig_op_destroy(j.op);
    return cli_report(status);
}

const cli_verb verb_response = {
    .name = "response",
    .operands = "CHAIN --rate HZ [-o OUT]",
    .summary = "Plot or tabulate a chain's magnitude, phase and group delay",
    .examples = "  gpusig response highpass=20,notch=50,resample=16k --rate 48k -o response.png\n"
                "  gpusig response bandpass=0.5:40 --rate 360 --zero-phase\n"
                "  gpusig response notch=50:q=10 --rate 1k --at 45,50,55\n",
    .min_operands = 1,
    .max_operands = 1,
    .cpu_only = true,
    .lacks = "stats",
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &(const arguments){ .output = "-", .type = GSIG_AUTO, .freq_scale = GSIG_AUTO, .channels = 1 },
    .size = sizeof(arguments),
    .run = run,
};
