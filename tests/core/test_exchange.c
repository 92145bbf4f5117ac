/* Scopes, the pool's limit, foreign memory, DLPack's lifetimes, and contexts on several threads. */
#include "support/support.h"

#include <dlpack/dlpack.h>
#include <pthread.h>

static gsig_context *another_like(const gsig_context *ctx)
{
    gsig_context *other;
    const bool gpu = gsig_context_device(ctx)->kind == GSIG_DEVICE_GPU;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = gpu ? "gpu" : "cpu"), &other));
    return other;
}

/* -1 if it fails. */
static int64_t total(const gsig_array *x)
{
    gsig_array *sum;
    int64_t value = -1;
    if (!gsig_sum(x, GSIG_ALL_AXES, &sum))
        gsig_array_to_host(sum, &value);
    gsig_array_destroy(sum);
    return value;
}

static void scopes_nest_and_keep(void **state)
{
    gsig_context *ctx = *state;
    gsig_array *older, *kept, *lost;
    assert_ok(gsig_array_arange(ctx, GSIG_INT64, 0, 128, 1, &older));
    const gsig_scope outer = gsig_scope_begin(ctx), inner = gsig_scope_begin(ctx);
    assert_ok(gsig_negative(older, NULL, &lost));
    assert_ok(gsig_square(lost, NULL, &kept));
    assert_ok(gsig_square(lost, NULL, &lost));
    gsig_array_destroy(lost);
    gsig_scope_end(inner, &kept, 1);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 2048);
    assert_int_equal(total(kept), 127 * 128 * 255 / 6);
    gsig_scope_end(outer, NULL, 0);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 1024);
    gsig_array_destroy(older);
}

static void the_pool_keeps_to_its_limit(void **state)
{
    gsig_context *ctx = another_like(*state);
    gsig_array *x, *y;
    assert_ok(gsig_pool_set_limit(ctx, 1 << 20));
    for (int64_t length = 1000; length < 100000; length += length / 2) {
        assert_ok(gsig_array_zeros(ctx, GSIG_INT64, 1, &length, &x));
        gsig_array_destroy(x);
        assert_in_range(gsig_pool_get_stats(ctx)->idle, 8 * length, 1 << 20);
    }
    assert_ok(gsig_array_full(ctx, GSIG_INT64, 2, (int64_t[]){ 100, 1024 }, gsig_int(2), &x));
    assert_fails(gsig_square(x, NULL, &y), GSIG_ERROR_MEMORY,
                 "819200 in use and a limit of 1048576, for int64 (100, 1024)");
    assert_null(y);
    assert_fails(gsig_sort(x, 0, &y), GSIG_ERROR_MEMORY, "limit");
    assert_fails(gsig_pool_set_limit(ctx, 1000), GSIG_ERROR_INVALID, "819200 in use");
    assert_int_equal(total(x), 204800);
    gsig_array_destroy(x);

    assert_ok(gsig_pool_trim(ctx));
    const gsig_pool_stats *stats = gsig_pool_get_stats(ctx);
    assert_int_equal(stats->used + stats->idle, 0);
    assert_in_range(stats->peak, 819200, 1 << 20);
    gsig_context_destroy(ctx);
}

static void count_release(void *user)
{
    ++*(int *)user;
}

static void foreign_memory_is_released_once(void **state)
{
    gsig_context *ctx = *state;
    gsig_array *x, *view;
    void *memory;
    int released = 0;
    assert_ok(gsig_host_alloc(ctx, 6 * sizeof(int32_t), &memory));
    int32_t *host = memory;
    for (int i = 0; i < 6; i++)
        host[i] = i;
    gsig_wrap_params p =
        GSIG_WRAP_PARAMS(.data = (char *)memory + 2, .dtype = GSIG_INT32, .ndim = 1, .shape = (int64_t[]){ 3 },
                         .strides = (int64_t[]){ -2 }, .release = count_release, .user = &released);
    assert_fails(gsig_array_wrap(ctx, &p, &x), GSIG_ERROR_INVALID, "not aligned for int32");
    p.data = host + 5;
    assert_ok(gsig_array_wrap(ctx, &p, &x));
    assert_ok(gsig_array_slice(x, 0, 0, 2, 1, &view));
    gsig_array_destroy(x);
    assert_ok(gsig_square(view, view, NULL));
    assert_int_equal(released, 0);
    gsig_array_destroy(view);
    assert_int_equal(released, 1);
    assert_memory_equal(host, ((int32_t[]){ 0, 1, 2, 9, 4, 25 }), 6 * sizeof(int32_t));
    gsig_host_free(ctx, memory);
}

static void destroy_array(void *array)
{
    gsig_array_destroy(array);
}

