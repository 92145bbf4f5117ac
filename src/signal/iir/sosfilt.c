/* The sosfilt operator: a cascade of sections. */
#include "signal/iir/iir.h"

typedef struct sosfilt {
    iir_op iir;
    cascade cascade;
} sosfilt;

static gsig_status set_state(iir_op *iir, double *state)
{
    return cascade_set_state(&((sosfilt *)iir)->cascade, state);
}

static gsig_status get_state(iir_op *iir, double *state)
{
    return cascade_get_state(&((sosfilt *)iir)->cascade, state);
}

static gsig_status run(iir_op *iir, kernel_signal in, kernel_signal out, int64_t frames)
{
    return cascade_run(&((sosfilt *)iir)->cascade, in, out, frames);
}

static gsig_status plan(gsig_op *op, const void *params)
{
    const gsig_sosfilt_params *p = params;
    sosfilt *s = (sosfilt *)op;
    TRY(cascade_plan(&s->cascade, p->sos, p->n_sections, &op->in));
    s->iir = (iir_op){ *op, p->n_sections, 2, set_state, get_state, run };
    op->out.dtype = dtype_of_results(op->in.dtype);
    op->recursive = true;
    op->work = cascade_work(&s->cascade);
    return GSIG_OK;
}

static gsig_status start(gsig_op *op)
{
    return cascade_start(&((sosfilt *)op)->cascade, op->ctx, &op->in);
}

static gsig_status reset(gsig_op *op)
{
    return cascade_reset(&((sosfilt *)op)->cascade);
}

static void respond(const gsig_op *op, tone *t)
{
    cascade_respond(sosfilt_cascade(op), op->in.rate, t);
}

static void destroy(gsig_op *op)
{
    cascade_destroy(&((sosfilt *)op)->cascade);
}

const op_class op_sosfilt = {
    .info = { .name = "sosfilt" },
    .defaults = &GSIG_SOSFILT_PARAMS(),
    .size = sizeof(sosfilt),
    .plan = plan,
    .start = start,
    .reset = reset,
    .process = iir_process,
    .respond = respond,
    .destroy = destroy,
};

const cascade *sosfilt_cascade(const gsig_op *op)
{
    return op->class == &op_sosfilt ? &((const sosfilt *)op)->cascade : NULL;
}

void sosfilt_widen_start(gsig_op *op)
{
    cascade_widen_start(&((sosfilt *)op)->cascade);
}
