/* The verb `spectrogram`: its flags, and the plan that they make. */
#include "spectrogram/spectrogram.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_RANGE 120 /* dB */
#define FEW_SAMPLES   100 /* below this, "5s" was more likely meant as seconds */

/* A flag that was not given leaves NULL, false, GSIG_AUTO or NaN. */
typedef struct arguments {
    const char *output, *start, *duration, *window, *freq, *title, *colormap;
    int type, detrend, scale, freq_scale, pool, mel_scale, mel_norm, pad;
    int64_t channel, nfft, hop, width, height, mels, mfcc, win_length;
    double pixels_per_second, range, top;
    bool linear, raw, light, monochrome;
} arguments;

static const arguments defaults = {
    .type = GSIG_AUTO,
    .detrend = GSIG_AUTO,
    .scale = GSIG_AUTO,
    .freq_scale = GSIG_AUTO,
    .pool = GSIG_AUTO,
    .mel_scale = GSIG_AUTO,
    .mel_norm = GSIG_AUTO,
    .pad = GSIG_AUTO,
    .channel = GSIG_AUTO,
    .nfft = GSIG_AUTO,
    .hop = GSIG_AUTO,
    .width = GSIG_AUTO,
    .height = GSIG_AUTO,
    .mels = GSIG_AUTO,
    .mfcc = GSIG_AUTO,
    .win_length = GSIG_AUTO,
    .pixels_per_second = GSIG_AUTO,
    .range = GSIG_AUTO,
    .top = NAN,
};

/* In the order of their enums. */
const char *const spectrogram_types[] = { "png", "svg", "npy", NULL };
static const char *const detrends[] = { "none", "constant", "linear", NULL };
static const char *const freq_scales[] = { "linear", "log", "mel", NULL };
static const char *const pools[] = { "max", "mean", NULL };
static const char *const scales[] = { "dbfs", "psd", NULL };
static const char *const mel_scales[] = { "slaney", "htk", NULL };
static const char *const mel_norms[] = { "slaney", "none", NULL };
static const char *const pads[] = { "zero", "edge", "reflect", "none", NULL };

#define NO_PAD (GSIG_PAD_EVEN + 1)

