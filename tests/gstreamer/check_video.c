/* gpusigvideo. Flat frames keep the expected values plain; test_launch.py compares real ones. */
#include "rig.h"

#include <gst/video/video.h>

#include <string.h>

#define NV12 "video/x-raw,format=NV12,width=64,height=48,framerate=25/1"
#define GRAY "video/x-raw,format=GRAY8,width=8,height=4,framerate=25/1"

static GstBuffer *flat(rig r, guint8 level, int index)
{
    GstCaps *caps = gst_pad_get_current_caps(r.h->srcpad);
    GstVideoInfo info;
    assert_true(gst_video_info_from_caps(&info, caps));
    gst_caps_unref(caps);
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
    gst_buffer_memset(buffer, 0, level, info.size);
    GST_BUFFER_PTS(buffer) = (GstClockTime)index * 40 * GST_MSECOND;
    GST_BUFFER_DURATION(buffer) = 40 * GST_MSECOND;
    return buffer;
}

/* The first byte of the frame that comes out at once, at the same time. */
static int through(rig r, GstBuffer *in)
{
    const GstClockTime time = GST_BUFFER_PTS(in);
    assert_int_equal(gst_harness_push(r.h, in), GST_FLOW_OK);
    GstBuffer *out = gst_harness_try_pull(r.h);
    assert_non_null(out);
    assert_int_equal(GST_BUFFER_PTS(out), time);
    guint8 level;
    gst_buffer_extract(out, 0, &level, 1);
    gst_buffer_unref(out);
    return level;
}

static void caps_follow_the_chain(void **state)
{
    static const char *const cases[][3] = {
        { "blur=2", NV12, NV12 },
        { "scale=32x", NV12, "video/x-raw,format=NV12,width=32,height=24,framerate=25/1" },
        { "scale=32x48", NV12 ",pixel-aspect-ratio=1/1", "video/x-raw,width=32,pixel-aspect-ratio=2/1" },
        { "scale=960x720", NV12, "video/x-raw,height=720,colorimetry=bt601" },
        { "format=p010:matrix=bt709", NV12 ",colorimetry=bt601", "video/x-raw,format=P010_10LE,colorimetry=2:3:16:4" },
        { "format=rgb", NV12 ",colorimetry=bt709", "video/x-raw,format=RGB,colorimetry=1:1:5:1" },
        { "format=bgra", "video/x-raw,format=RGBx,width=3,height=1", "video/x-raw,format=BGRx" },
        { "scale=960x720", NV12, "video/x-raw,chroma-site=jpeg" },
        { "format=nv12:siting=topleft", NV12 ",chroma-site=mpeg2", "video/x-raw,chroma-site=cosited" },
        { "median", NV12 ",interlace-mode=mixed", "video/x-raw,interlace-mode=mixed" },
        { "rotate=90", NV12 ",interlace-mode=interleaved", "video/x-raw,width=48,interlace-mode=progressive" },
        { "median", "video/x-raw,format=YV12,width=321,height=241", "video/x-raw,format=YV12,width=321" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *launch = g_strdup_printf("gpusigvideo chain=\"%s\"", cases[i][0]);
        g_autofree gchar *caps =
            g_strconcat(cases[i][1], strstr(cases[i][1], "framerate") ? "" : ",framerate=0/1", NULL);
        const rig r = rig_new(state, launch, caps);
        through(r, flat(r, 100, 0));
        assert_output_caps(r, cases[i][2]);
        assert_int_equal(gst_harness_query_latency(r.h), 0);
        rig_free(r);
    }
}

static void downstream_caps_reach_upstream(void **state)
{
    assert_null(play_line(state, "videotestsrc num-buffers=2 ! gpusigvideo device=DEVICE chain=blur=1 ! "
                                 "video/x-raw,format=Y444,width=99,height=33 ! fakesink"));
    assert_null(play_line(state, "videotestsrc num-buffers=2 ! gpusigvideo device=DEVICE chain=scale=99x33 ! "
                                 "video/x-raw,format=BGR,width=99,height=33 ! fakesink"));
}

static void padded_frames_are_read_by_their_meta(void **state)
{
    const rig r = rig_new(state, "gpusigvideo chain=blur=3", GRAY);
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, 200, NULL);
    gst_buffer_memset(buffer, 0, 255, 200);
    for (gsize y = 0; y < 4; y++)
        gst_buffer_memset(buffer, 7 + 40 * y, 50, 8);
    gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_FORMAT_GRAY8, 8, 4, 1, (gsize[4]){ 7 }, (gint[4]){ 40 });
    assert_int_equal(through(r, buffer), 50);
    rig_free(r);
}

