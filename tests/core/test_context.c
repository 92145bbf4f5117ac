/* Choosing devices, params from other versions, running out of memory, and the caches. */
#include "core/table.h"
#include "support/support.h"

static void devices_are_chosen_as_asked(void **state)
{
    (void)state;
    gsig_context *ctx;
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.work = 0.01), &ctx));
    assert_int_equal(gsig_context_device(ctx)->kind, GSIG_DEVICE_CPU);
    gsig_context_destroy(ctx);

    int gpus;
    gsig_gpu_count(&gpus);
    assert_ok(gsig_context_create(&GSIG_CONTEXT_PARAMS(.work = 1e6), &ctx));
    assert_int_equal(gsig_context_device(ctx)->kind, gpus ? GSIG_DEVICE_GPU : GSIG_DEVICE_CPU);
    gsig_context_destroy(ctx);

    assert_fails(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = "gpu:999"), &ctx), GSIG_ERROR_NO_DEVICE, "no GPU");
    assert_null(ctx);
    static const char *const wrong[] = { "", "tpu", "gpu:", "gpu:-1", "gpu:0x", "gpu:99999999999" };
    for (int i = 0; i < COUNT(wrong); i++)
        assert_fails(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = wrong[i]), &ctx), GSIG_ERROR_INVALID, "gpu:N");
    assert_fails(gsig_context_create(&GSIG_CONTEXT_PARAMS(.threads = 0), &ctx), GSIG_ERROR_INVALID, "threads is 0");
}

static void fields_past_struct_size_take_their_defaults(void **state)
{
    (void)state;
    gsig_context *ctx;
    gsig_context_params params = GSIG_CONTEXT_PARAMS(.device = "cpu", .threads = -5);
    params.struct_size = offsetof(gsig_context_params, threads);
    assert_ok(gsig_context_create(&params, &ctx));
    gsig_context_destroy(ctx);

    params.struct_size = 0;
    assert_fails(gsig_context_create(&params, &ctx), GSIG_ERROR_INVALID, "struct_size is 0");
    params.struct_size = sizeof(params) + 8;
    assert_fails(gsig_context_create(&params, &ctx), GSIG_ERROR_UNSUPPORTED, "newer");
}

static void the_context_survives_running_out_of_memory(void **state)
{
    gsig_array *array, *reversed;
    int16_t got[2];
    assert_fails(gsig_array_empty(*state, GSIG_FLOAT32, 1, (int64_t[]){ 1LL << 44 }, &array), GSIG_ERROR_MEMORY,
                 "70368744177664 bytes");
    assert_ok(gsig_array_from_host(*state, GSIG_INT16, 1, (int64_t[]){ 2 }, (int16_t[]){ 1, 2 }, &array));
    assert_ok(gsig_array_slice(array, 0, 1, 2, -1, &reversed));
    assert_ok(gsig_array_to_host(reversed, got));
    assert_true(got[0] == 2 && got[1] == 1);
    gsig_array_destroy(reversed);
    gsig_array_destroy(array);
}

static void plans_are_shared_and_the_cache_is_bounded(void **state)
{
    const kernel_fft *held, *other;
    assert_ok(fft_acquire(*state, &(fft_shape){ GSIG_FLOAT32, 48, .batch = 2 }, &held));
    for (int64_t batch = 1; batch <= 40; batch++) {
        assert_ok(fft_acquire(*state, &(fft_shape){ GSIG_COMPLEX128, 32768, .batch = batch }, &other));
        fft_release(*state, other);
        assert_in_range(fft_trim(*state, SIZE_MAX), 1, FFT_CACHE_SIZE);
    }
    assert_ok(fft_acquire(*state, &(fft_shape){ GSIG_FLOAT32, 48, .batch = 2 }, &other));
    assert_ptr_equal(held, other);
    fft_release(*state, other);
    fft_release(*state, held);
}

/* The table is its key, and `user` counts the designs. */
static gsig_status copy_key(gsig_context *ctx, const table_key *key, const void *user, device_table *table)
{
    ++*(int *)user;
    TRY(table_note(table, key->params, key->params_size));
    return table_upload(ctx, table, key->values, key->values_size);
}

static const device_table *table_of(gsig_context *ctx, int number, const char *text, int *designs)
{
    const device_table *table;
    const table_key key = { &number, sizeof(number), text, strlen(text) + 1 };
    assert_ok(table_acquire(ctx, copy_key, &key, designs, &table));
    assert_int_equal(*(int *)table->notes, number);
    return table;
}

static void tables_are_shared_and_a_held_table_outlives_eviction(void **state)
{
    gsig_context *ctx = *state;
    int designs = 0;
    const device_table *held = table_of(ctx, 0, "hann", &designs);
    for (int i = 0; i < 2 * TABLE_CACHE_COUNT; i++)
        table_release(ctx, table_of(ctx, i, "ham", &designs));
    table_release(ctx, table_of(ctx, 2 * TABLE_CACHE_COUNT - 1, "ham", &designs));
    assert_int_equal(designs, 1 + 2 * TABLE_CACHE_COUNT);
    table_release(ctx, table_of(ctx, 0, "ham", &designs));
    assert_int_equal(designs, 2 + 2 * TABLE_CACHE_COUNT);

    char text[5];
    assert_ok(gsig_pool_trim(ctx));
    assert_ptr_equal(table_of(ctx, 0, "hann", &designs), held);
    assert_ok(ctx->backend->copy(ctx->queue, text, held->data, sizeof(text)));
    assert_ok(gsig_context_sync(ctx));
    assert_string_equal(text, "hann");
    table_release(ctx, held);
    table_release(ctx, held);
}

static void idle_tables_give_way_to_an_allocation(void **state)
{
    gsig_context *ctx = *state;
    int designs = 0;
    void *memory;
    assert_ok(gsig_pool_trim(ctx));
    assert_ok(gsig_pool_set_limit(ctx, 1024));
    table_release(ctx, table_of(ctx, 0, "hann", &designs));
    assert_int_equal(gsig_pool_get_stats(ctx)->used, 0);
    assert_int_equal(gsig_pool_get_stats(ctx)->idle, 256);
    assert_ok(memory_alloc(ctx, MEMORY_DEVICE, 1024, &memory));
    memory_free(ctx, MEMORY_DEVICE, memory);
    assert_ok(gsig_pool_set_limit(ctx, SIZE_MAX));
}

static void frequencies_are_read_with_their_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double hz;
    } good[] = { { "50", 50 }, { "44.1k", 44100 }, { "2.5MHz", 2.5e6 }, { "-1e3Hz", -1000 }, { "1G", 1e9 } };
    static const char *const bad[] = { "", "k", "5m", "5kk", "nan", "inf", "1e308k", "50 " };
    double hz;
    for (int i = 0; i < COUNT(good); i++) {
        assert_ok(gsig_parse_hz(good[i].text, &hz));
        assert_true(hz == good[i].hz);
    }
    for (int i = 0; i < COUNT(bad); i++)
        assert_fails(gsig_parse_hz(bad[i], &hz), GSIG_ERROR_INVALID, "not a frequency");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_chosen_as_asked),
        cmocka_unit_test(fields_past_struct_size_take_their_defaults),
        cmocka_unit_test(the_context_survives_running_out_of_memory),
        cmocka_unit_test(plans_are_shared_and_the_cache_is_bounded),
        cmocka_unit_test(tables_are_shared_and_a_held_table_outlives_eviction),
        cmocka_unit_test(idle_tables_give_way_to_an_allocation),
        cmocka_unit_test(frequencies_are_read_with_their_units),
    };
    return run_on_backends(tests, COUNT(tests));
}