static void a_scope_survives_a_release_that_destroys(void **state)
{
    gsig_context *ctx = *state;
    gsig_array *parent, *x;
    const gsig_scope scope = gsig_scope_begin(ctx);
    assert_ok(gsig_array_arange(ctx, GSIG_INT64, 0, 4, 1, &parent));
    assert_ok(gsig_array_wrap(ctx,
                              &GSIG_WRAP_PARAMS(.data = gsig_array_data(parent), .dtype = GSIG_INT64, .ndim = 1,
                                                .shape = (int64_t[]){ 4 }, .release = destroy_array, .user = parent),
                              &x));
    assert_ok(gsig_concatenate((gsig_array *[]){ x, x }, 2, 0, &x));
    assert_int_equal(total(x), 12);
    gsig_scope_end(scope, NULL, 0);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 0);
}

static void *delete_tensor(void *tensor)
{
    ((DLManagedTensor *)tensor)->deleter(tensor);
    return NULL;
}

static void a_tensor_outlives_its_array_and_ends_on_any_thread(void **state)
{
    gsig_context *ctx = *state, *other = another_like(ctx);
    gsig_array *x, *borrowed;
    DLManagedTensor *tensors[9];
    pthread_t threads[8];
    assert_ok(gsig_array_arange(ctx, GSIG_INT64, 0, 1 << 20, 1, &x));
    for (int i = 0; i < COUNT(tensors); i++)
        assert_ok(gsig_array_to_dlpack(x, gsig_context_stream(other), &tensors[i]));
    gsig_array_destroy(x);

    assert_ok(gsig_array_from_dlpack(other, tensors[COUNT(threads)], NULL, &borrowed));
    for (int i = 0; i < COUNT(threads); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, delete_tensor, tensors[i]), 0);
        assert_int_equal(gsig_pool_get_stats(ctx)->used, 8 << 20);
    }
    for (int i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(total(borrowed), (1LL << 19) * ((1 << 20) - 1));
    gsig_array_destroy(borrowed);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 0);
    gsig_context_destroy(other);
}

static void a_negative_stride_may_arrive_as_unsigned(void **state)
{
    gsig_array *x, *reversed;
    DLManagedTensor *tensor;
    int64_t values[2];
    assert_ok(gsig_array_arange(*state, GSIG_INT64, 0, 3, 1, &x));
    assert_ok(gsig_array_flip(x, 0, &reversed));
    assert_ok(gsig_array_to_dlpack(reversed, gsig_context_stream(*state), &tensor));
    gsig_array_destroy(x);
    gsig_array_destroy(reversed);

    tensor->dl_tensor.shape[0] = 2;
    tensor->dl_tensor.strides[0] = (1LL << 61) + 1;
    assert_fails(gsig_array_from_dlpack(*state, tensor, NULL, &x), GSIG_ERROR_INVALID, "too large");
    tensor->dl_tensor.strides[0] = (int64_t)((uint64_t)-16 / 8);
    assert_ok(gsig_array_from_dlpack(*state, tensor, NULL, &x));
    assert_ok(gsig_array_to_host(x, values));
    assert_memory_equal(values, ((int64_t[]){ 2, 0 }), sizeof(values));
    gsig_array_destroy(x);
}

/* An allocator that never reuses its memory. */
typedef struct arena {
    char *next, *end;
    int lent;
} arena;

static void *arena_allocate(void *user, size_t size)
{
    arena *a = user;
    if (size > (size_t)(a->end - a->next))
        return NULL;
    a->lent++;
    a->next += size;
    return a->next - size;
}

static void arena_release(void *user, void *memory)
{
    (void)memory;
    ((arena *)user)->lent--;
}

static void arrays_come_from_the_callers_allocator(void **state)
{
    gsig_context *ctx;
    gsig_array *room, *x, *y;
    assert_ok(gsig_array_empty(*state, GSIG_UINT8, 1, &(int64_t){ 1 << 16 }, &room));
    assert_ok(gsig_context_sync(*state));
    char *const start = gsig_array_data(room);
    arena a = { .next = start, .end = start + (1 << 16) };
    gsig_context_params params = GSIG_CONTEXT_PARAMS(.device = gsig_context_stream(*state) ? "gpu" : "cpu",
                                                     .allocate = arena_allocate, .user = &a);
    assert_fails(gsig_context_create(&params, &ctx), GSIG_ERROR_INVALID, "both allocate and release");
    params.release = arena_release;
    assert_ok(gsig_context_create(&params, &ctx));

    assert_ok(gsig_array_arange(ctx, GSIG_INT64, 0, 100, 1, &x));
    assert_ptr_equal(gsig_array_data(x), start);
    assert_int_equal(total(x), 4950);
    assert_int_equal(a.lent, 1);
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 0);
    assert_fails(gsig_array_empty(ctx, GSIG_UINT8, 1, &(int64_t){ 1 << 16 }, &y), GSIG_ERROR_MEMORY, "65536 bytes");
    a.next += 8;
    assert_fails(gsig_square(x, NULL, &y), GSIG_ERROR_INVALID, "not aligned");
    gsig_array_destroy(x);
    assert_int_equal(a.lent, 0);
    gsig_context_destroy(ctx);
    gsig_array_destroy(room);
}

