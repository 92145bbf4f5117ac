/* An FM broadcast receiver, in mono: a recording of IQ in, sound out. OFFSET is the station's frequency less the one
 * that the radio was tuned to.
 *
 *     rtl_sdr -f 99.7M -s 2.4M -n 24M capture.cu8
 *     ./fm_receiver capture.cu8 2.4M 300k station.wav [auto|cpu|gpu]
 */
#include "sample.h"

int main(int argc, char **argv)
{
    if (argc < 5)
        check(gsig_fail(GSIG_ERROR_INVALID, "usage: fm_receiver IQ RATE OFFSET OUT.wav [DEVICE]"));
    double rate, offset;
    check(gsig_parse_hz(argv[2], &rate));
    check(gsig_parse_hz(argv[3], &offset));

    /* Tune, shut out the other stations, demodulate, and keep what lies below the stereo pilot at 19 kHz. */
    char chain[160];
    snprintf(chain, sizeof(chain), "shift=%.17g,resample=240k,fm_demod=75k,deemphasis=75,resample=32k", -offset);

    gsig_context *ctx = open_device(argc > 5 ? argv[5] : "auto");
    gsig_source *iq;
    gsig_pipeline *receiver;
    check(gsig_source_open(&GSIG_SOURCE_PARAMS(.path = argv[1], .rate = rate), &iq));
    check(gsig_pipeline_create(
        ctx, &GSIG_PIPELINE_PARAMS(.source = iq, .chain = chain, .output = argv[4], .nan = GSIG_NAN_ZERO), &receiver));
    const gsig_status status = gsig_pipeline_run(receiver);

    gsig_pipeline_destroy(receiver); /* which removes an unfinished output */
    gsig_source_close(iq);
    gsig_context_destroy(ctx);
    check(status);
    return 0;
}