#define FIELD(kind, field) .type = (kind), .offset = offsetof(arguments, field)

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "A .png, .svg or .npy file, or -; default NAME.spectrogram.png" },
    { .name = "type", FIELD(CLI_CHOICE, type), .choices = spectrogram_types,
      .help = "The output's type, whatever its name" },
    { .name = "start", .letter = 'S', FIELD(CLI_TEXT, start), .value = "TIME",
      .help = "Where to begin: 90, 1:30, 250ms, 8000s (samples), or -10 from the end" },
    { .name = "duration", .letter = 'd', FIELD(CLI_TEXT, duration), .value = "TIME",
      .help = "How much to take: 5 is seconds, 5s is samples" },
    { .name = "channel", FIELD(CLI_INT, channel), .value = "N", .min = 1, .max = GSIG_MAX_CHANNELS,
      .help = "Only this channel, from 1; a picture holds up to 64" },
    { .name = "nfft", FIELD(CLI_INT, nfft), .value = "N", .min = 2, .max = GSIG_MAX_NFFT,
      .help = "Samples in a window, up to 4194304; default 1024, or to suit a picture" },
    { .name = "hop", FIELD(CLI_INT, hop), .value = "N", .min = 1, .max = INT32_MAX,
      .help = "Samples between windows; default a quarter of one, or to suit a picture" },
    { .name = "window", .letter = 'w', FIELD(CLI_TEXT, window), .value = "NAME", .names = gsig_window_usage,
      .help = "Hann, Hamming, Bartlett, Rectangular, Kaiser, Dolph, or SciPy's: tukey:0.5" },
    { .name = "detrend", FIELD(CLI_CHOICE, detrend), .choices = detrends,
      .help = "What to remove from each window first; for a picture of sensor data, its mean" },
    { .name = "scale", FIELD(CLI_CHOICE, scale), .choices = scales,
      .help = "A sine of amplitude 1 reads 0 dB, or power per hertz" },
    { .name = "linear", FIELD(CLI_SWITCH, linear),
      .help = "Power, with no logarithm" },
    { .name = "freq", FIELD(CLI_TEXT, freq), .value = "LO:HI",
      .help = "Frequencies to show, such as 40:70 or :8k; resolution rises to suit" },
    { .name = "freq-scale", FIELD(CLI_CHOICE, freq_scale), .choices = freq_scales,
      .help = "The frequency axis" },
    { .name = "pool", FIELD(CLI_CHOICE, pool), .choices = pools,
      .help = "How the values under one pixel are joined" },
    { .name = "width", .letter = 'x', FIELD(CLI_INT, width), .value = "PIXELS", .min = 1, .max = GSIG_SONOGRAM_MAX_SIDE,
      .help = "Of a panel, up to 32000; default 1200" },
    { .name = "height", .letter = 'y', FIELD(CLI_INT, height), .value = "PIXELS", .min = 1, .max = GSIG_SONOGRAM_MAX_SIDE,
      .help = "Of a panel, up to 32000; all panels together hold up to 2^26 pixels" },
    { .name = "pixels-per-second", .letter = 'X', FIELD(CLI_REAL, pixels_per_second), .value = "N", .min = 1e-9, .max = 1e15,
      .help = "The time scale; it sets the width, or with -x the duration" },
    { .name = "range", .letter = 'z', FIELD(CLI_REAL, range), .value = "DB", .min = 1, .max = 300,
      .help = "Span of the colours; default 120, or to suit sensor data" },
    { .name = "top", .letter = 'Z', FIELD(CLI_REAL, top), .value = "DB", .min = -300, .max = 300,
      .help = "Level of the brightest colour; default 0 dBFS, or to suit the peak" },
    { .name = "colormap", FIELD(CLI_TEXT, colormap), .value = "NAME", .names = gsig_colormap_name,
      .help = "ember (default), lagoon, ice, paper or grey" },
    { .name = "light", .letter = 'l', FIELD(CLI_SWITCH, light),
      .help = "A light background, for print" },
    { .name = "monochrome", .letter = 'm', FIELD(CLI_SWITCH, monochrome),
      .help = "Greys only" },
    { .name = "title", .letter = 't', FIELD(CLI_TEXT, title), .value = "TEXT",
      .help = "Default the input's name" },
    { .name = "raw", .letter = 'r', FIELD(CLI_SWITCH, raw),
      .help = "Only the panels' pixels: no axes or text" },
    { .name = "mels", FIELD(CLI_INT, mels), .value = "N", .min = 1, .max = GSIG_MAX_MELS,
      .help = "Save this many mel bands over --freq as .npy; --nfft is then 2048 by default" },
    { .name = "mfcc", FIELD(CLI_INT, mfcc), .value = "N", .min = 1, .max = GSIG_MAX_MELS,
      .help = "Save this many MFCC as .npy, from 128 bands or --mels" },
    { .name = "mel-scale", FIELD(CLI_CHOICE, mel_scale), .choices = mel_scales,
      .help = "How the mel bands are spaced" },
    { .name = "mel-norm", FIELD(CLI_CHOICE, mel_norm), .choices = mel_norms,
      .help = "Mel triangles of unit area, or of unit height" },
    { .name = "win-length", FIELD(CLI_INT, win_length), .value = "N", .min = 1, .max = GSIG_MAX_NFFT,
      .help = "For mel bands, a window shorter than --nfft" },
    { .name = "pad", FIELD(CLI_CHOICE, pad), .choices = pads,
      .help = "For mel bands, what extends each end by half a frame" },
};
/* clang-format on */

