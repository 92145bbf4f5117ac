/* Text for plots: cleaning it, measuring it and turning it into pixels. */
#ifndef PLOT_TEXT_H
#define PLOT_TEXT_H

#include <gpusig/status.h>

#define PLOT_TEXT_SIZE   1024 /* bytes in the longest text, with its terminator */
#define PLOT_FONT_FAMILY "DejaVu Sans"
#define PLOT_MINUS       "−"
#define PLOT_ELLIPSIS    "…"

typedef enum plot_style { PLOT_LABEL, PLOT_NOTE, PLOT_CAPTION, PLOT_TITLE, PLOT_STYLES } plot_style;

/* The size of a style's em, in pixels. */
int plot_style_size(plot_style style);

/* Copies any bytes as printable UTF-8: invalid bytes and control characters become U+FFFD. The other functions take
 * only cleaned text. */
void plot_text_clean(const char *text, char clean[PLOT_TEXT_SIZE]);

/* Whether a byte is a UTF-8 continuation byte. */
static inline bool plot_text_continues(char byte)
{
    return (byte & 0xC0) == 0x80;
}

typedef struct plot_fonts plot_fonts;

/* Starts loading fonts on another thread; their first use waits for it. Titles and captions take the font that has
 * most of the characters of `sample`. */
gsig_status plot_fonts_open(const char *sample, plot_fonts **fonts);
void plot_fonts_close(plot_fonts *fonts);

/* Whether the system has any font. Without one, text is drawn in Cairo's built-in strokes, which are ASCII only. */
bool plot_fonts_installed(plot_fonts *fonts);

/* Frees the caches of Cairo and Fontconfig, once all fonts are closed. */
void plot_fonts_release_caches(void);

int plot_text_width(plot_fonts *fonts, plot_style style, const char *text);

/* Replaces as much of the middle of `text` with an ellipsis as it takes to fit `width` pixels. */
void plot_text_elide(plot_fonts *fonts, plot_style style, char text[PLOT_TEXT_SIZE], int width);

/* Coverage from 0 to 255, in rows from the top. The baseline starts at (x, y). */
typedef struct plot_mask {
    uint8_t *coverage; /* the caller frees it */
    int width, height, x, y;
} plot_mask;

gsig_status plot_text_render(plot_fonts *fonts, plot_style style, const char *text, plot_mask *mask);

#endif
