#include "escape.h"

#include "util/utf8.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static void print_escaped(FILE *to, const char *text, const char *end)
{
    for (size_t length; text < end; text += length ? length : 1) {
        uint32_t code;
        length = utf8_decode(text, (size_t)(end - text), &code);
        if (length && !is_control_code(code))
            fwrite(text, 1, length, to);
        else if (length > 1)
            fprintf(to, "\\u%04x", code);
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
