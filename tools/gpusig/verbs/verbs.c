/* The command as a whole, for --help and the manual. */
#include "cli.h"

const cli_verb *const cli_verbs[] = { &verb_spectrogram, &verb_psd,      &verb_filter, &verb_video,   &verb_response,
                                      &verb_info,        &verb_generate, &verb_ops,    &verb_devices, NULL };

const char cli_summary[] = "Signal processing on the GPU, or on the CPU without one";

const char cli_examples[] = "  gpusig spectrogram in.wav\n"
                            "  gpusig filter highpass=20,resample=16k in.wav -o out.wav\n"
                            "  gpusig filter bandpass=0.5:40,notch=50 recordings/ --zero-phase --out-dir clean/\n"
                            "  gpusig video denoise,scale=1280x720 in.mp4 -o out.mp4\n"
                            "  gpusig spectrogram --help\n";
