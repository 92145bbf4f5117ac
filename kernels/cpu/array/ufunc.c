/* Elementwise functions, a run at a time: load, apply, store. Single precision is computed in double and rounded once,
 * which for arithmetic and square roots gives the same bits. */
#include "kernels/array/ufunc_complex.h"
#include "kernels/array/ufunc_real.h"
#include "kernels/cpu/array/elements.h"

typedef union run_values {
    int64_t integers[RUN];
    double reals[RUN];
    complex_double pairs[RUN];
} run_values;

KERNEL_INLINE void apply(ufunc_op op, gsig_dtype dtype, run_values *restrict out, const run_values *in, int count)
{
    for (int i = 0; dtype == GSIG_INT64 && i < count; i++)
        out->integers[i] = ufunc_integer(op, in[0].integers[i], in[1].integers[i], in[2].integers[i]);
    for (int i = 0; dtype == GSIG_FLOAT64 && i < count; i++)
        out->reals[i] = ufunc_real(op, in[0].reals[i], in[1].reals[i], in[2].reals[i]);
    for (int i = 0; dtype == GSIG_COMPLEX128 && i < count; i++)
        out->pairs[i] = ufunc_complex(op, in[0].pairs[i], in[1].pairs[i], in[2].pairs[i]);
}

CPU_DISPATCH static void apply_any(ufunc_op op, gsig_dtype dtype, run_values *out, const run_values *in, int count)
{
#define APPLY(known)                                                                                                   \
    case known:                                                                                                        \
        apply(known, dtype, out, in, count);                                                                           \
        return;
    switch (op) {
        QUICK_UFUNCS(APPLY)
        APPLY(UFUNC_SQRT)
    default:
        apply(op, dtype, out, in, count);
    }
}

static void fill(run_values *to, gsig_dtype dtype, const ufunc_operand *number)
{
    for (int i = 0; i < RUN; i++) {
        if (dtype == GSIG_COMPLEX128)
            to->pairs[i] = (complex_double){ number->number.parts[0], number->number.parts[1] };
        else
            to->integers[i] = number->number.integer; /* or a double's bits */
    }
}

static void load(run_values *to, gsig_dtype dtype, operand_kind kind, element_run from)
{
    int64_t positions[RUN];
    if (kind == OPERAND_POSITION) {
        for (int i = 0; i < from.count; i++)
            positions[i] = from.first + i * from.stride;
        from = (element_run){ positions, GSIG_INT64, 0, 1, from.count };
    }
    if (dtype == GSIG_INT64)
        load_integers(to->integers, from);
    else if (dtype == GSIG_FLOAT64)
        load_reals(to->reals, from);
    else
        load_complex(to->pairs, from);
}

static void store(element_run to, gsig_dtype dtype, const run_values *from)
{
    if (dtype == GSIG_INT64)
        store_integers(to, from->integers);
    else if (dtype == GSIG_FLOAT64)
        store_reals(to, from->reals);
    else
        store_complex(to, from->pairs);
}

static int64_t items_along(const ufunc_job *job, int axis)
{
    return axis == job->axis ? (job->shape[axis] + RUN - 1) / RUN : job->shape[axis];
}

static element_run run_of(const ufunc_job *job, const ufunc_operand *operand, const int64_t *at)
{
    element_run run = { operand->data, operand->dtype, 0, operand->strides[job->axis],
                        run_length(job->shape[job->axis] - at[job->axis]) };
    for (int d = 0; d < job->ndim; d++)
        run.first += at[d] * operand->strides[d];
    return run;
}

/* An item is a run. */
static void map_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const ufunc_job *job = arguments;
    const gsig_dtype dtype = job->dtype == GSIG_INT64 ? GSIG_INT64 : dtype_floating(true, dtype_is_complex(job->dtype));
    run_values in[UFUNC_MAX_INPUTS], out;
    for (int k = 0; k < UFUNC_MAX_INPUTS; k++)
        fill(&in[k], dtype, &job->in[k]);

    flush_denormals(false);
    for (int64_t item = begin; item < end; item++) {
        int64_t at[ARRAY_MAX_DIMS] = { 0 }, rest = item;
        for (int d = job->ndim - 1; d >= 0; rest /= items_along(job, d--))
            at[d] = rest % items_along(job, d) * (d == job->axis ? RUN : 1);
        for (int k = 0; k < UFUNC_MAX_INPUTS; k++)
            if (job->in[k].kind != OPERAND_NUMBER)
                load(&in[k], dtype, job->in[k].kind, run_of(job, &job->in[k], at));
        const element_run to = run_of(job, &job->out, at);
        apply_any(job->op, dtype, &out, in, to.count);
        store(to, dtype, &out);
    }
    flush_denormals(true);
}

static int map(const ufunc_job *job, kernel_queue *queue)
{
    int64_t items = 1;
    for (int d = 0; d < job->ndim; d++)
        items *= items_along(job, d);
    CPU_ENQUEUE(queue, map_task, job, items, cpu_grain(run_length(job->shape[job->axis])));
    return 0;
}

const ufunc_kernels ufunc_kernels_cpu = { .map = map };
