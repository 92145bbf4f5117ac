/* gpusigspectrogram, on tones and clicks whose place and level are known. */
#include "rig.h"

#include <math.h>
#include <string.h>

#define RATE    8000
#define WIDTH   100
#define HEIGHT  40
#define PERIOD  (40 * GST_MSECOND) /* 320 samples, and 4 columns */
#define ELEMENT "gpusigspectrogram duration=1 "
#define SOUND   "audio/x-raw,layout=interleaved,"
#define MONO    SOUND "format=F32LE,rate=8000,channels=1"
#define PICTURE "video/x-raw,format=RGBx,width=100,height=40,framerate=25/1"
#define HZ      1062.5 /* a bin's centre, in row 10 from the bottom */
#define ROW     (HEIGHT - 1 - 10)
#define MISSING 224

static rig start(void **state, const char *properties, const char *caps)
{
    g_autofree gchar *launch = g_strconcat(ELEMENT, strstr(properties, "nfft") ? "" : "nfft=256 ", properties, NULL);
    const rig r = rig_new(state, launch, NULL);
    gst_harness_set_caps_str(r.h, caps, PICTURE);
    return r;
}

static GstBuffer *wrap(gpointer samples, gsize size, int first)
{
    GstBuffer *buffer = gst_buffer_new_wrapped(samples, size);
    GST_BUFFER_PTS(buffer) = (GstClockTime)first * GST_SECOND / RATE;
    return buffer;
}

static GstBuffer *tone(int first, int frames, double amplitude)
{
    float *x = g_new(float, frames);
    for (int i = 0; i < frames; i++)
        x[i] = (float)(amplitude * sin(2 * G_PI * HZ * (first + i) / RATE));
    return wrap(x, (gsize)frames * sizeof(*x), first);
}

static void push(rig r, GstBuffer *buffer)
{
    assert_int_equal(gst_harness_push(r.h, buffer), GST_FLOW_OK);
}

static void announce(rig r, GstEvent *event)
{
    assert_true(gst_harness_push_event(r.h, event));
}

/* The latest frame, of those that are out. */
static GstBuffer *latest(rig r)
{
    GstBuffer *last = NULL;
    for (GstBuffer *next; (next = gst_harness_try_pull(r.h)); last = next)
        gst_clear_buffer(&last);
    assert_non_null(last);
    return last;
}

static GstBuffer *finish(rig r)
{
    announce(r, gst_event_new_eos());
    GstBuffer *last = latest(r);
    assert_message(r.bus, GST_MESSAGE_ERROR, NULL);
    rig_free(r);
    return last;
}

/* A pixel's place in the default colour map. */
static int colour_at(GstBuffer *frame, int x, int y)
{
    static guint8 map[MISSING + 1][3] = { [MISSING] = { 128, 128, 128 } };
    if (!map[MISSING - 1][0])
        assert_int_equal(gsig_colormap("ember", MISSING, (guint8 *)map), GSIG_OK);
    guint8 rgb[3];
    gst_buffer_extract(frame, (gsize)(y * WIDTH + x) * 4, rgb, 3);
    int colour = 0;
    while (colour <= MISSING && memcmp(map[colour], rgb, 3))
        colour++;
    assert_in_range(colour, 0, MISSING);
    return colour;
}

/* The colour of a level, `below` dB under the top of the default range. */
static int colour_for(double below)
{
    return (int)((120 - below) / 120 * MISSING);
}

static int brightest_row(GstBuffer *frame, int x)
{
    int best = 0;
    for (int y = 0; y < HEIGHT; y++)
        best = colour_at(frame, x, y) > colour_at(frame, x, best) ? y : best;
    return best;
}

