/* The operators lowpass, highpass, bandpass and bandstop. */
#include "signal/iir/sos_order.h"
#include "signal/op/op.h"

#include <gpusig/design.h>
#include <gpusig/fir.h>
#include <gpusig/iir.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define DESIGN_FIR    (GSIG_BESSEL + 1)
#define DEFAULT_ORDER 4

typedef struct band_params {
    size_t struct_size;
    double freq, low, high;
    int64_t order;
    int design; /* a gsig_iir_family, or DESIGN_FIR */
    double ripple, attenuation;
    int64_t taps;
} band_params;

static gsig_status check_edges(const double *edges, int count, double rate)
{
    for (int i = 0; i < count; i++)
        TRY(op_check_frequency(edges[i], rate));
    if (count == 2 && edges[0] >= edges[1])
        return FAIL(GSIG_ERROR_INVALID, "the low edge, %.15g Hz, is not below the high edge, %.15g Hz", edges[0],
                    edges[1]);
    return GSIG_OK;
}

/* Refuses an option that the design has no use for, and fills in the defaults of the rest. */
static gsig_status settle_options(band_params *p)
{
    const gsig_iirfilter_params defaults = GSIG_IIRFILTER_PARAMS();
    const bool ripples = p->design == GSIG_CHEBY1 || p->design == GSIG_ELLIP;
    const bool stops = p->design == GSIG_CHEBY2 || p->design == GSIG_ELLIP;
    if (!ripples && p->ripple != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "ripple is for design=cheby1 or design=ellip");
    if (!stops && p->attenuation != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "attenuation is for design=cheby2 or design=ellip");
    if (p->design != DESIGN_FIR && p->taps != GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "taps is for design=fir");
    if (p->design == DESIGN_FIR && p->order != DEFAULT_ORDER)
        return FAIL(GSIG_ERROR_INVALID, "design=fir takes its length from taps=N, not from order");
    if (p->design == DESIGN_FIR && p->taps == GSIG_AUTO)
        return FAIL(GSIG_ERROR_INVALID, "design=fir needs its length: taps=N");
    if (p->design == DESIGN_FIR && p->taps % 2 == 0)
        return FAIL(GSIG_ERROR_INVALID, "taps is %" PRId64 "; it must be odd, for a delay of whole frames", p->taps);
    p->ripple = ripples && p->ripple == GSIG_AUTO ? defaults.ripple : p->ripple;
    p->attenuation = stops && p->attenuation == GSIG_AUTO ? defaults.attenuation : p->attenuation;
    return GSIG_OK;
}

static gsig_status build_fir(const band_params *p, gsig_band band, const double *edges, const gsig_format *input,
                             gsig_op **op)
{
    double *taps = malloc((size_t)p->taps * sizeof(double));
    if (!taps)
        return fail_memory();
    gsig_status status = gsig_firwin(&GSIG_FIRWIN_PARAMS(.cutoffs = edges, .n_cutoffs = band >= GSIG_BANDPASS ? 2 : 1,
                                                         .rate = input->rate,
                                                         .pass_zero = band == GSIG_LOWPASS || band == GSIG_BANDSTOP),
                                     p->taps, taps);
    status = status ? status
                    : gsig_fir_create(NULL, &GSIG_FIR_PARAMS(.taps = taps, .n_taps = p->taps, .mode = GSIG_MODE_SAME),
                                      input, op);
    free(taps);
    return status;
}

static gsig_status build(band_params *p, gsig_band band, const gsig_format *input, gsig_op **op)
{
    const double edges[] = { band >= GSIG_BANDPASS ? p->low : p->freq, p->high };
    TRY(check_edges(edges, band >= GSIG_BANDPASS ? 2 : 1, input->rate));
    TRY(settle_options(p));
    if (p->design == DESIGN_FIR)
        return build_fir(p, band, edges, input, op);

    double sos[6 * GSIG_MAX_IIR_ORDER];
    int64_t n_sections;
    TRY(gsig_iirfilter(&GSIG_IIRFILTER_PARAMS(.family = (gsig_iir_family)p->design, .band = band, .order = p->order,
                                              .freq = edges[0], .freq2 = edges[1], .rate = input->rate,
                                              .ripple = p->ripple, .attenuation = p->attenuation),
                       sos, &n_sections));
    TRY(sos_order(sos, n_sections));
    return gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = sos, .n_sections = n_sections), input, op);
}

