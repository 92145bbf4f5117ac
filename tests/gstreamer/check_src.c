/* gpusigsrc. Inputs are made by GStreamer's own elements, and pictures are compared with avdec_h264's. */
#include "rig.h"

#include <glib/gstdio.h>
#include <gst/video/video.h>

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRAMES 60
#define PERIOD (40 * GST_MSECOND)
#define RATE   8000
#define BALL   "videotestsrc pattern=ball num-buffers=%d ! video/x-raw,format=I420,framerate=25/1,%s ! "
#define SMALL  "width=64,height=48"
#define H264   "x264enc threads=1 bframes=3 b-adapt=false key-int-max=12 "
#define SINK   " ! appsink name=sink sync=false max-buffers=1"
#define NONE   GST_CLOCK_TIME_NONE

typedef struct player {
    GstElement *pipeline, *src, *sink;
    GstBus *bus;
} player;

static player play(void **state, const char *line)
{
    player p = { .pipeline = parse_line(state, line) };
    p.src = gst_bin_get_by_name(GST_BIN(p.pipeline), "src");
    p.sink = gst_bin_get_by_name(GST_BIN(p.pipeline), "sink");
    p.bus = GST_ELEMENT_BUS(p.pipeline);
    gst_element_set_state(p.pipeline, GST_STATE_PLAYING);
    assert_int_equal(gst_element_get_state(p.pipeline, NULL, NULL, 30 * GST_SECOND), GST_STATE_CHANGE_SUCCESS);
    return p;
}

static player play_src(void **state, const char *rest)
{
    g_autofree gchar *line = g_strconcat("gpusigsrc name=src device=DEVICE location=", rest, SINK, NULL);
    return play(state, line);
}

static void finish(player p)
{
    gst_element_set_state(p.pipeline, GST_STATE_NULL);
    gst_object_unref(p.src);
    gst_object_unref(p.sink);
    gst_object_unref(p.pipeline);
}

/* NULL at the end. */
static GstSample *pull(player p)
{
    GstSample *sample = NULL;
    g_signal_emit_by_name(p.sink, "try-pull-sample", 10 * GST_SECOND, &sample);
    return sample;
}

static gboolean seek(player p, GstSeekFlags flags, GstClockTime start, GstClockTime stop)
{
    return gst_element_seek(p.pipeline, 1, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET, (gint64)start, GST_SEEK_TYPE_SET,
                            (gint64)stop);
}

static gboolean has_caps(GstSample *sample, const char *text)
{
    GstCaps *caps = gst_caps_from_string(text);
    const gboolean has = gst_caps_is_subset(gst_sample_get_caps(sample), caps);
    gst_caps_unref(caps);
    return has;
}

static void assert_next_caps(player p, const char *caps)
{
    g_autoptr(GstSample) sample = pull(p);
    g_autofree gchar *text = gst_caps_to_string(gst_sample_get_caps(sample));
    if (!has_caps(sample, caps))
        fail_msg("expected %s, found %s", caps, text);
}

static void assert_duration(player p, GstClockTime expected)
{
    gint64 duration;
    assert_true(gst_element_query_duration(p.pipeline, GST_FORMAT_TIME, &duration));
    assert_int_equal(duration, expected);
}

static void make_video(void **state, const char *name, int frames, const char *caps, const char *coding)
{
    g_autofree gchar *line = g_strdup_printf(BALL "%s ! filesink append=%d location=%s", frames, caps, coding,
                                             g_str_has_suffix(name, ".h264"), name);
    assert_null(play_line(state, line));
}

static void make_mp4(void **state)
{
    make_video(state, "in.mp4", FRAMES, SMALL, H264 "! mp4mux");
}

/* Of the luma. */
static guint hash_of(GstSample *sample)
{
    GstVideoInfo info;
    GstVideoFrame frame;
    assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)));
    assert_true(gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ));
    guint hash = 0;
    for (gint y = 0; y < info.height; y++)
        for (gint x = 0; x < info.width; x++)
            hash = 31 * hash + GST_VIDEO_FRAME_COMP_DATA(&frame, 0)[y * frame.info.stride[0] + x];
    gst_video_frame_unmap(&frame);
    return hash;
}

