/* A plugin with one operator, y = limit * tanh(x / limit):
 *   GPUSIG_PLUGIN_PATH=$PWD/build gpusig filter softclip=0.5 in.wav -o out.wav */
#include "softclip.h"

#include <math.h>

static gsig_status softclip_cpu(gsig_op_instance *self, const gsig_block *in, gsig_block *out)
{
    const float limit = (float)((const softclip *)self->state)->limit, *x = in->data;
    float *y = out->data;
    for (int64_t i = 0; i < in->frames * self->in->channels; i++)
        y[i] = limit * tanhf(x[i] / limit);
    return GSIG_OK;
}

static const gsig_op_option options[] = {
    GSIG_OP_OPTION(softclip, limit, .type = GSIG_OPTION_REAL, .value = "1", .min = 1e-9, .max = 1e9,
                   .help = "The level that the output never passes"),
    { 0 },
};

static gsig_status init(void)
{
    gsig_op_descriptor op =
        GSIG_OP_DESCRIPTOR(.name = "softclip", .summary = "Round off the peaks", .options = options,
                           .state_size = sizeof(softclip), .per_channel = true, .process_cpu = softclip_cpu);
#ifdef WITH_CUDA
    op.process_gpu = softclip_gpu;
#endif
    return gsig_op_register(&op);
}

GSIG_PLUGIN(init)
