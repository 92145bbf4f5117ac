/* Arrays, their views and copies, and the pools under them. */
#include "core/context.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const gsig_dtype dtypes[] = {
    GSIG_FLOAT32, GSIG_FLOAT64, GSIG_COMPLEX64, GSIG_COMPLEX128, GSIG_INT16, GSIG_INT32
};

/* x[start::step] along the middle axis of three, with the axes then permuted, against the same done by index. */
static void check_view(gsig_context *ctx, gsig_dtype dtype, uint64_t seed)
{
    static const int orders[][3] = { { 0, 1, 2 }, { 2, 1, 0 }, { 1, 2, 0 }, { 0, 2, 1 } };
    const int64_t shape[] = { 1 + random_below(&seed, 5), 1 + random_below(&seed, 40), 1 + random_below(&seed, 70) };
    const int64_t step = (1 + random_below(&seed, 3)) * (random_below(&seed, 2) ? 1 : -1),
                  start = random_below(&seed, shape[1]);
    const int64_t count = (step > 0 ? shape[1] - 1 - start : -start) / step + 1;
    const int *order = orders[random_below(&seed, COUNT(orders))];
    const size_t size = gsig_dtype_size(dtype);
    char *x = random_samples(&seed, dtype, shape[0] * shape[1] * shape[2]),
         *y = must_alloc(shape[0] * count * shape[2], size);

    gsig_array *whole, *slice, *view;
    assert_ok(gsig_array_from_host(ctx, dtype, 3, shape, x, &whole));
    assert_ok(gsig_array_slice(whole, -2, start, count, step, &slice));
    gsig_array_destroy(whole);
    assert_ok(gsig_array_transpose(slice, order, &view));
    gsig_array_destroy(slice);
    assert_ok(gsig_array_to_host(view, y));

    const int64_t *seen = gsig_array_shape(view);
    assert_int_equal(gsig_array_size(view), shape[0] * count * shape[2]);
    for (int64_t i = 0; i < gsig_array_size(view); i++) {
        int64_t at[3] = { 0 };
        at[order[0]] = i / seen[2] / seen[1];
        at[order[1]] = i / seen[2] % seen[1];
        at[order[2]] = i % seen[2];
        const int64_t from = (at[0] * shape[1] + start + at[1] * step) * shape[2] + at[2];
        assert_memory_equal(y + (size_t)i * size, x + (size_t)from * size, size);
    }
    gsig_array_destroy(view);
    free(x);
    free(y);
}

static void views_match_indexing(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++)
        check_view(*state, dtypes[seed % COUNT(dtypes)], seed);
}

static void a_copy_into_a_view_leaves_the_rest(void **state)
{
    int32_t got[6];
    gsig_array *to, *odd_places, *from;
    assert_ok(gsig_array_from_host(*state, GSIG_INT32, 1, (int64_t[]){ 6 }, (int32_t[]){ 1, 2, 3, 4, 5, 6 }, &to));
    assert_ok(gsig_array_from_host(*state, GSIG_INT32, 1, (int64_t[]){ 3 }, (int32_t[]){ 7, 8, 9 }, &from));
    assert_ok(gsig_array_slice(to, 0, 5, 3, -2, &odd_places));
    assert_ok(gsig_array_copy(odd_places, from));
    assert_ok(gsig_array_to_host(to, got));
    assert_memory_equal(got, ((int32_t[]){ 1, 9, 3, 8, 5, 7 }), sizeof(got));
    assert_fails(gsig_array_copy(to, from), GSIG_ERROR_INVALID, "int32 (3) into int32 (6)");
    gsig_array_destroy(odd_places);
    gsig_array_destroy(from);
    gsig_array_destroy(to);
}