/* From the same run of the encoder as the file, since two runs may differ. */
static void make_and_hash(void **state, const char *name, const char *coding, const char *muxing, guint hashes[FRAMES])
{
    g_autofree gchar *line = g_strdup_printf(BALL "%s ! tee name=t ! queue ! %s ! filesink async=false location=%s "
                                                  "t. ! queue ! avdec_h264 name=src" SINK,
                                             FRAMES, SMALL, coding, muxing, name);
    const player p = play(state, line);
    for (int i = 0; i < FRAMES; i++) {
        g_autoptr(GstSample) sample = pull(p);
        hashes[i] = hash_of(sample);
    }
    assert_null(wait_for_end(p.pipeline));
    finish(p);
}

/* Every frame that shows between those times comes, cut to them. */
static void assert_frames(player p, const guint *hashes, GstClockTime start, GstClockTime stop)
{
    for (guint64 i = start / PERIOD; i < FRAMES && i * PERIOD < stop; i++) {
        g_autoptr(GstSample) sample = pull(p);
        assert_non_null(sample);
        GstBuffer *buffer = gst_sample_get_buffer(sample);
        assert_int_equal(GST_BUFFER_PTS(buffer), MAX(i * PERIOD, start));
        assert_int_equal(GST_BUFFER_PTS(buffer) + GST_BUFFER_DURATION(buffer), MIN((i + 1) * PERIOD, stop));
        if (hash_of(sample) != hashes[i])
            fail_msg("frame %d differs, from %d ms on", (int)i, (int)(start / GST_MSECOND));
        assert_true(i || stop != NONE || gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), "GpusigPinned"));
    }
}

static void pictures_play_and_seek_exactly(void **state)
{
    static const char *const cases[][3] = {
        { "seek.mp4", H264, "mp4mux" },
        { "open-gop.mkv", H264 "option-string=open-gop=1 ", "matroskamux" },
        { "refresh.mp4", H264 "intra-refresh=true ", "mp4mux" },
        { "seek.h264", H264, "video/x-h264,stream-format=byte-stream" },
    };
    static const GstClockTime spans[][2] = { { 1000, 1200 }, { 470, 530 }, { 0, 100 },     { 920, 961 },
                                             { 1880, 1990 }, { 40, 80 },   { 2390, 9000 }, { 440, 480 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        guint hashes[FRAMES];
        make_and_hash(state, cases[i][0], cases[i][1], cases[i][2], hashes);

        const player p = play_src(state, cases[i][0]);
        assert_frames(p, hashes, 0, NONE);
        assert_null(pull(p));
        assert_int_equal(stat_of(p.src, "count"), FRAMES);
        for (size_t j = 0; j < G_N_ELEMENTS(spans); j++) {
            assert_true(seek(p, GST_SEEK_FLAG_FLUSH, spans[j][0] * GST_MSECOND, spans[j][1] * GST_MSECOND));
            assert_frames(p, hashes, spans[j][0] * GST_MSECOND, spans[j][1] * GST_MSECOND);
            assert_null(pull(p));
        }
        assert_true(seek(p, GST_SEEK_FLAG_FLUSH, 99 * GST_SECOND, NONE));
        assert_null(pull(p));
        assert_message(p.bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR, NULL);
        finish(p);
    }
}

static void segments_follow_each_other(void **state)
{
    guint hashes[FRAMES];
    make_and_hash(state, "in.mp4", H264, "mp4mux", hashes);
    const player p = play_src(state, "in.mp4");
    assert_duration(p, FRAMES * PERIOD);
    assert_true(seek(p, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 30 * PERIOD, 34 * PERIOD));
    assert_frames(p, hashes, 30 * PERIOD, 34 * PERIOD);
    g_autoptr(GstMessage) done = gst_bus_timed_pop_filtered(p.bus, 10 * GST_SECOND, GST_MESSAGE_SEGMENT_DONE);
    assert_non_null(done);
    gint64 position;
    assert_true(gst_element_query_position(p.src, GST_FORMAT_TIME, &position));
    assert_int_equal(position, 34 * PERIOD);

    assert_true(seek(p, GST_SEEK_FLAG_NONE, 5 * PERIOD, 20 * PERIOD));
    assert_frames(p, hashes, 5 * PERIOD, 10 * PERIOD);
    assert_false(gst_element_seek(p.src, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0,
                                  GST_SEEK_TYPE_SET, GST_SECOND));
    assert_frames(p, hashes, 10 * PERIOD, 20 * PERIOD);
    assert_null(pull(p));
    finish(p);
}

/* Through the library alone. One frame in the file is followed by a pause. */
static void a_picture_lasts_until_the_next(void **state)
{
    assert_null(play_line(state, "concat name=both ! jpegenc ! matroskamux ! filesink location=pause.mkv "
                                 "videotestsrc num-buffers=2 ! video/x-raw,format=I420,framerate=25/1 ! both. "
                                 "videotestsrc num-buffers=2 timestamp-offset=1000000000 ! "
                                 "video/x-raw,format=I420,framerate=25/1 ! both."));
    gsig_context *ctx;
    gsig_video_source *source;
    const gsig_picture *picture;
    assert_false(gsig_video_source_open(&GSIG_VIDEO_SOURCE_PARAMS(.path = "pause.mkv"), &source));
    assert_int_equal(gsig_video_source_describe(source)->format->width, 320);
    assert_int_equal(gsig_video_source_read(source, &picture), GSIG_ERROR_INVALID);
    assert_false(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = *state), &ctx));
    assert_false(gsig_video_source_start(source, ctx));
    assert_int_equal(gsig_video_source_seek(source, -1), GSIG_ERROR_INVALID);
    assert_false(gsig_video_source_seek(source, 0.7) || gsig_video_source_read(source, &picture));
    assert_float_equal(picture->time, 0.04, 1e-6);
    assert_float_equal(picture->duration, 1.04, 1e-6);
    gsig_video_source_interrupt(source);
    assert_int_equal(gsig_video_source_read(source, &picture), GSIG_ERROR_CANCELLED);
    gsig_video_source_close(source);
    gsig_context_destroy(ctx);
}

