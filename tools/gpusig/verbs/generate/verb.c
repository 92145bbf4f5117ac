/* gpusig generate: test signals, written as they are made. */
#include "cli.h"
#include "verbs/generate/synth.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define DEFAULT_RATE 48000
#define MAX_FRAMES   0x1p52 /* so that doubles count them exactly */

typedef struct generate_args {
    const char *output, *freq;
    double duration, level; /* NaN takes the kind's level */
    double shape;           /* NaN takes the kind's shape */
    int64_t channels, seed; /* 0 takes the kind's channels; GSIG_AUTO is seed 0 */
    int sample_type;
    bool overwrite;
} generate_args;

typedef enum freq_use { NO_FREQ, ONE_FREQ, FREQ_LIST, FREQ_RANGE } freq_use;

typedef struct kind {
    const char *name;
    synth_fn *add; /* NULL adds nothing */
    double level;  /* dBFS */
    double shape;  /* 0 if it has none */
    freq_use freq;
    bool stereo, random;
} kind;

static const kind kinds[] = {
    { .name = "tone", .add = synth_tone, .freq = FREQ_LIST, .level = -6 },
    { .name = "chirp", .add = synth_chirp, .freq = FREQ_RANGE, .level = -6 },
    { .name = "log-chirp", .add = synth_log_chirp, .freq = FREQ_RANGE, .level = -6 },
    { .name = "square", .add = synth_square, .freq = ONE_FREQ, .level = -6, .shape = 0.5 },
    { .name = "sawtooth", .add = synth_sawtooth, .freq = ONE_FREQ, .level = -6, .shape = 1 },
    { .name = "gausspulse", .add = synth_gausspulse, .freq = ONE_FREQ, .level = -6, .shape = 0.5 },
    { .name = "noise", .add = synth_white, .level = -20, .random = true },
    { .name = "white", .add = synth_white, .level = -20, .random = true },
    { .name = "pink", .add = synth_pink, .level = -20, .random = true },
    { .name = "silence" },
    { .name = "impulse", .add = synth_impulse, .level = -6 },
    { .name = "demo", .add = synth_demo, .level = -1, .stereo = true },
};

static const kind *find_kind(const char *name)
{
    char known[128] = "";
    for (int i = 0; i < COUNT(kinds); i++) {
        if (!strcmp(name, kinds[i].name))
            return &kinds[i];
        snprintf(known + strlen(known), sizeof(known) - strlen(known), " %s", kinds[i].name);
    }
    cli_error(CLI_USAGE, "there is no signal '%s'; the kinds are%s", name, known);
    return NULL;
}

static cli_exit add_freq(synth *s, const char *text, size_t length)
{
    char word[64];
    double freq;
    snprintf(word, sizeof(word), "%.*s", (int)length, text);
    if (gsig_parse_hz(word, &freq))
        return cli_error(CLI_USAGE, "--freq: %s", gsig_last_error());
    if (freq < 0 || freq > s->rate / 2)
        return cli_error(CLI_USAGE, "--freq is %.10g Hz; at this rate the range is 0 to %.10g", freq, s->rate / 2);
    if (s->n_freqs == SYNTH_MAX_FREQS)
        return cli_error(CLI_USAGE, "--freq takes at most %d frequencies", SYNTH_MAX_FREQS);
    s->freqs[s->n_freqs++] = freq;
    return CLI_DONE;
}

