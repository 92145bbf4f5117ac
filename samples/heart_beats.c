/* Lists the heart beats in the first channel of an ECG, in any format that gpusig reads.
 *
 *     ./heart_beats ECG [auto|cpu|gpu [RATE]]
 */
#include "sample.h"

static gsig_array *load(gsig_context *ctx, const char *path, double *rate)
{
    gsig_source *source;
    gsig_array *x;
    check(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = path, .rate = *rate, .channel = 0), &source));
    check(gsig_source_look_ahead(source, SIZE_MAX));
    const gsig_format *format = gsig_source_format(source);
    gsig_block all =
        GSIG_BLOCK(.data = calloc((size_t)format->length, gsig_format_frame_size(format)), .capacity = format->length);
    check(gsig_source_read(source, &all));
    check(gsig_array_from_host(ctx, format->dtype, 1, &all.frames, all.data, &x));
    *rate = format->rate;
    free(all.data);
    gsig_source_close(source);
    return x;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        check(gsig_fail(GSIG_ERROR_INVALID, "usage: heart_beats ECG [DEVICE [RATE]]"));
    gsig_context *ctx = open_device(argc > 2 ? argv[2] : "auto");
    const gsig_scope scope = gsig_scope_begin(ctx);
    double rate = GSIG_AUTO, mean;
    if (argc > 3)
        check(gsig_parse_hz(argv[3], &rate));
    gsig_array *x = load(ctx, argv[1], &rate), *level, *beats;

    /* The QRS complex has the band to itself. A beat is a burst of power there, and the next is 0.25 s away or more. */
    const gsig_chain_params qrs = GSIG_CHAIN_PARAMS(.text = "bandpass=8:20:order=2", .zero_phase = true, .wide = true);
    check(gsig_chain_apply(x, rate, 0, &qrs, &x));
    check(gsig_square(x, x, NULL));
    check(gsig_mean(x, 0, &level));
    check(gsig_array_to_host(level, &mean));
    check(gsig_find_peaks(x, &GSIG_FIND_PEAKS_PARAMS(.height.min = gsig_float(2 * mean), .distance = 0.25 * rate),
                          &beats, NULL));

    const int64_t count = gsig_array_size(beats);
    int64_t *at = calloc((size_t)count, sizeof(*at));
    check(gsig_array_to_host(beats, at));
    for (int64_t i = 0; i < count; i++)
        printf("%.3f s\n", (double)at[i] / rate);
    if (count > 1)
        printf("%.1f beats a minute\n", 60 * rate * (double)(count - 1) / (double)(at[count - 1] - at[0]));

    free(at);
    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}