static void caps_describe_the_result(void **state)
{
    static const char *const cases[][3] = {
        { SMALL ",pixel-aspect-ratio=3/2,colorimetry=bt709", "in.mkv",
          "video/x-raw,format=I420," SMALL ",framerate=25/1,pixel-aspect-ratio=3/2,colorimetry=bt709" },
        { SMALL ",colorimetry=bt601", "in.mkv chain=scale=32x48",
          "video/x-raw,width=32,pixel-aspect-ratio=2/1,colorimetry=bt601" },
        { SMALL ",colorimetry=bt2100-pq", "in.mkv chain=format=p010",
          "video/x-raw,format=P010_10LE,colorimetry=bt2100-pq" },
        { SMALL ",colorimetry=bt709", "in.mkv chain=format=rgb", "video/x-raw,format=RGB,colorimetry=1:1:5:1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        make_video(state, "in.mkv", 2, cases[i][0], H264 "! matroskamux");
        const player p = play_src(state, cases[i][1]);
        assert_next_caps(p, cases[i][2]);
        finish(p);
    }
    assert_null(play_line(state, "gpusigsrc device=DEVICE location=in.mkv chain=blur=2 ! x264enc ! mp4mux ! "
                                 "filesink location=out.mp4"));
}

static void the_size_changes_in_mid_stream(void **state)
{
    g_remove("two.h264");
    make_video(state, "two.h264", 2, SMALL, H264 "! video/x-h264,stream-format=byte-stream");
    make_video(state, "two.h264", 2, "width=96,height=32", H264 "! video/x-h264,stream-format=byte-stream");
    const player p = play_src(state, "two.h264 chain=blur=1");
    for (int i = 0; i < 4; i++)
        assert_next_caps(p, i < 2 ? "video/x-raw," SMALL : "video/x-raw,width=96,height=32");
    assert_null(pull(p));
    finish(p);
}

/* Sets a, b, c and d of the track's matrix. */
static void turn_mp4(const gint32 abcd[4])
{
    g_autofree gchar *bytes = NULL;
    gsize size, at = 0;
    assert_true(g_file_get_contents("in.mp4", &bytes, &size, NULL));
    while (memcmp(bytes + at, "tkhd", 4) != 0)
        assert_true(++at < size - 80);
    for (gsize i = 0; i < 4; i++)
        memcpy(bytes + at + 44 + 4 * (i + i / 2), &(guint32){ GUINT32_TO_BE((guint32)(abcd[i] * 65536)) }, 4);
    assert_true(g_file_set_contents("in.mp4", bytes, (gssize)size, NULL));
}

static void pictures_are_upright(void **state)
{
    static const struct {
        gint32 matrix[4];
        const char *caps;
    } cases[] = { { { 0, 1, -1, 0 }, "video/x-raw,width=32,height=42" },
                  { { -1, 0, 0, -1 }, "video/x-raw,width=32,height=24" } };
    make_mp4(state);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        turn_mp4(cases[i].matrix);
        const player p = play_src(state, "in.mp4 chain=scale=32x");
        assert_null(gst_bus_pop_filtered(p.bus, GST_MESSAGE_TAG));
        assert_next_caps(p, cases[i].caps);
        finish(p);
    }
}

