/* The verb `spectrogram`: its flags. */
#include "verbs/spectrogram/spectrogram.h"

#include <math.h>

static const spectrogram_arguments defaults = {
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

#define FIELD(kind, field) .type = (kind), .offset = offsetof(spectrogram_arguments, field)

/* clang-format off */
static const cli_flag flags[] = {
    { .name = "output", .letter = 'o', FIELD(CLI_TEXT, output), .value = "FILE",
      .help = "A .png, .svg or .npy file, or -; default NAME.spectrogram.png" },
    { .name = "type", FIELD(CLI_CHOICE, type), .choices = spectrogram_types,
      .help = "The output's type, whatever its name" },
    { .name = "start", .letter = 'S', FIELD(CLI_TEXT, start), .value = "TIME",
      .help = "Where to begin: 90, 1:30, 250ms, 8000samples, or -10 from the end" },
    { .name = "duration", .letter = 'd', FIELD(CLI_TEXT, duration), .value = "TIME",
      .help = "How much to take: 90s, 1:30, 250ms or 8000samples" },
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
    { .name = "overwrite", FIELD(CLI_SWITCH, overwrite),
      .help = "Replace OUT even if it is not a picture that gpusig drew" },
};
/* clang-format on */

static cli_exit run(const cli_common *common, const void *args)
{
    spectrogram_plan plan;
    const gsig_status status = spectrogram_make_plan(args, &plan);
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
