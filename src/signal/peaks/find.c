/* find_peaks: all local maxima, then each condition on the peaks that are left. */
#include "signal/peaks/peak_set.h"

typedef gsig_status comparison(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);

/* Whether a limit is set. No gsig_operand constructor leaves both `array` and `kind` zero. */
static bool is_limit(gsig_operand limit)
{
    return limit.array || limit.kind;
}

static bool is_wanted(const gsig_peak_range *range)
{
    return range->measure || is_limit(range->min) || is_limit(range->max);
}

static gsig_status check_limit(const peak_set *s, const char *name, const char *end, gsig_operand limit)
{
    if (dtype_is_complex(limit.array ? limit.array->view.dtype : limit.kind))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: %s.%s is complex", name, end);
    if (limit.array && !strided_same_shape(&limit.array->view, &s->x->view))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: %s.%s is %s, and x %s", name, end, SHAPE_OF(&limit.array->view),
                    SHAPE_OF(&s->x->view));
    return limit.array ? array_same_context(s->x, limit.array) : GSIG_OK;
}

/* Clears the marks of the peaks whose values are past a limit. *marks is NULL while all are set. */
static gsig_status apply_limit(const peak_set *s, const gsig_array *values, comparison *compare, gsig_operand limit,
                               gsig_array **marks)
{
    gsig_array *at_peaks, *within;
    if (!is_limit(limit))
        return GSIG_OK;
    if (limit.array) {
        TRY(gsig_take(limit.array, s->peaks, 0, GSIG_TAKE_CLIP, &at_peaks));
        limit = gsig_of(at_peaks);
    }
    if (!*marks)
        return compare(gsig_of(values), limit, NULL, marks);
    TRY(compare(gsig_of(values), limit, NULL, &within));
    return gsig_logical_and(gsig_of(*marks), gsig_of(within), *marks, NULL);
}

/* Keeps the peaks whose values, and whose `others` unless NULL, are in the range. */
static gsig_status keep_within(peak_set *s, const char *name, const gsig_peak_range *range, const gsig_array *values,
                               const gsig_array *others)
{
    const gsig_array *columns[] = { values, others };
    gsig_array *marks = NULL;
    TRY(check_limit(s, name, "min", range->min));
    TRY(check_limit(s, name, "max", range->max));
    for (int i = 0; i < COUNT(columns) && columns[i]; i++) {
        TRY(apply_limit(s, columns[i], gsig_greater_equal, range->min, &marks));
        TRY(apply_limit(s, columns[i], gsig_less_equal, range->max, &marks));
    }
    return marks ? peaks_keep(s, marks) : GSIG_OK;
}

/* Lists the local maxima. A `distance` other than 0 thins them out first, so that the list can be short. */
static gsig_status find_maxima(peak_set *s, int64_t distance)
{
    gsig_array *bits, *kept = NULL;
    TRY(cleared_bits(s->ctx, s->pyramid.length, &bits));
    const maximum_job job = { s->pyramid, gsig_array_data(bits) };
    TRY(RUN_ITEMS(s->ctx, maxima, &job, div_up(s->pyramid.length, PYRAMID_GROUP)));
    if (distance)
        TRY(peaks_thin_bits(s, bits, distance, &kept));
    TRY(bit_positions(kept ? kept : bits, &s->peaks));
    return distance && !kept ? peaks_thin_on_host(s, distance) : GSIG_OK;
}

static gsig_status keep_by_plateau(peak_set *s, const gsig_peak_range *plateau_size)
{
    gsig_peak_properties *p = &s->columns.named;
    TRY(peaks_column(s, GSIG_INT64, &p->plateau_sizes));
    TRY(peaks_column(s, GSIG_INT64, &p->left_edges));
    TRY(peaks_column(s, GSIG_INT64, &p->right_edges));
    const plateau_job job = { .pyramid = s->pyramid,
                              .peaks = gsig_array_data(s->peaks),
                              .sizes = gsig_array_data(p->plateau_sizes),
                              .edges = { gsig_array_data(p->left_edges), gsig_array_data(p->right_edges) } };
    TRY(RUN_ITEMS(s->ctx, plateaus, &job, array_length(s->peaks)));
    return keep_within(s, "plateau_size", plateau_size, p->plateau_sizes, NULL);
}

static gsig_status keep_by_height(peak_set *s, const gsig_peak_range *height)
{
    TRY(peaks_samples(s, 0, &s->columns.named.peak_heights));
    return keep_within(s, "height", height, s->columns.named.peak_heights, NULL);
}

static gsig_status keep_by_threshold(peak_set *s, const gsig_peak_range *threshold)
{
    gsig_peak_properties *p = &s->columns.named;
    gsig_array *tops;
    TRY(peaks_samples(s, 0, &tops));
    TRY(peaks_samples(s, -1, &p->left_thresholds));
    TRY(peaks_samples(s, 1, &p->right_thresholds));
    TRY(gsig_subtract(gsig_of(tops), gsig_of(p->left_thresholds), p->left_thresholds, NULL));
    TRY(gsig_subtract(gsig_of(tops), gsig_of(p->right_thresholds), p->right_thresholds, NULL));
    return keep_within(s, "threshold", threshold, p->left_thresholds, p->right_thresholds);
}

static gsig_status find(peak_set *s, const gsig_array *x, const gsig_find_peaks_params *params)
{
    gsig_find_peaks_params p = GSIG_FIND_PEAKS_PARAMS();
    TRY(params_import(&p, params, "gsig_find_peaks_params"));
    TRY(peaks_check_settings(s, p.wlen, p.rel_height));
    if (!(p.distance >= 1))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: the distance must be at least 1, not %g", p.distance);
    TRY(peaks_begin(s, x));

    /* Two maxima are never nearer than 2 samples. */
    const int64_t distance = p.distance > 2 ? (int64_t)fmin(ceil(p.distance), (double)s->pyramid.length) : 0;
    const bool distance_is_first = !is_wanted(&p.plateau_size) && !is_wanted(&p.height) && !is_wanted(&p.threshold);
    TRY(find_maxima(s, distance_is_first ? distance : 0));
    if (is_wanted(&p.plateau_size))
        TRY(keep_by_plateau(s, &p.plateau_size));
    if (is_wanted(&p.height))
        TRY(keep_by_height(s, &p.height));
    if (is_wanted(&p.threshold))
        TRY(keep_by_threshold(s, &p.threshold));
    if (distance && !distance_is_first)
        TRY(peaks_thin(s, distance));
    if (is_wanted(&p.prominence) || is_wanted(&p.width))
        TRY(peaks_measure_prominences(s, p.wlen));
    TRY(keep_within(s, "prominence", &p.prominence, s->columns.named.prominences, NULL));
    if (is_wanted(&p.width))
        TRY(peaks_measure_widths(s, p.rel_height));
    return keep_within(s, "width", &p.width, s->columns.named.widths, NULL);
}

gsig_status gsig_find_peaks(const gsig_array *x, const gsig_find_peaks_params *params, gsig_array **peaks,
                            gsig_peak_properties *properties)
{
    peak_set s = { .name = "find_peaks" };
    const gsig_scope scope = array_scope(x);
    return peaks_finish(&s, scope, find(&s, x, params), peaks, properties);
}