static void pools_are_pinned_recycle_and_outlive_the_element(void **state)
{
    const rig r = rig_new(state, "gpusigvideo", NV12);
    GstCaps *caps = gst_caps_from_string(NV12);
    GstQuery *query = gst_query_new_allocation(caps, TRUE);
    GstBufferPool *pool;
    guint max;
    assert_true(gst_pad_peer_query(r.h->srcpad, query));
    assert_true(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, &max);
    assert_int_equal(max, 0);
    GstBuffer *in;
    assert_true(gst_buffer_pool_set_active(pool, TRUE));
    assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &in, NULL), GST_FLOW_OK);
    gst_buffer_memset(in, 0, 77, gst_buffer_get_size(in));

    gpointer places[2]; /* of copies, such as decoders make */
    for (int i = 0; i < 2; i++) {
        GstMemory *copy = gst_memory_copy(gst_buffer_peek_memory(in, 0), 0, -1);
        GstMapInfo map = GST_MAP_INFO_INIT;
        assert_true(gst_memory_is_type(copy, "GpusigPinned") && gst_memory_map(copy, &map, GST_MAP_READ));
        places[i] = map.data;
        gst_memory_unmap(copy, &map);
        gst_memory_unref(copy);
    }
    assert_ptr_equal(places[0], places[1]);

    GstMemory *many[20]; /* which must not pin more while it plays */
    for (size_t i = 0; i < G_N_ELEMENTS(many); i++)
        many[i] = gst_memory_copy(gst_buffer_peek_memory(in, 0), 0, -1);
    assert_true(gst_memory_is_type(many[19], GST_ALLOCATOR_SYSMEM));
    for (size_t i = 0; i < G_N_ELEMENTS(many); i++)
        gst_memory_unref(many[i]);

    GstBuffer *out = gst_harness_push_and_pull(r.h, in),
              *part = gst_buffer_copy_region(out, GST_BUFFER_COPY_MEMORY, 9, 2);
    assert_true(gst_memory_is_type(gst_buffer_peek_memory(out, 0), "GpusigPinned"));
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
    gst_query_unref(query);
    gst_caps_unref(caps);
    rig_free(r);
    gst_buffer_unref(out);
    assert_int_equal(gst_buffer_memcmp(part, 0, "MM", 2), 0);
    gst_buffer_unref(part);
}

static void the_chain_changes_while_playing(void **state)
{
    const rig r = rig_new(state, "gpusigvideo chain=convolve=2", GRAY);
    assert_int_equal(through(r, flat(r, 10, 0)), 20);
    g_object_set(r.element, "chain", "convolve=3", NULL);
    assert_int_equal(through(r, flat(r, 10, 1)), 30);
    g_object_set(r.element, "chain", "convolve=4,scale=5x5,format=rgb", NULL);
    assert_int_equal(through(r, flat(r, 10, 2)), 40);
    assert_output_caps(r, "video/x-raw,format=RGB,width=5,height=5");
    assert_message(r.bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR, NULL);
    assert_int_equal(stat_of(r.element, "count"), 3);
    assert_in_range(stat_of(r.element, "p50"), 1, stat_of(r.element, "p99"));
    assert_in_range(stat_of(r.element, "p99"), 1, stat_of(r.element, "max"));
    rig_free(r);
}

static void a_bad_chain_while_playing_is_a_warning(void **state)
{
    static const char *const cases[][2] = {
        { "blurr=2", "did you mean 'blur'" },
        { "crop=9x9", "does not fit" },
        { "lowpass=1k", "takes samples" },
        { "scale=4x2", "the next element does not take" },
    };
    const rig r = rig_new(state, "gpusigvideo chain=convolve=2", GRAY);
    gst_harness_set_sink_caps_str(r.h, GRAY);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *chain = NULL;
        g_object_set(r.element, "chain", cases[i][0], NULL);
        assert_int_equal(through(r, flat(r, 10, (int)i)), 20);
        assert_message(r.bus, GST_MESSAGE_WARNING, cases[i][1]);
        g_object_get(r.element, "chain", &chain, NULL);
        assert_string_equal(chain, "convolve=2");
    }
    rig_free(r);
}

static void a_chain_set_before_the_first_caps_decides_them(void **state)
{
    const rig r = rig_new(state, "gpusigvideo", NULL);
    gst_harness_set_sink_caps_str(r.h, "video/x-raw,format=GRAY8,width=2,height=2,framerate=25/1");
    g_object_set(r.element, "chain", "scale=2x2", NULL);
    gst_harness_set_src_caps_str(r.h, GRAY);
    assert_int_equal(through(r, flat(r, 10, 0)), 10);
    assert_message(r.bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR, NULL);
    rig_free(r);
}

