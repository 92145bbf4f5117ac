/* The input is a Y4M file after its signature. FFmpeg gets the bytes, with no name and no protocol to open another. */
#include "fuzz.h"

#include "io/ffmpeg/seam.h"

#include <math.h>
#include <string.h>

#define SIGNATURE  "YUV4MPEG2 "
#define MAX_PIXELS (1 << 16) /* of a picture that is decoded; no input is long enough to fill a larger one */

static void read_pictures(gsig_video_source *source)
{
    const gsig_picture *picture;
    while (!gsig_video_source_read(source, &picture) && picture)
        REQUIRE(isfinite(picture->time) && picture->duration >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gsig_context *ctx;
    REQUIRE(ctx || !gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = 1), &ctx));
    REQUIRE(!ffmpeg_missing());

    char *file = malloc(sizeof(SIGNATURE) + size);
    REQUIRE(file);
    memcpy(stpcpy(file, SIGNATURE), data, size);
    scratch_write("in.y4m", file, strlen(SIGNATURE) + size);
    free(file);

    gsig_video_source *source;
    if (!gsig_video_source_open(&GSIG_VIDEO_SOURCE_PARAMS(.path = "in.y4m"), &source)) {
        const gsig_format *format = gsig_video_source_describe(source)->format;
        REQUIRE(format->width > 0 && format->width <= GSIG_MAX_IMAGE_SIDE);
        REQUIRE(format->height > 0 && format->height <= GSIG_MAX_IMAGE_SIDE);
        REQUIRE(format->rate > 0 && format->pixel_aspect > 0 && isfinite(format->pixel_aspect));
        if (format->width * format->height <= MAX_PIXELS && !gsig_video_source_start(source, ctx)) {
            read_pictures(source);
            if (!gsig_video_source_seek(source, 1 / format->rate))
                read_pictures(source);
        }
        gsig_video_source_close(source);
    }
    scratch_leave();
    return 0;
}
