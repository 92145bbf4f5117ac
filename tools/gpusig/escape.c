#include "escape.h"

#include "util/utf8.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* The code point of a valid UTF-8 character of `length` bytes. */
static unsigned code_point(const char *text, size_t length)
{
    unsigned code = (unsigned char)*text & (length == 1 ? 0x7FU : 0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (text[i] & 0x3F);
    return code;
}

/* C0 and C1 controls, Unicode's line separators, and the marks that reorder the text after them. */
static bool is_control(unsigned code)
{
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void print_escaped(FILE *to, const char *text, const char *end)
{
    for (size_t length; text < end; text += length ? length : 1) {
        length = utf8_length(text, (size_t)(end - text));
        if (length && !is_control(code_point(text, length)))
            fwrite(text, 1, length, to);
        else if (length > 1)
            fprintf(to, "\\u%04x", code_point(text, length));
        else if (*text == '\n' || *text == '\r' || *text == '\t')
            fprintf(to, "\\%c", *text == '\n' ? 'n' : *text == '\r' ? 'r' : 't');
        else
            fprintf(to, "\\x%02x", (unsigned char)*text);
    }
}

void cli_printf(FILE *to, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (isatty(fileno(to))) {
        char text[4 * PATH_MAX];
        const size_t size = (size_t)vsnprintf(text, sizeof(text), format, args);
        const bool ends_line = *format && format[strlen(format) - 1] == '\n';
        print_escaped(to, text, text + strnlen(text, size - ends_line));
        if (ends_line)
            fputc('\n', to);
    } else {
        vfprintf(to, format, args);
    }
    va_end(args);
}

static void print_json(FILE *to, const char *before, const char *text, bool keep_bytes)
{
    fprintf(to, "%s\"", before);
    for (const char *c = text, *end = text + strlen(text); c < end;) {
        const size_t length = utf8_length(c, (size_t)(end - c));
        const unsigned code = length ? code_point(c, length) : keep_bytes ? 0xDC00U + (unsigned char)*c : 0xFFFD;
        if (!length || is_control(code))
            fprintf(to, "\\u%04x", code);
        else
            fprintf(to, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", (int)length, c);
        c += length ? length : 1;
    }
    fputc('"', to);
}

void cli_print_json(FILE *to, const char *before, const char *text)
{
    print_json(to, before, text, false);
}

void cli_print_json_path(FILE *to, const char *before, const char *path)
{
    print_json(to, before, path, true);
}
