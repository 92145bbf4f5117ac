/* Strings in JSON. */
#include "cli.h"

/* Bytes in the character that starts `text`, or 0 if it is not UTF-8. */
static int utf8_length(const unsigned char *text)
{
    static const int least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    if (*text < 0xC0 || *text >= 0xF8)
        return *text < 0x80;
    const int length = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    int code = *text & 0x7F >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

void cli_print_json(FILE *to, const char *before, const char *text)
{
    fprintf(to, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        const int length = utf8_length(c);
        if (!length || *c < ' ')
            fprintf(to, "\\u%04x", length ? *c : 0xFFFD);
        else
            fprintf(to, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", length, (const char *)c);
        c += length ? length : 1;
    }
    fputc('"', to);
}
