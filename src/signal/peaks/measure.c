/* Prominences and widths. */
#include "signal/peaks/peak_set.h"

#include <inttypes.h>

gsig_status peaks_check_settings(const peak_set *s, double wlen, double rel_height)
{
    if (!(wlen > 1))
        return FAIL(GSIG_ERROR_INVALID, "%s: wlen must be above 1, not %g", s->name, wlen);
    if (!(rel_height >= 0))
        return FAIL(GSIG_ERROR_INVALID, "%s: rel_height must be at least 0, not %g", s->name, rel_height);
    return GSIG_OK;
}

gsig_status peaks_measure_prominences(peak_set *s, double wlen)
{
    gsig_peak_properties *p = &s->columns.named;
    TRY(peaks_column(s, GSIG_FLOAT64, &p->prominences));
    TRY(peaks_column(s, GSIG_INT64, &p->left_bases));
    TRY(peaks_column(s, GSIG_INT64, &p->right_bases));
    const prominence_job job = { .pyramid = s->pyramid,
                                 .peaks = gsig_array_data(s->peaks),
                                 .reach = truncated(ceil(wlen)) / 2,
                                 .prominences = gsig_array_data(p->prominences),
                                 .bases = { gsig_array_data(p->left_bases), gsig_array_data(p->right_bases) } };
    return RUN_ITEMS(s->ctx, prominences, &job, array_length(s->peaks));
}

gsig_status peaks_measure_widths(peak_set *s, double rel_height)
{
    /* Rounded twice, as in SciPy: a fused product could fall on the other side of a flat stretch at that height. */
    gsig_peak_properties *p = &s->columns.named;
    gsig_array *tops;
    TRY(peaks_samples(s, 0, &tops));
    TRY(gsig_multiply(gsig_of(p->prominences), gsig_float(rel_height), NULL, &p->width_heights));
    TRY(gsig_subtract(gsig_of(tops), gsig_of(p->width_heights), p->width_heights, NULL));

    TRY(peaks_column(s, GSIG_FLOAT64, &p->widths));
    TRY(peaks_column(s, GSIG_FLOAT64, &p->left_ips));
    TRY(peaks_column(s, GSIG_FLOAT64, &p->right_ips));
    const width_job job = { .pyramid = s->pyramid,
                            .peaks = gsig_array_data(s->peaks),
                            .bases = { gsig_array_data(p->left_bases), gsig_array_data(p->right_bases) },
                            .heights = gsig_array_data(p->width_heights),
                            .widths = gsig_array_data(p->widths),
                            .ends = { gsig_array_data(p->left_ips), gsig_array_data(p->right_ips) } };
    return RUN_ITEMS(s->ctx, widths, &job, array_length(s->peaks));
}

/* Reads a caller's array as a dense column. An empty array may be of any real type. */
static gsig_status read_column(const peak_set *s, const char *name, const gsig_array *given, gsig_dtype dtype,
                               gsig_array **column)
{
    if (!given)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s is NULL", s->name, name);
    const strided *view = &given->view;
    const bool is_whole = dtype_is_integer(view->dtype) || !strided_size(view);
    TRY(array_same_context(s->x, given));
    if (view->ndim != 1)
        return FAIL(GSIG_ERROR_INVALID, "%s: %s must have one axis, and is %s", s->name, name, SHAPE_OF(view));
    if (s->peaks && !strided_same_shape(view, &s->peaks->view))
        return FAIL(GSIG_ERROR_INVALID, "%s: %s is %s, and peaks %s", s->name, name, SHAPE_OF(view),
                    SHAPE_OF(&s->peaks->view));
    if (dtype_is_complex(view->dtype) || (dtype == GSIG_INT64 && !is_whole))
        return FAIL(GSIG_ERROR_INVALID, "%s: %s cannot be %s", s->name, name, gsig_dtype_name(view->dtype));
    TRY(array_as(given, dtype, column));
    return gsig_array_contiguous(*column, column);
}

/* As read_column() for positions, which the kernels trust to lie between `low` and `high`; `range` names those bounds
 * in the message. */
static gsig_status read_positions(const peak_set *s, const char *name, const gsig_array *given, gsig_operand low,
                                  gsig_operand high, const char *range, gsig_array **column)
{
    gsig_array *under, *over, *outside;
    int64_t index, value;
    TRY(read_column(s, name, given, GSIG_INT64, column));
    TRY(gsig_less(gsig_of(*column), low, NULL, &under));
    TRY(gsig_greater(gsig_of(*column), high, NULL, &over));
    TRY(gsig_logical_or(gsig_of(under), gsig_of(over), over, NULL));
    TRY(marked_positions(over, &outside));
    if (!array_length(outside))
        return GSIG_OK;
    TRY(position_at(outside, 0, &index));
    TRY(position_at(*column, index, &value));
    return FAIL(GSIG_ERROR_INVALID, "%s: %s[%" PRId64 "] is %" PRId64 ", which is not a valid index %s x %s", s->name,
                name, index, value, range, SHAPE_OF(&s->x->view));
}

static gsig_status begin_at(peak_set *s, const gsig_array *x, const gsig_array *peaks)
{
    TRY(peaks_begin(s, x));
    return read_positions(s, "peaks", peaks, gsig_int(0), gsig_int(s->pyramid.length - 1), "for", &s->peaks);
}

static gsig_status prominences(peak_set *s, const gsig_array *x, const gsig_array *peaks, double wlen)
{
    TRY(peaks_check_settings(s, wlen, 0));
    TRY(begin_at(s, x, peaks));
    return peaks_measure_prominences(s, wlen);
}

gsig_status gsig_peak_prominences(const gsig_array *x, const gsig_array *peaks, double wlen,
                                  gsig_peak_properties *properties)
{
    peak_set s = { .name = "peak_prominences" };
    const gsig_scope scope = array_scope(x);
    return peaks_finish(&s, scope, prominences(&s, x, peaks, wlen), NULL, properties);
}

static gsig_status read_prominences(peak_set *s, const gsig_peak_properties *data)
{
    gsig_peak_properties given = GSIG_PEAK_PROPERTIES(), *p = &s->columns.named;
    TRY(params_import(&given, data, "gsig_peak_properties"));
    TRY(read_column(s, "prominences", given.prominences, GSIG_FLOAT64, &p->prominences));
    TRY(read_positions(s, "left_bases", given.left_bases, gsig_int(0), gsig_of(s->peaks), "up to its peak in",
                       &p->left_bases));
    return read_positions(s, "right_bases", given.right_bases, gsig_of(s->peaks), gsig_int(s->pyramid.length - 1),
                          "from its peak on in", &p->right_bases);
}

static gsig_status widths(peak_set *s, const gsig_array *x, const gsig_array *peaks,
                          const gsig_peak_widths_params *params)
{
    gsig_peak_widths_params p = GSIG_PEAK_WIDTHS_PARAMS();
    TRY(params_import(&p, params, "gsig_peak_widths_params"));
    TRY(peaks_check_settings(s, p.wlen, p.rel_height));
    TRY(begin_at(s, x, peaks));
    TRY(p.prominence_data ? read_prominences(s, p.prominence_data) : peaks_measure_prominences(s, p.wlen));
    return peaks_measure_widths(s, p.rel_height);
}

gsig_status gsig_peak_widths(const gsig_array *x, const gsig_array *peaks, const gsig_peak_widths_params *params,
                             gsig_peak_properties *properties)
{
    peak_set s = { .name = "peak_widths" };
    const gsig_scope scope = array_scope(x);
    return peaks_finish(&s, scope, widths(&s, x, peaks, params), NULL, properties);
}
