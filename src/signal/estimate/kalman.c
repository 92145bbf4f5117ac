/* Checks the shapes of a batch of Kalman filters, and lays them out for the kernel. */
#include "kernels/filter/kalman.h"
#include "signal/op/compose.h"

#include <gpusig/kalman.h>

#define GPU_WORKERS 65536
#define MOST_WORK   (8 << 20) /* doubles of scratch, for all of a GPU's workers */

typedef struct batch {
    gsig_array *x, *p;
    gsig_kalman_params model;
    kalman_job job;
} batch;

/* `given` must broadcast to `shape`, and have the last `whole` of its axes in full. The axis before those counts
 * filters, and the axis before that counts steps. */
static gsig_status lay_out(const batch *b, const char *name, const gsig_array *given, int ndim, const int64_t *shape,
                           int whole, kalman_data *data)
{
    gsig_array *dense;
    strided wanted;
    if (!given)
        return FAIL(GSIG_ERROR_INVALID, "kalman: %s is NULL", name);
    TRY(array_same_context(given, b->x));
    TRY(strided_dense(b->x->view.dtype, ndim, shape, &wanted));
    TRY(gsig_array_contiguous(given, &dense));
    strided view = dense->view;
    bool fits = view.dtype == wanted.dtype && view.ndim >= whole;
    for (int d = 1; fits && d <= whole; d++)
        fits = view.shape[view.ndim - d] == shape[ndim - d];
    if (!fits || !strided_broadcast(&view, &wanted))
        return FAIL(GSIG_ERROR_INVALID, "kalman: %s is %s %s, which does not fit %s %s", name,
                    gsig_dtype_name(view.dtype), SHAPE_OF(&given->view), gsig_dtype_name(wanted.dtype),
                    SHAPE_OF(&wanted));
    if (strided_may_overlap(&view, &b->x->view) || strided_may_overlap(&view, &b->p->view))
        return FAIL(GSIG_ERROR_INVALID, "kalman: %s shares memory with x or p", name);
    *data = (kalman_data){ view.data, view.strides[ndim - whole - 1], ndim - whole > 1 ? view.strides[0] : 0 };
    return GSIG_OK;
}

static gsig_status matrices(const batch *b, const char *name, const gsig_array *given, int rows, int columns,
                            kalman_data *data)
{
    return lay_out(b, name, given, 3, (int64_t[]){ b->job.filters, rows, columns }, 2, data);
}

/* Lays out vectors, whose length the caller chooses. */
static gsig_status vectors(const batch *b, const char *name, const gsig_array *given, int *length, kalman_data *data)
{
    if (!given || !given->view.ndim || array_length(given) < 1 || array_length(given) > GSIG_KALMAN_MAX_SIZE)
        return FAIL(GSIG_ERROR_INVALID, "kalman: %s is %s; its last axis must be from 1 to %d long", name,
                    given ? SHAPE_OF(&given->view) : "NULL", GSIG_KALMAN_MAX_SIZE);
    *length = (int)array_length(given);
    return lay_out(b, name, given, 3, (int64_t[]){ b->job.steps, b->job.filters, *length }, 1, data);
}

static gsig_status begin(batch *b, const gsig_kalman_params *params, int64_t steps)
{
    TRY(array_same_context(b->x, b->p));
    const strided *x = &b->x->view, *p = &b->p->view;
    b->model = GSIG_KALMAN_PARAMS();
    TRY(params_import(&b->model, params, "gsig_kalman_params"));
    if (!isfinite(b->model.alpha))
        return FAIL(GSIG_ERROR_INVALID, "kalman: alpha is %g", b->model.alpha);
    if (x->ndim != 2 || x->dtype > GSIG_FLOAT64 || x->shape[1] < 1 || x->shape[1] > GSIG_KALMAN_MAX_SIZE)
        return FAIL(GSIG_ERROR_INVALID, "kalman: x is %s %s, and not float32 or float64 (filters, 1 to %d)",
                    gsig_dtype_name(x->dtype), SHAPE_OF(x), GSIG_KALMAN_MAX_SIZE);
    const strided square = strided_with(*x, 2, x->shape[1], 0);
    if (p->dtype != x->dtype || !strided_same_shape(p, &square))
        return FAIL(GSIG_ERROR_INVALID, "kalman: p is %s %s, and not %s %s", gsig_dtype_name(p->dtype), SHAPE_OF(p),
                    gsig_dtype_name(x->dtype), SHAPE_OF(&square));
    if (!strided_is_contiguous(x) || !strided_is_contiguous(p) || strided_may_overlap(x, p))
        return FAIL(GSIG_ERROR_INVALID, "kalman: x and p must be contiguous, and must not overlap");
    b->job = (kalman_job){ .x = { .data = x->data },
                           .p = { .data = p->data },
                           .filters = x->shape[0],
                           .steps = steps,
                           .n = (int)x->shape[1],
                           .fading = b->model.alpha * b->model.alpha,
                           .is_double = dtype_is_double(x->dtype) };
    return GSIG_OK;
}

