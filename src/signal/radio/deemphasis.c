/* The operator deemphasis: the analogue 1 / (1 + s T), as one section.
 *
 * The bilinear transform would lose 3 dB too much at 15 kHz of 48. So the pole is the analogue one, and the zero is put
 * where the gain is right at 0 Hz and at a quarter of the rate. */
#include "signal/radio/radio.h"

#include <gpusig/iir.h>

#include <math.h>

static gsig_status build(void *params, const gsig_format *input, gsig_op **op)
{
    const double samples = ((const gsig_deemphasis_params *)params)->microseconds * 1e-6 * input->rate;
    const double pole = exp(-1 / samples), sum = 1 - pole; /* `sum` is that of the numerator's two terms */
    const double squares = (1 + pole * pole) / (1 + pow(M_PI_2 * samples, 2));
    const double difference = sqrt(fmax(2 * squares - sum * sum, 0));
    const double sos[] = { (sum + difference) / 2, (sum - difference) / 2, 0, 1, -pole, 0 };
    TRY(gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = sos, .n_sections = 1), input, op));
    (*op)->causal = true;
    return GSIG_OK;
}

static const option options[] = {
    OPTION(gsig_deemphasis_params, microseconds, .type = GSIG_OPTION_REAL, .min = 1, .max = 1e6,
           .help = "The time constant: 75 for broadcasts in North America, 50 in Europe"),
};

const op_class op_deemphasis = {
    .info = { .name = "deemphasis", .summary = "Undo the treble boost of an FM transmitter" },
    .options = options,
    .n_options = COUNT(options),
    .defaults = &(gsig_deemphasis_params){ GSIG_DEEMPHASIS_DEFAULTS },
    .traits = GSIG_OP_NEEDS_RATE,
    .build = build,
};

gsig_status gsig_deemphasis(const gsig_array *x, double rate, const gsig_deemphasis_params *given, gsig_array **y)
{
    gsig_deemphasis_params p = GSIG_DEEMPHASIS_PARAMS();
    *y = NULL;
    TRY(params_import(&p, given, "gsig_deemphasis_params"));
    return op_apply_class(&op_deemphasis, &p, x, p.axis, rate, y);
}
