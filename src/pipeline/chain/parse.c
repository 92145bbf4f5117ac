#include "pipeline/chain/parse.h"
#include "pipeline/chain/registry.h"

#include <gpusig/plugin.h>

#include <stdlib.h>
#include <string.h>

#define SPACE   " \t\r\n"
#define CONTEXT 100 /* bytes of a long chain that a message shows on each side of the error */

typedef struct parser {
    gsig_parsed_chain *chain;
    const char *at;  /* in the chain's text */
    char *next_word; /* where the next name or value is copied to, unquoted */
} parser;

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

gsig_status chain_blame(const gsig_parsed_chain *chain, gsig_status status, int64_t offset)
{
    if (offset < 0)
        return status;
    const char *place = chain->text + offset, *from = offset > CONTEXT ? place - CONTEXT : chain->text;
    while (from < place && continues_character(*from))
        from++;
    char line[2 * CONTEXT + 1];
    int column = 0;
    snprintf(line, sizeof(line), "%s", from);
    for (char *c = line; *c; c++) {
        if (strchr(SPACE, *c))
            *c = ' ';
        column += c - line < place - from && !continues_character(*c);
    }
    return FAIL(status, "%s\n  %s\n  %*s^", gsig_last_error(), line, column, "");
}

#define MISTAKE(p, place, ...)                                                                                         \
    chain_blame((p)->chain, FAIL(GSIG_ERROR_INVALID, __VA_ARGS__), (place) - (p)->chain->text)

/* Two quotes in a row stand for one. */
static gsig_status read_quoted(parser *p)
{
    const char *opening = p->at++;
    for (; *p->at != '\'' || *++p->at == '\''; p->at++) {
        if (!*p->at)
            return MISTAKE(p, opening, "the quote is not closed");
        *p->next_word++ = *p->at;
    }
    p->at += strspn(p->at, SPACE);
    return *p->at && !strchr(":,", *p->at) ? MISTAKE(p, p->at, "a ':' or ',' must follow a quoted value") : GSIG_OK;
}

/* Reads a word up to a character of `ends`, and trims the space around the word. */
static gsig_status read_word(parser *p, const char *ends, const char **word)
{
    *word = p->next_word;
    p->at += strspn(p->at, SPACE);
    if (*p->at == '\'') {
        TRY(read_quoted(p));
    } else {
        while (!strchr(ends, *p->at))
            *p->next_word++ = *p->at++;
        while (p->next_word > *word && strchr(SPACE, p->next_word[-1]))
            p->next_word--;
    }
    *p->next_word++ = 0;
    return GSIG_OK;
}

/* Finds the option that the next value is for: by its key if it has one, else by its position. */
static gsig_status read_key(parser *p, const op_class *class, int *position, const option **opt)
{
    const char *place = p->at, *key;
    const size_t length = strspn(place, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length && place[length + strspn(place + length, SPACE)] == '=') {
        TRY(read_word(p, "=", &key));
        p->at++;
        *position = -1;
        *opt = registry_find_option(class, key);
        return *opt ? GSIG_OK : MISTAKE(p, place, "%s: %s", class->info.name, gsig_last_error());
    }
    if (*position < 0)
        return MISTAKE(p, place, "%s: a value that follows key=value needs a key too", class->info.name);
    if (*position == class->n_options)
        return MISTAKE(p, place, "%s takes %s", class->info.name, *position ? "no more values" : "no values");
    *opt = &class->options[(*position)++];
    return GSIG_OK;
}

static gsig_status read_options(parser *p, const op_class *class, void *params)
{
    uint64_t seen = 0;
    for (int position = 0; *p->at && *p->at != ',';) {
        p->at += 1 + strspn(p->at + 1, SPACE);
        const char *key_place = p->at, *value;
        const option *opt = class->options;
        TRY(read_key(p, class, &position, &opt));
        const char *place = p->at;
        TRY(read_word(p, ":,", &value));
        if (seen >> (opt - class->options) & 1)
            return MISTAKE(p, key_place, "%s: %s is given twice", class->info.name, opt->info.name);
        seen |= (uint64_t)1 << (opt - class->options);
        if (!*value)
            return MISTAKE(p, place, "%s: %s has no value", class->info.name, opt->info.name);
        if (option_parse(opt, value, params))
            return MISTAKE(p, place, "%s: %s", class->info.name, gsig_last_error());
    }
    return GSIG_OK;
}

