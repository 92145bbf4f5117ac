/* gpusigaudio: time, events and state. test_launch.py compares its samples with the command's and SciPy's. */
#include "rig.h"

#include <math.h>
#include <string.h>

#define MONO(rate) "audio/x-raw,format=F32LE,layout=interleaved,channels=1,rate=" #rate
#define DELAYING   "lowpass=8k:design=fir:taps=101"

/* Ones, from frame `first` on. */
static GstBuffer *ones(guint64 first, gsize frames, gint rate)
{
    float *samples = g_new(float, frames);
    for (gsize i = 0; i < frames; i++)
        samples[i] = 1;
    GstBuffer *buffer = gst_buffer_new_wrapped(samples, frames * sizeof(float));
    GST_BUFFER_PTS(buffer) = gst_util_uint64_scale_int(first, GST_SECOND, rate);
    return buffer;
}

static void push(rig r, GstBuffer *buffer)
{
    assert_int_equal(gst_harness_push(r.h, buffer), GST_FLOW_OK);
}

/* All that has come out, which must be one run of `rate` from `start`. */
typedef struct heard {
    gsize frames;
    int disconts;
    float samples[4096]; /* the first */
} heard;

static heard hear(rig r, GstClockTime start, gint rate, gsize most)
{
    heard all = { 0 };
    for (GstBuffer *buffer; all.frames < most && (buffer = gst_harness_try_pull(r.h)); gst_buffer_unref(buffer)) {
        assert_int_equal(GST_BUFFER_PTS(buffer), start + gst_util_uint64_scale_int_round(all.frames, GST_SECOND, rate));
        assert_false(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP));
        assert_true(!GST_BUFFER_IS_DISCONT(buffer) || !all.frames);
        all.disconts += GST_BUFFER_IS_DISCONT(buffer);
        if (all.frames < G_N_ELEMENTS(all.samples))
            gst_buffer_extract(buffer, 0, all.samples + all.frames, sizeof(all.samples) - all.frames * sizeof(float));
        all.frames += gst_buffer_get_size(buffer) / sizeof(float);
        assert_int_equal(GST_BUFFER_PTS(buffer) + GST_BUFFER_DURATION(buffer),
                         start + gst_util_uint64_scale_int_round(all.frames, GST_SECOND, rate));
    }
    return all;
}

static heard hear_to_end(rig r, GstClockTime start, gint rate)
{
    assert_true(gst_harness_push_event(r.h, gst_event_new_eos()));
    return hear(r, start, rate, G_MAXSIZE);
}

static void delay_is_removed_reported_and_drained(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    GstBuffer *impulse = ones(48000, 2000, 48000);
    gst_buffer_memset(impulse, 0, 0, 1200 * sizeof(float));
    gst_buffer_memset(impulse, 1201 * sizeof(float), 0, 799 * sizeof(float));
    push(r, impulse);
    assert_message(r.bus, GST_MESSAGE_LATENCY, "");
    gst_harness_set_upstream_latency(r.h, 10 * GST_MSECOND);
    assert_int_equal(gst_harness_query_latency(r.h), 10 * GST_MSECOND + 1041667);

    const heard h = hear_to_end(r, GST_SECOND, 48000);
    assert_int_equal(h.frames, 2000);
    assert_float_equal(h.samples[1200], 1 / 3., 1e-3);
    assert_float_equal(h.samples[1190], h.samples[1210], 1e-6);
    rig_free(r);
}

static void assert_position(rig r, GstClockTime expected)
{
    gint64 position = -1;
    assert_true(gst_element_query_position(r.element, GST_FORMAT_TIME, &position));
    assert_int_equal(position, expected);
}

static void the_position_is_the_end_of_the_output(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = segment.position = GST_SECOND;
    segment.time = 10 * GST_SECOND;
    assert_true(gst_harness_push_event(r.h, gst_event_new_segment(&segment)));
    push(r, ones(48000, 24000, 48000));
    const gsize frames = hear(r, GST_SECOND, 48000, G_MAXSIZE).frames;
    assert_in_range(frames, 12000, 23950);
    assert_position(r, 10 * GST_SECOND + gst_util_uint64_scale_int_round(frames, GST_SECOND, 48000));
    assert_true(gst_harness_push_event(r.h, gst_event_new_eos()));
    assert_position(r, 10500 * GST_MSECOND);
    rig_free(r);
}

