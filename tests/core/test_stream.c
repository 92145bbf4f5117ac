/* Streams, events and the parallel for. These also run under ThreadSanitizer. */
#include "core/context.h"
#include "support/support.h"

#include <stdatomic.h>
#include <string.h>

/* A value goes up on one stream and down on another, through one device buffer, with only events between them. */
static void events_order_streams(void **state)
{
    enum { ROUNDS = 200, SIZE = 16384 };
    gsig_context *ctx = *state;
    const backend *on = ctx->backend;
    kernel_queue *other;
    backend_event *uploaded, *downloaded;
    void *from, *to, *device;
    assert_ok(on->stream_create(ctx->device->index, 1, &other));
    assert_ok(on->event_create(ctx->device->index, &uploaded));
    assert_ok(on->event_create(ctx->device->index, &downloaded));
    assert_ok(memory_alloc(ctx, MEMORY_PINNED, (size_t)ROUNDS * SIZE, &from));
    assert_ok(memory_alloc(ctx, MEMORY_PINNED, (size_t)ROUNDS * SIZE, &to));
    assert_ok(memory_alloc(ctx, MEMORY_DEVICE, SIZE, &device));

    for (size_t i = 0; i < ROUNDS; i++) {
        assert_ok(on->event_wait(downloaded, ctx->queue));
        assert_ok(on->copy(ctx->queue, device, memset((char *)from + i * SIZE, (int)i + 1, SIZE), SIZE));
        assert_ok(on->event_record(uploaded, ctx->queue));
        assert_ok(on->event_wait(uploaded, other));
        assert_ok(on->copy(other, (char *)to + i * SIZE, device, SIZE));
        assert_ok(on->event_record(downloaded, other));
    }
    assert_ok(on->event_sync(downloaded));
    assert_memory_equal(to, from, (size_t)ROUNDS * SIZE);

    on->event_destroy(uploaded);
    on->event_destroy(downloaded);
    on->stream_destroy(other);
    memory_free(ctx, MEMORY_PINNED, from);
    memory_free(ctx, MEMORY_PINNED, to);
    memory_free(ctx, MEMORY_DEVICE, device);
}

static void events_tell_the_time_in_order(void **state)
{
    gsig_event *start, *end;
    double seconds;
    assert_ok(gsig_event_create(*state, &start));
    assert_ok(gsig_event_create(*state, &end));
    assert_ok(gsig_event_sync(start));
    assert_ok(gsig_event_record(start));
    assert_fails(gsig_event_elapsed(start, end, &seconds), GSIG_ERROR_INVALID, "recorded");
    assert_ok(gsig_event_record(end));
    assert_ok(gsig_event_elapsed(start, end, &seconds));
    assert_true(seconds >= 0);
    gsig_event_destroy(start);
    gsig_event_destroy(end);
}

enum { WORKERS = 5, ITEMS = 1000 };

typedef struct tally {
    int visits[ITEMS];
    int inside[WORKERS]; /* not atomic: no two threads may share a number */
    atomic_int clashes;
} tally;

static void visit(const void *job, int64_t begin, int64_t end, int worker)
{
    tally *t = *(tally *const *)job;
    t->clashes += t->inside[worker]++;
    for (int64_t i = begin; i < end; i++)
        t->visits[i]++;
    t->inside[worker]--;
}

static void a_loop_visits_each_item_once(void **state)
{
    (void)state;
    tally counts = { 0 };
    void *job = &counts;
    gsig_context *ctx;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = WORKERS), &ctx));
    for (int count = 0; count <= ITEMS; count++)
        ctx->queue->enqueue(ctx->queue, visit, &job, sizeof(job), count, 1 + count % 37);
    gsig_context_destroy(ctx);

    assert_int_equal(counts.clashes, 0);
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(counts.visits[i], ITEMS - i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_order_streams),
        cmocka_unit_test(events_tell_the_time_in_order),
        cmocka_unit_test(a_loop_visits_each_item_once),
    };
    return run_on_backends(tests, COUNT(tests));
}