/* Nothing is lost or repeated from the first buffer to the last, which has `caps`. */
static void assert_chain_changes(player p, const char *good, const char *bad, const char *caps, GstClockTime end)
{
    GstClockTime time = 0;
    gboolean changed = FALSE;
    GstSample *sample;
    for (int i = 0; (sample = pull(p)); i++) {
        GstBuffer *buffer = gst_sample_get_buffer(sample);
        assert_int_equal(GST_BUFFER_PTS(buffer), time);
        time += GST_BUFFER_DURATION(buffer);
        changed = has_caps(sample, caps);
        gst_sample_unref(sample);
        if (i == 1 || i == 9)
            g_object_set(p.src, "chain", i == 1 ? good : bad, NULL);
    }
    assert_true(changed);
    assert_int_equal(time, end);
    assert_message(p.bus, GST_MESSAGE_WARNING, "The chain stays as it was");
    finish(p);
}

static void the_video_chain_changes_while_playing(void **state)
{
    make_mp4(state);
    assert_chain_changes(play_src(state, "in.mp4"), "scale=32x", "crop=99x99", "video/x-raw,width=32", FRAMES * PERIOD);
    assert_chain_changes(play_src(state, "in.mp4 ! video/x-raw,width=64"), "format=nv12", "scale=32x",
                         "video/x-raw,format=NV12", FRAMES * PERIOD);
}

/* A second in which every channel's samples count the frames. */
static void make_npy(int channels)
{
    g_autoptr(GString) bytes = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_autofree gchar *header =
        g_strdup_printf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", RATE, channels);
    g_string_append_printf(bytes, "%-117s\n", header);
    for (int i = 0; i < RATE * channels; i++) {
        const int frame = i / channels;
        g_string_append_len(bytes, (const gchar *)&(float){ (float)frame }, sizeof(float));
    }
    assert_true(g_file_set_contents("in.npy", bytes->str, (gssize)bytes->len, NULL));
}

/* A symmetric filter leaves a ramp as it is, away from its ends, once its delay is taken out. */
static void assert_ramp(player p, int first, int end, int step, int edge)
{
    int at = first;
    for (GstSample *sample; (sample = pull(p)); gst_sample_unref(sample)) {
        GstBuffer *buffer = gst_sample_get_buffer(sample);
        assert_int_equal(GST_BUFFER_PTS(buffer), (GstClockTime)at * GST_SECOND / RATE);
        float value;
        for (gsize i = 0; gst_buffer_extract(buffer, i, &value, sizeof(value)); i += sizeof(value), at += step)
            if (at >= first + edge && at < RATE - edge)
                assert_float_equal(value, at, 0.2);
    }
    assert_int_equal(at, end);
}