static gsig_status build_lowpass(void *params, const gsig_format *input, gsig_op **op)
{
    return build(params, GSIG_LOWPASS, input, op);
}

static gsig_status build_highpass(void *params, const gsig_format *input, gsig_op **op)
{
    return build(params, GSIG_HIGHPASS, input, op);
}

static gsig_status build_bandpass(void *params, const gsig_format *input, gsig_op **op)
{
    return build(params, GSIG_BANDPASS, input, op);
}

static gsig_status build_bandstop(void *params, const gsig_format *input, gsig_op **op)
{
    return build(params, GSIG_BANDSTOP, input, op);
}

static const char *const designs[] = { "butter", "cheby1", "cheby2", "ellip", "bessel", "fir", NULL };

#define EDGE(field, text)                                                                                              \
    OPTION(band_params, field, .type = GSIG_OPTION_HZ, .required = true, .max = 1e15, .help = (text))
#define DESIGN_OPTIONS                                                                                                 \
    OPTION(band_params, order, .type = GSIG_OPTION_INT, .min = 1, .max = GSIG_MAX_IIR_ORDER,                           \
           .help = "Of an IIR design; a band has twice as many poles"),                                                \
        OPTION(band_params, design, .type = GSIG_OPTION_CHOICE, .choices = designs,                                    \
               .help = "SciPy's IIR design of that name, or firwin with its delay removed"),                           \
        OPTION(band_params, ripple, .type = GSIG_OPTION_REAL, .allows_auto = true, .min = 1e-6, .max = 100,            \
               .help = "Decibels in the passband, for cheby1 and ellip; auto is 1"),                                   \
        OPTION(band_params, attenuation, .type = GSIG_OPTION_REAL, .allows_auto = true, .min = 1, .max = 300,          \
               .help = "Decibels in the stopband, for cheby2 and ellip; auto is 60"),                                  \
        OPTION(band_params, taps, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 1, .max = 1 << 24,              \
               .help = "An odd length, which design=fir needs")

static const option one_edge[] = { EDGE(freq, "The cutoff"), DESIGN_OPTIONS };
static const option two_edges[] = { EDGE(low, "The band's lower edge"), EDGE(high, "The band's upper edge"),
                                    DESIGN_OPTIONS };

static const band_params defaults = { .struct_size = sizeof(band_params),
                                      .freq = NAN,
                                      .low = NAN,
                                      .high = NAN,
                                      .order = DEFAULT_ORDER,
                                      .design = GSIG_BUTTER,
                                      .ripple = GSIG_AUTO,
                                      .attenuation = GSIG_AUTO,
                                      .taps = GSIG_AUTO };

static void lowpass_effects(const void *params, op_effects *e)
{
    e->lowpass = ((const band_params *)params)->freq;
}

const op_class op_lowpass = {
    .info = { .name = "lowpass", .summary = "Keep what is below a frequency" },
    .options = one_edge,
    .n_options = COUNT(one_edge),
    .defaults = &defaults,
    .effects = lowpass_effects,
    .build = build_lowpass,
};

static void highpass_effects(const void *params, op_effects *e)
{
    e->highpass = ((const band_params *)params)->freq;
}

const op_class op_highpass = {
    .info = { .name = "highpass", .summary = "Keep what is above a frequency" },
    .options = one_edge,
    .n_options = COUNT(one_edge),
    .defaults = &defaults,
    .effects = highpass_effects,
    .build = build_highpass,
};

static void bandpass_effects(const void *params, op_effects *e)
{
    const band_params *p = params;
    e->highpass = p->low;
    e->lowpass = p->high;
}

const op_class op_bandpass = {
    .info = { .name = "bandpass", .summary = "Keep what is between two frequencies" },
    .options = two_edges,
    .n_options = COUNT(two_edges),
    .defaults = &defaults,
    .effects = bandpass_effects,
    .build = build_bandpass,
};

static void bandstop_effects(const void *params, op_effects *e)
{
    const band_params *p = params;
    e->stop_low = p->low;
    e->stop_high = p->high;
}

const op_class op_bandstop = {
    .info = { .name = "bandstop", .summary = "Remove what is between two frequencies" },
    .options = two_edges,
    .n_options = COUNT(two_edges),
    .defaults = &defaults,
    .effects = bandstop_effects,
    .build = build_bandstop,
};
