/* Fontconfig finds the fonts and Cairo draws their glyphs. */
#include "plot/text.h"

#include "plot/common.h"

#include <cairo-ft.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"

struct plot_fonts {
    cairo_scaled_font_t *styles[PLOT_STYLES];
    bool installed;
    char sample[PLOT_TEXT_SIZE];
    pthread_t loader;
    bool loading;
};

int plot_style_size(plot_style style)
{
    static const int sizes[] = { [PLOT_LABEL] = 12, [PLOT_NOTE] = 11, [PLOT_CAPTION] = 13, [PLOT_TITLE] = 17 };
    return sizes[style];
}

/* Reads one character and returns its length in bytes. An invalid byte reads as the character 0. */
static int decode(const char *text, FcChar32 *code)
{
    static const FcChar32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const int length = FcUtf8ToUcs4((const FcChar8 *)text, code, (int)strnlen(text, 4));
    if (length > 0 && *code >= smallest[length])
        return length;
    *code = 0;
    return 1;
}

/* Cairo refuses surrogates and non-characters, and XML most controls. */
static bool is_printable(FcChar32 code)
{
    return code >= 0x20 && !(code >= 0x7F && code < 0xA0) && !(code >= 0xD800 && code < 0xE000) &&
           !(code >= 0xFDD0 && code < 0xFDF0) && (code & 0xFFFE) != 0xFFFE && code < 0x110000;
}

void plot_text_clean(const char *text, char clean[PLOT_TEXT_SIZE])
{
    char *end = clean;
    while (*text && end + 4 + sizeof(PLOT_ELLIPSIS) <= clean + PLOT_TEXT_SIZE) {
        FcChar32 code;
        const int length = decode(text, &code);
        end = is_printable(code) ? mempcpy(end, text, (size_t)length) : stpcpy(end, REPLACEMENT);
        text += length;
    }
    stpcpy(end, *text ? PLOT_ELLIPSIS : "");
}

/* The installed font that best covers `text`, or NULL. */
static cairo_font_face_t *find_face(const char *text)
{
    FcCharSet *needed = FcCharSetCreate();
    if (!needed)
        return NULL;
    for (FcChar32 code; *text; FcCharSetAddChar(needed, code))
        text += decode(text, &code);
    FcPattern *wanted = FcPatternBuild(NULL, FC_FAMILY, FcTypeString, PLOT_FONT_FAMILY, FC_FAMILY, FcTypeString,
                                       "sans-serif", FC_CHARSET, FcTypeCharSet, needed, NULL);
    FcCharSetDestroy(needed);
    if (!wanted)
        return NULL;

    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(NULL, wanted, &result);
    FcPatternDestroy(wanted);
    if (!found)
        return NULL;
    cairo_font_face_t *face = cairo_ft_font_face_create_for_pattern(found);
    FcPatternDestroy(found);
    return face;
}

static cairo_scaled_font_t *scale_face(cairo_font_face_t *face, plot_style style)
{
    cairo_matrix_t size, identity;
    cairo_matrix_init_scale(&size, plot_style_size(style), plot_style_size(style));
    cairo_matrix_init_identity(&identity);

    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_scaled_font_t *font = cairo_scaled_font_create(face, &size, &identity, options);
    cairo_font_options_destroy(options);
    return font;
}

