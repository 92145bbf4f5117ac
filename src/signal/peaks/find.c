/* find_peaks: all local maxima, then each condition on those that are left. */
#include "signal/peaks/peak_set.h"

typedef gsig_status comparison(gsig_operand a, gsig_operand b, gsig_array *out, gsig_array **result);

/* No operand's maker leaves the kind zero. */
static bool is_limit(gsig_operand limit)
{
    return limit.array || limit.kind;
}

static bool is_wanted(const gsig_peak_range *range)
{
    return range->measure || is_limit(range->min) || is_limit(range->max);
}

static gsig_status check_limit(const peak_survey *s, const char *name, const char *end, gsig_operand limit)
{
    if (dtype_is_complex(limit.array ? limit.array->view.dtype : limit.kind))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: %s.%s is complex", name, end);
    if (limit.array && !strided_same_shape(&limit.array->view, &s->x->view))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: %s.%s is %s, and x %s", name, end, SHAPE_OF(&limit.array->view),
                    SHAPE_OF(&s->x->view));
    return limit.array ? array_same_context(s->x, limit.array) : GSIG_OK;
}

/* Clears the marks of the peaks whose values are past a limit. *marks is NULL while all are set. */
static gsig_status apply_limit(const peak_survey *s, const gsig_array *values, comparison *compare, gsig_operand limit,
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
static gsig_status keep_within(peak_survey *s, const char *name, const gsig_peak_range *range, const gsig_array *values,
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

static gsig_status find_maxima(peak_survey *s, const gsig_peak_range *plateau_size)
{
    gsig_peak_properties *p = &s->columns.named;
    gsig_array *marks;
    TRY(array_like(s->ctx, GSIG_BOOL, &s->x->view, &marks));
    const maximum_job edges = { s->sky, gsig_array_data(marks) };
    TRY(RUN_ITEMS(s->ctx, maxima, &edges, s->sky.length));
    TRY(marked_positions(marks, &s->peaks));

    plateau_job job = { .sky = s->sky, .peaks = gsig_array_data(s->peaks) };
    if (is_wanted(plateau_size)) {
        TRY(peaks_column(s, GSIG_INT64, &p->plateau_sizes));
        TRY(peaks_column(s, GSIG_INT64, &p->left_edges));
        TRY(peaks_column(s, GSIG_INT64, &p->right_edges));
        job.sizes = gsig_array_data(p->plateau_sizes);
        job.edges[0] = gsig_array_data(p->left_edges);
        job.edges[1] = gsig_array_data(p->right_edges);
    }
    TRY(RUN_ITEMS(s->ctx, plateaus, &job, array_length(s->peaks)));
    return keep_within(s, "plateau_size", plateau_size, p->plateau_sizes, NULL);
}

static gsig_status keep_by_height(peak_survey *s, const gsig_peak_range *height)
{
    TRY(peaks_samples(s, 0, &s->columns.named.peak_heights));
    return keep_within(s, "height", height, s->columns.named.peak_heights, NULL);
}

static gsig_status keep_by_threshold(peak_survey *s, const gsig_peak_range *threshold)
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

/* Gives what taking the peaks from the highest down would, with no sort. Going forward, a peak that is near the last
 * survivor and lower is lost for certain: whatever removes that survivor is higher and later, and so is nearer still.
 * Of two near survivors the later is now the higher, so going back meets them in order of priority. */
static void thin_out(const int64_t *peaks, const double *heights, int64_t count, int64_t distance, bool *marks)
{
    for (int64_t i = 0, last = 0; i < count; i++) {
        marks[i] = (peaks[i] - peaks[last] >= distance) | (heights[i] >= heights[last]);
        last = marks[i] ? i : last;
    }
    for (int64_t i = count - 1, next = INT64_MAX; i >= 0; i--) {
        marks[i] &= next - peaks[i] >= distance;
        next = marks[i] ? peaks[i] : next;
    }
}

/* `host` has room for the peaks, their heights and their marks. */
static gsig_status thin_out_on(peak_survey *s, void *host, int64_t distance)
{
    const int64_t count = array_length(s->peaks);
    int64_t *peaks = host;
    double *heights = (double *)(peaks + count);
    bool *kept = (bool *)(heights + count);
    gsig_array *tops, *marks;
    TRY(peaks_samples(s, 0, &tops));
    TRY(gsig_array_to_host(s->peaks, peaks));
    TRY(gsig_array_to_host(tops, heights));
    thin_out(peaks, heights, count, distance, kept);
    TRY(gsig_array_from_host(s->ctx, GSIG_BOOL, 1, &count, kept, &marks));
    return peaks_keep(s, marks);
}

/* On the host, since each peak's fate can hang on the next one's, from one end of the signal to the other. */
static gsig_status keep_by_distance(peak_survey *s, double distance)
{
    const size_t count = (size_t)array_length(s->peaks);
    if (count < 2 || distance <= 2) /* no maxima are nearer than that */
        return GSIG_OK;
    void *host = malloc(count * (sizeof(int64_t) + sizeof(double) + sizeof(bool)));
    const gsig_status status =
        host ? thin_out_on(s, host, (int64_t)fmin(ceil(distance), (double)s->sky.length)) : fail_memory();
    free(host);
    return status;
}

static gsig_status find(peak_survey *s, const gsig_array *x, const gsig_find_peaks_params *params)
{
    gsig_find_peaks_params p = GSIG_FIND_PEAKS_PARAMS();
    TRY(params_import(&p, params, "gsig_find_peaks_params"));
    TRY(peaks_check_settings(s, p.wlen, p.rel_height));
    if (!(p.distance >= 1))
        return FAIL(GSIG_ERROR_INVALID, "find_peaks: the distance must be at least 1, not %g", p.distance);
    TRY(peaks_begin(s, x));

    TRY(find_maxima(s, &p.plateau_size));
    if (is_wanted(&p.height))
        TRY(keep_by_height(s, &p.height));
    if (is_wanted(&p.threshold))
        TRY(keep_by_threshold(s, &p.threshold));
    TRY(keep_by_distance(s, p.distance));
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
    peak_survey s = { .name = "find_peaks" };
    const gsig_scope scope = array_scope(x);
    return peaks_finish(&s, scope, find(&s, x, params), peaks, properties);
}
