/* The captions of a recording's channels, and the labels of their levels. */
#ifndef PLOT_CHANNEL_H
#define PLOT_CHANNEL_H

#include "plot/text.h"

#include <gpusig/source.h>

/* In bytes. Longer text is cut, and ends in an ellipsis. */
#define PLOT_NAME_SIZE  192
#define PLOT_UNIT_SIZE  48
#define PLOT_LEVEL_SIZE (PLOT_UNIT_SIZE + 64)

/* Both strings have been through plot_text_clean(). */
typedef struct plot_channel {
    char caption[PLOT_NAME_SIZE + PLOT_UNIT_SIZE + 4]; /* "Gyroscope X (deg/s)", or "Channel 3" */
    char unit[PLOT_UNIT_SIZE];                         /* or empty */
} plot_channel;

/* Describes the source's channel `index`. If it has no name, its caption uses `number`. */
void plot_channel_describe(const gsig_source *source, int index, int number, plot_channel *channel);

/* Writes a level's label, such as "Density (dB re 1 (m/s)²/Hz)". `power` follows the unit: "", "²" or "²/Hz". */
void plot_channel_level(const plot_channel *channel, const char *name, bool decibels, const char *power,
                        char text[PLOT_LEVEL_SIZE]);

/* plot_fonts_open() for a clean title and these captions. */
gsig_status plot_channel_fonts(const char *title, const plot_channel *channels, int count, plot_fonts **fonts);

#endif
