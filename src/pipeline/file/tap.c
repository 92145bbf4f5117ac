#include "pipeline/file/tap.h"

#include "pipeline/file/executor.h"

#include <stdlib.h>

static gsig_status run_tapped(gsig_pipeline *p, const gsig_tap *tap, int *channels)
{
    const gsig_tap_part part = { .source = p->params.source,
                                 .index = source_params(p->params.source)->part,
                                 .input = gsig_op_input_format(p->params.op),
                                 .output = gsig_op_output_format(p->params.op),
                                 .channels = channels };
    for (int c = 0; c < part.input->channels; c++)
        channels[c] = p->carry.route ? routing_source_channel(p->carry.route, c) : c;
    if (tap->begin)
        TRY(tap->begin(tap->user, &part));
    TRY(executor_run(p));
    return tap->end ? tap->end(tap->user) : GSIG_OK;
}

gsig_status tap_run_executor(gsig_pipeline *p)
{
    if (!p->params.tap)
        return executor_run(p);
    int *channels = calloc((size_t)gsig_op_input_format(p->params.op)->channels, sizeof(*channels));
    const gsig_status status = channels ? run_tapped(p, p->params.tap, channels) : fail_memory();
    free(channels);
    return status;
}

static bool have_same_frames(const rates *a, const rates *b)
{
    for (int i = 0; a->count == b->count && i < a->count; i++) {
        const gsig_format *x = &a->routes[i].input, *y = &b->routes[i].input;
        if (x->length != y->length || x->channels != y->channels || x->rate != y->rate)
            return false;
    }
    return a->count == b->count;
}

gsig_status tap_plan_grid(rates *grid, const rates *parts, gsig_source *source, const gsig_chain_params *chain)
{
    if (parts->layout == FRAMES_ON_GRID)
        return GSIG_OK;
    TRY(rates_open_anew(grid, source, FRAMES_ON_GRID, 0));
    if (have_same_frames(grid, parts)) {
        tap_free_grid(grid);
        return GSIG_OK;
    }
    return multirate_plan_bare(grid, chain);
}

void tap_free_grid(rates *grid)
{
    gsig_source *first = grid->count ? grid->routes->source : NULL;
    if (first)
        gsig_op_destroy(grid->chains[0]);
    multirate_free(grid);
    gsig_source_close(first);
    *grid = (rates){ 0 };
}

static gsig_status discard(void *user, const gsig_block *block)
{
    (void)user, (void)block;
    return GSIG_OK;
}

gsig_status tap_run_grid(rates *grid, gsig_pipeline *p)
{
    gsig_sink *sink;
    TRY(gsig_sink_from_callback(discard, NULL, &sink));
    gsig_status status = GSIG_OK;
    for (int i = 0; !status && i < grid->count; i++) {
        gsig_pipeline *part;
        status = pipeline_create_routed(p->ctx,
                                        &GSIG_PIPELINE_PARAMS(.source = grid->routes[i].source, .op = grid->chains[i],
                                                              .sink = sink, .nan = p->params.nan, .tap = &p->tap),
                                        &grid->routes[i], &part);
        status = status ? status : pipeline_run_nested(p, part);
        gsig_pipeline_destroy(part);
        gsig_op_destroy(grid->chains[i]); /* frees what zero phase stored */
        grid->chains[i] = NULL;
    }
    gsig_sink_close(sink);
    return status;
}
