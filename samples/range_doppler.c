/* Makes a range-Doppler map from a radar's echoes, (pulses, samples), and the pulse that it sent, and lists what CFAR
 * detects there.
 *
 *     ./range_doppler ECHOES.npy PULSE.npy MAP.npy [auto|cpu|gpu]
 */
#include "sample.h"

static void list_targets(const gsig_array *detections)
{
    const int64_t shifts = gsig_array_shape(detections)[0], ranges = gsig_array_shape(detections)[1];
    bool *found = malloc((size_t)(shifts * ranges));
    check(gsig_array_to_host(detections, found));
    for (int64_t i = 0; i < shifts * ranges; i++)
        if (found[i])
            printf("range bin %ld, Doppler bin %ld\n", (long)(i % ranges), (long)(i / ranges - shifts / 2));
    free(found);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        check(gsig_fail(GSIG_ERROR_INVALID, "usage: range_doppler ECHOES.npy PULSE.npy MAP.npy [DEVICE]"));
    gsig_context *ctx = open_device(argc > 4 ? argv[4] : "auto");
    const gsig_scope scope = gsig_scope_begin(ctx);

    gsig_array *echoes, *pulse, *map, *detections;
    check(gsig_array_load(ctx, argv[1], &echoes));
    check(gsig_array_load(ctx, argv[2], &pulse));
    check(gsig_pulse_compression(echoes, pulse, &GSIG_PULSE_PARAMS(.normalize = true), &map));
    check(gsig_pulse_doppler(map, &GSIG_PULSE_PARAMS(.window = "hann"), &map));
    check(gsig_fftshift(map, 0, &map));
    check(gsig_abs(map, NULL, &map));
    check(gsig_square(map, map, NULL));
    check(gsig_array_save(map, argv[3]));

    check(
        gsig_ca_cfar(map, &GSIG_CFAR_PARAMS(.guard = { 2, 2 }, .reference = { 4, 8 }, .pfa = 1e-8), NULL, &detections));
    list_targets(detections);

    gsig_scope_end(scope, NULL, 0);
    gsig_context_destroy(ctx);
}