static gsig_status add_prediction(batch *b, const gsig_array *u)
{
    kalman_job *job = &b->job;
    TRY(matrices(b, "transition", b->model.transition, job->n, job->n, &job->f));
    TRY(matrices(b, "process_noise", b->model.process_noise, job->n, job->n, &job->q));
    if (!u)
        return GSIG_OK;
    TRY(vectors(b, "u", u, &job->controls, &job->u));
    return matrices(b, "control", b->model.control, job->n, job->controls, &job->b);
}

static gsig_status add_update(batch *b, const gsig_array *z)
{
    kalman_job *job = &b->job;
    TRY(vectors(b, "z", z, &job->m, &job->z));
    TRY(matrices(b, "observation", b->model.observation, job->m, job->n, &job->h));
    return matrices(b, "measurement_noise", b->model.measurement_noise, job->m, job->m, &job->r);
}

static gsig_status run(batch *b)
{
    gsig_context *ctx = b->x->ctx;
    kalman_job *job = &b->job;
    gsig_array *work;
    const int each = KALMAN_WORK(job->n, job->m);
    if (!job->filters || !job->steps)
        return GSIG_OK;
    job->workers = ctx->device->kind == GSIG_DEVICE_GPU ? MIN(job->filters, MIN(GPU_WORKERS, MOST_WORK / each))
                                                        : ctx->queue->processors;
    TRY(gsig_array_empty(ctx, GSIG_FLOAT64, 2, (int64_t[]){ job->workers, each }, &work));
    job->work = gsig_array_data(work);
    return context_check(ctx, CONTEXT_KERNELS(ctx, kalman)->run(job, ctx->queue));
}

static gsig_status step(batch *b, gsig_status (*add)(batch *, const gsig_array *), const gsig_array *given,
                        const gsig_kalman_params *params)
{
    TRY(begin(b, params, 1));
    TRY(add(b, given));
    return run(b);
}

gsig_status gsig_kalman_predict(gsig_array *x, gsig_array *p, const gsig_array *u, const gsig_kalman_params *params)
{
    RETURN_SCOPED(x, step(&(batch){ .x = x, .p = p }, add_prediction, u, params), NULL);
}

gsig_status gsig_kalman_update(gsig_array *x, gsig_array *p, const gsig_array *z, const gsig_kalman_params *params)
{
    RETURN_SCOPED(x, step(&(batch){ .x = x, .p = p }, add_update, z, params), NULL);
}

static gsig_status filter(batch *b, const gsig_array *z, const gsig_array *u, const gsig_kalman_params *params,
                          gsig_array **states)
{
    if (!z || z->view.ndim != 3)
        return FAIL(GSIG_ERROR_INVALID, "kalman: z is %s, and not (steps, filters, m)",
                    z ? SHAPE_OF(&z->view) : "NULL");
    TRY(begin(b, params, z->view.shape[0]));
    TRY(add_prediction(b, u));
    TRY(add_update(b, z));
    if (states) {
        const strided shape = strided_with(b->x->view, 0, b->job.steps, 0);
        TRY(array_like(b->x->ctx, shape.dtype, &shape, states));
        b->job.states.data = gsig_array_data(*states);
    }
    return run(b);
}

gsig_status gsig_kalman_filter(gsig_array *x, gsig_array *p, const gsig_array *z, const gsig_array *u,
                               const gsig_kalman_params *params, gsig_array **states)
{
    RETURN_SCOPED(x, filter(&(batch){ .x = x, .p = p }, z, u, params, states), states);
}
