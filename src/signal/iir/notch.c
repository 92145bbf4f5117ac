/* The operator notch. */
#include "signal/op/op.h"

#include <gpusig/design.h>
#include <gpusig/iir.h>

#include <inttypes.h>
#include <math.h>

#define MAX_HARMONICS 1000

typedef struct notch_params {
    size_t struct_size;
    double freq, q;
    int64_t harmonics;
} notch_params;

static gsig_status build(void *params, const gsig_format *input, gsig_op **op)
{
    const notch_params *p = params;
    TRY(op_check_frequency(p->freq, input->rate));
    if (op_check_frequency(p->freq * (double)p->harmonics, input->rate))
        return FAIL(GSIG_ERROR_INVALID, "harmonic %" PRId64 ": %s", p->harmonics, gsig_last_error());

    double sos[MAX_HARMONICS][6];
    for (int k = 0; k < p->harmonics; k++)
        TRY(gsig_iirnotch(p->freq * (k + 1), p->q, input->rate, sos[k]));
    return gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = (const double *)sos, .n_sections = p->harmonics),
                               input, op);
}

static const option options[] = {
    OPTION(notch_params, freq, .type = GSIG_OPTION_HZ, .required = true, .max = 1e15,
           .help = "The frequency to remove"),
    OPTION(notch_params, q, .type = GSIG_OPTION_REAL, .min = 0.1, .max = 1e6,
           .help = "Each notch's frequency divided by its width at -3 dB"),
    OPTION(notch_params, harmonics, .type = GSIG_OPTION_INT, .min = 1, .max = MAX_HARMONICS,
           .help = "Multiples of the frequency to remove, counting itself"),
};

static void effects(const void *params, op_effects *e)
{
    e->stop_low = ((const notch_params *)params)->freq;
}

const op_class op_notch = {
    .info = { .name = "notch", .summary = "Remove one frequency, such as mains hum" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(notch_params){ .struct_size = sizeof(notch_params), .freq = NAN, .q = 30, .harmonics = 1 },
    .effects = effects,
    .build = build,
};
