/* The report of `video --stats`. */
#include "verbs/video/video.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define SHORTEST  1e-6
#define BIN_RATIO 1.005

void latencies_add(latencies *l, double seconds)
{
    l->over += seconds > l->budget;
    if (!l->count++) {
        l->first = seconds;
        return;
    }
    l->max = fmax(l->max, seconds);
    l->bins[(int)fmin(ceil(log(fmax(seconds / SHORTEST, 1)) / log(BIN_RATIO)), LATENCY_BINS - 1)]++;
}

/* The result is never below the true percentile. */
static double percentile(const latencies *l, int percent)
{
    int bin = 0;
    for (int64_t below = l->bins[0]; 100 * below < percent * (l->count - 1);)
        below += l->bins[++bin];
    return fmin(SHORTEST * pow(BIN_RATIO, bin), l->max);
}

static void print_decoder(const gsig_transcode_stats *s)
{
    fprintf(stderr, "  decoder   %s, %s; frames: %" PRId64 " pinned, %" PRId64 " pageable, %" PRId64 " on the device\n",
            s->decoder, s->on_device ? "NVDEC" : "software", s->pinned, s->pageable, s->on_device);
}

static void print_times(const gsig_transcode_stats *s, const latencies *l)
{
    fprintf(stderr, "  frame     first %.3f ms", 1e3 * l->first);
    if (l->count > 1)
        fprintf(stderr, "; then p50 %.3f, p99 %.3f, max %.3f ms", 1e3 * percentile(l, 50), 1e3 * percentile(l, 99),
                1e3 * l->max);
    const double each = 1e3 / (double)s->frames;
    fprintf(stderr, ", at depth %" PRId64 "\n", s->depth);
    fprintf(stderr, "  busy      decode %.3f, upload %.3f, kernels %.3f, download %.3f, encode %.3f ms a frame\n",
            each * s->decode, each * s->upload, each * s->kernels, each * s->download, each * s->encode);
}

void video_print_stats(const char *name, const gsig_transcode *job, const latencies *l, const gsig_context *ctx,
                       double seconds, double startup)
{
    const gsig_transcode_stats *s = gsig_transcode_get_stats(job);
    const gsig_op *op = gsig_transcode_get_op(job);
    const gsig_format *in = gsig_op_input_format(op);
    const gsig_device_info *device = gsig_context_device(ctx);
    cli_printf(stderr, "%s: %" PRId64 " frames of %dx%d %s in %.1f ms, %.1f frames/s once started\n", name, s->frames,
               in->width, in->height, gsig_pixels_name(in->pixels), 1e3 * seconds, (double)s->frames / s->seconds);
    fprintf(stderr, "  device    %s (%s), started with the codecs in %.1f ms\n",
            device->kind == GSIG_DEVICE_GPU ? "gpu" : "cpu", device->name, 1e3 * startup);
    print_decoder(s);
    cli_printf(stderr, "  chain     %s\n", gsig_chain_describe(op));
    fprintf(stderr, "  encoder   %s\n", s->encoder ? s->encoder : "none");
    print_times(s, l);
}
