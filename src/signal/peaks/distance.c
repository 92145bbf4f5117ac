/* find_peaks' condition on the distance between peaks. */
#include "signal/peaks/peak_set.h"

/* A GPU thread goes on climbing for as long as that costs well under a trip to the host. */
#define HOST_SAMPLES_PER_STEP 8192
#define LEAST_STEPS           64
#define LEAST_CHUNK           128 /* samples */

/* Marks which peaks are kept, as taking them from the highest down would, but with no sort. Going forward, a peak that
 * is near the last survivor and lower is lost for certain: whatever removes that survivor is higher and later, and so
 * is nearer still. Of two near survivors the later is now the higher, so going back meets them in order of priority. */
static void thin_out(const int64_t *peaks, const double *heights, int64_t count, int64_t distance, bool *marks)
{
    int64_t last = peaks[0], next = INT64_MAX;
    double last_height = heights[0];
    for (int64_t i = 0; i < count; i++) {
        const bool kept = marks[i] = (peaks[i] - last >= distance) | (heights[i] >= last_height);
        last = kept ? peaks[i] : last;
        last_height = kept ? heights[i] : last_height;
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        const bool kept = marks[i] = marks[i] & (next - peaks[i] >= distance);
        next = kept ? peaks[i] : next;
    }
}

/* `peaks` has room for the peaks, their heights and their marks. */
static gsig_status thin_out_in(peak_set *s, int64_t distance, int64_t *peaks)
{
    const int64_t count = array_length(s->peaks);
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

gsig_status peaks_thin_on_host(peak_set *s, int64_t distance)
{
    const size_t count = (size_t)array_length(s->peaks);
    if (count < 2)
        return GSIG_OK;
    int64_t *host = malloc(count * (sizeof(int64_t) + sizeof(double) + sizeof(bool)));
    const gsig_status status = host ? thin_out_in(s, distance, host) : fail_memory();
    free(host);
    return status;
}

static gsig_status build_tree(const peak_set *s, const gsig_array *bits, peak_tree *tree)
{
    summit_job job = { .tree = { .x = s->pyramid.x, .length = s->pyramid.length, .bits = gsig_array_data(bits) } };
    for (int64_t blocks = array_length(bits); blocks; blocks >>= PYRAMID_SHIFT, job.level++) {
        gsig_array *level;
        TRY(gsig_array_empty(s->ctx, GSIG_COMPLEX128, 1, &blocks, &level));
        job.tree.levels[job.level] = gsig_array_data(level);
        TRY(RUN_ITEMS(s->ctx, summits, &job, blocks));
    }
    *tree = job.tree;
    return GSIG_OK;
}

gsig_status peaks_thin_bits(const peak_set *s, const gsig_array *bits, int64_t distance, gsig_array **kept)
{
    *kept = NULL;
    if (!CONTEXT_KERNELS(s->ctx, peaks)->thin)
        return GSIG_OK;
    thin_job job = { .distance = distance,
                     .chunk = MAX(distance, LEAST_CHUNK),
                     .most_steps = MAX(s->pyramid.length / HOST_SAMPLES_PER_STEP, LEAST_STEPS) + LEAST_CHUNK };
    gsig_array *words, *flag;
    bool given_up;
    TRY(build_tree(s, bits, &job.tree));
    TRY(cleared_bits(s->ctx, s->pyramid.length, &words));
    TRY(gsig_array_zeros(s->ctx, GSIG_BOOL, 0, NULL, &flag));
    job.kept = gsig_array_data(words);
    job.given_up = gsig_array_data(flag);
    TRY(RUN_ITEMS(s->ctx, thin, &job, div_up(s->pyramid.length, job.chunk)));
    TRY(gsig_array_to_host(flag, &given_up));
    *kept = given_up ? NULL : words;
    return GSIG_OK;
}

gsig_status peaks_thin(peak_set *s, int64_t distance)
{
    const int64_t count = array_length(s->peaks);
    if (count < 2 || !CONTEXT_KERNELS(s->ctx, peaks)->thin)
        return peaks_thin_on_host(s, distance);

    gsig_array *bits, *kept, *marks;
    TRY(cleared_bits(s->ctx, s->pyramid.length, &bits));
    listed_job job = { .positions = gsig_array_data(s->peaks), .bits = gsig_array_data(bits) };
    TRY(RUN_ITEMS(s->ctx, listed, &job, count));
    TRY(peaks_thin_bits(s, bits, distance, &kept));
    if (!kept)
        return peaks_thin_on_host(s, distance);
    TRY(peaks_column(s, GSIG_BOOL, &marks));
    job.bits = gsig_array_data(kept);
    job.marks = gsig_array_data(marks);
    TRY(RUN_ITEMS(s->ctx, listed, &job, count));
    return peaks_keep(s, marks);
}