static void empty_and_scalar_arrays_work(void **state)
{
    gsig_array *array, *view;
    double value = 0;
    assert_ok(gsig_array_from_host(*state, GSIG_FLOAT64, 0, NULL, &(double){ 2.5 }, &array));
    assert_ok(gsig_array_to_host(array, &value));
    assert_true(value == 2.5);
    gsig_array_destroy(array);

    assert_ok(gsig_array_from_host(*state, GSIG_FLOAT32, 2, (int64_t[]){ 3, 0 }, NULL, &array));
    assert_ok(gsig_array_transpose(array, NULL, &view));
    assert_int_equal(gsig_array_shape(view)[1], 3);
    assert_ok(gsig_array_to_host(view, NULL));
    gsig_array_destroy(view);
    gsig_array_destroy(array);
}

static void bad_arguments_are_named(void **state)
{
    gsig_array *array, *view;
    assert_fails(gsig_array_empty(*state, GSIG_FLOAT32, 2, (int64_t[]){ 1LL << 40, 1LL << 40 }, &array),
                 GSIG_ERROR_INVALID, "too large");
    assert_fails(gsig_array_empty(*state, GSIG_FLOAT32, 1, (int64_t[]){ -1 }, &array), GSIG_ERROR_INVALID, "(-1)");
    assert_fails(gsig_array_empty(*state, (gsig_dtype)99, 0, NULL, &array), GSIG_ERROR_INVALID, "dtype");
    assert_null(array);

    assert_ok(gsig_array_empty(*state, GSIG_FLOAT32, 2, (int64_t[]){ 2, 5 }, &array));
    assert_fails(gsig_array_slice(array, 2, 0, 1, 1, &view), GSIG_ERROR_INVALID, "(2, 5) has no axis 2");
    assert_fails(gsig_array_slice(array, 1, 1, 3, 2, &view), GSIG_ERROR_INVALID, "an axis of 5");
    assert_fails(gsig_array_slice(array, 1, 1, 3, -1, &view), GSIG_ERROR_INVALID, "an axis of 5");
    assert_fails(gsig_array_slice(array, 1, 0, 2, 0, &view), GSIG_ERROR_INVALID, "steps of 0");
    assert_fails(gsig_array_transpose(array, (int[]){ 1, -1 }, &view), GSIG_ERROR_INVALID, "twice");
    gsig_array_destroy(array);
}

static void the_pool_reuses_memory_and_stays_bounded(void **state)
{
    gsig_context *ctx = *state;
    for (memory_kind kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++) {
        void *first, *second;
        assert_ok(memory_alloc(ctx, kind, 1000000, &first));
        memory_free(ctx, kind, first);
        assert_ok(memory_alloc(ctx, kind, 990000, &second));
        assert_ptr_equal(first, second);
        memory_free(ctx, kind, second);
    }
    for (size_t size = 4 << 20; size < 48 << 20; size += size / 64) {
        void *memory;
        assert_ok(memory_alloc(ctx, MEMORY_DEVICE, size, &memory));
        memory_free(ctx, MEMORY_DEVICE, memory);
        assert_true(ctx->pools[MEMORY_DEVICE].idle_size <= 112 << 20);
    }
}

/* Of sizes on both sides of what is staged, and enough of them to fill the stage several times. */
static void host_memory_is_free_on_return(void **state)
{
    static int32_t host[100000];
    gsig_array *arrays[60];
    for (int i = 0; i < COUNT(arrays); i++) {
        const int64_t count = 1 + i * 7919 % COUNT(host);
        for (int j = 0; j < count; j++)
            host[j] = 64 * j + i;
        assert_ok(gsig_array_from_host(*state, GSIG_INT32, 1, &count, host, &arrays[i]));
    }
    for (int i = 0; i < COUNT(arrays); i++) {
        assert_ok(gsig_array_to_host(arrays[i], host));
        for (int j = 0; j < gsig_array_size(arrays[i]); j++)
            assert_int_equal(host[j], 64 * j + i);
        gsig_array_destroy(arrays[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_match_indexing),         cmocka_unit_test(a_copy_into_a_view_leaves_the_rest),
        cmocka_unit_test(empty_and_scalar_arrays_work), cmocka_unit_test(host_memory_is_free_on_return),
        cmocka_unit_test(bad_arguments_are_named),      cmocka_unit_test(the_pool_reuses_memory_and_stays_bounded),
    };
    return run_on_backends(tests, COUNT(tests));
}
