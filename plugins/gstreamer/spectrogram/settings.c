#include "settings.h"

#include <string.h>

typedef struct Property {
    const gchar *name, *nick, *help;
    GType type;
    gsize offset;
    gdouble min, max, initial;
    const gchar *text;      /* a string's default */
    const gchar *enum_name; /* an enum's default is its first choice */
    const GEnumValue *choices;
} Property;

static const GEnumValue detrends[] = {
    { GSIG_DETREND_NONE, "Nothing", "none" },
    { GSIG_DETREND_CONSTANT, "The mean", "constant" },
    { GSIG_DETREND_LINEAR, "A straight line", "linear" },
    { 0 },
};
static const GEnumValue scales[] = {
    { GSIG_SCALING_FULLSCALE, "A full-scale sine reads 0 dB", "dbfs" },
    { GSIG_SCALING_DENSITY, "Power per hertz", "psd" },
    { 0 },
};
static const GEnumValue freq_scales[] = {
    { GSIG_FREQ_LINEAR, "Even in hertz", "linear" },
    { GSIG_FREQ_LOG, "Even in octaves", "log" },
    { GSIG_FREQ_MEL, "Even in mels", "mel" },
    { 0 },
};
static const GEnumValue pools[] = {
    { GSIG_POOL_MAX, "The largest power, so that clicks show", "max" },
    { GSIG_POOL_MEAN, "The mean power, which smooths noise", "mean" },
    { 0 },
};

#define FIELD(kind, field) .type = G_TYPE_##kind, .offset = offsetof(GpusigSettings, field)

/* clang-format off */
static const Property properties[] = {
    { .name = "channel", .nick = "Channel", FIELD(INT, channel), .max = GSIG_MAX_CHANNELS,
      .help = "Only this channel, from 1; 0 gives each a panel" },
    { .name = "nfft", .nick = "FFT size", FIELD(INT, nfft), .max = GSIG_MAX_NFFT,
      .help = "Samples in a window; 0 suits the time shown and the frequency axis" },
    { .name = "hop", .nick = "Hop", FIELD(INT, hop), .max = G_MAXINT,
      .help = "Samples between windows; 0 is a quarter of one, or less to suit the picture" },
    { .name = "window", .nick = "Window", FIELD(STRING, window), .text = "hann",
      .help = "By SciPy's name, with any parameters: hamming, tukey:0.5, kaiser:8.6" },
    { .name = "detrend", .nick = "Detrend", FIELD(ENUM, detrend), .enum_name = "GpusigDetrend", .choices = detrends,
      .help = "What to remove from each window first" },
    { .name = "scale", .nick = "Scale", FIELD(ENUM, scale), .enum_name = "GpusigScale", .choices = scales,
      .help = "What a level means" },
    { .name = "linear", .nick = "Linear", FIELD(BOOLEAN, linear),
      .help = "Colours follow power from zero to the top, with no logarithm" },
    { .name = "freq", .nick = "Frequencies", FIELD(STRING, freq), .text = ":",
      .help = "Frequencies to show as LO:HI, such as 40:70 or :8k; resolution rises to suit" },
    { .name = "freq-scale", .nick = "Frequency axis", FIELD(ENUM, freq_scale), .enum_name = "GpusigFreqScale",
      .choices = freq_scales, .help = "Spacing of the rows; a log axis with no LO spans three decades" },
    { .name = "pool", .nick = "Pooling", FIELD(ENUM, pool), .enum_name = "GpusigPool", .choices = pools,
      .help = "How the values under one pixel are joined" },
    { .name = "duration", .nick = "Duration", FIELD(DOUBLE, duration), .min = 0.01, .max = 86400, .initial = 10,
      .help = "Seconds across the picture, unless pixels-per-second is set" },
    { .name = "pixels-per-second", .nick = "Pixels a second", FIELD(DOUBLE, pixels_per_second), .max = 1e5,
      .help = "How fast the picture scrolls; 0 fits the duration to the width" },
    { .name = "range", .nick = "Range", FIELD(DOUBLE, range), .min = 1, .max = 300, .initial = 120,
      .help = "Span of the colours, in dB" },
    { .name = "top", .nick = "Top", FIELD(DOUBLE, top), .min = -300, .max = 300,
      .help = "Level of the brightest colour, in dB" },
    { .name = "colormap", .nick = "Colour map", FIELD(STRING, colormap), .text = "ember",
      .help = "The colours: ember, lagoon, ice, paper or grey" },
};
/* clang-format on */

