#include "core.h"

#include <errno.h>

#define ASSUMED_SECONDS 60 /* the assumed length of a stream, for choosing the device */

void gpusig_core_install_properties(GObjectClass *klass, const gchar *chain_help)
{
    const GParamFlags settable = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
    g_object_class_install_property(
        klass, GPUSIG_PROP_DEVICE,
        g_param_spec_string("device", "Device",
                            "Where to compute: auto, cpu, gpu or gpu:N. A named GPU never falls back", "auto",
                            settable | GST_PARAM_MUTABLE_READY));
    g_object_class_install_property(
        klass, GPUSIG_PROP_STATS,
        g_param_spec_boxed(
            "stats", "Statistics",
            "The device in use, the count of buffers, and p50, p99 and max of their processing in nanoseconds",
            GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
    if (chain_help)
        g_object_class_install_property(
            klass, GPUSIG_PROP_CHAIN,
            g_param_spec_string("chain", "Chain", chain_help, "copy", settable | GST_PARAM_MUTABLE_PLAYING));
}

static void set_text(gchar **field, gchar *text)
{
    g_free(*field);
    *field = text;
}

static void set_chain(GpusigCore *core, const gchar *given)
{
    gchar *chain = g_strdup(given && *given ? given : "copy");
    const gboolean wrong = gsig_chain_check(chain) != GSIG_OK;
    GST_OBJECT_LOCK(core->element);
    const gboolean refused = core->running && wrong;
    if (!refused)
        set_text(core->running ? &core->pending : &core->chain, chain);
    GST_OBJECT_UNLOCK(core->element);
    if (refused)
        gpusig_core_refuse(core, chain);
}

void gpusig_core_set_property(GpusigCore *core, guint id, const GValue *value, GParamSpec *spec)
{
    if (id == GPUSIG_PROP_CHAIN) {
        set_chain(core, g_value_get_string(value));
    } else if (id == GPUSIG_PROP_DEVICE) {
        GST_OBJECT_LOCK(core->element);
        set_text(&core->device, g_value_get_string(value) ? g_value_dup_string(value) : g_strdup("auto"));
        GST_OBJECT_UNLOCK(core->element);
    } else {
        G_OBJECT_WARN_INVALID_PROPERTY_ID(core->element, id, spec);
    }
}

static GstStructure *make_stats(const GpusigCore *core)
{
    const gsig_device_info *in_use = core->in_use;
    const GpusigTimings *t = &core->timings;
    gchar device[24] = "none";
    if (in_use)
        g_snprintf(device, sizeof(device), in_use->kind == GSIG_DEVICE_GPU ? "gpu:%d" : "cpu", in_use->index);
    return gst_structure_new("gpusig-stats", "device", G_TYPE_STRING, device, "count", G_TYPE_UINT64, t->count, "p50",
                             G_TYPE_UINT64, gpusig_timings_percentile(t, 50), "p99", G_TYPE_UINT64,
                             gpusig_timings_percentile(t, 99), "max", G_TYPE_UINT64, t->max, NULL);
}

void gpusig_core_get_property(GpusigCore *core, guint id, GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(core->element);
    if (id == GPUSIG_PROP_CHAIN)
        g_value_set_string(value, core->pending ? core->pending : core->chain);
    else if (id == GPUSIG_PROP_DEVICE)
        g_value_set_string(value, core->device);
    else if (id == GPUSIG_PROP_STATS)
        g_value_take_boxed(value, make_stats(core));
    else
        G_OBJECT_WARN_INVALID_PROPERTY_ID(core->element, id, spec);
    GST_OBJECT_UNLOCK(core->element);
}

void gpusig_core_init(GpusigCore *core, gpointer element)
{
    *core = (GpusigCore){ .element = element, .device = g_strdup("auto"), .chain = g_strdup("copy") };
}

void gpusig_core_clear(GpusigCore *core)
{
    g_free(core->device);
    g_free(core->chain);
    g_free(core->pending);
    g_free(core->failure);
}

void gpusig_add_pad(GstElementClass *klass, GstPadDirection direction, const gchar *caps)
{
    GstCaps *parsed = gst_caps_from_string(caps);
    GST_MINI_OBJECT_FLAG_SET(parsed, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED); /* the caps last as long as the class */
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new(direction == GST_PAD_SINK ? "sink" : "src", direction, GST_PAD_ALWAYS, parsed));
    gst_caps_unref(parsed);
}

static gint resource_error_of(int error)
{
    switch (error) {
    case ENOENT:
    case ENOTDIR:
        return GST_RESOURCE_ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    case EISDIR:
    case ELOOP:
    case EMFILE:
    case ENAMETOOLONG:
    case ENFILE:
    case ENXIO:
        return GST_RESOURCE_ERROR_OPEN_READ;
    case EBUSY:
        return GST_RESOURCE_ERROR_BUSY;
    case EDQUOT:
    case ENOSPC:
        return GST_RESOURCE_ERROR_NO_SPACE_LEFT;
    default:
        return GST_RESOURCE_ERROR_READ;
    }
}

gboolean gpusig_core_check(GpusigCore *core, gsig_status status)
{
    if (!status)
        return TRUE;
    GST_OBJECT_LOCK(core->element);
    const gboolean said = !g_strcmp0(core->failure, gsig_last_error());
    set_text(&core->failure, g_strdup(gsig_last_error()));
    GST_OBJECT_UNLOCK(core->element);
    if (said)
        return FALSE;

    GQuark domain = GST_LIBRARY_ERROR;
    gint code = status == GSIG_ERROR_INVALID ? GST_LIBRARY_ERROR_SETTINGS : GST_LIBRARY_ERROR_FAILED;
    if (status == GSIG_ERROR_IO || status == GSIG_ERROR_NO_DEVICE) {
        domain = GST_RESOURCE_ERROR;
        code = status == GSIG_ERROR_IO ? resource_error_of(gsig_last_errno()) : GST_RESOURCE_ERROR_NOT_FOUND;
    } else if (status == GSIG_ERROR_DATA || status == GSIG_ERROR_UNSUPPORTED) {
        domain = GST_STREAM_ERROR;
        code = status == GSIG_ERROR_DATA ? GST_STREAM_ERROR_DECODE : GST_STREAM_ERROR_FORMAT;
    }
    gst_element_message_full(core->element, GST_MESSAGE_ERROR, domain, code, g_utf8_make_valid(gsig_last_error(), -1),
                             NULL, __FILE__, G_STRFUNC, __LINE__);
    return FALSE;
}

static gchar *copy_locked(GpusigCore *core, gchar *const *field)
{
    GST_OBJECT_LOCK(core->element);
    gchar *copy = g_strdup(*field);
    GST_OBJECT_UNLOCK(core->element);
    return copy;
}

gchar *gpusig_core_chain(GpusigCore *core)
{
    return copy_locked(core, &core->chain);
}

gsig_status gpusig_core_open(GpusigCore *core, const gsig_op *op)
{
    g_autofree gchar *device = copy_locked(core, &core->device);
    if (core->ctx && (!op || !g_str_equal(device, "auto") || gsig_context_device(core->ctx)->kind == GSIG_DEVICE_GPU))
        return GSIG_OK;
    const double work = op ? ASSUMED_SECONDS * gsig_op_input_format(op)->rate * gsig_op_work(op, 1) : GSIG_UNKNOWN;
    g_clear_pointer(&core->ctx, gsig_context_destroy);
    const gsig_status status = gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = device, .work = work), &core->ctx);
    GST_OBJECT_LOCK(core->element);
    core->in_use = status ? NULL : gsig_context_device(core->ctx);
    GST_OBJECT_UNLOCK(core->element);
    return status;
}

