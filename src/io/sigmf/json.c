#include "io/sigmf/json.h"

#include "core/params/text.h"

#define MARK   "\"\xef\xb7\x90" /* a quote, and U+FDD0, which Unicode sets aside for a program's own use */
#define DIGITS "0123456789"

/* The length of the number that `text` starts with, or 0. `foreign` tells whether Jansson would refuse it. */
static size_t measure_number(const char *text, bool *foreign)
{
    const size_t sign = *text == '-', whole = sign + strspn(text + sign, DIGITS);
    *foreign = whole == sign;
    if (*foreign)
        return !strncmp(text + sign, "NaN", 3) ? sign + 3 : !strncmp(text + sign, "Infinity", 8) ? sign + 8 : 0;
    const size_t length = whole + strspn(text + whole, DIGITS ".eE+-");
    errno = 0;
    if (length == whole)
        *foreign = strtoll(text, NULL, 10) && errno == ERANGE;
    else
        *foreign = !text_to_real(text, &(double){ 0 });
    return length;
}

/* The length of the string that `text` starts with, with its quotes. */
static size_t measure_string(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += 1 + (text[length] == '\\' && text[length + 1]);
    return length + (text[length] == '"');
}

/* Returns the size of the marked copy. With no `to`, only measures it. */
static size_t mark_numbers(char *to, const char *text, size_t size)
{
    size_t used = 0;
    for (size_t at = 0, length; at < size; at += length) {
        bool foreign = false;
        length = text[at] == '"' ? measure_string(text + at) : measure_number(text + at, &foreign);
        foreign &= length > 0;
        length = MAX(length, 1);
        if (to && foreign)
            *(char *)mempcpy(mempcpy(to + used, MARK, strlen(MARK)), text + at, length) = '"';
        else if (to)
            memcpy(to + used, text + at, length);
        used += length + (foreign ? strlen(MARK) + 1 : 0);
    }
    return used;
}

static void unmark_numbers(char *text)
{
    char *to = text;
    for (size_t length; *text; text += length) {
        length = *text == '"' ? measure_string(text) : 1;
        bool foreign = false;
        const size_t number = strncmp(text, MARK, strlen(MARK)) ? 0 : measure_number(text + strlen(MARK), &foreign);
        const bool marked = foreign && number && length == strlen(MARK) + number + 1;
        memmove(to, marked ? text + strlen(MARK) : text, marked ? number : length);
        to += marked ? number : length;
    }
    *to = 0;
}

gsig_status sigmf_json_parse(const char *name, const char *text, size_t size, json_t **json)
{
    const size_t order_mark = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    char *marked = malloc(mark_numbers(NULL, text + order_mark, size - order_mark) + 1);
    if (!marked)
        return fail_memory();
    json_error_t error;
    *json = json_loadb(marked, mark_numbers(marked, text + order_mark, size - order_mark), JSON_ALLOW_NUL, &error);
    free(marked);
    return *json ? GSIG_OK
                 : FAIL(GSIG_ERROR_DATA, "%s: line %d of the SigMF metadata: %s", name, error.line, error.text);
}

/* Prints with 15 digits if that changes no number, so that 0.1 stays 0.1. */
char *sigmf_json_print(const json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(4) | JSON_REAL_PRECISION(15));
    json_t *back = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    if (!json_equal(json, back)) {
        free(text);
        text = json_dumps(json, JSON_INDENT(4));
    }
    json_decref(back);
    if (text)
        unmark_numbers(text);
    return text;
}
