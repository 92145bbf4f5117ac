#include "support/support.h"
#include "kernels/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GUARD      ((size_t)1024)
#define GUARD_BYTE 0xff

void check_status(gsig_status got, gsig_status expected, const char *words, const char *file, int line)
{
    if (got == expected && (!got || strstr(gsig_last_error(), words)))
        return;
    print_error("expected status %d with '%s', got %d with '%s'\n", expected, words, got, got ? gsig_last_error() : "");
    _fail(file, line);
}

static const char *device_under_test;

static int open_context(void **state)
{
    gsig_context *ctx;
    const gsig_status status =
        gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = device_under_test, .threads = 3), &ctx);
    if (status)
        print_error("%s\n", gsig_last_error());
    *state = ctx;
    return (int)status;
}

static int close_context(void **state)
{
    gsig_context_destroy(*state);
    return 0;
}

static void on_the_gpu(void **state)
{
    (void)state;
    print_message("%s\n", gsig_last_error());
    skip();
}

int run_on_backends(const struct CMUnitTest *tests, int count)
{
    device_under_test = "cpu";
    const int failed = _cmocka_run_group_tests("cpu", tests, (size_t)count, open_context, close_context);

    int gpus;
    const char *required = getenv("GPUSIG_REQUIRE_GPU");
    if (gsig_gpu_count(&gpus) && !(required && !strcmp(required, "1"))) {
        const struct CMUnitTest skipped[] = { cmocka_unit_test(on_the_gpu) };
        return failed + cmocka_run_group_tests(skipped, NULL, NULL);
    }
    device_under_test = "gpu";
    return failed + _cmocka_run_group_tests("gpu", tests, (size_t)count, open_context, close_context);
}

void *must_alloc(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        abort();
    return memory;
}

/* The high bits of Knuth's 64-bit linear congruence. */
static uint32_t random_bits(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

int64_t random_below(uint64_t *seed, int64_t limit)
{
    return random_bits(seed) % limit;
}

double random_real(uint64_t *seed)
{
    return random_bits(seed) / 0x1p31 - 1;
}

void *random_samples(uint64_t *seed, gsig_dtype dtype, int64_t count)
{
    void *samples = must_alloc(count, gsig_dtype_size(dtype));
    for (int64_t i = 0; i < count * (dtype_is_complex(dtype) ? 2 : 1); i++) {
        const double value = random_real(seed) / dtype_sample_scale(dtype);
        if (dtype == GSIG_INT16)
            ((int16_t *)samples)[i] = (int16_t)value;
        else if (dtype == GSIG_INT32)
            ((int32_t *)samples)[i] = (int32_t)value;
        else if (dtype_is_double(dtype))
            ((double *)samples)[i] = value;
        else
            ((float *)samples)[i] = (float)value;
    }
    return samples;
}

double sample_at(const void *samples, gsig_dtype dtype, int64_t index)
{
    if (dtype == GSIG_INT16)
        return ((const int16_t *)samples)[index] / 32768.0;
    if (dtype == GSIG_INT32)
        return ((const int32_t *)samples)[index] / 2147483648.0;
    return dtype_is_double(dtype) ? ((const double *)samples)[index] : ((const float *)samples)[index];
}

/* Device memory that starts as NaN, between two zones that must stay so. */
typedef struct guarded {
    gsig_array *array;
    void *data;
    size_t size;
} guarded;

/* `host` may be NULL. */
static guarded guarded_create(gsig_context *ctx, const void *host, size_t size)
{
    guarded g = { .size = size };
    const int64_t halves = (int64_t)(size + 2 * GUARD) / 2;
    char *bytes = memset(must_alloc(halves, 2), GUARD_BYTE, size + 2 * GUARD);
    if (host)
        memcpy(bytes + GUARD, host, size);
    assert_ok(gsig_array_from_host(ctx, GSIG_INT16, 1, &halves, bytes, &g.array));
    free(bytes);
    g.data = (char *)gsig_array_data(g.array) + GUARD;
    return g;
}

/* Checks the zones, frees the memory, and returns its contents for the caller to free. */
static void *guarded_finish(guarded *g)
{
    unsigned char *bytes = must_alloc(gsig_array_size(g->array), 2);
    assert_ok(gsig_array_to_host(g->array, bytes));
    gsig_array_destroy(g->array);
    for (size_t i = 0; i < GUARD; i++)
        assert_true(bytes[i] == GUARD_BYTE && bytes[GUARD + g->size + i] == GUARD_BYTE);
    return memmove(bytes, bytes + GUARD, g->size);
}

/* Where frame `frame` starts, in a buffer of this format. */
static void *frame_at(void *data, const gsig_format *format, int64_t frame)
{
    return (char *)data + (size_t)frame * (format->layout == GSIG_PLANAR ? gsig_dtype_size(format->dtype)
                                                                         : gsig_format_frame_size(format));
}

static void note_output(streamed *result, const gsig_block *out, const gsig_format *format)
{
    assert_in_range(out->frames, 0, out->capacity);
    if (!result->frames)
        result->time = out->time;
    if (out->frames)
        assert_true(fabs((out->time - result->time) * format->rate - (double)result->frames) < 1e-3);
    result->frames += out->frames;
}

streamed stream_through(gsig_context *ctx, gsig_op *op, stream_plan plan)
{
    const gsig_format *in_format = gsig_op_input_format(op), *out_format = gsig_op_output_format(op);
    assert_ok(gsig_op_reset(op));
    const int64_t room = 2 * gsig_op_max_output(op, plan.frames) + MAX(out_format->length, 0) + 1024;
    guarded x = guarded_create(ctx, plan.input, (size_t)plan.frames * gsig_format_frame_size(in_format));
    guarded y = guarded_create(ctx, NULL, (size_t)room * gsig_format_frame_size(out_format));

    streamed result = { .pitch = room };
    for (int64_t at = 0; at < plan.frames;) {
        const int64_t wanted = plan.max_block ? random_below(&plan.seed, plan.max_block + 1) : plan.frames;
        const gsig_block in =
            GSIG_BLOCK(.data = frame_at(x.data, in_format, at), .frames = MIN(wanted, plan.frames - at),
                       .pitch = plan.frames, .time = plan.time + (double)at / in_format->rate);
        gsig_block out = GSIG_BLOCK(.data = frame_at(y.data, out_format, result.frames),
                                    .capacity = gsig_op_max_output(op, in.frames), .pitch = room);
        assert_ok(gsig_op_process(op, &in, &out));
        note_output(&result, &out, out_format);
        at += in.frames;
    }
    for (gsig_block out = GSIG_BLOCK(.frames = 1, .pitch = room); out.frames; note_output(&result, &out, out_format)) {
        const int64_t wanted = plan.max_block ? 1 + random_below(&plan.seed, plan.max_block) : room;
        out.data = frame_at(y.data, out_format, result.frames);
        out.capacity = MIN(wanted, room - result.frames);
        assert_ok(gsig_op_drain(op, &out));
    }

    void *input_after = guarded_finish(&x);
    assert_memory_equal(input_after, plan.input, x.size);
    free(input_after);
    result.data = guarded_finish(&y);
    return result;
}

gsig_status run_pipeline(gsig_context *ctx, const gsig_pipeline_params *params)
{
    gsig_pipeline *pipeline;
    gsig_status status = gsig_pipeline_create(ctx, params, &pipeline);
    status = status ? status : gsig_pipeline_run(pipeline);
    gsig_pipeline_destroy(pipeline);
    return status;
}
