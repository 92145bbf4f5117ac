/* find_peaks: all local maxima, then each condition on the peaks that are left. */
#include "signal/peaks/peak_set.h"

/* A GPU thread takes on a stretch of peaks as long as that costs well under a trip to the host. */
#define HOST_PEAKS_PER_STEP 256
#define LEAST_STRETCH       256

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

static gsig_status find_maxima(peak_set *s, const gsig_peak_range *plateau_size)
{
    gsig_peak_properties *p = &s->columns.named;
    gsig_array *marks;
    TRY(array_like(s->ctx, GSIG_BOOL, &s->x->view, &marks));
    const maximum_job edges = { s->pyramid, gsig_array_data(marks) };
    TRY(RUN_ITEMS(s->ctx, maxima, &edges, s->pyramid.length));
    TRY(marked_positions(marks, &s->peaks));

    plateau_job job = { .pyramid = s->pyramid, .peaks = gsig_array_data(s->peaks) };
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

/* `host` has room for the peaks, their heights and their marks. */
static gsig_status thin_out_in(const peak_set *s, const gsig_array *tops, distance_job job, void *host,
                               gsig_array **marks)
{
    int64_t *peaks = host;
    double *heights = (double *)(peaks + job.count);
    job.peaks = peaks;
    job.heights = heights;
    job.marks = (bool *)(heights + job.count);
    TRY(gsig_array_to_host(s->peaks, peaks));
    TRY(gsig_array_to_host(tops, heights));
    thin_out(&job, 0, job.count);
    return gsig_array_from_host(s->ctx, GSIG_BOOL, 1, &job.count, job.marks, marks);
}

static gsig_status thin_out_on_host(const peak_set *s, const gsig_array *tops, distance_job job, gsig_array **marks)
{
    void *host = malloc((size_t)job.count * (sizeof(int64_t) + sizeof(double) + sizeof(bool)));
    const gsig_status status = host ? thin_out_in(s, tops, job, host, marks) : fail_memory();
    free(host);
    return status;
}

/* Leaves *marks NULL if a stretch is too long for one thread, as when the peaks rise from one end to the other. */
static gsig_status thin_out_on_device(const peak_set *s, const gsig_array *tops, distance_job job, gsig_array **marks)
{
    gsig_array *leaders, *kept, *flag;
    bool given_up;
    TRY(peaks_column(s, GSIG_BOOL, &leaders));
    TRY(peaks_column(s, GSIG_BOOL, &kept));
    TRY(gsig_array_zeros(s->ctx, GSIG_BOOL, 0, NULL, &flag));
    job.peaks = gsig_array_data(s->peaks);
    job.heights = gsig_array_data(tops);
    job.leaders = gsig_array_data(leaders);
    job.marks = gsig_array_data(kept);
    job.longest = MAX(job.count / HOST_PEAKS_PER_STEP, LEAST_STRETCH);
    job.given_up = gsig_array_data(flag);
    TRY(RUN_ITEMS(s->ctx, leaders, &job, job.count));
    TRY(RUN_ITEMS(s->ctx, stretches, &job, job.count));
    TRY(gsig_array_to_host(flag, &given_up));
    *marks = given_up ? NULL : kept;
    return GSIG_OK;
}

static gsig_status keep_by_distance(peak_set *s, double distance)
{
    const distance_job job = { .count = array_length(s->peaks),
                               .distance = (int64_t)fmin(ceil(distance), (double)s->pyramid.length) };
    if (job.count < 2 || distance <= 2) /* two maxima are never nearer than 2 samples */
        return GSIG_OK;
    gsig_array *tops, *marks = NULL;
    TRY(peaks_samples(s, 0, &tops));
    if (CONTEXT_KERNELS(s->ctx, peaks)->stretches)
        TRY(thin_out_on_device(s, tops, job, &marks));
    if (!marks)
        TRY(thin_out_on_host(s, tops, job, &marks));
    return peaks_keep(s, marks);
}

static gsig_status find(peak_set *s, const gsig_array *x, const gsig_find_peaks_params *params)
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
    peak_set s = { .name = "find_peaks" };
    const gsig_scope scope = array_scope(x);
    return peaks_finish(&s, scope, find(&s, x, params), peaks, properties);
}
