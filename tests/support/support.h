/* What the C tests share: both backends, seeded noise, and streaming in uneven blocks between guard zones. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/common.h"

#include <gpusig/gpusig.h>

#define assert_ok(call) check_status(call, GSIG_OK, "", __FILE__, __LINE__)

/* The call fails with this status, and a message that contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(gsig_status got, gsig_status expected, const char *words, const char *file, int line);

/* Runs the tests on the CPU, then on the GPU, with a gsig_context as their state. Without a GPU that half is
 * reported as skipped, or with GPUSIG_REQUIRE_GPU=1 as failed. */
int run_on_backends(const struct CMUnitTest *tests, int count);

/* Zeroed, and never NULL. */
void *must_alloc(int64_t count, size_t size);

/* From 0 to limit - 1, and from -1 to 1. */
int64_t random_below(uint64_t *seed, int64_t limit);
double random_real(uint64_t *seed);

/* `count` elements of noise over the type's full scale. */
void *random_samples(uint64_t *seed, gsig_dtype dtype, int64_t count);

/* Real part `index` of an array, where a complex element has two; integers are scaled to 1. */
double sample_at(const void *samples, gsig_dtype dtype, int64_t index);

typedef struct streamed {
    void *data; /* in the operator's layout */
    int64_t frames, pitch;
    double time; /* of the first */
} streamed;

typedef struct stream_plan {
    const void *input; /* in the operator's layout; if planar, with a pitch of `frames` */
    int64_t frames;
    int64_t max_block; /* blocks are of 0 to this many frames, at random; 0 is all in one */
    double time;
    uint64_t seed;
} stream_plan;

/* Resets `op`, and runs and drains it, checking each block's size and time. */
streamed stream_through(gsig_context *ctx, gsig_op *op, stream_plan plan);

/* Creates, runs and destroys one. */
gsig_status run_pipeline(gsig_context *ctx, const gsig_pipeline_params *params);

#endif