static cli_exit set_freqs(synth *s, const kind *k, const char *text)
{
    if (!text) {
        /* 1 kHz, or 20 Hz to 20 kHz, where the rate has room for them */
        const double top = fmin(20000, 0.45 * s->rate);
        s->freqs[0] = k->freq == FREQ_RANGE ? top / 1000 : fmin(1000, s->rate / 8);
        s->freqs[1] = top;
        s->n_freqs = k->freq == FREQ_RANGE ? 2 : 1;
        return CLI_DONE;
    }
    if (k->freq == NO_FREQ)
        return cli_error(CLI_USAGE, "%s takes no --freq", k->name);

    for (const char *word = text; word;) {
        const size_t length = strcspn(word, k->freq == FREQ_RANGE ? ":" : ",");
        if (add_freq(s, word, length))
            return CLI_USAGE;
        word = word[length] ? word + length + 1 : NULL;
    }
    if (k->freq == FREQ_RANGE && s->n_freqs != 2)
        return cli_error(CLI_USAGE, "%s takes --freq FROM:TO, not '%s'", k->name, text);
    if (k->freq == ONE_FREQ && s->n_freqs != 1)
        return cli_error(CLI_USAGE, "%s takes one frequency, not '%s'", k->name, text);
    if ((k->add == synth_log_chirp || k->add == synth_gausspulse) && !(s->freqs[0] > 0 && s->freqs[s->n_freqs - 1] > 0))
        return cli_error(CLI_USAGE, "%s takes frequencies above 0, not '%s'", k->name, text);
    return CLI_DONE;
}

static cli_exit set_up(synth *s, const kind *k, const cli_common *common, const generate_args *args)
{
    s->rate = common->rate == GSIG_AUTO ? DEFAULT_RATE : common->rate;
    s->channels = args->channels ? (int)args->channels : 1 + k->stereo;
    s->seed = (uint64_t)MAX(args->seed, 0);
    if (args->duration * s->rate * s->channels > MAX_FRAMES)
        return cli_error(CLI_USAGE, "%g s at %g Hz is too many samples", args->duration, s->rate);
    s->length = llround(args->duration * s->rate);
    if (set_freqs(s, k, args->freq))
        return CLI_USAGE;
    if (args->seed != GSIG_AUTO && !k->random)
        return cli_error(CLI_USAGE, "%s takes no --seed", k->name);
    if (!isnan(args->level) && !k->add)
        return cli_error(CLI_USAGE, "%s takes no --level", k->name);
    if (!isnan(args->shape) && !k->shape)
        return cli_error(CLI_USAGE, "%s takes no --shape", k->name);
    s->shape = isnan(args->shape) ? k->shape : args->shape;
    if (k->add == synth_gausspulse && !s->shape)
        return cli_error(CLI_USAGE, "%s takes a --shape above 0", k->name);

    /* Tones share the default level, so that their sum cannot clip. */
    const double shares = k->freq == FREQ_LIST ? s->n_freqs : 1;
    s->amplitude = isnan(args->level) ? pow(10, k->level / 20) / shares : pow(10, args->level / 20);
    return CLI_DONE;
}

/* One attempt at the output. */
typedef struct attempt {
    gsig_sample_type type;
    bool may_clip; /* else an output whose samples clip is not finished */
    bool opened;   /* the format accepted the sample type */
    bool finished;
    double peak;
    int64_t clipped;
} attempt;

static gsig_status render(synth *s, const kind *k, gsig_sink *sink, cli_progress *progress, double *peak)
{
    static double samples[SYNTH_BLOCK];
    const int64_t most = SYNTH_BLOCK / s->channels;
    memset(s->pink, 0, sizeof(s->pink));
    for (int64_t first = 0; first < s->length; first += most) {
        const int64_t frames = s->length - first < most ? s->length - first : most;
        memset(samples, 0, sizeof(samples));
        gsig_status status = k->add ? k->add(s, samples, first, (int)frames) : GSIG_OK;
        const int64_t clipped = gsig_sink_clipped(sink);
        if (!status)
            status =
                gsig_sink_write(sink, &GSIG_BLOCK(.data = samples, .frames = frames, .time = (double)first / s->rate));
        if (status)
            return status;
        if (gsig_sink_clipped(sink) > clipped)
            for (int64_t i = 0; i < frames * s->channels; i++)
                *peak = fmax(*peak, fabs(samples[i]));
        cli_progress_update(progress, first + frames);
    }
    return GSIG_OK;
}