static gsig_status read_stage(parser *p)
{
    const char *place = p->at + strspn(p->at, SPACE), *name;
    if (p->chain->count == CHAIN_MAX_STAGES)
        return MISTAKE(p, place, "a chain has at most %d stages", CHAIN_MAX_STAGES);
    TRY(read_word(p, "=:,", &name));
    if (!*name)
        return MISTAKE(p, place, "an operator's name is missing");

    const int64_t offset = place - p->chain->text;
    const op_class *class = registry_find(name);
    if (!class)
        return chain_blame(p->chain, GSIG_ERROR_INVALID, offset);
    void *params;
    gsig_status status = registry_copy_params(class, class->defaults, &params);
    status = status ? status : read_options(p, class, params);
    if (!status && (status = chain_add(p->chain, class, params, offset)) == GSIG_ERROR_INVALID)
        chain_blame(p->chain, status, p->at - p->chain->text); /* where the missing value belongs */
    free(params);
    return status;
}

static gsig_status read_stages(parser p)
{
    do
        TRY(read_stage(&p));
    while (*p.at++);
    return GSIG_OK;
}

gsig_status gsig_chain_parse(const char *text, gsig_parsed_chain **chain)
{
    *chain = NULL;
    if (!text)
        return FAIL(GSIG_ERROR_INVALID, "the chain is NULL");
    if (gsig_plugin_load(NULL)) /* a plugin's failure points at no stage */
        return FAIL(GSIG_ERROR_INVALID, "%s", gsig_last_error());
    TRY(gsig_parsed_chain_create_empty(chain));
    char *words = malloc(strlen(text) + 1); /* each word's NUL replaces its separator */
    const gsig_status status = words && ((*chain)->text = strdup(text))
                                   ? read_stages((parser){ *chain, (*chain)->text, words })
                                   : fail_memory();
    free(words);
    if (status) {
        gsig_parsed_chain_destroy(*chain);
        *chain = NULL;
    }
    return status;
}

gsig_status chain_parse_unless_given(const char *text, const gsig_parsed_chain **parsed, gsig_parsed_chain **own)
{
    *own = NULL;
    if (*parsed)
        return text ? FAIL(GSIG_ERROR_INVALID, "the chain is given both as text and as parsed_chain") : GSIG_OK;
    TRY(gsig_chain_parse(text, own));
    *parsed = *own;
    return GSIG_OK;
}

gsig_status gsig_chain_check(const char *text)
{
    gsig_parsed_chain *chain;
    const gsig_status status = gsig_chain_parse(text, &chain);
    gsig_parsed_chain_destroy(chain);
    return status;
}

static void print_value(FILE *to, const char *value)
{
    if (!strpbrk(value, ":,='" SPACE)) {
        fputs(value, to);
        return;
    }
    fputc('\'', to);
    for (; *value; value++)
        fprintf(to, *value == '\'' ? "%c'" : "%c", *value);
    fputc('\'', to);
}

void chain_print_stage(FILE *to, const op_class *class, const void *params)
{
    char separator = '=';
    bool keyed = false; /* no value may go by its position after an optional one */
    fputs(class->info.name, to);
    for (int i = 0; i < class->n_options; i++) {
        const option *opt = &class->options[i];
        char number[OPTION_TEXT_SIZE];
        option_print(opt, params, number, sizeof(number));
        keyed |= !opt->info.required;
        if (class->build && opt->info.allows_auto && !strcmp(number, "auto"))
            continue; /* building fills in the auto options that apply */
        if (!*number)
            continue; /* an empty text, which only a default can be */
        fputc(separator, to);
        separator = ':';
        if (keyed)
            fprintf(to, "%s=", opt->info.name);
        print_value(to, opt->info.type == GSIG_OPTION_TEXT ? option_text(opt, params) : number);
    }
}
