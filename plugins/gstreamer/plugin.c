/* The plugin. Loading it only registers types: it starts neither CUDA nor FFmpeg. */
#include "elements.h"

GST_DEBUG_CATEGORY(gpusig_debug);

static gboolean plugin_init(GstPlugin *plugin)
{
    GST_DEBUG_CATEGORY_INIT(gpusig_debug, "gpusig", 0, "GPU signal processing");
    return gst_element_register(plugin, "gpusigaudio", GST_RANK_NONE, gpusig_audio_get_type()) &&
           gst_element_register(plugin, "gpusigspectrogram", GST_RANK_NONE, gpusig_spectrogram_get_type()) &&
           gst_element_register(plugin, "gpusigsrc", GST_RANK_NONE, gpusig_src_get_type()) &&
           gst_element_register(plugin, "gpusigvideo", GST_RANK_NONE, gpusig_video_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, gpusig, "Filters, spectrograms and video on the GPU",
                  plugin_init, VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