static void a_tone_has_its_row_and_level(void **state)
{
    const struct {
        const char *properties;
        double position;
        int colour;
    } cases[] = {
        { "", HZ / 4000, colour_for(20) },
        { "window=blackmanharris detrend=linear hop=50", HZ / 4000, colour_for(20) },
        { "freq-scale=log", log10(HZ / 4) / 3, colour_for(20) },
        { "freq-scale=mel", log(1 + HZ / 700) / log(1 + 4000 / 700.0), colour_for(20) },
        { "freq=500:2k", (HZ - 500) / 1500, colour_for(20) },
        { "range=50 top=-10", HZ / 4000, MISSING * 40 / 50 },
        { "top=-30", HZ / 4000, MISSING - 1 },
        { "linear=true top=-17", HZ / 4000, (int)(MISSING * pow(10, -0.3)) },
        { "scale=psd", HZ / 4000, colour_for(-10 * log10(0.005 / (1.5 * RATE / 256))) },
        { "pool=mean", HZ / 4000, colour_for(20 - 10 * log10(1.5 / 4)) }, /* of bins 32 to 35, 33 and 35 have 1/4 */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const rig r = start(state, cases[i].properties, MONO);
        push(r, tone(0, RATE / 2, 0.1));
        g_autoptr(GstBuffer) frame = finish(r);
        const int row = HEIGHT - 1 - (int)(cases[i].position * HEIGHT);
        assert_int_equal(brightest_row(frame, 75), row);
        assert_int_equal(colour_at(frame, 75, row), cases[i].colour);
        assert_int_equal(colour_at(frame, 49, row), 0);
        assert_int_not_equal(colour_at(frame, 50, row), 0);
    }
}

static void each_channel_has_a_panel(void **state)
{
    for (int channel = 0; channel <= 3; channel++) {
        g_autofree gchar *properties = g_strdup_printf("channel=%d", channel);
        const rig r = start(state, properties, SOUND "format=S16LE,rate=8000,channels=3,channel-mask=(bitmask)0");
        gint16(*x)[3] = g_malloc0_n(RATE, sizeof(*x));
        for (int i = 0; i < RATE; i++)
            x[i][1] = (gint16)lround(3276.8 * sin(2 * G_PI * HZ * i / RATE));
        push(r, wrap(x, RATE * sizeof(*x), 0));
        g_autoptr(GstBuffer) frame = finish(r);
        const int row = channel ? ROW : 2 * 13 - 1 - (int)(HZ / 4000 * 13);
        assert_int_equal(brightest_row(frame, 50), channel % 2 ? 0 : row);
        assert_int_equal(colour_at(frame, 50, row), channel % 2 ? 0 : colour_for(20));
    }
}

/* Sample 1000 is in column 12, which frame 3 is the first to hold. The NaN is 50 columns later. */
static void a_click_scrolls_left_in_time(void **state)
{
    const rig r = start(state, "nfft=32", MONO);
    float *x = g_new0(float, RATE + 1);
    x[1000] = x[RATE] = 1;
    x[5000] = NAN;
    push(r, wrap(x, (RATE + 1) * sizeof(*x), 0));
    announce(r, gst_event_new_eos());
    assert_int_equal(gst_harness_buffers_in_queue(r.h), 26);
    for (int i = 0; i < 25; i++) {
        g_autoptr(GstBuffer) frame = gst_harness_pull(r.h);
        for (int at = 0, column = 4 * (i + 1) - WIDTH; at < WIDTH - 1; at++, column++) {
            assert_int_equal(colour_at(frame, at, 20) > 0, column == 12 || column == 62);
            assert_int_equal(colour_at(frame, at, 20) == MISSING, column == 62);
        }
    }
    g_autoptr(GstBuffer) last = gst_harness_pull(r.h);
    assert_int_equal(GST_BUFFER_DURATION(last), GST_SECOND / RATE);
    assert_true(colour_at(last, WIDTH - 1, 20) > colour_for(25));
    rig_free(r);
}

static rig sweep_in_buffers(void **state, const char *properties, int size)
{
    const rig r = start(state, properties, MONO);
    for (int first = 0; first < 3000; first += size) {
        const int frames = MIN(size, 3000 - first);
        float *x = g_new(float, frames);
        for (int i = 0; i < frames; i++)
            x[i] = (float)sin(4e-4 * (first + i) * (first + i));
        push(r, wrap(x, (gsize)frames * sizeof(*x), first));
    }
    announce(r, gst_event_new_eos());
    assert_int_equal(gst_harness_buffers_in_queue(r.h), 10);
    return r;
}