static spectrogram_values read_values(const arguments *args)
{
    return args->mfcc != GSIG_AUTO ? SPECTROGRAM_MFCC : args->mels != GSIG_AUTO ? SPECTROGRAM_MELS : SPECTROGRAM_BINS;
}

static gsig_status read_type(const arguments *args, spectrogram_type *type)
{
    const spectrogram_type usual = read_values(args) == SPECTROGRAM_BINS ? SPECTROGRAM_PNG : SPECTROGRAM_NPY;
    int index = args->type;
    const gsig_status status = cli_output_type(args->output, spectrogram_types, (int)usual, &index);
    *type = (spectrogram_type)index;
    return status;
}

typedef struct flag_use {
    const char *name;
    bool given;
} flag_use;

/* A flag that would have no effect is refused. */
static gsig_status refuse_given(const flag_use *uses, int count, const char *reason)
{
    for (int i = 0; i < count; i++)
        if (uses[i].given)
            return gsig_fail(GSIG_ERROR_INVALID, "%s %s", uses[i].name, reason);
    return GSIG_OK;
}

static gsig_status check_mel_clashes(const arguments *a, spectrogram_type type)
{
    const flag_use for_mels[] = {
        { "--mel-scale", a->mel_scale != GSIG_AUTO },
        { "--mel-norm", a->mel_norm != GSIG_AUTO },
        { "--win-length", a->win_length != GSIG_AUTO },
        { "--pad", a->pad != GSIG_AUTO },
    };
    const flag_use for_bins[] = { { "--scale", a->scale != GSIG_AUTO }, { "--detrend", a->detrend != GSIG_AUTO } };
    if (read_values(a) == SPECTROGRAM_BINS)
        return refuse_given(for_mels, COUNT(for_mels), "needs --mels or --mfcc");
    if (type != SPECTROGRAM_NPY)
        return gsig_fail(GSIG_ERROR_INVALID, "--mels and --mfcc are for .npy; for a picture, give --freq-scale mel");
    if (a->linear && a->mfcc != GSIG_AUTO)
        return gsig_fail(GSIG_ERROR_INVALID, "--linear does not go with --mfcc, which is of decibels");
    return refuse_given(for_bins, COUNT(for_bins), "does not go with --mels or --mfcc");
}

static gsig_status check_clashes(const arguments *a, spectrogram_type type)
{
    const flag_use for_pictures[] = {
        { "--freq", a->freq && read_values(a) == SPECTROGRAM_BINS },
        { "--freq-scale", a->freq_scale != GSIG_AUTO },
        { "--pool", a->pool != GSIG_AUTO },
        { "-x", a->width != GSIG_AUTO },
        { "-y", a->height != GSIG_AUTO },
        { "-X", a->pixels_per_second != GSIG_AUTO },
        { "-z", a->range != GSIG_AUTO },
        { "-Z", !isnan(a->top) },
        { "--colormap", a->colormap },
        { "-l", a->light },
        { "-m", a->monochrome },
        { "-t", a->title },
        { "-r", a->raw },
    };
    gsig_status status = check_mel_clashes(a, type);
    if (!status && type == SPECTROGRAM_NPY)
        status = refuse_given(for_pictures, COUNT(for_pictures), "is for pictures, not .npy");
    if (status)
        return status;

    if (a->width != GSIG_AUTO && a->pixels_per_second != GSIG_AUTO && a->duration)
        return gsig_fail(GSIG_ERROR_INVALID, "any two of -x, -X and -d set the third; give no more");
    if (a->linear && a->range != GSIG_AUTO)
        return gsig_fail(GSIG_ERROR_INVALID, "-z does not go with --linear, whose colours start at zero");
    if (a->monochrome && a->colormap)
        return gsig_fail(GSIG_ERROR_INVALID, "-m and --colormap both choose the colours; give one");
    return GSIG_OK;
}