static void a_full_range_with_no_matrix_is_believed(void **state)
{
    const rig r = rig_new(state, "gpusigvideo chain=format=gray8", NV12 ",colorimetry=1:0:0:0");
    assert_int_equal(through(r, flat(r, 20, 0)), 20);
    rig_free(r);
}

static void regions_are_kept_while_they_hold(void **state)
{
    static const char *const lines[] = { "gpusigvideo chain=blur=1", "gpusigvideo chain=scale=4x",
                                         "gpusigvideo chain=rotate=180", "gpusigvideo chain=rotate=0:true" };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        const rig r = rig_new(state, lines[i], GRAY);
        GstBuffer *in = flat(r, 10, 0);
        gst_buffer_add_video_region_of_interest_meta(in, "face", 1, 1, 2, 2);
        g_autoptr(GstBuffer) out = gst_harness_push_and_pull(r.h, in);
        assert_int_equal(gst_buffer_get_n_meta(out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), i == 0);
        rig_free(r);
    }
}

static void caps_change_in_mid_stream(void **state)
{
    const rig r = rig_new(state, "gpusigvideo chain=scale=16x", GRAY);
    assert_int_equal(through(r, flat(r, 10, 0)), 10);
    gst_harness_set_src_caps_str(r.h, NV12);
    assert_int_equal(through(r, flat(r, 99, 1)), 99);
    assert_output_caps(r, "video/x-raw,format=NV12,width=16,height=12");
    rig_free(r);
}

static void the_past_lasts_until_a_break(void **state)
{
    const rig r = rig_new(state, "gpusigvideo chain=denoise=0.5:255", GRAY);
    assert_int_equal(through(r, flat(r, 100, 0)), 100);
    gst_harness_push_upstream_event(r.h, gst_event_new_reconfigure());
    assert_int_equal(through(r, flat(r, 108, 1)), 104);

    GstBuffer *cut = flat(r, 120, 2);
    GST_BUFFER_FLAG_SET(cut, GST_BUFFER_FLAG_DISCONT);
    assert_int_equal(through(r, cut), 120);

    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(r.h, gst_event_new_flush_start());
    gst_harness_push_event(r.h, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(r.h, gst_event_new_segment(&segment));
    assert_int_equal(through(r, flat(r, 100, 0)), 100);
    rig_free(r);
}

static void late_frames_are_dropped(void **state)
{
    const rig r = rig_new(state, "gpusigvideo", GRAY);
    through(r, flat(r, 1, 0));
    gst_harness_push_upstream_event(r.h, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 100 * GST_MSECOND, 0));
    assert_int_equal(gst_harness_push(r.h, flat(r, 2, 1)), GST_FLOW_OK);
    assert_int_equal(gst_harness_buffers_in_queue(r.h), 0);
    assert_message(r.bus, GST_MESSAGE_QOS, "");
    assert_int_equal(through(r, flat(r, 3, 10)), 3);
    assert_int_equal(stat_of(r.element, "count"), 2);
    rig_free(r);
}

static void mistakes_are_errors_that_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "chain=blurr", "did you mean 'blur'" },
        { "chain=crop=999x999", "does not fit" },
        { "chain=notch=50", "takes samples" },
        { "device=gpu:99", "GPU" },
        { "device=tpu", "tpu" },
        { "chain=format=rgb ! video/x-raw,format=I420", "the next element does not take" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *line = g_strdup_printf("videotestsrc ! gpusigvideo device=DEVICE %s ! fakesink", cases[i][0]);
        g_autofree gchar *failure = play_line(state, line);
        if (!failure || !strstr(failure, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], failure);
    }
    const rig r = rig_new(state, "gpusigvideo", NV12);
    assert_int_equal(gst_harness_push(r.h, gst_buffer_new_allocate(NULL, 10, NULL)), GST_FLOW_ERROR);
    assert_message(r.bus, GST_MESSAGE_ERROR, "too small");
    rig_free(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caps_follow_the_chain),
        cmocka_unit_test(downstream_caps_reach_upstream),
        cmocka_unit_test(padded_frames_are_read_by_their_meta),
        cmocka_unit_test(pools_are_pinned_recycle_and_outlive_the_element),
        cmocka_unit_test(the_chain_changes_while_playing),
        cmocka_unit_test(a_bad_chain_while_playing_is_a_warning),
        cmocka_unit_test(a_chain_set_before_the_first_caps_decides_them),
        cmocka_unit_test(a_full_range_with_no_matrix_is_believed),
        cmocka_unit_test(regions_are_kept_while_they_hold),
        cmocka_unit_test(caps_change_in_mid_stream),
        cmocka_unit_test(the_past_lasts_until_a_break),
        cmocka_unit_test(late_frames_are_dropped),
        cmocka_unit_test(mistakes_are_errors_that_name_the_cause),
    };
    return run_on_devices(tests, G_N_ELEMENTS(tests));
}
