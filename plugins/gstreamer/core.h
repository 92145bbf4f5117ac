/* What every element has: the properties device, stats and chain, a context, and failures as messages on the bus. */
#ifndef GPUSIG_GST_CORE_H
#define GPUSIG_GST_CORE_H

#include "elements.h"
#include "timings.h"

#include <gpusig/gpusig.h>

enum { GPUSIG_PROP_DEVICE = 1, GPUSIG_PROP_STATS, GPUSIG_PROP_CHAIN, GPUSIG_PROP_OWN };

typedef struct GpusigCore {
    GstElement *element;
    gsig_context *ctx; /* the streaming thread's; NULL until the device is chosen */

    /* Under the element's lock. */
    gchar *device, *chain;
    guint traits;   /* the gsig_op_trait bits of `chain`, while running */
    gchar *pending; /* a chain that was set while running, and is yet to be tried */
    gboolean running;
    gchar *failure; /* the latest that was posted; caps that are refused come again and again */
    const gsig_device_info *in_use;
    GpusigTimings timings;
} GpusigCore;

/* With no `chain_help`, there is no chain. */
void gpusig_core_install_properties(GObjectClass *klass, const gchar *chain_help);
void gpusig_core_set_property(GpusigCore *core, guint id, const GValue *value, GParamSpec *spec);
void gpusig_core_get_property(GpusigCore *core, guint id, GValue *value, GParamSpec *spec);

void gpusig_core_init(GpusigCore *core, gpointer element);
void gpusig_core_clear(GpusigCore *core);

/* set_property(), get_property() and finalize(), for a transform with a `core` and no properties of its own. */
#define GPUSIG_CORE_ACCESSORS(Type, prefix)                                                                            \
    static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)                         \
    {                                                                                                                  \
        gpusig_core_set_property(&((Type *)object)->core, id, value, spec);                                            \
        gpusig_core_adopt_early(&((Type *)object)->core, GST_BASE_TRANSFORM_SINK_PAD(object));                         \
    }                                                                                                                  \
    static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)                               \
    {                                                                                                                  \
        gpusig_core_get_property(&((Type *)object)->core, id, value, spec);                                            \
    }                                                                                                                  \
    static void finalize(GObject *object)                                                                              \
    {                                                                                                                  \
        gpusig_core_clear(&((Type *)object)->core);                                                                    \
        G_OBJECT_CLASS(prefix##_parent_class)->finalize(object);                                                       \
    }

/* The template of the pad "sink" or "src". */
void gpusig_add_pad(GstElementClass *klass, GstPadDirection direction, const gchar *caps);

/* Posts a failure, with gsig_last_error() as its text. Returns whether `status` is GSIG_OK. */
gboolean gpusig_core_check(GpusigCore *core, gsig_status status);

/* Checks the chain's text, and opens a device that was named. FALSE has been posted. */
gboolean gpusig_core_start(GpusigCore *core);

/* Once all that was made from the context is gone. */
void gpusig_core_stop(GpusigCore *core);

/* Makes sure of `ctx`. For "auto" it chooses by a minute of the planned `op`, or with none takes a GPU if there is one.
 * It may replace a context on the CPU, so nothing made from that may remain. */
gsig_status gpusig_core_open(GpusigCore *core, const gsig_op *op);

/* A copy of the chain that is in force. */
gchar *gpusig_core_chain(GpusigCore *core);

/* A chain that was set since the last call, or NULL. The caller tries it, and passes it to one of the next two. */
gchar *gpusig_core_take_pending(GpusigCore *core);
void gpusig_core_adopt(GpusigCore *core, gchar *chain);
void gpusig_core_refuse(GpusigCore *core, gchar *chain); /* warns with gsig_last_error() */

/* From any thread: adopts a pending chain at once if `sink` has had no caps, so that the first are chosen for it. */
void gpusig_core_adopt_early(GpusigCore *core, GstPad *sink);

/* What a chain makes of fixed caps. */
typedef gsig_status (*GpusigCapsAfter)(const gchar *chain, const GstCaps *in, GstCaps **out);

/* Before an event with caps is handled: posts the cause, if they will not do for the chain or for the peer of `src`. */
gboolean gpusig_core_check_caps(GpusigCore *core, GstEvent *event, GpusigCapsAfter caps_after, GstPad *src);

/* Fails unless the peer of `pad` takes `caps`, which are consumed. */
gsig_status gpusig_check_downstream(GstPad *pad, GstCaps *caps);

/* Counts one buffer in `stats`, whose work began at that gst_util_get_timestamp(). */
void gpusig_core_count(GpusigCore *core, GstClockTime began);

#endif