static void sound_keeps_its_time_and_seeks_to_the_sample(void **state)
{
    static const struct {
        const char *rest;
        int step, edge;
    } cases[] = { { "in.npy rate=8000", 1, 0 }, { "in.npy rate=8000 chain=resample=4k", 2, 400 } };
    make_npy(1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const player p = play_src(state, cases[i].rest);
        assert_duration(p, GST_SECOND);
        assert_ramp(p, 0, RATE, cases[i].step, cases[i].edge);
        assert_true(seek(p, GST_SEEK_FLAG_FLUSH, 250 * GST_MSECOND, 611 * GST_MSECOND));
        assert_ramp(p, 2000, 4888, cases[i].step, cases[i].edge);
        assert_true(seek(p, GST_SEEK_FLAG_FLUSH, 100 * GST_MSECOND - 9, NONE));
        assert_ramp(p, 800, RATE, cases[i].step, cases[i].edge);
        finish(p);
    }
}

static void the_audio_chain_changes_while_playing(void **state)
{
    make_npy(3);
    assert_chain_changes(play_src(state, "in.npy rate=8000 chain=resample=4k"), "resample=16k", "lowpass=5k",
                         "audio/x-raw,format=F32LE,rate=16000,channels=3,channel-mask=(bitmask)0", GST_SECOND);
}

static void either_stream_can_be_chosen(void **state)
{
    make_video(state, "both.mkv", 2, SMALL,
               H264 "! mux. audiotestsrc num-buffers=2 ! audio/x-raw,format=S16LE,channels=2 ! matroskamux name=mux");
    assert_null(play_line(state, "audiotestsrc num-buffers=2 ! audio/x-raw,format=S24LE ! wavenc ! "
                                 "filesink location=in.wav"));
    static const char *const cases[][2] = { { "both.mkv", "video/x-raw" },
                                            { "both.mkv stream=audio", "audio/x-raw,format=S16LE,channels=2" },
                                            { "in.wav", "audio/x-raw,format=S32LE,rate=44100" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const player p = play_src(state, cases[i][0]);
        assert_next_caps(p, cases[i][1]);
        finish(p);
    }
}

static void truncation_is_a_warning(void **state)
{
    make_video(state, "cut.y4m", 3, SMALL, "y4menc");
    assert_int_equal(truncate("cut.y4m", 6000), 0);
    const player p = play_src(state, "cut.y4m");
    assert_next_caps(p, "video/x-raw," SMALL);
    assert_null(pull(p));
    assert_message(p.bus, GST_MESSAGE_WARNING, "truncated");
    finish(p);
}

static void a_silent_pipe_does_not_hold_up_a_stop(void **state)
{
    g_autofree gchar *bytes = NULL;
    make_npy(1);
    assert_true(g_file_get_contents("in.npy", &bytes, NULL, NULL));
    g_remove("pipe");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int writer = open("pipe", O_RDWR);
    assert_int_equal(write(writer, bytes, 2500), 2500);

    g_autofree gchar *failure = play_line(state, "gpusigsrc location=pipe ! fakesink");
    assert_non_null(strstr(failure, "set stream"));
    const player p = play_src(state, "pipe stream=audio rate=8000");
    assert_next_caps(p, "audio/x-raw");
    assert_false(seek(p, GST_SEEK_FLAG_FLUSH, 0, NONE));
    finish(p);
    close(writer);
}

static void mistakes_are_errors_that_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "", "set location" },
        { "location=absent.mp4", "absent.mp4" },
        { "location=junk", "not a known" },
        { "location=in.npy", "set rate" },
        { "location=in.npy stream=video", "not video" },
        { "location=in.npy rate=8000 chain=blur=2", "takes images" },
        { "location=in.mp4 stream=audio", "no audio" },
        { "location=in.mp4 chain=blurr", "did you mean 'blur'" },
        { "location=in.mp4 chain=crop=999x999", "does not fit" },
        { "location=in.mp4 device=gpu:99", "GPU" },
        { "location=in.mp4 device=cpu decoder=nvdec", "NVDEC" },
    };
    make_mp4(state);
    make_npy(1);
    assert_true(g_file_set_contents("junk", "Neither sound nor pictures", -1, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree gchar *line = g_strdup_printf("gpusigsrc device=DEVICE %s ! fakesink", cases[i][0]);
        g_autofree gchar *failure = play_line(state, line);
        if (!failure || !strstr(failure, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], failure);
    }
}