/* As in SoX, a final "s" after a digit counts samples, and a position may start with =, + or -. */
static bool parse_time(const char *text, bool position, spectrogram_time *time)
{
    *time = (spectrogram_time){ .from_end = position && *text == '-' };
    if (position && *text && strchr("=+-", *text))
        text++;
    const size_t length = strlen(text);
    time->in_samples = length > 1 && text[length - 1] == 's' && strchr("0123456789.", text[length - 2]);
    return cli_parse_time(text, &time->value) && (!time->in_samples || time->value == floor(time->value));
}

static void warn_of_few_samples(const char *flag, spectrogram_time time)
{
    if (time.in_samples && time.value > 0 && time.value < FEW_SAMPLES)
        cli_warn("%s %gs counts samples, as in SoX; for seconds, give %s %g", flag, time.value, flag, time.value);
}

static gsig_status read_span(const arguments *args, spectrogram_plan *plan)
{
    static const char forms[] = "seconds (1.5, 1:30, 250ms) or a whole number of samples (8000s)";
    plan->duration.value = GSIG_AUTO;
    if (args->start && !parse_time(args->start, true, &plan->start))
        return gsig_fail(GSIG_ERROR_INVALID, "-S takes %s, not '%s'", forms, args->start);
    if (args->duration && !parse_time(args->duration, false, &plan->duration))
        return gsig_fail(GSIG_ERROR_INVALID, "-d takes %s, not '%s'", forms, args->duration);
    if (plan->duration.value == 0)
        return gsig_fail(GSIG_ERROR_INVALID, "-d %s is an empty span of time", args->duration);
    warn_of_few_samples("-S", plan->start);
    warn_of_few_samples("-d", plan->duration);
    return GSIG_OK;
}

/* Kaiser and Schafer's fit of beta to the level of a Kaiser window's side lobes, here for 40 dB down and more. */
static double kaiser_beta(double db)
{
    return db > 60 ? 0.12438 * (db + 6.3) : 0.76609 * pow(db - 13.26, 0.4) + 0.09834 * (db - 13.26);
}

/* SoX's Kaiser and Dolph have no parameter: their side lobes go just below the darkest colour. */
static gsig_status read_window(const char *name, spectrogram_plan *plan)
{
    const double depth = fmin(fmax(plan->range - fmin(plan->top, 0) + 6, 45), 200);
    const size_t size = sizeof(plan->window);
    if (!name)
        name = "hann";
    if (!strcasecmp(name, "kaiser"))
        snprintf(plan->window, size, "kaiser(%.3g)", kaiser_beta(depth));
    else if (!strcasecmp(name, "dolph"))
        snprintf(plan->window, size, "chebwin(%.0f)", depth);
    else if (snprintf(plan->window, size, "%s", name) >= (int)size)
        return gsig_fail(GSIG_ERROR_INVALID, "-w takes at most %zu characters", size - 1);
    return GSIG_OK;
}

static gsig_sonogram_params read_analysis(const arguments *args)
{
    return GSIG_SONOGRAM_PARAMS(.nperseg = args->nfft, .nfft = args->nfft, .hop = args->hop,
                                .detrend = args->detrend == GSIG_AUTO ? GSIG_DETREND_NONE : (gsig_detrend)args->detrend,
                                .scaling = args->scale > 0 ? GSIG_SCALING_DENSITY : GSIG_SCALING_FULLSCALE,
                                .units = args->linear ? GSIG_UNITS_POWER : GSIG_UNITS_DB,
                                .pool = args->pool == GSIG_AUTO ? GSIG_POOL_MAX : (gsig_pool)args->pool,
                                .freq_scale = args->freq_scale == GSIG_AUTO ? GSIG_FREQ_LINEAR
                                                                            : (gsig_freq_scale)args->freq_scale,
                                .width = args->width, .height = args->height,
                                .pixels_per_second = args->pixels_per_second);
}

static int64_t given_or(int64_t value, int64_t otherwise)
{
    return value == GSIG_AUTO ? otherwise : value;
}