static void arrays_cross_between_contexts(void **state)
{
    gsig_context *route[] = { *state, another_like(*state), NULL, *state };
    gsig_array *x, *next;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "cpu"), &route[2]));
    assert_ok(gsig_array_full(route[0], GSIG_INT64, 1, &(int64_t){ 1 << 21 }, gsig_int(1), &x));
    for (int i = 1; i < COUNT(route); i++) {
        gsig_array *sum;
        assert_ok(gsig_add(gsig_of(x), gsig_of(x), x, NULL));
        assert_ok(gsig_array_to_context(x, route[i], &next));
        assert_ok(gsig_array_assign(x, gsig_int(0)));
        assert_fails(gsig_add(gsig_of(x), gsig_of(next), NULL, &sum), GSIG_ERROR_INVALID, "different contexts");
        gsig_array_destroy(x);
        x = next;
    }
    assert_int_equal(total(x), 8 << 21);
    gsig_array_destroy(x);
    gsig_context_destroy(route[1]);
    gsig_context_destroy(route[2]);
}

static void one_context_waits_for_another(void **state)
{
    gsig_context *ctx = *state, *other = another_like(ctx);
    gsig_array *x, *alias;
    gsig_event *done;
    const int64_t length = 1 << 21;
    assert_ok(gsig_array_zeros(ctx, GSIG_INT64, 1, &length, &x));
    assert_ok(gsig_array_wrap(
        other, &GSIG_WRAP_PARAMS(.data = gsig_array_data(x), .dtype = GSIG_INT64, .ndim = 1, .shape = &length),
        &alias));
    for (int i = 0; i < 20; i++)
        assert_ok(gsig_add(gsig_of(x), gsig_int(1), x, NULL));
    assert_ok(gsig_event_create(ctx, &done));
    assert_ok(gsig_event_record(done));
    assert_ok(gsig_context_wait(other, done));
    assert_int_equal(total(alias), 20 * length);
    gsig_event_destroy(done);
    gsig_array_destroy(alias);
    gsig_array_destroy(x);
    gsig_context_destroy(other);
}

typedef struct errand {
    gsig_context *ctx;
    int64_t length, total;
} errand;

/* The spectrum of a constant is all in its first bin. */
static void *run_errand(void *argument)
{
    errand *e = argument;
    const gsig_scope scope = gsig_scope_begin(e->ctx);
    gsig_array *x;
    if (!gsig_array_full(e->ctx, GSIG_FLOAT64, 1, &e->length, gsig_int(1), &x) && !gsig_rfft(x, NULL, &x) &&
        !gsig_abs(x, NULL, &x) && !gsig_rint(x, x, NULL) && !gsig_array_astype(x, GSIG_INT64, &x) &&
        !gsig_sort(x, 0, &x))
        e->total = total(x);
    if (e->total != e->length)
        print_error("the latest failure was: %s\n", gsig_last_error());
    gsig_scope_end(scope, NULL, 0);
    return NULL;
}

static void contexts_run_side_by_side_and_change_threads(void **state)
{
    errand errands[4];
    pthread_t threads[COUNT(errands)];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < COUNT(errands); i++) {
            errands[i] = (errand){ round ? errands[i].ctx : another_like(*state), 1000 << (i + round), 0 };
            assert_int_equal(pthread_create(&threads[i], NULL, run_errand, &errands[i]), 0);
        }
        for (int i = 0; i < COUNT(errands); i++) {
            pthread_join(threads[i], NULL);
            assert_int_equal(errands[i].total, errands[i].length);
        }
    }
    for (int i = 0; i < COUNT(errands); i++)
        gsig_context_destroy(errands[i].ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scopes_nest_and_keep),
        cmocka_unit_test(the_pool_keeps_to_its_limit),
        cmocka_unit_test(foreign_memory_is_released_once),
        cmocka_unit_test(a_scope_survives_a_release_that_destroys),
        cmocka_unit_test(a_tensor_outlives_its_array_and_ends_on_any_thread),
        cmocka_unit_test(a_negative_stride_may_arrive_as_unsigned),
        cmocka_unit_test(arrays_come_from_the_callers_allocator),
        cmocka_unit_test(arrays_cross_between_contexts),
        cmocka_unit_test(one_context_waits_for_another),
        cmocka_unit_test(contexts_run_side_by_side_and_change_threads),
    };
    return run_on_backends(tests, COUNT(tests));
}
