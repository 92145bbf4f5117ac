/* The properties of gpusigspectrogram, which are the command's flags. */
#ifndef GPUSIG_GST_SPECTROGRAM_SETTINGS_H
#define GPUSIG_GST_SPECTROGRAM_SETTINGS_H

#include "core.h"

typedef struct GpusigSettings {
    gint channel, nfft, hop; /* 0 is all, or automatic */
    gint detrend, scale, freq_scale, pool;
    gboolean linear;
    gdouble duration, pixels_per_second, range, top;
    gchar *window, *freq, *colormap;
} GpusigSettings;

/* Installs the properties, with ids from GPUSIG_PROP_OWN. */
void gpusig_settings_install(GObjectClass *klass);
void gpusig_settings_set(GpusigSettings *settings, guint id, const GValue *value);
void gpusig_settings_get(const GpusigSettings *settings, guint id, GValue *value);

/* `to` must already hold settings, or be zeroed. */
void gpusig_settings_copy(GpusigSettings *to, const GpusigSettings *from);
void gpusig_settings_clear(GpusigSettings *settings);

/* Fills `params` for a live sonogram with panels of this size. They borrow strings from the settings. */
gsig_status gpusig_settings_params(const GpusigSettings *s, gint width, gint height, gsig_sonogram_params *params);

#endif
