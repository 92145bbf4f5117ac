#include "plot/channel.h"

#include <stdio.h>
#include <string.h>

static void clean_within(const char *text, char *clean, size_t size)
{
    char whole[PLOT_TEXT_SIZE];
    plot_text_clean(text, whole);
    size_t length = strlen(whole);
    const bool fits = length < size;
    if (!fits)
        for (length = size - sizeof(PLOT_ELLIPSIS); plot_text_continues(whole[length]);)
            length--;
    stpcpy(mempcpy(clean, whole, length), fits ? "" : PLOT_ELLIPSIS);
}

/* Whether `name` already ends in its unit, as in "Speed (m/s)" and "Speed [m/s]". */
static bool ends_in_unit(const char *name, const char *unit)
{
    const size_t length = strlen(name), tail = strlen(unit) + 2;
    return length >= tail && strchr("([", name[length - tail]) && !strncmp(name + length - tail + 1, unit, tail - 2);
}

void plot_channel_describe(const gsig_source *source, int index, int number, plot_channel *channel)
{
    const gsig_channel_info *info = gsig_source_channel(source, index);
    char name[PLOT_NAME_SIZE], unit[PLOT_UNIT_SIZE];
    clean_within(info->name, name, sizeof(name));
    clean_within(info->unit, unit, sizeof(unit));
    if (!*name)
        snprintf(name, sizeof(name), "Channel %d", number);
    snprintf(channel->caption, sizeof(channel->caption), *unit && !ends_in_unit(name, unit) ? "%s (%s)" : "%s", name,
             unit);
    memcpy(channel->unit, unit, strlen(unit) + 1);
}

void plot_channel_level(const plot_channel *channel, const char *name, bool decibels, const char *power,
                        char text[PLOT_LEVEL_SIZE])
{
    const char *unit = *channel->unit ? channel->unit : "unit";
    const bool compound =
        *power && (strpbrk(unit, "/^*. -0123456789") || strstr(unit, "²") || strstr(unit, "³") || strstr(unit, "·"));
    snprintf(text, PLOT_LEVEL_SIZE, compound ? "%s (%s(%s)%s)" : "%s (%s%s%s)", name, decibels ? "dB re 1 " : "", unit,
             power);
}

gsig_status plot_channel_fonts(const char *title, const plot_channel *channels, int count, plot_fonts **fonts)
{
    char sample[PLOT_TEXT_SIZE];
    char *end = stpcpy(sample, title);
    for (int i = 0; i < count; i++)
        if (strlen(channels[i].caption) < (size_t)(sample + sizeof(sample) - end))
            end = stpcpy(end, channels[i].caption);
    return plot_fonts_open(sample, fonts);
}
