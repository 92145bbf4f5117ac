/* Strings in JSON. */
#include "cli.h"
#include "util/utf8.h"

void cli_print_json(FILE *to, const char *before, const char *text)
{
    fprintf(to, "%s\"", before);
    for (const char *c = text, *end = text + strlen(text); c < end;) {
        const int length = (int)utf8_length(c, (size_t)(end - c));
        if (!length || (unsigned char)*c < ' ')
            fprintf(to, "\\u%04x", length ? *c : 0xFFFD);
        else
            fprintf(to, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", length, c);
        c += length ? length : 1;
    }
    fputc('"', to);
}
