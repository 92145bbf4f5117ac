#include "rig.h"

#include <stdio.h>
#include <string.h>

#define PATIENCE (60 * GST_SECOND)

static void load_plugin(void)
{
    g_setenv("GST_TRACERS", "leaks", TRUE);
    gst_init(NULL, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree gchar *self = g_file_read_link("/proc/self/exe", NULL), *bin = g_path_get_dirname(self);
    g_autofree gchar *path = g_build_filename(bin, "..", "lib", "gstreamer-1.0", "libgstgpusig.so", NULL);
    GError *error = NULL;
    GstPlugin *plugin = gst_plugin_load_file(path, &error);
    if (!plugin)
        g_error("%s", error->message);
    gst_object_unref(plugin);
}

static int run_on(const char *device, const struct CMUnitTest *tests, size_t count)
{
    g_autofree struct CMUnitTest *all = g_memdup2(tests, count * sizeof(*tests));
    for (size_t i = 0; i < count; i++)
        all[i].initial_state = (void *)device;
    return _cmocka_run_group_tests(device, all, count, NULL, NULL);
}

static void on_the_gpu(void **state)
{
    (void)state;
    print_message("%s\n", gsig_last_error());
    assert_string_not_equal(g_getenv("GPUSIG_REQUIRE_GPU") ? g_getenv("GPUSIG_REQUIRE_GPU") : "", "1");
    skip();
}

int run_on_devices(const struct CMUnitTest *tests, size_t count)
{
    load_plugin();
    int failed = run_on("cpu", tests, count);
    const struct CMUnitTest absent[] = { cmocka_unit_test(on_the_gpu) };
    int gpus;
    failed +=
        gsig_gpu_count(&gpus) ? cmocka_run_group_tests_name("gpu", absent, NULL, NULL) : run_on("gpu", tests, count);
    if (!failed)
        gst_deinit(); /* where the leaks tracer warns */
    return failed;
}

GstElement *parse_line(void **state, const char *line)
{
    GString *text = g_string_new(line);
    g_string_replace(text, "DEVICE", *state, 0);
    GError *error = NULL;
    GstElement *element = gst_parse_launch(text->str, &error);
    if (error)
        fail_msg("%s: %s", text->str, error->message);
    g_string_free(text, TRUE);
    return gst_object_ref_sink(element);
}

rig rig_new(void **state, const char *launch, const char *caps)
{
    g_autofree gchar *line = g_strconcat(launch, " device=DEVICE", NULL);
    rig r = { .element = parse_line(state, line), .bus = gst_bus_new() };
    gst_element_set_bus(r.element, r.bus);
    r.h = gst_harness_new_with_element(r.element, "sink", "src");
    if (caps)
        gst_harness_set_src_caps_str(r.h, caps);
    return r;
}

void rig_free(rig r)
{
    gst_harness_teardown(r.h);
    gst_bus_set_flushing(r.bus, TRUE);
    gst_object_unref(r.bus);
    gst_object_unref(r.element);
}

/* Consumes the message. */
static gchar *text_of(GstMessage *message)
{
    GError *error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message, &error, NULL);
    gchar *text = error ? g_strdup(error->message) : NULL;
    g_clear_error(&error);
    gst_message_unref(message);
    return text;
}

void assert_message(GstBus *bus, GstMessageType type, const char *words)
{
    GstMessage *message = gst_bus_pop_filtered(bus, type);
    g_autofree gchar *text = message ? text_of(message) : NULL;
    if (words ? !message || !strstr(text ? text : "", words) : message != NULL)
        fail_msg("expected %s, found %s", words ? words : "no message", text ? text : "none");
}

void assert_output_caps(rig r, const char *caps)
{
    GstCaps *actual = gst_pad_get_current_caps(r.h->sinkpad), *expected = gst_caps_from_string(caps);
    g_autofree gchar *text = gst_caps_to_string(actual);
    if (!actual || !gst_caps_is_subset(actual, expected))
        fail_msg("expected %s, found %s", caps, text);
    gst_caps_unref(actual);
    gst_caps_unref(expected);
}

gchar *wait_for_end(GstElement *pipeline)
{
    GstMessage *message =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    return message ? text_of(message) : g_strdup("it never ended");
}

gchar *play_line(void **state, const char *line)
{
    GstElement *pipeline = parse_line(state, line);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    gchar *failure = wait_for_end(pipeline);
    gst_element_set_state(pipeline, GST_STATE_READY);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
    return failure;
}

guint64 stat_of(GstElement *element, const char *field)
{
    GstStructure *stats;
    guint64 value = 0;
    g_object_get(element, "stats", &stats, NULL);
    assert_true(gst_structure_get_uint64(stats, field, &value));
    gst_structure_free(stats);
    return value;
}