static void hours_do_not_drift(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=resample=480:scipy", MONO(441));
    const guint64 frames = 441ULL * 3600 * 3, each = 10007;
    for (guint64 first = 0; first < frames; first += each)
        push(r, ones(first, MIN(each, frames - first), 441));
    assert_output_caps(r, MONO(480));
    const heard h = hear_to_end(r, 0, 480);
    assert_int_equal(h.frames, 480 * 3600 * 3);
    assert_int_equal(h.disconts, 1);
    rig_free(r);
}

static void short_buffers_at_a_large_ratio(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=resample=1k", MONO(48000));
    for (guint64 first = 0; first < 9600; first += 8)
        push(r, ones(first, 8, 48000));
    const heard h = hear_to_end(r, 0, 1000);
    assert_int_equal(h.frames, 200);
    assert_int_equal(h.disconts, 1);
    for (gsize i = 0; i < h.frames; i++)
        assert_float_equal(h.samples[i], 1, 1e-5);
    rig_free(r);
}

static void a_gap_buffer_is_zeros(void **state)
{
    heard results[2];
    for (int flagged = 0; flagged < 2; flagged++) {
        const rig r = rig_new(state, "gpusigaudio chain=lowpass=100", MONO(48000));
        GstBuffer *silence = ones(1000, 1000, 48000);
        if (flagged)
            GST_BUFFER_FLAG_SET(silence, GST_BUFFER_FLAG_GAP);
        else
            gst_buffer_memset(silence, 0, 0, 4000);
        push(r, ones(0, 1000, 48000));
        push(r, silence);
        results[flagged] = hear_to_end(r, 0, 48000);
        rig_free(r);
    }
    assert_true(results[1].samples[1010] > 0.5); /* the tail */
    assert_memory_equal(results[0].samples, results[1].samples, sizeof(results[0].samples));
}

static void a_break_drains_and_starts_from_rest(void **state)
{
    for (int kind = 0; kind < 4; kind++) {
        const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
        const guint64 next = kind == 0 ? 480 : 48000;
        GstBuffer *second = ones(next, 480, 48000);
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        push(r, ones(0, 480, 48000));
        if (kind == 0)
            GST_BUFFER_FLAG_SET(second, GST_BUFFER_FLAG_DISCONT);
        if (kind > 1)
            gst_harness_push_event(r.h, kind == 2 ? gst_event_new_gap(10 * GST_MSECOND, 990 * GST_MSECOND)
                                                  : gst_event_new_segment(&segment));
        else
            push(r, g_steal_pointer(&second));
        const heard before = hear(r, 0, 48000, 480);
        assert_int_equal(before.frames, 480);

        if (second)
            push(r, second);
        const heard after = hear_to_end(r, next * GST_SECOND / 48000, 48000);
        assert_int_equal(after.frames, 480);
        assert_int_equal(after.disconts, 1);
        assert_float_equal(after.samples[0], 2 / 3., 1e-3); /* half of the filter, and half of its middle tap */
        rig_free(r);
    }
}

