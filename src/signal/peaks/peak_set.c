#include "signal/peaks/peak_set.h"

#include <string.h>

/* Converts the signal exactly: in float32, 32-bit PCM would have plateaus that are not there. */
static gsig_status read_signal(peak_set *s, const gsig_array *x)
{
    TRY(array_check_real(x, s->name));
    if (x->view.ndim != 1)
        return FAIL(GSIG_ERROR_INVALID, "%s: x must have one axis, and is %s", s->name, SHAPE_OF(&x->view));
    TRY(samples_as(x, dtype_floating(x->view.dtype == GSIG_INT32 || dtype_is_double(x->view.dtype), false), &s->x));
    TRY(gsig_array_contiguous(s->x, &s->x));
    return (uintptr_t)s->x->view.data % GROUP_ALIGNMENT ? gsig_array_astype(s->x, s->x->view.dtype, &s->x) : GSIG_OK;
}

gsig_status peaks_begin(peak_set *s, const gsig_array *x)
{
    TRY(array_given(x));
    s->ctx = x->ctx;
    TRY(read_signal(s, x));
    level_job job = { .pyramid = { .x = samples_of(s->x), .length = array_length(x) } };
    for (int64_t blocks = job.pyramid.length >> PYRAMID_SHIFT; blocks; blocks >>= PYRAMID_SHIFT) {
        gsig_array *level;
        TRY(gsig_array_empty(s->ctx, GSIG_FLOAT64, 2, (int64_t[]){ blocks, 2 }, &level));
        job.pyramid.levels[++job.level] = gsig_array_data(level);
        TRY(RUN_ITEMS(s->ctx, level, &job, blocks));
    }
    s->pyramid = job.pyramid;
    return GSIG_OK;
}

gsig_status peaks_finish(peak_set *s, gsig_scope scope, gsig_status status, gsig_array **peaks,
                         gsig_peak_properties *properties)
{
    gsig_array *kept[PEAK_PROPERTIES + 1] = { NULL };
    if (properties) {
        const gsig_status refused =
            params_check_size(properties->struct_size, sizeof(*properties), "gsig_peak_properties");
        /* Bytes of the array pointers in the caller's struct. */
        const size_t size = refused ? 0 : properties->struct_size - sizeof(size_t);
        status = refused ? refused : status;
        memcpy(kept, s->columns.all, status ? 0 : size);
        memcpy((size_t *)properties + 1, kept, size);
    }
    if (peaks)
        *peaks = kept[PEAK_PROPERTIES] = status ? NULL : s->peaks;
    gsig_scope_end(scope, kept, COUNT(kept));
    return status;
}

void gsig_peak_properties_destroy(gsig_peak_properties *properties)
{
    peak_columns columns = { GSIG_PEAK_PROPERTIES() };
    if (!properties || params_import(&columns, properties, "gsig_peak_properties"))
        return;
    for (int i = 0; i < PEAK_PROPERTIES; i++)
        gsig_array_destroy(columns.all[i]);
    memset((size_t *)properties + 1, 0, properties->struct_size - sizeof(size_t));
}

gsig_status peaks_column(const peak_set *s, gsig_dtype dtype, gsig_array **column)
{
    return array_like(s->ctx, dtype, &s->peaks->view, column);
}

/* Positions that are known to be inside need none of gsig_take()'s checks. */
static gsig_status gather(const strided *from, const gsig_array *positions, gsig_array **picked)
{
    TRY(array_like(positions->ctx, from->dtype, &positions->view, picked));
    return strided_gather(positions->ctx, &(*picked)->view, from, 0, gsig_array_data(positions));
}

gsig_status peaks_samples(const peak_set *s, int offset, gsig_array **values)
{
    const strided shifted = strided_part(s->x->view, 0, offset, s->pyramid.length);
    TRY(gather(&shifted, s->peaks, values));
    return array_as(*values, GSIG_FLOAT64, values);
}

static gsig_status narrow(gsig_array **column, const gsig_array *positions)
{
    gsig_array *whole = *column;
    const gsig_status status = whole ? gather(&whole->view, positions, column) : GSIG_OK;
    gsig_array_destroy(whole);
    return status;
}

gsig_status peaks_keep(peak_set *s, const gsig_array *marks)
{
    gsig_array *positions;
    TRY(marked_positions(marks, &positions));
    if (array_length(positions) == array_length(s->peaks))
        return GSIG_OK;
    for (int i = 0; i < PEAK_PROPERTIES; i++)
        TRY(narrow(&s->columns.all[i], positions));
    return narrow(&s->peaks, positions);
}
