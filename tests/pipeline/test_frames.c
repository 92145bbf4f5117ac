/* The frame loop's staging and streams, and that it allocates nothing for a frame. On the CPU, a bus is imitated. */
#include "support/support.h"

#include "core/context.h"

#include <stdlib.h>
#include <string.h>

static const char *const chains[] = {
    "median,blur=2,sharpen=0.8",
    "median=5,blur=4,denoise,sobel,format=rgba,bilateral,blur=1,equalize",
    "format=p010,convolve=1 2;3 4,blur=9,scale=301x97:lanczos,crop=99x51,equalize,format=rgb",
};

static gsig_context *imitated;

static gsig_status locate(int index, const void *memory, memory_place *place)
{
    (void)index;
    *place = memory_is_pinned(imitated, memory) ? PLACE_PINNED : PLACE_PAGEABLE;
    return GSIG_OK;
}

static gsig_context *with_bus(gsig_context *ctx)
{
    static backend table;
    if (ctx->backend != &backend_cpu)
        return ctx;
    table = backend_cpu;
    table.locate = locate;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &imitated));
    imitated->backend = &table;
    return imitated;
}

static void end_bus(void)
{
    gsig_context_destroy(imitated);
    imitated = NULL;
}

typedef struct frames {
    gsig_format format;
    size_t size;
    uint8_t *data;
} frames;

static frames make_frames(gsig_context *pinning, const gsig_format *format, int count)
{
    frames f = { *format, gsig_format_frame_size(format), NULL };
    void *data = NULL;
    if (pinning)
        assert_ok(gsig_host_alloc(pinning, f.size * (size_t)count, &data));
    f.data = pinning ? data : must_alloc(count, f.size);
    for (size_t i = 0; i < f.size * (size_t)count; i++)
        f.data[i] = (uint8_t)(i * i / 7 >> 3);
    return f;
}

static void free_frames(gsig_context *pinning, frames f)
{
    if (pinning)
        gsig_host_free(pinning, f.data);
    else
        free(f.data);
}

static gsig_image frame_at(const frames *f, int index)
{
    gsig_image image = GSIG_IMAGE();
    assert_ok(gsig_image_wrap(&image, &f->format, f->data + f->size * (size_t)index));
    return image;
}

enum { FRAMES = 4 };

/* The caller frees the result. */
static frames run(gsig_context *ctx, gsig_video_params params, bool pinned)
{
    gsig_video *video;
    params.input = &GSIG_IMAGE_FORMAT(.pixels = GSIG_PIXELS_NV12, .width = 321, .height = 123);
    assert_ok(gsig_video_create(ctx, &params, &video));
    const frames in = make_frames(pinned ? ctx : NULL, params.input, FRAMES);
    const frames out = make_frames(pinned ? ctx : NULL, gsig_op_output_format(gsig_video_get_op(video)), FRAMES);
    for (int i = 0; i < FRAMES + params.depth; i++) {
        if (i >= params.depth)
            assert_ok(gsig_video_wait(video));
        if (i < FRAMES) {
            const gsig_image from = frame_at(&in, i), to = frame_at(&out, i);
            assert_ok(gsig_video_submit(video, &from, &to));
        }
    }
    gsig_video_destroy(video);
    free_frames(pinned ? ctx : NULL, in);
    return out;
}

static void every_route_gives_the_same(void **state)
{
    gsig_context *ctx = with_bus(*state);
    for (int i = 0; i < COUNT(chains); i++) {
        const frames expected = run(*state, GSIG_VIDEO_PARAMS(.chain = chains[i], .bands = 1), false);
        for (int way = 0; way < 4; way++) {
            const bool pinned = way % 2;
            const frames actual = run(
                ctx,
                GSIG_VIDEO_PARAMS(.chain = chains[i], .bands = 2 + 3 * way, .depth = way < 2 ? 1 : 3, .timed = true),
                pinned);
            assert_int_equal(memcmp(actual.data, expected.data, FRAMES * expected.size), 0);
            free_frames(pinned ? ctx : NULL, actual);
        }
        free_frames(NULL, expected);
    }
    end_bus();
}

static void frames_allocate_nothing(void **state)
{
    gsig_context *ctx = with_bus(*state);
    const gsig_format format = GSIG_IMAGE_FORMAT(.pixels = GSIG_PIXELS_NV12, .width = 33, .height = 17);
    const frames f = make_frames(NULL, &format, 2);
    const gsig_image in = frame_at(&f, 0), out = frame_at(&f, 1);
    gsig_video *video;
    assert_ok(gsig_video_create(ctx, &GSIG_VIDEO_PARAMS(.chain = "denoise,blur=9,equalize", .input = &format), &video));
    const memory_pool before[] = { ctx->pools[0], ctx->pools[1] };
    for (int i = 0; i < 200; i++)
        assert_ok(gsig_video_process(video, &in, &out));
    assert_memory_equal(before, ctx->pools, sizeof(before));

    assert_ok(gsig_video_submit(video, &in, &out));
    gsig_video_destroy(video);
    assert_int_equal(ctx->pools[MEMORY_DEVICE].used_size + ctx->pools[MEMORY_PINNED].used_size, 0);
    free_frames(NULL, f);
    end_bus();
}

static void a_pipeline_takes_images(void **state)
{
    const gsig_format format = GSIG_IMAGE_FORMAT(.pixels = GSIG_PIXELS_GRAY8, .width = 3, .height = 1, .length = 2);
    const uint8_t in[] = { 1, 2, 3, 4, 5, 6 }, doubled[] = { 2, 4, 6, 8, 10, 12 };
    uint8_t out[6];
    gsig_source *source;
    gsig_sink *sink;
    gsig_pipeline *pipeline;
    assert_ok(gsig_source_from_memory(in, &format, &source));
    assert_ok(gsig_sink_to_memory(out, 2, &format, &sink));
    assert_fails(gsig_pipeline_create(
                     *state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "crop=2x1", .sink = sink), &pipeline),
                 GSIG_ERROR_INVALID, "2x1 gray8");
    assert_ok(gsig_pipeline_create(
        *state, &GSIG_PIPELINE_PARAMS(.source = source, .chain = "convolve=2,copy,median,format=gray8", .sink = sink),
        &pipeline));
    assert_ok(gsig_pipeline_run(pipeline));
    assert_memory_equal(out, doubled, sizeof(out));
    gsig_pipeline_destroy(pipeline);
    gsig_sink_close(sink);
    gsig_source_close(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_gives_the_same),
        cmocka_unit_test(frames_allocate_nothing),
        cmocka_unit_test(a_pipeline_takes_images),
    };
    return run_on_backends(tests, COUNT(tests));
}