static void buffer_sizes_change_nothing(void **state)
{
    static const char *const cases[] = { "range=80", "range=80 pixels-per-second=777", "range=80 nfft=16 hop=900" };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const rig whole = sweep_in_buffers(state, cases[i / 2], 3000),
                  cut = sweep_in_buffers(state, cases[i / 2], i % 2 ? 7 : 320);
        for (int n = 0; n < 10; n++) {
            g_autoptr(GstBuffer) a = gst_harness_pull(whole.h), b = gst_harness_pull(cut.h);
            assert_int_equal(GST_BUFFER_PTS(a), GST_BUFFER_PTS(b));
            for (int at = 0; at < WIDTH * HEIGHT; at += 3)
                assert_true(ABS(colour_at(a, at, 0) - colour_at(b, at, 0)) <= 1);
        }
        rig_free(whole);
        rig_free(cut);
    }
}

static void times_come_from_counts_within_the_latency(void **state)
{
    const rig r = rig_new(state, ELEMENT "nfft=256", NULL);
    gst_harness_set_caps_str(r.h, MONO, "video/x-raw,width=100,height=2,framerate=30000/1001");
    gst_harness_set_upstream_latency(r.h, GST_SECOND);
    const GstClockTime latency = gst_harness_query_latency(r.h) - GST_SECOND;
    assert_in_range(latency, 49 * GST_MSECOND, 60 * GST_MSECOND); /* a frame, half a window and a hop */
    guint64 count = 0;
    for (int first = 0; first < 10 * RATE; first += 100) {
        GstBuffer *buffer = tone(first, 100, 0.1);
        GST_BUFFER_PTS(buffer) =
            first % 300 ? GST_CLOCK_TIME_NONE : GST_BUFFER_PTS(buffer) + (guint)first % 7 * GST_MSECOND;
        push(r, buffer);
        for (GstBuffer *frame; (frame = gst_harness_try_pull(r.h)); gst_buffer_unref(frame), count++) {
            assert_int_equal(GST_BUFFER_PTS(frame), count * 100100000 / 3);
            assert_int_equal(GST_BUFFER_PTS(frame) + GST_BUFFER_DURATION(frame), (count + 1) * 100100000 / 3);
            assert_int_equal(GST_BUFFER_IS_DISCONT(frame), !count);
        }
        assert_true(count * 100100000 / 3 + latency > (GstClockTime)(first + 100) * GST_SECOND / RATE);
    }
    assert_int_equal(stat_of(r.element, "count"), 800);
    rig_free(r);
}

static void a_break_drains_and_keeps_the_picture(void **state)
{
    enum { BY_FLAG, BY_TIME, BY_GAP, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        const rig r = start(state, "", MONO);
        push(r, tone(0, 800, 0.1));
        GstBuffer *next = tone(kind == BY_TIME ? RATE : 880, 320, 0);
        const GstClockTime time = GST_BUFFER_PTS(next);
        if (kind == BY_FLAG)
            GST_BUFFER_FLAG_SET(next, GST_BUFFER_FLAG_DISCONT);
        if (kind == BY_GAP)
            announce(r, gst_event_new_gap(100 * GST_MSECOND, 10 * GST_MSECOND));
        else
            push(r, g_steal_pointer(&next));
        g_autoptr(GstBuffer) before = latest(r);
        assert_int_equal(GST_BUFFER_PTS(before) + GST_BUFFER_DURATION(before), 100 * GST_MSECOND);
        if (next)
            push(r, next);
        g_autoptr(GstBuffer) after = finish(r);
        assert_int_equal(GST_BUFFER_PTS(after), time);
        assert_true(GST_BUFFER_IS_DISCONT(after));
        assert_int_equal(colour_at(after, 90, ROW), colour_for(20));
        assert_int_equal(colour_at(after, 96, ROW), 0);
    }
}

static void gap_buffers_are_silence(void **state)
{
    const rig r = start(state, "", MONO);
    GstBuffer *gap = tone(4000, 4000, 1);
    GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
    push(r, tone(0, 4000, 0.1));
    push(r, gap);
    g_autoptr(GstBuffer) frame = finish(r);
    assert_int_equal(colour_at(frame, 25, ROW), colour_for(20));
    assert_int_equal(colour_at(frame, 75, ROW), 0);
}