static GError *error_of(void **state, const char *properties)
{
    g_autofree gchar *line = g_strdup_printf("gpusigsrc device=DEVICE %s ! fakesink", properties);
    GstElement *pipeline = parse_line(state, line);
    GstBus *bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    GstMessage *message = gst_bus_timed_pop_filtered(bus, 10 * GST_SECOND, GST_MESSAGE_ERROR);
    assert_non_null(message);
    GError *error;
    gst_message_parse_error(message, &error, NULL);
    gst_message_unref(message);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(bus);
    gst_object_unref(pipeline);
    return error;
}

static void errors_follow_errno_and_advise_only_properties(void **state)
{
    g_autoptr(GError) absent = error_of(state, "location=absent.mp4");
    assert_true(g_error_matches(absent, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND));
    g_autoptr(GError) folder = error_of(state, "location=.");
    assert_true(g_error_matches(folder, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ));

    assert_true(g_file_set_contents("uneven.csv", "time (s),x\n0,5\n1,3\n2,8\n3,1\n9,4\n10,7\n11,2\n12,6\n", -1, NULL));
    g_autoptr(GError) uneven = error_of(state, "location=uneven.csv stream=audio");
    assert_true(g_str_has_suffix(uneven->message, "so rows were dropped (about 5, in 1 place)"));
    assert_null(gsig_use_spellings(NULL));
}

static void it_starts_and_stops_again_and_again(void **state)
{
    make_mp4(state);
    make_npy(2);
    const player p = play_src(state, "in.mp4 rate=8000");
    for (int i = 0; i < 20; i++) {
        gst_element_set_state(p.pipeline, GST_STATE_NULL); /* in READY, appsink keeps its old buffers */
        g_object_set(p.src, "location", i % 2 ? "in.mp4" : "in.npy", NULL);
        gst_element_set_state(p.pipeline, GST_STATE_PLAYING);
        GstSample *sample = pull(p);
        assert_true(has_caps(sample, i % 2 ? "video/x-raw" : "audio/x-raw"));
        assert_int_equal(GST_BUFFER_PTS(gst_sample_get_buffer(sample)), 0);
        gst_sample_unref(sample);
        assert_true(seek(p, GST_SEEK_FLAG_FLUSH, GST_SECOND / 2, NONE));
    }
    finish(p);
}

static void remove_folder(const gchar *path)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const gchar *name; (name = g_dir_read_name(folder));)
        g_remove(name);
    g_rmdir(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_play_and_seek_exactly),
        cmocka_unit_test(segments_follow_each_other),
        cmocka_unit_test(a_picture_lasts_until_the_next),
        cmocka_unit_test(caps_describe_the_result),
        cmocka_unit_test(the_size_changes_in_mid_stream),
        cmocka_unit_test(pictures_are_upright),
        cmocka_unit_test(the_video_chain_changes_while_playing),
        cmocka_unit_test(sound_keeps_its_time_and_seeks_to_the_sample),
        cmocka_unit_test(the_audio_chain_changes_while_playing),
        cmocka_unit_test(either_stream_can_be_chosen),
        cmocka_unit_test(truncation_is_a_warning),
        cmocka_unit_test(a_silent_pipe_does_not_hold_up_a_stop),
        cmocka_unit_test(mistakes_are_errors_that_name_the_cause),
        cmocka_unit_test(errors_follow_errno_and_advise_only_properties),
        cmocka_unit_test(it_starts_and_stops_again_and_again),
    };
    g_autofree gchar *folder = g_dir_make_tmp("gpusigsrc-XXXXXX", NULL);
    if (!folder || g_chdir(folder))
        return 1;
    const int failed = run_on_devices(tests, G_N_ELEMENTS(tests));
    remove_folder(folder);
    return failed;
}
