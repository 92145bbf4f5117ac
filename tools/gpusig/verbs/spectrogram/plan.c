/* Turns the flags of `spectrogram` into a plan, and refuses flags that conflict. */
#include "verbs/spectrogram/spectrogram.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_RANGE 120 /* dB */

static spectrogram_values read_values(const spectrogram_arguments *args)
{
    return args->mfcc != GSIG_AUTO ? SPECTROGRAM_MFCC : args->mels != GSIG_AUTO ? SPECTROGRAM_MELS : SPECTROGRAM_BINS;
}

static gsig_status read_type(const spectrogram_arguments *args, spectrogram_type *type)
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

/* Refuses any flag in `uses` that was given, since it would have no effect. */
static gsig_status refuse_given(const flag_use *uses, int count, const char *reason)
{
    for (int i = 0; i < count; i++)
        if (uses[i].given)
            return gsig_fail(GSIG_ERROR_INVALID, "%s %s", uses[i].name, reason);
    return GSIG_OK;
}

static gsig_status check_mel_clashes(const spectrogram_arguments *a, spectrogram_type type)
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

static gsig_status check_clashes(const spectrogram_arguments *a, spectrogram_type type)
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
    if (a->raw && a->title)
        return gsig_fail(GSIG_ERROR_INVALID, "-t does not go with -r, which draws no text");
    if (a->monochrome && a->colormap)
        return gsig_fail(GSIG_ERROR_INVALID, "-m and --colormap both choose the colours; give one");
    return GSIG_OK;
}

/* Parses a time, or a count such as 8000samples. As in SoX, a position may start with =, + or -. */
static bool parse_time(const char *text, bool position, spectrogram_time *time)
{
    *time = (spectrogram_time){ .from_end = position && *text == '-' };
    if (position && *text && strchr("=+-", *text))
        text++;
    if (cli_parse_time(text, &time->value))
        return true;
    char *unit;
    time->value = strtod(text, &unit);
    time->in_samples = true;
    return *text >= '0' && *text <= '9' && (!strcmp(unit, "samples") || !strcmp(unit, "sample")) &&
           isfinite(time->value) && time->value == floor(time->value);
}

static gsig_status read_span(const spectrogram_arguments *args, spectrogram_plan *plan)
{
    static const char forms[] = "a time (1.5, 90s, 1:30, 250ms) or a whole number of samples (8000samples)";
    plan->duration.value = GSIG_AUTO;
    if (args->start && !parse_time(args->start, true, &plan->start))
        return gsig_fail(GSIG_ERROR_INVALID, "-S takes %s, not '%s'", forms, args->start);
    if (args->duration && !parse_time(args->duration, false, &plan->duration))
        return gsig_fail(GSIG_ERROR_INVALID, "-d takes %s, not '%s'", forms, args->duration);
    if (plan->duration.value == 0)
        return gsig_fail(GSIG_ERROR_INVALID, "-d %s is an empty span of time", args->duration);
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

static gsig_sonogram_params read_analysis(const spectrogram_arguments *args)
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
static gsig_mel_params read_mel(const spectrogram_arguments *args, const gsig_sonogram_params *band)
{
    gsig_mel_params mel =
        GSIG_MEL_PARAMS(.hop = args->hop, .nperseg = args->win_length, .center = args->pad != SPECTROGRAM_NO_PAD,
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

gsig_status spectrogram_make_plan(const spectrogram_arguments *args, spectrogram_plan *plan)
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
        .overwrite = args->overwrite,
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
