/* Follows a rising tone through its spectrogram, on the GPU if there is one.
 *
 *     cc spectrogram.c $(pkg-config --cflags --libs gpusig) -lm -o spectrogram
 *     ./spectrogram [auto|cpu|gpu]
 */
#include <gpusig/gpusig.h>

#include <math.h>
#include <stdio.h>

enum { RATE = 8000, FRAMES = 2 * RATE, NPERSEG = 256, HOP = 2000 };
enum { BINS = NPERSEG / 2 + 1, WINDOWS = (FRAMES - NPERSEG) / HOP + 1 };

static float samples[FRAMES];
static float levels[BINS][WINDOWS];

/* Half of full scale, rising from 500 Hz by 1000 Hz a second. */
static void make_chirp(void)
{
    const double turn = 2 * acos(-1);
    for (int i = 0; i < FRAMES; i++) {
        const double t = (double)i / RATE;
        samples[i] = (float)(0.5 * sin(turn * (500 * t + 500 * t * t)));
    }
}

static void print_peaks(void)
{
    for (int window = 0; window < WINDOWS; window++) {
        int peak = 0;
        for (int bin = 1; bin < BINS; bin++)
            if (levels[bin][window] > levels[peak][window])
                peak = bin;
        printf("%5.3f s  %4.0f Hz  %5.2f dBFS\n", (window * HOP + NPERSEG / 2.0) / RATE, (double)peak * RATE / NPERSEG,
               levels[peak][window]);
    }
}

int main(int argc, char **argv)
{
    make_chirp();

    const gsig_spectrogram_params params =
        GSIG_SPECTROGRAM_PARAMS(.nperseg = NPERSEG, .hop = HOP, .scaling = GSIG_SCALING_FULLSCALE,
                                .units = GSIG_UNITS_DB);
    gsig_context *ctx = NULL;
    gsig_array *signal = NULL, *spectra = NULL;
    const bool failed = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = argc > 1 ? argv[1] : "auto"), &ctx) ||
                        gsig_array_from_host(ctx, GSIG_FLOAT32, 1, (int64_t[]){ FRAMES }, samples, &signal) ||
                        gsig_spectrogram(signal, RATE, &params, &spectra) || gsig_array_to_host(spectra, levels);
    if (failed)
        fprintf(stderr, "%s\n", gsig_last_error());
    else
        print_peaks();

    gsig_array_destroy(spectra);
    gsig_array_destroy(signal);
    gsig_context_destroy(ctx);
    return failed;
}