static void a_flush_forgets_everything(void **state)
{
    const rig r = start(state, "", MONO);
    push(r, tone(0, 1000, 1));
    gst_buffer_unref(latest(r));
    gst_harness_push_upstream_event(r.h, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, 9 * GST_SECOND));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    announce(r, gst_event_new_flush_start());
    announce(r, gst_event_new_flush_stop(TRUE));
    announce(r, gst_event_new_segment(&segment));
    assert_int_equal(gst_harness_buffers_in_queue(r.h), 0);
    GstBuffer *untimed = tone(0, 320, 0);
    GST_BUFFER_PTS(untimed) = GST_CLOCK_TIME_NONE;
    push(r, untimed);
    g_autoptr(GstBuffer) frame = finish(r);
    assert_true(GST_BUFFER_PTS(frame) == 0 && GST_BUFFER_IS_DISCONT(frame));
    for (int x = 0; x < WIDTH; x++)
        assert_int_equal(colour_at(frame, x, ROW), 0);
}

static void late_frames_are_skipped_but_not_their_sound(void **state)
{
    const rig r = start(state, "", MONO);
    gst_harness_push_upstream_event(r.h, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 4 * PERIOD, 6 * PERIOD));
    push(r, tone(0, 4000, 0.1));
    g_autoptr(GstBuffer) frame = gst_harness_pull(r.h);
    assert_true(GST_BUFFER_PTS(frame) == 10 * PERIOD && GST_BUFFER_IS_DISCONT(frame));
    for (int x = 60; x < WIDTH; x++)
        assert_int_equal(colour_at(frame, x, ROW), colour_for(20));
    assert_message(r.bus, GST_MESSAGE_QOS, "");
    rig_free(r);
}

static void the_sound_changes_in_mid_stream(void **state)
{
    const rig r = start(state, "", MONO);
    push(r, tone(0, 800, 0.1));
    gst_harness_set_src_caps_str(r.h, SOUND "format=F32LE,rate=16000,channels=1");
    g_autoptr(GstBuffer) before = latest(r);
    assert_int_equal(GST_BUFFER_PTS(before) + GST_BUFFER_DURATION(before), 100 * GST_MSECOND);
    push(r, tone(800, 8000, 0.1));
    g_autoptr(GstBuffer) after = finish(r);
    assert_int_equal(GST_BUFFER_PTS(after) + GST_BUFFER_DURATION(after), 600 * GST_MSECOND);
    assert_int_equal(colour_at(after, 75, ROW), colour_for(20));
}

static void the_picture_changes_in_mid_stream(void **state)
{
    const rig r = start(state, "", MONO);
    push(r, tone(0, 4000, 0.1));
    g_autoptr(GstBuffer) before = latest(r);
    gst_harness_set_sink_caps_str(r.h, "video/x-raw,format=xBGR,width=100,height=40,framerate=10/1");
    push(r, tone(4000, 1000, 0));
    g_autoptr(GstBuffer) after = latest(r);
    assert_true(GST_BUFFER_PTS(after) == 500 * GST_MSECOND && GST_BUFFER_DURATION(after) == 100 * GST_MSECOND);
    guint32 was, is;
    gst_buffer_extract(before, (gsize)(ROW * WIDTH + 70) * 4, &was, 4);
    gst_buffer_extract(after, (gsize)(ROW * WIDTH + 70) * 4, &is, 4);
    assert_int_equal(GUINT32_SWAP_LE_BE(is), was);

    gst_harness_set_sink_caps_str(r.h, "video/x-raw");
    push(r, tone(5000, 800, 0));
    assert_output_caps(r, "video/x-raw,format=BGRx,width=1280,height=720,framerate=30/1");
    g_autoptr(GstBuffer) large = finish(r);
    assert_int_equal(gst_buffer_get_size(large), 1280 * 720 * 4);
}