/* Sets `traits` from `chain`, under the lock. A chain that cannot be parsed may change anything. */
static gsig_status read_traits(GpusigCore *core)
{
    gsig_parsed_chain *parsed;
    const gsig_status status = gsig_chain_parse(core->chain, &parsed);
    core->traits = status ? G_MAXUINT : gsig_parsed_chain_traits(parsed);
    gsig_parsed_chain_destroy(parsed);
    return status;
}

gboolean gpusig_core_start(GpusigCore *core)
{
    GST_OBJECT_LOCK(core->element);
    const gboolean named = !g_str_equal(core->device, "auto");
    gsig_status status = read_traits(core);
    core->timings = (GpusigTimings){ 0 };
    core->in_use = NULL;
    set_text(&core->failure, NULL);
    core->running = TRUE;
    GST_OBJECT_UNLOCK(core->element);
    if (!status && named)
        status = gpusig_core_open(core, NULL);
    if (status)
        gpusig_core_stop(core);
    return gpusig_core_check(core, status);
}

void gpusig_core_stop(GpusigCore *core)
{
    g_clear_pointer(&core->ctx, gsig_context_destroy);
    GST_OBJECT_LOCK(core->element);
    core->running = FALSE;
    if (core->pending)
        set_text(&core->chain, g_steal_pointer(&core->pending));
    GST_OBJECT_UNLOCK(core->element);
}