static gsig_status try_writing(synth *s, const kind *k, const cli_common *common, const generate_args *args, attempt *a)
{
    const gsig_format format =
        GSIG_FORMAT(.dtype = GSIG_FLOAT64, .channels = s->channels, .rate = s->rate, .length = s->length);
    gsig_output *output = NULL;
    gsig_sink *sink = NULL;
    gsig_status status =
        gsig_output_open(&GSIG_OUTPUT_PARAMS(.path = args->output, .overwrite = args->overwrite), &output);
    if (!status)
        status = gsig_sink_open(output, &GSIG_SINK_PARAMS(.sample_type = a->type), &format, &sink);
    a->opened = !status;
    if (!status) {
        cli_progress progress = cli_progress_begin(common, args->output, s->length, s->rate);
        status = render(s, k, sink, &progress, &a->peak);
        /* A peak of exactly full scale is one step past the largest integer, which is rounding and not clipping. */
        a->finished = !status && (a->may_clip || a->peak <= 1);
        if (a->finished)
            status = gsig_sink_finish(sink);
        cli_progress_end(&progress);
        a->clipped = gsig_sink_clipped(sink);
    }
    gsig_sink_close(sink);
    gsig_output_close(output);
    return status;
}

/* Whether the output cannot be written twice, and the signal may pass full scale. */
static bool may_clip_in_stream(const synth *s, const kind *k, const generate_args *args)
{
    struct stat file;
    const double crest = k->random ? 10 : k->freq == FREQ_LIST ? s->n_freqs : 1;
    return !isnan(args->level) && s->amplitude * crest > 1 &&
           (!strcmp(args->output, "-") || (!stat(args->output, &file) && !S_ISREG(file.st_mode)));
}

static attempt first_attempt(const generate_args *args)
{
    const char *dot = strrchr(args->output, '.'), *extension = dot ? dot + 1 : "";
    if (args->sample_type != GSIG_AUTO)
        return (attempt){ .type = (gsig_sample_type)(GSIG_SAMPLE_S16 + args->sample_type), .may_clip = true };
    const bool names_type = strspn(extension, "sufSUF") == 1 && strspn(extension + 1, "0123456789"); /* as .f32 does */
    if (names_type || !strcasecmp(extension, "mp3") || !strcasecmp(extension, "ogg") || !strcasecmp(extension, "opus"))
        return (attempt){ .type = GSIG_SAMPLE_AUTO, .may_clip = true };
    return (attempt){ .type = strcasecmp(extension, "npy") ? GSIG_SAMPLE_S16 : GSIG_SAMPLE_F32 };
}

static gsig_status write_signal(synth *s, const kind *k, const cli_common *common, const generate_args *args)
{
    attempt first = first_attempt(args), floating = { .type = GSIG_SAMPLE_F32 };
    const bool floats_at_once = first.type == GSIG_SAMPLE_S16 && !first.may_clip && may_clip_in_stream(s, k, args);
    gsig_status status = floats_at_once ? GSIG_OK : try_writing(s, k, common, args, &first);
    if (!status && first.may_clip && first.clipped)
        cli_warn("%s: %" PRId64 " samples clipped; lower --level", args->output, first.clipped);
    if (status || first.finished)
        return status;

    status = try_writing(s, k, common, args, &floating);
    if (!status)
        cli_warn("%s: the output is floating point, since samples %s clip as integers", args->output,
                 floats_at_once ? "might" : "would");
    if (status != GSIG_ERROR_INVALID || floating.opened || floats_at_once)
        return status;
    return gsig_fail(GSIG_ERROR_DATA,
                     "%s: %" PRId64 " samples would clip; give --level %.1f, or write .wav, which has floating point",
                     args->output, first.clipped, floor(200 * log10(s->amplitude / first.peak) + 1e-6) / 10);
}

