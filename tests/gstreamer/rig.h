/* What the elements' tests share: the built plugin, both devices, and a harness with a bus. */
#ifndef TESTS_GSTREAMER_RIG_H
#define TESTS_GSTREAMER_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <gpusig/gpusig.h>
#include <gst/check/gstharness.h>

/* Runs the tests with "cpu" and then "gpu" as their state. Without a GPU that half is skipped, or with
 * GPUSIG_REQUIRE_GPU=1 fails. A GLib warning, or an object that the leaks tracer finds alive afterwards, is a failure.
 */
int run_on_devices(const struct CMUnitTest *tests, size_t count);

typedef struct rig {
    GstHarness *h;
    GstElement *element;
    GstBus *bus;
} rig;

/* `launch` is one element with its properties. It is playing, and has `caps` unless that is NULL. */
rig rig_new(void **state, const char *launch, const char *caps);
void rig_free(rig r);

/* The bus has a message of this type, whose text contains `words`; or with NULL, none. */
void assert_message(GstBus *bus, GstMessageType type, const char *words);

/* The output's caps are within these. */
void assert_output_caps(rig r, const char *caps);

/* Plays a launch line until it ends or fails, and gives the error's text, or NULL. DEVICE in it is the state's. */
gchar *play_line(void **state, const char *line);
GstElement *parse_line(void **state, const char *line);

/* Waits for the end; the same result. */
gchar *wait_for_end(GstElement *pipeline);

guint64 stat_of(GstElement *element, const char *field);

#endif
