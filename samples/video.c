/* A real-time frame loop: raw NV12 from standard input, through a chain, to standard output.
 *
 *     cc video.c $(pkg-config --cflags --libs gpusig) -o video
 *     ffmpeg -re -i in.mp4 -s 1920x1080 -pix_fmt nv12 -f rawvideo - |
 *         ./video median,blur=2,sharpen=0.8 1920 1080 [auto|cpu|gpu] > out.nv12
 */
#include <gpusig/gpusig.h>

#include <stdio.h>
#include <stdlib.h>

#define BUDGET 5e-3 /* seconds */

typedef struct frame {
    void *data;
    size_t size;
    gsig_image image;
} frame;

/* Any memory would do; pinned memory is the fastest. */
static gsig_status frame_alloc(gsig_context *ctx, const gsig_format *format, frame *f)
{
    *f = (frame){ .size = gsig_format_frame_size(format), .image = GSIG_IMAGE() };
    const gsig_status status = gsig_host_alloc(ctx, f->size, &f->data);
    return status ? status : gsig_image_wrap(&f->image, format, f->data);
}

static gsig_status loop(gsig_video *video, const frame *in, const frame *out)
{
    long frames = 0, late = 0;
    size_t got;
    for (; (got = fread(in->data, 1, in->size, stdin)) == in->size; frames++) {
        const gsig_status status = gsig_video_process(video, &in->image, &out->image);
        if (status)
            return status;
        late += gsig_video_get_times(video)->total > BUDGET;
        if (!fwrite(out->data, out->size, 1, stdout) || fflush(stdout))
            return gsig_fail(GSIG_ERROR_IO, "cannot write to standard output");
    }
    fprintf(stderr, "%ld frames, %ld over %g ms\n", frames, late, 1e3 * BUDGET);
    return got || ferror(stdin) ? gsig_fail(GSIG_ERROR_IO, "cannot read a whole frame") : GSIG_OK;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: video CHAIN WIDTH HEIGHT [DEVICE] < in.nv12 > out.nv12\n", stderr);
        return 2;
    }
    const gsig_format format = GSIG_IMAGE_FORMAT(.pixels = GSIG_PIXELS_NV12, .width = (int)strtol(argv[2], NULL, 10),
                                                 .height = (int)strtol(argv[3], NULL, 10));
    gsig_context *ctx = NULL;
    gsig_video *video = NULL;
    frame in = { 0 }, out = { 0 };
    const bool failed = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = argc > 4 ? argv[4] : "auto"), &ctx) ||
                        gsig_video_create(ctx, &GSIG_VIDEO_PARAMS(.chain = argv[1], .input = &format), &video) ||
                        frame_alloc(ctx, &format, &in) ||
                        frame_alloc(ctx, gsig_op_output_format(gsig_video_get_op(video)), &out) ||
                        loop(video, &in, &out);
    if (failed)
        fprintf(stderr, "%s\n", gsig_last_error());

    gsig_video_destroy(video);
    gsig_host_free(ctx, in.data);
    gsig_host_free(ctx, out.data);
    gsig_context_destroy(ctx);
    return failed;
}
