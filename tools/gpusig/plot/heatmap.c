/* The layout of a heat map. The panels keep their exact size, and the page grows around them. */
#include "plot/heatmap.h"

#include "plot/common.h"

#include <math.h>
#include <stdlib.h>

/* In pixels. */
#define CAPTION_HEIGHT  26 /* above each panel */
#define CAPTION_RISE    8
#define CAPTION_GAP     16
#define BAR_WIDTH       14
#define BAR_GAP         18
#define MIN_BODY_WIDTH  180 /* so that the titles of the axes fit beside the smallest panels */
#define MIN_BODY_HEIGHT 160
#define MAX_BAR_HEIGHT  800
#define FOOTER_GAP      8

typedef struct heatmap_ticks {
    plot_ticks x, y;
    plot_ticks *levels; /* for each bar */
    int bars;
} heatmap_ticks;

static int stack_height(const plot_heatmap *map)
{
    return map->panels * (map->y.length + CAPTION_HEIGHT) - CAPTION_HEIGHT;
}

static void draw_panels(plot_figure *figure, const plot_heatmap *map, const heatmap_ticks *ticks, plot_box body)
{
    plot_box box = { body.x, body.y, map->x.length, map->y.length };
    for (int i = 0; i < map->panels; i++) {
        box.y = body.y + i * (box.height + CAPTION_HEIGHT);
        plot_add(figure, (plot_item){ .box = box, .pixels = map->pixels + (size_t)i * box.width * box.height });
        plot_frame(figure, box);
        plot_marks(figure, box, PLOT_BOTTOM, &ticks->x);
        plot_marks(figure, box, PLOT_LEFT, &ticks->y);
        plot_labels(figure, box, PLOT_LEFT, &ticks->y);
    }
    plot_labels(figure, box, PLOT_BOTTOM, &ticks->x);
    box.width = body.width;
    plot_axis_title(figure, box, PLOT_BOTTOM, &ticks->x);
    plot_axis_title(figure, body, PLOT_LEFT, &ticks->y);
}

static void draw_bar(plot_figure *figure, const plot_ticks *ticks, plot_box bar)
{
    for (int level = 0, drawn = 0; level < PLOT_LEVELS; level++) {
        const int top = ((level + 1) * bar.height + PLOT_LEVELS / 2) / PLOT_LEVELS;
        const plot_box band = { bar.x, bar.y + bar.height - top, bar.width, top - drawn };
        if (band.height)
            plot_add(figure, (plot_item){ .box = band, .colour = (uint8_t)level });
        drawn = top;
    }
    plot_frame(figure, bar);
    plot_marks(figure, bar, PLOT_RIGHT, ticks);
    plot_labels(figure, bar, PLOT_RIGHT, ticks);
}

static int bars_depth(const heatmap_ticks *ticks)
{
    int depth = 0;
    for (int i = 0; i < ticks->bars; i++)
        depth = MAX(depth, plot_axis_depth(&ticks->levels[i]));
    return depth;
}

/* A panel may be too short for a title beside its colour bar, so the title goes above, on the caption's line. */
static void draw_captions_and_bars(plot_figure *figure, const plot_heatmap *map, const heatmap_ticks *ticks, int left,
                                   plot_box bar)
{
    if (!map->own_bars) {
        draw_bar(figure, ticks->levels, bar);
        plot_axis_title(figure, bar, PLOT_RIGHT, ticks->levels);
    }
    const int right = bar.x + bar.width;
    for (int i = 0; i < map->panels; i++, bar.y += map->y.length + CAPTION_HEIGHT) {
        plot_item item = { .box = { .x = right, .y = bar.y - CAPTION_RISE },
                           .text = map->layers[i].level.name,
                           .style = PLOT_LABEL,
                           .colour = PLOT_PLAIN,
                           .anchor = PLOT_END };
        int room = bar.x - BAR_GAP - left;
        if (map->own_bars) {
            draw_bar(figure, &ticks->levels[i], bar);
            room = right - left - plot_caption(figure, item, (right - left) / 2) - CAPTION_GAP;
        }
        item.box.x = left;
        item.text = map->layers[i].caption;
        item.style = map->own_bars ? PLOT_CAPTION : PLOT_NOTE;
        item.colour = map->own_bars ? PLOT_INK : PLOT_FAINT;
        item.anchor = PLOT_START;
        plot_caption(figure, item, room);
    }
}

static void draw_page(plot_figure *figure, const plot_heatmap *map, const heatmap_ticks *ticks, int bar_height)
{
    /* Under a stack that is shorter than the body, the labels of time lie between the other axes' parts. */
    const int overhang = ticks->x.widest / 2 + 4;
    const bool short_stack = stack_height(map) < MIN_BODY_HEIGHT;
    plot_ticks y_room = ticks->y;
    y_room.widest = MAX(y_room.widest, overhang - 10);
    const heatmap_ticks placed = { ticks->x, y_room, ticks->levels, ticks->bars };

    plot_box body = { .x = PLOT_MARGIN + plot_axis_depth(&placed.y),
                      .width = MAX(map->x.length, MIN_BODY_WIDTH),
                      .height = MAX(stack_height(map), MIN_BODY_HEIGHT) };
    const int bar_x = body.x + body.width + (short_stack ? MAX(BAR_GAP, overhang) : BAR_GAP);
    figure->width = bar_x + BAR_WIDTH + bars_depth(ticks) + PLOT_MARGIN;
    body.y = plot_title(figure, body.x, PLOT_MARGIN, map->title) + CAPTION_HEIGHT - (map->own_bars ? 0 : 4);

    draw_panels(figure, map, &placed, body);
    draw_captions_and_bars(figure, map, ticks, body.x, (plot_box){ bar_x, body.y, BAR_WIDTH, bar_height });
    const int bottom = body.y + MAX(stack_height(map) + plot_axis_depth(&ticks->x), body.height + FOOTER_GAP);
    figure->height = plot_footer(figure, body.x, bottom + FOOTER_GAP, map->notes, map->n_notes) + PLOT_MARGIN;
}

void plot_heatmap_draw(plot_figure *figure, const plot_heatmap *map)
{
    const int bar_height =
        map->own_bars ? map->y.length : (int)fmin(MAX(stack_height(map), MIN_BODY_HEIGHT), MAX_BAR_HEIGHT);
    heatmap_ticks ticks = { .bars = map->own_bars ? map->panels : 1 };
    ticks.levels = calloc((size_t)ticks.bars, sizeof(*ticks.levels));
    figure->status = ticks.levels ? plot_ticks_make(&map->x, figure->fonts, &ticks.x) : plot_fail_memory();
    if (!figure->status)
        figure->status = plot_ticks_make(&map->y, figure->fonts, &ticks.y);
    for (int i = 0; !figure->status && i < ticks.bars; i++) {
        plot_axis level = map->layers[i].level;
        level.length = bar_height;
        figure->status = plot_ticks_make(&level, figure->fonts, &ticks.levels[i]);
    }
    if (!figure->status)
        draw_page(figure, map, &ticks, bar_height);
    free(ticks.x.ticks);
    free(ticks.y.ticks);
    for (int i = 0; ticks.levels && i < ticks.bars; i++)
        free(ticks.levels[i].ticks);
    free(ticks.levels);
}

void plot_heatmap_draw_raw(plot_figure *figure, const plot_heatmap *map)
{
    figure->width = map->x.length;
    figure->height = map->panels * map->y.length;
    plot_add(figure, (plot_item){ .box = { 0, 0, figure->width, figure->height }, .pixels = map->pixels });
}