gchar *gpusig_core_take_pending(GpusigCore *core)
{
    GST_OBJECT_LOCK(core->element);
    gchar *chain = g_steal_pointer(&core->pending);
    if (chain && g_str_equal(chain, core->chain))
        g_clear_pointer(&chain, g_free);
    GST_OBJECT_UNLOCK(core->element);
    return chain;
}

void gpusig_core_adopt(GpusigCore *core, gchar *chain)
{
    GST_OBJECT_LOCK(core->element);
    set_text(&core->chain, chain);
    read_traits(core);
    GST_OBJECT_UNLOCK(core->element);
}

void gpusig_core_refuse(GpusigCore *core, gchar *chain)
{
    g_autofree gchar *cause = g_utf8_make_valid(gsig_last_error(), -1);
    GST_ELEMENT_WARNING(core->element, LIBRARY, SETTINGS, ("The chain stays as it was: %s", cause), (NULL));
    g_free(chain);
}

void gpusig_core_adopt_early(GpusigCore *core, GstPad *sink)
{
    if (gst_pad_has_current_caps(sink) || !GST_PAD_STREAM_TRYLOCK(sink))
        return;
    gchar *chain = gst_pad_has_current_caps(sink) ? NULL : gpusig_core_take_pending(core);
    if (chain)
        gpusig_core_adopt(core, chain);
    GST_PAD_STREAM_UNLOCK(sink);
}

gboolean gpusig_core_check_caps(GpusigCore *core, GstEvent *event, GpusigCapsAfter caps_after, GstPad *src)
{
    g_autofree gchar *chain = gpusig_core_chain(core);
    GstCaps *in, *out;
    gst_event_parse_caps(event, &in);
    const gsig_status status = caps_after(chain, in, &out);
    return gpusig_core_check(core, status ? status : gpusig_check_downstream(src, out));
}

gsig_status gpusig_check_downstream(GstPad *pad, GstCaps *caps)
{
    GstCaps *taken = gst_pad_peer_query_caps(pad, caps);
    gsig_status status = GSIG_OK;
    if (gst_caps_is_empty(taken)) {
        g_autofree gchar *text = gst_caps_to_string(caps);
        status = gsig_fail(GSIG_ERROR_INVALID, "the next element does not take %s", text);
    }
    gst_caps_unref(taken);
    gst_caps_unref(caps);
    return status;
}

void gpusig_core_count(GpusigCore *core, GstClockTime began)
{
    const GstClockTime time = gst_util_get_timestamp() - began;
    GST_OBJECT_LOCK(core->element);
    gpusig_timings_add(&core->timings, time);
    GST_OBJECT_UNLOCK(core->element);
}

void gpusig_add_latency(GstObject *element, GstQuery *query, const GstClockTime *latency)
{
    GST_OBJECT_LOCK(element);
    const GstClockTime own = *latency;
    GST_OBJECT_UNLOCK(element);
    gboolean live;
    GstClockTime min, max;
    gst_query_parse_latency(query, &live, &min, &max);
    gst_query_set_latency(query, live, min + own, GST_CLOCK_TIME_IS_VALID(max) ? max + own : max);
}
