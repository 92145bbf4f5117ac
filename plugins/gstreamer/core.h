/* State that all elements share: the properties device, stats and chain, a context, and error messages on the bus. */
#ifndef GPUSIG_GST_CORE_H
#define GPUSIG_GST_CORE_H

#include "elements.h"
#include "timings.h"

#include <gpusig/gpusig.h>

enum { GPUSIG_PROP_DEVICE = 1, GPUSIG_PROP_STATS, GPUSIG_PROP_CHAIN, GPUSIG_PROP_OWN };

typedef struct GpusigCore {
    GstElement *element;
    gsig_context *ctx; /* used by the streaming thread; NULL until the device is chosen */

    /* Guarded by the element's lock. */
    gchar *device, *chain;
    guint traits;   /* the gsig_op_trait bits of `chain`, while running */
    gchar *pending; /* a chain that was set while running, and is yet to be tried */
    gboolean running;
    gchar *failure; /* the last error posted, so that caps refused repeatedly are reported once */
    const gsig_device_info *in_use;
    GpusigTimings timings;
} GpusigCore;

/* Installs the shared properties. If `chain_help` is NULL, the element has no `chain` property. */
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

/* Adds the pad template "sink" or "src". */
void gpusig_add_pad(GstElementClass *klass, GstPadDirection direction, const gchar *caps);

/* Adds an element's own latency to upstream's answer to a latency query. `latency` is read under the element's lock. */
void gpusig_add_latency(GstObject *element, GstQuery *query, const GstClockTime *latency);

/* Posts a failure, with gsig_last_error() as its text. Returns whether `status` is GSIG_OK. */
gboolean gpusig_core_check(GpusigCore *core, gsig_status status);

/* Checks the chain's syntax, and opens the device if one was named. On failure, posts an error and returns FALSE. */
gboolean gpusig_core_start(GpusigCore *core);

/* Destroys the context. Call it after everything made from the context is destroyed. */
void gpusig_core_stop(GpusigCore *core);

/* Creates `ctx` if needed. For "auto", chooses the device by the work in one minute of the planned `op`; if `op` is
 * NULL, takes a GPU if there is one. It may replace a CPU context, so nothing made from that context may remain. */
gsig_status gpusig_core_open(GpusigCore *core, const gsig_op *op);

/* Returns a copy of the current chain's text. */
gchar *gpusig_core_chain(GpusigCore *core);

/* Returns a chain that was set since the last call, or NULL. The caller tries it, then adopts or refuses it. */
gchar *gpusig_core_take_pending(GpusigCore *core);
void gpusig_core_adopt(GpusigCore *core, gchar *chain);
void gpusig_core_refuse(GpusigCore *core, gchar *chain); /* warns with gsig_last_error() */

/* Adopts a pending chain at once if `sink` has had no caps, so that the first caps are negotiated for it. Any thread
 * may call this. */
void gpusig_core_adopt_early(GpusigCore *core, GstPad *sink);

/* Gives the output caps of `chain` for the fixed caps `in`. */
typedef gsig_status (*GpusigCapsAfter)(const gchar *chain, const GstCaps *in, GstCaps **out);

/* Call before handling a caps event: posts an error if the chain or the peer of `src` cannot take the caps. */
gboolean gpusig_core_check_caps(GpusigCore *core, GstEvent *event, GpusigCapsAfter caps_after, GstPad *src);

/* Fails unless the peer of `pad` takes `caps`, which are consumed. */
gsig_status gpusig_check_downstream(GstPad *pad, GstCaps *caps);

/* Adds one buffer to `stats`. `began` is the gst_util_get_timestamp() at which its work began. */
void gpusig_core_count(GpusigCore *core, GstClockTime began);

#endif