static void *load(void *user)
{
    plot_fonts *fonts = user;
    cairo_font_face_t *face = find_face("0" PLOT_MINUS);
    cairo_font_face_t *title_face = face ? find_face(fonts->sample) : NULL;
    fonts->installed = face != NULL;
    if (!face)
        face = cairo_toy_font_face_create("@cairo:", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    for (plot_style style = 0; style < PLOT_STYLES; style++)
        fonts->styles[style] = scale_face(style >= PLOT_CAPTION && title_face ? title_face : face, style);
    cairo_font_face_destroy(title_face);
    cairo_font_face_destroy(face);
    return NULL;
}

static void await(plot_fonts *fonts)
{
    if (fonts->loading)
        pthread_join(fonts->loader, NULL);
    fonts->loading = false;
}

gsig_status plot_fonts_open(const char *sample, plot_fonts **fonts)
{
    plot_fonts *f = *fonts = calloc(1, sizeof(*f));
    if (!f)
        return plot_fail_memory();
    snprintf(f->sample, sizeof(f->sample), "%s", sample);
    f->loading = !pthread_create(&f->loader, NULL, load, f);
    if (!f->loading)
        load(f);
    return GSIG_OK;
}

void plot_fonts_close(plot_fonts *fonts)
{
    if (!fonts)
        return;
    await(fonts);
    for (int i = 0; i < PLOT_STYLES; i++)
        cairo_scaled_font_destroy(fonts->styles[i]);
    free(fonts);
}

bool plot_fonts_installed(plot_fonts *fonts)
{
    await(fonts);
    return fonts->installed;
}

void plot_fonts_release_caches(void)
{
    cairo_debug_reset_static_data();
    FcFini();
}

/* Returns `text`, or an ASCII version of it if no font is installed. */
static const char *drawable(plot_fonts *fonts, const char *text, char ascii[PLOT_TEXT_SIZE])
{
    static const char signs[] = { '-', 'u', '2', 'x', '~', '?' };
    static const FcChar32 codes[] = { U'−', U'µ', U'²', U'×', U'…' };
    if (plot_fonts_installed(fonts))
        return text;

    int used = 0;
    while (*text && used < PLOT_TEXT_SIZE - 1) {
        FcChar32 code;
        text += decode(text, &code);
        int i = 0;
        while (i < COUNT(codes) && codes[i] != code)
            i++;
        ascii[used++] = (char)(code < 0x80 ? (int)code : signs[i]);
    }
    ascii[used] = 0;
    return ascii;
}

int plot_text_width(plot_fonts *fonts, plot_style style, const char *text)
{
    char ascii[PLOT_TEXT_SIZE];
    text = drawable(fonts, text, ascii);
    cairo_text_extents_t extents;
    cairo_scaled_font_text_extents(fonts->styles[style], text, &extents);
    return (int)ceil(extents.x_advance);
}

void plot_text_elide(plot_fonts *fonts, plot_style style, char text[PLOT_TEXT_SIZE], int width)
{
    char whole[PLOT_TEXT_SIZE];
    const int length = snprintf(whole, sizeof(whole), "%s", text);
    for (int kept = length - (int)sizeof(PLOT_ELLIPSIS); kept > 0 && plot_text_width(fonts, style, text) > width;
         kept--) {
        int head = kept * 2 / 3, tail = length - (kept - head);
        while (plot_text_continues(whole[head]))
            head--;
        while (plot_text_continues(whole[tail]))
            tail++;
        stpcpy(stpcpy(mempcpy(text, whole, (size_t)head), PLOT_ELLIPSIS), whole + tail);
    }
}

gsig_status plot_text_render(plot_fonts *fonts, plot_style style, const char *text, plot_mask *mask)
{
    /* An em on every side leaves room for accents and overhangs. */
    const int em = plot_style_size(style);
    const int width = cairo_format_stride_for_width(CAIRO_FORMAT_A8, plot_text_width(fonts, style, text) + 2 * em);
    *mask = (plot_mask){ .width = width, .height = 3 * em, .x = em, .y = 2 * em };
    mask->coverage = calloc((size_t)mask->width, (size_t)mask->height);
    if (!mask->coverage)
        return plot_fail_memory();

    char ascii[PLOT_TEXT_SIZE];
    cairo_surface_t *surface =
        cairo_image_surface_create_for_data(mask->coverage, CAIRO_FORMAT_A8, width, mask->height, width);
    cairo_t *cairo = cairo_create(surface);
    cairo_set_scaled_font(cairo, fonts->styles[style]);
    cairo_move_to(cairo, mask->x, mask->y);
    cairo_show_text(cairo, drawable(fonts, text, ascii));
    const cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return status ? gsig_fail(GSIG_ERROR_IO, "cannot draw text: %s", cairo_status_to_string(status)) : GSIG_OK;
}
