/* A figure's palette and its list of items. */
#include "plot/figure.h"

#include "plot/common.h"

#include <stdlib.h>
#include <string.h>

typedef struct theme {
    uint8_t paper[3], ink[3];
} theme;

static const theme dark_theme = { .paper = { 19, 20, 25 }, .ink = { 240, 241, 245 } };
static const theme light_theme = { .paper = { 255, 255, 255 }, .ink = { 14, 15, 20 } };
static const theme dark_grey_theme = { .paper = { 20, 20, 20 }, .ink = { 241, 241, 241 } };
static const theme light_grey_theme = { .paper = { 255, 255, 255 }, .ink = { 15, 15, 15 } };

static void blend(uint8_t (*rgb)[3], int count, const uint8_t from[3], const uint8_t to[3])
{
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            rgb[i][c] = (uint8_t)(from[c] + (to[c] - from[c]) * i / (count - 1));
}

gsig_status plot_palette_make(const char *colormap, bool light, plot_palette *palette)
{
    uint8_t map[PLOT_LEVELS][3];
    const gsig_status status = gsig_colormap(colormap, PLOT_LEVELS, (uint8_t *)map);
    if (status)
        return status;
    const bool turn = light && map[0][1] < map[PLOT_LEVELS - 1][1];
    for (int i = 0; i < PLOT_LEVELS; i++)
        memcpy(palette->rgb[i], map[turn ? PLOT_LEVELS - 1 - i : i], 3);

    /* Missing values must not look like a level, so they are grey unless the map is. */
    const uint8_t *middle = map[PLOT_LEVELS / 2];
    const bool grey = middle[0] == middle[1] && middle[1] == middle[2];
    memcpy(palette->rgb[PLOT_MISSING], grey ? (uint8_t[]){ 88, 128, 168 } : (uint8_t[]){ 128, 128, 128 }, 3);

    const theme *t = grey ? (light ? &light_grey_theme : &dark_grey_theme) : (light ? &light_theme : &dark_theme);
    blend(palette->rgb + PLOT_PAPER, PLOT_INK - PLOT_PAPER + 1, t->paper, t->ink);
    return GSIG_OK;
}

void plot_palette_make_inks(bool light, plot_palette *palette)
{
    static const uint8_t on_dark[PLOT_INKS][3] = { { 255, 176, 92 }, { 240, 104, 140 }, { 150, 140, 255 } };
    static const uint8_t on_light[PLOT_INKS][3] = { { 214, 96, 14 }, { 186, 36, 104 }, { 78, 62, 186 } };
    const theme *t = light ? &light_theme : &dark_theme;
    *palette = (plot_palette){ 0 };
    for (size_t i = 0; i < PLOT_INKS; i++)
        blend(palette->rgb + i * PLOT_SHADES, PLOT_SHADES, t->paper, (light ? on_light : on_dark)[i]);
    blend(palette->rgb + PLOT_PAPER, PLOT_INK - PLOT_PAPER + 1, t->paper, t->ink);
}

static bool make_room(plot_figure *figure)
{
    if (figure->count < figure->capacity)
        return true;
    const int capacity = 2 * figure->capacity + 256;
    plot_item *items = realloc(figure->items, (size_t)capacity * sizeof(*items));
    if (!items)
        return false;
    figure->items = items;
    figure->capacity = capacity;
    return true;
}

void plot_add(plot_figure *figure, plot_item item)
{
    char *copy = item.text ? strdup(item.text) : NULL;
    if ((item.text && !copy) || !make_room(figure)) {
        free(copy);
        figure->status = plot_fail_memory();
        return;
    }
    item.text = copy;
    figure->items[figure->count++] = item;
}

void plot_figure_free(plot_figure *figure)
{
    for (int i = 0; i < figure->count; i++)
        free((char *)figure->items[i].text);
    free(figure->items);
}

gsig_status plot_figure_finish(plot_figure *figure, bool svg, gsig_output *output)
{
    const gsig_status status =
        figure->status ? figure->status : (svg ? plot_write_svg : plot_write_png)(figure, output);
    plot_figure_free(figure);
    plot_fonts_close(figure->fonts);
    plot_fonts_release_caches();
    return status;
}
