/* Builds a series of operators from a chain's stages. */
#include "pipeline/chain/coefficient_files.h"
#include "pipeline/chain/parse.h"
#include "pipeline/chain/registry.h"
#include "pipeline/chain/zero_phase.h"
#include "signal/iir/iir.h"
#include "signal/op/convert.h"
#include "signal/op/series.h"
#include "util/text_stream.h"

#include <gpusig/chain.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Replaces the series' last cascade and `*next` by one with the sections of both, in `*next`. */
static gsig_status merge(gsig_op *chain, gsig_op **next)
{
    gsig_op *parts[] = { series_pop(chain), *next };
    const cascade *a = sosfilt_cascade(parts[0]), *b = sosfilt_cascade(parts[1]);
    const int64_t n_sections = a->n_sections + b->n_sections;
    double *sos = malloc((size_t)n_sections * 6 * sizeof(double));
    *next = NULL;
    if (sos) {
        memcpy(sos, a->sos, (size_t)a->n_sections * 6 * sizeof(double));
        memcpy(sos + 6 * a->n_sections, b->sos, (size_t)b->n_sections * 6 * sizeof(double));
    }
    const gsig_status status =
        sos ? gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = sos, .n_sections = n_sections), &chain->out, next)
            : fail_memory();
    free(sos);
    gsig_op_destroy(parts[0]);
    gsig_op_destroy(parts[1]);
    return status;
}

/* Whether `op` is an IIR stage that can be merged with its neighbours. `op` may be NULL. */
static bool is_in_run(const gsig_op *op, const gsig_chain_params *params)
{
    return op && sosfilt_cascade(op) && !(params->zero_phase && op->causal);
}

/* Ends a run of IIR stages. With zero phase, each run takes half of the memory that the earlier runs left. */
static gsig_status end_run(gsig_op *chain, gsig_chain_params *params)
{
    if (!params->zero_phase || !is_in_run(series_last(chain), params))
        return GSIG_OK;
    gsig_op *causal = series_pop(chain), *forward_backward;
    params->memory_limit /= 2;
    const gsig_status status =
        zero_phase_create(sosfilt_cascade(causal), params->memory_limit, &chain->out, &forward_backward);
    gsig_op_destroy(causal);
    return status ? status : series_append(chain, forward_backward);
}

/* Planning fills in params, so the stage is planned on a copy, which is then printed to the chain's description. */
static gsig_status plan_stage(const chain_stage *stage, const gsig_coefficients *coefficients, const gsig_format *input,
                              FILE *description, gsig_op **op)
{
    void *params;
    TRY(registry_copy_params(stage->class, stage->params, &params));
    coefficients_lend(coefficients, stage->class, params);
    const gsig_status status = stage->effects.copies ? GSIG_OK : op_plan(stage->class, params, input, op);
    chain_print_stage(description, stage->class, params);
    free(params);
    return status;
}

static gsig_status add_stage(gsig_op *chain, gsig_chain_params *params, const chain_stage *stage, FILE *description)
{
    gsig_op *op = NULL;
    TRY(plan_stage(stage, params->coefficients, &chain->out, description, &op));
    if (!op)
        return GSIG_OK;
    const gsig_status status = !is_in_run(op, params)                  ? end_run(chain, params)
                               : is_in_run(series_last(chain), params) ? merge(chain, &op)
                                                                       : GSIG_OK;
    if (status)
        gsig_op_destroy(op);
    return status ? status : series_append(chain, op);
}

static gsig_status add_conversion(gsig_op *chain, gsig_dtype dtype)
{
    gsig_op *op;
    TRY(convert_create(dtype, 1, &chain->out, &op));
    return series_append(chain, op);
}

static gsig_status add_copy(gsig_op *chain)
{
    gsig_op *op;
    TRY(op_create(NULL, &op_copy, NULL, &chain->out, &op));
    return series_append(chain, op);
}

static gsig_status add_stages(gsig_op *chain, gsig_chain_params *params, FILE *description)
{
    const gsig_parsed_chain *parsed = params->parsed_chain;
    if (chain->in.media == GSIG_MEDIA_IMAGES && (params->wide || params->zero_phase || params->dtype != GSIG_AUTO))
        return FAIL(GSIG_ERROR_INVALID, "wide, zero_phase and dtype are not for images");
    if (params->wide && !dtype_is_double(chain->in.dtype))
        TRY(add_conversion(chain, dtype_floating(true, dtype_is_complex(chain->in.dtype))));
    for (int i = 0; i < parsed->count; i++) {
        fputs(i ? "," : "", description);
        gsig_status status = add_stage(chain, params, parsed->stages[i], description);
        if (!status && i == parsed->count - 1)
            status = end_run(chain, params);
        if (status)
            return chain_blame(parsed, status, parsed->stages[i]->place);
    }
    fputs(parsed->count ? "" : "copy", description);
    const gsig_dtype dtype = params->dtype == GSIG_AUTO ? chain->out.dtype : (gsig_dtype)params->dtype;
    if (dtype != chain->out.dtype)
        TRY(add_conversion(chain, dtype));
    return series_last(chain) ? GSIG_OK : add_copy(chain);
}

static gsig_status build(gsig_op *chain, gsig_chain_params *params)
{
    size_t size;
    FILE *description = text_stream_open(&chain->description, &size);
    if (!description)
        return fail_memory();
    const gsig_status status = add_stages(chain, params, description);
    return fclose(description) && !status ? fail_memory() : status;
}

gsig_status gsig_chain_create(gsig_context *ctx, const gsig_chain_params *given, const gsig_format *input,
                              gsig_op **chain)
{
    gsig_chain_params params = GSIG_CHAIN_PARAMS();
    *chain = NULL;
    TRY(params_import(&params, given, "gsig_chain_params"));
    if (params.memory_limit < 0)
        return FAIL(GSIG_ERROR_INVALID, "memory_limit is %" PRId64, params.memory_limit);

    gsig_parsed_chain *own;
    TRY(chain_parse_unless_given(params.text, &params.parsed_chain, &own));
    gsig_status status = series_create(input, chain);
    status = status ? status : build(*chain, &params);
    status = status || !ctx ? status : gsig_op_start(*chain, ctx);
    gsig_parsed_chain_destroy(own);
    if (status) {
        gsig_op_destroy(*chain);
        *chain = NULL;
    }
    return status;
}

const char *gsig_chain_describe(const gsig_op *chain)
{
    return chain->description;
}

gsig_status gsig_chain_clipped(gsig_op *chain, int64_t *count)
{
    return convert_clipped(series_last(chain) ? series_last(chain) : chain, count);
}

typedef struct chain_call {
    gsig_context *ctx;
    gsig_chain_params params;
} chain_call;

static gsig_status create(const void *user, const gsig_format *input, gsig_op **op)
{
    const chain_call *call = user;
    return gsig_chain_create(call->ctx, &call->params, input, op);
}

gsig_status gsig_chain_apply(const gsig_array *x, double rate, int axis, const gsig_chain_params *params,
                             gsig_array **result)
{
    *result = NULL;
    TRY(array_given(x));
    chain_call call = { x->ctx, GSIG_CHAIN_PARAMS() };
    TRY(params_import(&call.params, params, "gsig_chain_params"));
    call.params.memory_limit = INT64_MAX;
    return op_apply(&(op_maker){ .create = create, .user = &call }, x, axis, rate, result);
}
