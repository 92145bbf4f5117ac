/* The elements together: many starts and stops, seeks, and many at once. */
#include "rig.h"

#include <glib/gstdio.h>

#define BRANCHES                                                                                                       \
    "videotestsrc num-buffers=3 ! video/x-raw,format=NV12,width=64,height=48 ! "                                       \
    "gpusigvideo name=video device=DEVICE chain=denoise,scale=32x ! queue ! fakesink "                                 \
    "audiotestsrc num-buffers=3 ! gpusigaudio device=DEVICE chain=highpass=20,resample=22050 ! "                       \
    "gpusigspectrogram device=DEVICE duration=1 ! video/x-raw,width=64,height=48 ! fakesink "

static void two_hundred_starts_and_stops(void **state)
{
    g_autofree gchar *path = NULL;
    g_close(g_file_open_tmp("gpusig-XXXXXX", &path, NULL), NULL);
    g_autofree gchar *making =
        g_strdup_printf("videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48 ! "
                        "x264enc ! mp4mux ! filesink location=\"%s\"",
                        path);
    g_autofree gchar *line =
        g_strdup_printf(BRANCHES "gpusigsrc device=DEVICE chain=median location=\"%s\" ! fakesink", path);
    assert_null(play_line(state, making));
    GstElement *pipeline = parse_line(state, line);
    for (int i = 0; i < 200; i++) {
        assert_int_not_equal(gst_element_set_state(pipeline, i % 4 ? GST_STATE_PLAYING : GST_STATE_PAUSED),
                             GST_STATE_CHANGE_FAILURE);
        g_autofree gchar *failure = i % 2 ? wait_for_end(pipeline) : NULL;
        if (failure)
            fail_msg("start %d: %s", i, failure);
        assert_int_equal(gst_element_set_state(pipeline, i % 3 ? GST_STATE_NULL : GST_STATE_READY),
                         GST_STATE_CHANGE_SUCCESS);

        /* Any source that is stopped while it negotiates may post an error. */
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), FALSE);
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
    g_remove(path);
}

static void many_at_once(void **state)
{
    GString *line = g_string_new(NULL);
    for (int i = 0; i < 8; i++)
        g_string_append(line, BRANCHES);
    g_string_replace(line, "name=video", "", 0);
    assert_null(play_line(state, line->str));
    g_string_free(line, TRUE);
}

static void a_seek_lands_on_time(void **state)
{
    GstElement *pipeline =
        parse_line(state, "audiotestsrc ! gpusigaudio device=DEVICE chain=resample=16k ! fakesink name=sink");
    GstElement *sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
    assert_true(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 7 * GST_SECOND));
    assert_int_equal(gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE), GST_STATE_CHANGE_SUCCESS);
    GstSample *sample;
    g_object_get(sink, "last-sample", &sample, NULL);
    assert_int_equal(GST_BUFFER_PTS(gst_sample_get_buffer(sample)), 7 * GST_SECOND);
    gst_sample_unref(sample);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(sink);
    gst_object_unref(pipeline);
}

static void chains_are_set_from_another_thread(void **state)
{
    static const char *const chains[] = { "blur=1", "scale=20x20,format=rgb", "crop=999x999", "copy" };
    GstElement *pipeline =
        parse_line(state, "videotestsrc num-buffers=300 ! video/x-raw,format=I420,width=64,height=48 ! "
                          "gpusigvideo name=video device=DEVICE ! queue ! videoconvert ! fakesink");
    GstElement *video = gst_bin_get_by_name(GST_BIN(pipeline), "video");
    GstMessage *end = NULL;
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (gsize i = 0; !end; i++) {
        end =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), 3 * GST_MSECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
        if (stat_of(video, "count"))
            g_object_set(video, "chain", chains[i % G_N_ELEMENTS(chains)], NULL);
    }
    assert_int_equal(GST_MESSAGE_TYPE(end), GST_MESSAGE_EOS);
    assert_int_equal(stat_of(video, "count"), 300);
    gst_message_unref(end);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(video);
    gst_object_unref(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_hundred_starts_and_stops),
        cmocka_unit_test(many_at_once),
        cmocka_unit_test(a_seek_lands_on_time),
        cmocka_unit_test(chains_are_set_from_another_thread),
    };
    return run_on_devices(tests, G_N_ELEMENTS(tests));
}
