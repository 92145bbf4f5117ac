/* The GTypes of the plugin's elements. */
#ifndef GPUSIG_GST_ELEMENTS_H
#define GPUSIG_GST_ELEMENTS_H

#include <gst/gst.h>

#define GPUSIG_AUTHORS "The gpusig authors"

GST_DEBUG_CATEGORY_EXTERN(gpusig_debug);
#define GST_CAT_DEFAULT gpusig_debug

GType gpusig_audio_get_type(void);
GType gpusig_spectrogram_get_type(void);
GType gpusig_src_get_type(void);
GType gpusig_video_get_type(void);

#endif