/* `band` has the ends of --freq, each NaN if it was left out. */
static gsig_mel_params read_mel(const arguments *args, const gsig_sonogram_params *band)
{
    gsig_mel_params mel = GSIG_MEL_PARAMS(.hop = args->hop, .nperseg = args->win_length, .center = args->pad != NO_PAD,
                                          .units = args->linear ? GSIG_MEL_LINEAR : GSIG_MEL_DB);
    mel.n_mels = given_or(args->mels, mel.n_mels);
    mel.n_mfcc = given_or(args->mfcc, mel.n_mfcc);
    mel.nfft = given_or(args->nfft, mel.nfft);
    mel.scale = (gsig_mel_scale)given_or(args->mel_scale, mel.scale);
    mel.norm = (gsig_mel_norm)given_or(args->mel_norm, mel.norm);
    mel.pad = mel.center ? (gsig_pad)given_or(args->pad, mel.pad) : mel.pad;
    mel.fmin = isnan(band->freq_lo) ? mel.fmin : band->freq_lo;
    mel.fmax = isnan(band->freq_hi) ? mel.fmax : band->freq_hi;
    return mel;
}

static gsig_status make_plan(const arguments *args, spectrogram_plan *plan)
{
    *plan = (spectrogram_plan){
        .output = args->output,
        .channel = args->channel == GSIG_AUTO ? GSIG_AUTO : args->channel - 1,
        .analysis = read_analysis(args),
        .values = read_values(args),
        .range = args->range == GSIG_AUTO ? DEFAULT_RANGE : args->range,
        .top = args->top,
        .range_given = args->range != GSIG_AUTO,
        .detrend_given = args->detrend != GSIG_AUTO,
        .title = args->title,
        .raw = args->raw,
    };
    const char *colormap = args->colormap     ? args->colormap
                           : args->monochrome ? "grey"
                           : args->light      ? "paper"
                                              : gsig_colormap_name(0);
    gsig_status status = read_type(args, &plan->type);
    if (!status)
        status = check_clashes(args, plan->type);
    if (!status)
        status = read_span(args, plan);
    if (!status && args->freq)
        status = cli_parse_band(args->freq, &plan->analysis.freq_lo, &plan->analysis.freq_hi);
    plan->mel = read_mel(args, &plan->analysis);
    if (!status)
        status = read_window(args->window, plan);
    if (!status)
        status = gsig_get_window(plan->window, 16, GSIG_WINDOW_PERIODIC, NULL);
    return status ? status : plot_palette_make(colormap, args->light, &plan->palette);
}

static cli_exit run(const cli_common *common, const void *args)
{
    spectrogram_plan plan;
    const gsig_status status = make_plan(args, &plan);
    return status ? cli_report(status) : spectrogram_run_batch(common, &plan);
}

const cli_verb verb_spectrogram = {
    .name = "spectrogram",
    .operands = "IN... [-o OUT.png|.svg|.npy]",
    .summary = "Draw a spectrogram, or save its values",
    .examples = "  gpusig spectrogram in.wav\n"
                "  gpusig spectrogram song.flac --freq-scale log -z 90 -t 'Second take' -o take2.svg\n"
                "  gpusig spectrogram hum.wav -S 1:30 -d 20 --freq 40:70\n"
                "  gpusig spectrogram imu.csv --columns 2-4 --scale psd -l\n"
                "  gpusig spectrogram in.wav --nfft 512 --hop 128 --scale psd --linear -o in.npy\n"
                "  gpusig spectrogram speech.wav --mels 80 --nfft 400 --hop 160 -o mel.npy\n"
                "  sox in.aiff -t wav - | gpusig spectrogram - -o - > in.png\n",
    .min_operands = 1,
    .max_operands = INT32_MAX,
    .reads = true,
    .flags = flags,
    .n_flags = COUNT(flags),
    .defaults = &defaults,
    .size = sizeof(defaults),
    .run = run,
};