static cli_exit run_generate(const cli_common *common, const void *arguments)
{
    static synth s;
    const generate_args *args = arguments;
    const kind *k = find_kind(common->operands[0]);
    if (!k || set_up(&s, k, common, args))
        return CLI_USAGE;
    if (!args->output)
        return cli_error(CLI_USAGE, "generate needs -o OUT; '-o -' is standard output");

    const double began = cli_now();
    const gsig_status status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &s.ctx);
    const cli_exit code = cli_report(status ? status : write_signal(&s, k, common, args));
    gsig_context_destroy(s.ctx);
    if (!code && common->stats)
        fprintf(stderr, "%" PRId64 " frames in %.3f s\n", s.length, cli_now() - began);
    if (!code)
        cli_announce(common, args->output);
    return code;
}

#define FIELD(name) .offset = offsetof(generate_args, name)

static const cli_flag generate_flags[] = {
    { .name = "output",
      .letter = 'o',
      .type = CLI_TEXT,
      FIELD(output),
      .value = "OUT",
      .help = "Its extension chooses the format: wav, flac, npy and others" },
    { .name = "duration",
      .letter = 'd',
      .type = CLI_TIME,
      FIELD(duration),
      .value = "TIME",
      .max = 1e9,
      .help = "Length; 10 s by default" },
    { .name = "channels",
      .type = CLI_INT,
      FIELD(channels),
      .value = "N",
      .min = 1,
      .max = GSIG_MAX_FILE_CHANNELS,
      .help = "1 by default, and 2 for demo; noise differs in each" },
    { .name = "freq",
      .type = CLI_TEXT,
      FIELD(freq),
      .value = "HZ,HZ...|FROM:TO",
      .help = "The tones or the wave's frequency (1k), or a chirp's ends (20:20k)" },
    { .name = "shape",
      .type = CLI_REAL,
      FIELD(shape),
      .value = "FRACTION",
      .max = 1,
      .help = "A square's duty (0.5), a sawtooth's rise (1), a pulse's bandwidth (0.5)" },
    { .name = "level",
      .type = CLI_REAL,
      FIELD(level),
      .value = "DBFS",
      .min = -400,
      .max = 100,
      .help = "The peak of each tone or wave (-6), or the RMS of noise (-20)" },
    { .name = "seed",
      .type = CLI_INT,
      FIELD(seed),
      .value = "N",
      .max = UINT32_MAX,
      .help = "The same seed gives the same noise" },
    { .name = "sample-type",
      .type = CLI_CHOICE,
      FIELD(sample_type),
      .choices = (const char *const[]){ "s16", "s24", "s32", "f32", "f64", NULL },
      .help = "s16 by default, and f32 for .npy or if s16 would clip" },
    { .name = "overwrite", .type = CLI_SWITCH, FIELD(overwrite), .help = "Replace OUT if it exists" },
};

const cli_verb verb_generate = {
    .name = "generate",
    .operands = "tone|chirp|log-chirp|square|sawtooth|gausspulse|noise|white|pink|silence|impulse|demo -o OUT",
    .summary = "Make a test signal, at 48 kHz unless --rate is given",
    .examples = "  gpusig generate demo -o demo.wav\n"
                "  gpusig generate tone --freq 50,60 --level -20 --rate 8k -o hum.flac\n"
                "  gpusig generate log-chirp --freq 20:20k --sample-type f32 -o sweep.wav\n"
                "  gpusig generate pink --duration 1h --channels 2 -o - | gpusig info -\n",
    .min_operands = 1,
    .max_operands = 1,
    .cpu_only = true,
    .flags = generate_flags,
    .n_flags = COUNT(generate_flags),
    .defaults = &(
        const generate_args){ .duration = 10, .level = NAN, .shape = NAN, .seed = GSIG_AUTO, .sample_type = GSIG_AUTO },
    .size = sizeof(generate_args),
    .run = run_generate,
};