/* The filter changes while a long buffer still has frames to give in the old size. */
static void a_caps_filter_resizes_it(void **state)
{
    g_autoptr(GstElement) pipeline =
        parse_line(state, "audiotestsrc num-buffers=2 samplesperbuffer=9000 ! " ELEMENT
                          "device=DEVICE ! capsfilter name=size caps=" PICTURE " ! fakesink name=sink");
    g_autoptr(GstElement) size = gst_bin_get_by_name(GST_BIN(pipeline), "size");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    assert_int_equal(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND), GST_STATE_CHANGE_SUCCESS);
    gst_util_set_object_arg(G_OBJECT(size), "caps", "video/x-raw,width=33,height=7");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    assert_null(wait_for_end(pipeline));
    g_autoptr(GstSample) last = NULL;
    g_object_get(sink, "last-sample", &last, NULL);
    assert_int_equal(gst_buffer_get_size(gst_sample_get_buffer(last)), 33 * 7 * 4);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void it_seeks_and_starts_again(void **state)
{
    g_autoptr(GstElement) pipeline =
        parse_line(state, "audiotestsrc ! " ELEMENT "device=DEVICE ! " PICTURE " ! fakesink name=sink");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    for (GstClockTimeDiff from = 0; from < 20 * GST_SECOND; from += GST_SECOND) {
        gst_element_set_state(pipeline, GST_STATE_PAUSED);
        assert_int_equal(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND), GST_STATE_CHANGE_SUCCESS);
        assert_true(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, from,
                                     GST_SEEK_TYPE_SET, from + 5 * PERIOD));
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        assert_null(wait_for_end(pipeline));
        g_autoptr(GstSample) last = NULL;
        g_object_get(sink, "last-sample", &last, NULL);
        assert_int_equal(GST_BUFFER_PTS(gst_sample_get_buffer(last)), from + 4 * PERIOD);
        gst_element_set_state(pipeline, GST_STATE_READY);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static gchar *play(void **state, const char *properties)
{
    g_autofree gchar *line = g_strdup_printf(
        "audiotestsrc num-buffers=2 ! audio/x-raw,channels=2 ! gpusigspectrogram device=DEVICE %s ! fakesink",
        properties);
    return play_line(state, line);
}

static void extreme_values_run(void **state)
{
    static const char *const cases[] = {
        "freq-scale=log ! videoconvert",
        "nfft=1 hop=1",
        "nfft=2",
        "nfft=4194304 channel=1",
        "hop=1",
        "duration=0.01",
        "duration=86400",
        "pixels-per-second=100000",
        "range=1 top=300",
        "range=300 top=-300",
        "linear=true top=-300",
        "linear=true top=300",
        "window=\"\" freq=\"\" colormap=grey",
        "! video/x-raw,width=1,height=2,framerate=1000/1",
        "! video/x-raw,width=16384,height=3,framerate=1/3600",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *failure = play(state, cases[i]);
        if (failure)
            fail_msg("%s: %s", cases[i], failure);
    }
}

static void mistakes_are_errors_that_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "channel=1048576", "no channel 1048576" },
        { "hop=2147483647", "lower nfft, hop" },
        { "pixels-per-second=1e-300", "pixels_per_second" },
        { "window=square", "square" },
        { "colormap=jet", "no colour map 'jet'" },
        { "freq=40", "LO:HI" },
        { "freq=30k:", "outside the spectrum" },
        { "device=tpu", "tpu" },
        { "! video/x-raw,height=1", "2 channels do not fit" },
        { "! video/x-raw,width=16384,height=16384", "too many" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *failure = play(state, cases[i][0]);
        if (!failure || !strstr(failure, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], failure);
    }
    const rig r = start(state, "", MONO);
    assert_int_equal(gst_harness_push(r.h, gst_buffer_new_allocate(NULL, 10, NULL)), GST_FLOW_ERROR);
    assert_message(r.bus, GST_MESSAGE_ERROR, "not whole frames");
    gst_harness_set_sink_caps_str(r.h, "video/x-raw,format=NV12");
    assert_int_equal(gst_harness_push(r.h, tone(0, 10, 0)), GST_FLOW_NOT_NEGOTIATED);
    assert_message(r.bus, GST_MESSAGE_ERROR, "try videoconvert");
    rig_free(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tone_has_its_row_and_level),
        cmocka_unit_test(each_channel_has_a_panel),
        cmocka_unit_test(a_click_scrolls_left_in_time),
        cmocka_unit_test(buffer_sizes_change_nothing),
        cmocka_unit_test(times_come_from_counts_within_the_latency),
        cmocka_unit_test(a_break_drains_and_keeps_the_picture),
        cmocka_unit_test(gap_buffers_are_silence),
        cmocka_unit_test(a_flush_forgets_everything),
        cmocka_unit_test(late_frames_are_skipped_but_not_their_sound),
        cmocka_unit_test(the_sound_changes_in_mid_stream),
        cmocka_unit_test(the_picture_changes_in_mid_stream),
        cmocka_unit_test(a_caps_filter_resizes_it),
        cmocka_unit_test(it_seeks_and_starts_again),
        cmocka_unit_test(extreme_values_run),
        cmocka_unit_test(mistakes_are_errors_that_name_the_cause),
    };
    return run_on_devices(tests, G_N_ELEMENTS(tests));
}
