/* A failure's errno and parameters, and how a front end has them spelled. */
#include "core/threads/thread.h"
#include "support/support.h"

static const gsig_spelling flags[] = {
    { .param = "rate", .name = "--rate", .assign = " " },
    { .param = "by", .name = "--by", .assign = " " },
    { .param = "uneven", .name = "--regrid" },
    { .param = "decimal", .name = "decimal", .assign = "=", .quoted = true },
    { .param = "gsig_source_channel()", .name = "'gpusig info'" },
    { 0 },
};

#define assert_reads(expected, ...)                                                                                    \
    assert_string_equal(message_format((char[MESSAGE_SIZE]){ 0 }, MESSAGE_SIZE, __VA_ARGS__), expected)

static int use_flags(void **state)
{
    (void)state;
    return gsig_use_spellings(flags) != NULL;
}

static int stop_using_flags(void **state)
{
    (void)state;
    return gsig_use_spellings(NULL) != flags;
}

static void a_c_caller_reads_the_fields_names(void **state)
{
    (void)state;
    gsig_fail(GSIG_ERROR_INVALID, "%s: no rate; give `rate`, or give `by=%s` and `rate`; see `gsig_f()`", "`x`", "a b");
    assert_string_equal(gsig_last_error(), "`x`: no rate; give `rate`, or give `by=a b` and `rate`; see `gsig_f()`");
    assert_string_equal(gsig_last_error_param(0), "rate");
    assert_string_equal(gsig_last_error_param(1), "by");
    assert_null(gsig_last_error_param(2));
    assert_null(gsig_last_error_param(-1));
}

static void parameters_take_the_tables_spelling(void **state)
{
    (void)state;
    assert_reads("100% of 7 need --rate 2.5", "100%% of %*d need `rate=%g`", 1, 7, 2.5);
    assert_reads("--by none, --by 'a b=c', --by ''", "`by=none`, `by=%s=%s`, `by=%s`", "a b", "c", "");
    assert_reads("--regrid decimal=',' 'gpusig info'", "`uneven=regrid` `decimal=,` `gsig_source_channel()`");
    assert_reads("`like` is short; ` and `a b` stay", "`like` is short; ` and `a b` stay");
}

static void advice_that_cannot_be_followed_is_left_out(void **state)
{
    (void)state;
    assert_reads("a: bad; 3 rows", "%s: bad; give `track=%d`; %d rows", "a", 2, 3);
    assert_reads("bad; give --rate", "bad; give `track`, or give `rate`, or give `rate` and `iq`");
    assert_reads("bad; sort it, or give --rate", "bad; sort it, or give `iq`, or give `rate`");
    gsig_fail(GSIG_ERROR_INVALID, "bad; give `track`, or give `rate`");
    assert_string_equal(gsig_last_error_param(0), "rate");
    assert_null(gsig_last_error_param(1));
}

static void arguments_are_never_reworded(void **state)
{
    (void)state;
    gsig_fail(GSIG_ERROR_INVALID, "%s: no rate; give `by=%s`", "`rate`; give `iq`, or %s", "`rate`");
    gsig_fail(GSIG_ERROR_INVALID, "part 2: %s", gsig_last_error());
    assert_string_equal(gsig_last_error(), "part 2: `rate`; give `iq`, or %s: no rate; give --by '`rate`'");
    assert_string_equal(gsig_last_error_param(0), "by");
    assert_null(gsig_last_error_param(1));
}

static void a_constant_phrase_is_spelled_and_listed(void **state)
{
    (void)state;
    assert_string_equal(SPELL("5%s of `rate`; give `iq`"), "5%s of --rate");
    gsig_fail_errno(GSIG_ERROR_IO, EIO, "earlier; give `by`");
    gsig_fail(GSIG_ERROR_DATA, "%s: uneven%s", "a.csv", failure_phrase("; give `uneven=regrid`"));
    assert_string_equal(gsig_last_error(), "a.csv: uneven; give --regrid");
    assert_string_equal(gsig_last_error_param(0), "uneven");
    assert_null(gsig_last_error_param(1));
    assert_int_equal(gsig_last_errno(), 0);
}

static void a_long_message_is_cut(void **state)
{
    (void)state;
    for (int width = MESSAGE_SIZE - 24; width < MESSAGE_SIZE + 2; width++) {
        char whole[2 * MESSAGE_SIZE];
        snprintf(whole, sizeof(whole), "%*d; give --rate 12345", width, 1);
        gsig_fail(GSIG_ERROR_INVALID, "%*d; give `rate=%d`", width, 1, 12345);
        assert_in_range(strlen(gsig_last_error()), MIN(strlen(whole), MESSAGE_SIZE - 3), MESSAGE_SIZE - 1);
        assert_memory_equal(gsig_last_error(), whole, MIN(strlen(whole), MESSAGE_SIZE - 3));
    }
}

static void errno_survives_wrapping_and_nothing_else(void **state)
{
    (void)state;
    gsig_fail_errno(GSIG_ERROR_IO, ENOSPC, "full");
    gsig_fail(GSIG_ERROR_IO, "out.wav: %s", gsig_last_error());
    gsig_fail(GSIG_ERROR_IO, "%.3s", gsig_last_error() + 4);
    assert_int_equal(gsig_last_errno(), ENOSPC);
    gsig_fail(GSIG_ERROR_DATA, "%s is the same text by chance", "wav");
    assert_int_equal(gsig_last_errno(), 0);
}

static void *fail_and_save(void *saved)
{
    failure_save(saved, gsig_fail_errno(GSIG_ERROR_IO, EACCES, "denied; give `rate`"));
    return NULL;
}

static void a_failure_crosses_threads_whole(void **state)
{
    (void)state;
    saved_failure saved = { 0 };
    gsig_fail(GSIG_ERROR_DATA, "earlier");
    assert_ok(failure_raise(&saved));
    assert_string_equal(gsig_last_error(), "earlier");

    pthread_t thread;
    assert_ok(thread_start(&thread, "test", fail_and_save, &saved));
    pthread_join(thread, NULL);
    assert_int_equal(failure_raise(&saved), GSIG_ERROR_IO);
    assert_string_equal(gsig_last_error(), "denied; give --rate");
    assert_int_equal(gsig_last_errno(), EACCES);
    assert_string_equal(gsig_last_error_param(0), "rate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_c_caller_reads_the_fields_names),
        cmocka_unit_test_setup_teardown(parameters_take_the_tables_spelling, use_flags, stop_using_flags),
        cmocka_unit_test_setup_teardown(advice_that_cannot_be_followed_is_left_out, use_flags, stop_using_flags),
        cmocka_unit_test_setup_teardown(arguments_are_never_reworded, use_flags, stop_using_flags),
        cmocka_unit_test_setup_teardown(a_constant_phrase_is_spelled_and_listed, use_flags, stop_using_flags),
        cmocka_unit_test_setup_teardown(a_long_message_is_cut, use_flags, stop_using_flags),
        cmocka_unit_test(errno_survives_wrapping_and_nothing_else),
        cmocka_unit_test_setup_teardown(a_failure_crosses_threads_whole, use_flags, stop_using_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