static GParamSpec *make_spec(const Property *p)
{
    const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
    switch (p->type) {
    case G_TYPE_INT:
        return g_param_spec_int(p->name, p->nick, p->help, (gint)p->min, (gint)p->max, (gint)p->initial, flags);
    case G_TYPE_DOUBLE:
        return g_param_spec_double(p->name, p->nick, p->help, p->min, p->max, p->initial, flags);
    case G_TYPE_BOOLEAN:
        return g_param_spec_boolean(p->name, p->nick, p->help, FALSE, flags);
    case G_TYPE_ENUM:
        return g_param_spec_enum(p->name, p->nick, p->help, g_enum_register_static(p->enum_name, p->choices),
                                 p->choices->value, flags);
    default:
        return g_param_spec_string(p->name, p->nick, p->help, p->text, flags);
    }
}

void gpusig_settings_install(GObjectClass *klass)
{
    for (guint i = 0; i < G_N_ELEMENTS(properties); i++)
        g_object_class_install_property(klass, GPUSIG_PROP_OWN + i, make_spec(&properties[i]));
}

void gpusig_settings_set(GpusigSettings *settings, guint id, const GValue *value)
{
    const Property *p = &properties[id - GPUSIG_PROP_OWN];
    gpointer field = G_STRUCT_MEMBER_P(settings, p->offset);
    if (p->type == G_TYPE_STRING) {
        const gchar *text = g_value_get_string(value);
        g_free(*(gchar **)field);
        *(gchar **)field = g_strdup(text && *text ? text : p->text);
    } else if (p->type == G_TYPE_DOUBLE) {
        *(gdouble *)field = g_value_get_double(value);
    } else if (p->type == G_TYPE_BOOLEAN) {
        *(gboolean *)field = g_value_get_boolean(value);
    } else {
        *(gint *)field = p->type == G_TYPE_ENUM ? g_value_get_enum(value) : g_value_get_int(value);
    }
}

void gpusig_settings_get(const GpusigSettings *settings, guint id, GValue *value)
{
    const Property *p = &properties[id - GPUSIG_PROP_OWN];
    gconstpointer field = (const gchar *)settings + p->offset;
    if (p->type == G_TYPE_STRING)
        g_value_set_string(value, *(gchar *const *)field);
    else if (p->type == G_TYPE_DOUBLE)
        g_value_set_double(value, *(const gdouble *)field);
    else if (p->type == G_TYPE_BOOLEAN)
        g_value_set_boolean(value, *(const gboolean *)field);
    else if (p->type == G_TYPE_ENUM)
        g_value_set_enum(value, *(const gint *)field);
    else
        g_value_set_int(value, *(const gint *)field);
}

void gpusig_settings_copy(GpusigSettings *to, const GpusigSettings *from)
{
    gpusig_settings_clear(to);
    *to = *from;
    to->window = g_strdup(from->window);
    to->freq = g_strdup(from->freq);
    to->colormap = g_strdup(from->colormap);
}

void gpusig_settings_clear(GpusigSettings *settings)
{
    g_free(settings->window);
    g_free(settings->freq);
    g_free(settings->colormap);
}

static gsig_status read_freq(const gchar *text, gsig_sonogram_params *params)
{
    const gchar *colon = strchr(text, ':');
    g_autofree gchar *lo = colon ? g_strndup(text, (gsize)(colon - text)) : NULL;
    if (!colon || (*lo && gsig_parse_hz(lo, &params->freq_lo)) ||
        (colon[1] && gsig_parse_hz(colon + 1, &params->freq_hi)))
        return gsig_fail(GSIG_ERROR_INVALID, "freq takes LO:HI in hertz, such as 40:70 or :8k, not '%s'", text);
    return GSIG_OK;
}

gsig_status gpusig_settings_params(const GpusigSettings *s, gint width, gint height, gsig_sonogram_params *params)
{
    *params =
        GSIG_SONOGRAM_PARAMS(.window = s->window, .nfft = s->nfft ? s->nfft : GSIG_AUTO,
                             .hop = s->hop ? s->hop : GSIG_AUTO, .detrend = (gsig_detrend)s->detrend,
                             .scaling = (gsig_scaling)s->scale, .units = s->linear ? GSIG_UNITS_POWER : GSIG_UNITS_DB,
                             .pool = (gsig_pool)s->pool, .freq_scale = (gsig_freq_scale)s->freq_scale, .width = width,
                             .height = height, .live = true);
    params->pixels_per_second = s->pixels_per_second > 0 ? s->pixels_per_second : width / s->duration;
    return read_freq(s->freq, params);
}