static void a_flush_drops_what_is_held(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    push(r, ones(0, 480, 48000));
    assert_int_equal(hear(r, 0, 48000, G_MAXSIZE).frames, 430);
    gst_harness_push_event(r.h, gst_event_new_flush_start());
    gst_harness_push_event(r.h, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(r.h, gst_event_new_segment(&segment));
    push(r, ones(96000, 100, 48000));
    assert_int_equal(hear_to_end(r, 2 * GST_SECOND, 48000).frames, 100);
    rig_free(r);
}

static void buffers_with_no_time(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    for (int i = 0; i < 3; i++) {
        GstBuffer *buffer = ones(0, 480, 48000);
        GST_BUFFER_PTS(buffer) = i ? GST_CLOCK_TIME_NONE : GST_SECOND;
        push(r, buffer);
    }
    push(r, gst_buffer_new());
    assert_int_equal(hear_to_end(r, GST_SECOND, 48000).frames, 1440);
    rig_free(r);
}

static void new_caps_drain_under_the_old(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    push(r, ones(0, 480, 48000));
    gst_harness_push_upstream_event(r.h, gst_event_new_reconfigure());
    push(r, ones(480, 480, 48000));
    GstCaps *caps = gst_caps_from_string(MONO(32000));
    gst_harness_push_event(r.h, gst_event_new_caps(caps));
    gst_caps_unref(caps);
    const heard before = hear(r, 0, 48000, G_MAXSIZE);
    assert_int_equal(before.frames, 960);
    assert_float_equal(before.samples[480], 1, 1e-5);

    push(r, ones(640, 320, 32000));
    assert_int_equal(hear(r, 20 * GST_MSECOND, 32000, G_MAXSIZE).frames, 270);
    assert_output_caps(r, MONO(32000));

    caps = gst_caps_from_string(MONO(8000));
    gst_harness_push_event(r.h, gst_event_new_caps(caps));
    gst_caps_unref(caps);
    assert_message(r.bus, GST_MESSAGE_ERROR, "Nyquist");
    rig_free(r);
}

static void the_chain_changes_while_playing(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=" DELAYING, MONO(48000));
    push(r, ones(0, 480, 48000));
    g_object_set(r.element, "chain", "lowpass=30k", NULL);
    push(r, ones(480, 480, 48000));
    assert_message(r.bus, GST_MESSAGE_WARNING, "Nyquist");
    g_object_set(r.element, "chain", "gain=-20,resample=16k", NULL);
    push(r, ones(960, 4800, 48000));
    assert_int_equal(hear(r, 0, 48000, 960).frames, 960);

    const heard after = hear_to_end(r, 20 * GST_MSECOND, 16000);
    assert_output_caps(r, MONO(16000));
    assert_int_equal(after.frames, 1600);
    assert_int_equal(after.disconts, 0);
    assert_float_equal(after.samples[800], 0.1, 1e-6);
    assert_int_equal(stat_of(r.element, "count"), 3);
    rig_free(r);
}

static void a_chain_set_before_the_first_caps_decides_them(void **state)
{
    const rig r = rig_new(state, "gpusigaudio", NULL);
    gst_harness_set_sink_caps_str(r.h, MONO(16000));
    g_object_set(r.element, "chain", "resample=16k", NULL);
    gst_harness_set_src_caps_str(r.h, MONO(48000));
    push(r, ones(0, 4800, 48000));
    assert_int_equal(hear_to_end(r, 0, 16000).frames, 1600);
    rig_free(r);
}

static void a_nan_stays_a_gap(void **state)
{
    const rig r = rig_new(state, "gpusigaudio chain=lowpass=1k", MONO(48000));
    for (guint64 first = 0; first < 3000; first += 1000) {
        GstBuffer *buffer = ones(first, 1000, 48000);
        gst_buffer_fill(buffer, 999 * sizeof(float), &(float){ NAN }, sizeof(float));
        push(r, buffer);
    }
    const heard h = hear_to_end(r, 0, 48000);
    assert_int_equal(h.frames, 3000);
    for (gsize i = 500; i < h.frames; i++)
        assert_true(i % 1000 == 999 ? isnan(h.samples[i]) : fabsf(h.samples[i] - 1) < 1e-5);
    assert_message(r.bus, GST_MESSAGE_WARNING, "3 gaps");
    rig_free(r);
}

static void mistakes_are_errors_that_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "chain=noch=50", "did you mean 'notch'" },
        { "chain=lowpass=30k", "Nyquist" },
        { "chain=blur=2", "takes images" },
        { "chain=shift=1k", "complex" },
        { "chain=spectrogram", "spectra" },
        { "chain=resample=100.5", "whole number" },
        { "chain=fir=missing.wav", "missing.wav" },
        { "device=gpu:99", "GPU" },
        { "chain=resample=16k ! audio/x-raw,rate=8000", "the next element does not take" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *line = g_strdup_printf("audiotestsrc ! gpusigaudio device=DEVICE %s ! fakesink", cases[i][0]);
        g_autofree gchar *failure = play_line(state, line);
        if (!failure || !strstr(failure, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], failure);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delay_is_removed_reported_and_drained),
        cmocka_unit_test(the_position_is_the_end_of_the_output),
        cmocka_unit_test(hours_do_not_drift),
        cmocka_unit_test(short_buffers_at_a_large_ratio),
        cmocka_unit_test(a_gap_buffer_is_zeros),
        cmocka_unit_test(a_break_drains_and_starts_from_rest),
        cmocka_unit_test(a_flush_drops_what_is_held),
        cmocka_unit_test(buffers_with_no_time),
        cmocka_unit_test(new_caps_drain_under_the_old),
        cmocka_unit_test(the_chain_changes_while_playing),
        cmocka_unit_test(a_chain_set_before_the_first_caps_decides_them),
        cmocka_unit_test(a_nan_stays_a_gap),
        cmocka_unit_test(mistakes_are_errors_that_name_the_cause),
    };
    return run_on_devices(tests, G_N_ELEMENTS(tests));
}
