/* A verb's command line: reading its flags, and its --help. */
#include "cli.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 32

static const cli_flag common_flags[] = {
    { .name = "device",
      .type = CLI_TEXT,
      .offset = offsetof(cli_common, device),
      .value = "auto|cpu|gpu[:N]",
      .help = "Where to compute; auto chooses by the size of the work" },
    { .name = "stats", .type = CLI_SWITCH, .offset = offsetof(cli_common, stats), .help = "Say where the time went" },
    { .name = "quiet",
      .type = CLI_SWITCH,
      .offset = offsetof(cli_common, quiet),
      .help = "Print no progress or paths" },
    { .name = "print0",
      .type = CLI_SWITCH,
      .offset = offsetof(cli_common, print0),
      .help = "End each path that is printed with a NUL, for xargs -0" },
    { .name = "rate",
      .type = CLI_HZ,
      .offset = offsetof(cli_common, rate),
      .value = "HZ",
      .min = 1e-9,
      .max = 1e15,
      .help = "Sample rate, in place of the input's" },
};

#define READING(kind, field) .type = (kind), .offset = offsetof(cli_common, field)

/* clang-format off */
static const cli_flag reading_flags[] = {
    { .name = "columns", READING(CLI_TEXT, source.columns), .value = "LIST",
      .help = "The signals, by name, number from 1 or pattern: ECG,4-6 or 'EEG*,!EEG Ref'" },
    { .name = "time-column", READING(CLI_TEXT, source.time_column), .value = "NAME|N|none",
      .help = "A table's clock" },
    { .name = "time-unit", READING(CLI_TEXT, source.time_unit), .value = "ns|us|ms|s|min|h|d",
      .help = "The unit of that column" },
    { .name = "regrid", READING(CLI_SWITCH, regrid),
      .help = "Interpolate a table with dropped or uneven rows onto even times" },
    { .name = "by", READING(CLI_TEXT, source.by), .value = "COLUMN[=VALUE],...|none",
      .help = "The columns that tell a table's recordings apart, such as sensor or subject" },
    { .name = "missing", READING(CLI_TEXT, source.missing), .value = "LIST|none",
      .help = "Numbers that stand for no value in a table, beside the usual ones such as -9999" },
    { .name = "delimiter", READING(CLI_TEXT, source.delimiter), .value = "CHAR|tab|space",
      .help = "What separates a table's cells" },
    { .name = "decimal", READING(CLI_TEXT, source.decimal), .value = ".|,",
      .help = "A table's decimal mark" },
    { .name = "skip-rows", READING(CLI_INT, source.skip_rows), .value = "N", .min = 0, .max = 1e15,
      .help = "Lines at the top of a table that are neither names nor data" },
    { .name = "time-axis", READING(CLI_INT, source.time_axis), .value = "0|1", .min = 0, .max = 1,
      .help = "An array's axis of time: 1 if it is (channels, frames)" },
    { .name = "format", READING(CLI_TEXT, source.format), .value = "cu8|cs16|f32|s16be|...",
      .help = "Read samples with no header, stored in this way" },
    { .name = "raw-channels", READING(CLI_INT, source.raw_channels), .value = "N", .min = 1, .max = GSIG_MAX_CHANNELS,
      .help = "How many of those make a frame; default 1" },
    { .name = "iq", READING(CLI_SWITCH, source.iq),
      .help = "Two channels are I and Q, in the input and in an audio output" },
    { .name = "track", READING(CLI_INT, source.track), .value = "N", .min = 1, .max = 1e6,
      .help = "Which of several sound tracks to read, from 1" },
};
/* clang-format on */

const cli_flag_table cli_common_flags = { common_flags, COUNT(common_flags) };
const cli_flag_table cli_reading_flags = { reading_flags, COUNT(reading_flags) };

static bool lacks(const cli_verb *verb, const cli_flag *flag)
{
    return verb->lacks && strstr(verb->lacks, flag->name);
}

const cli_flag *cli_common_flag_of(const cli_verb *verb, int index)
{
    for (int i = 0; i < COUNT(common_flags); i++)
        if (!lacks(verb, &common_flags[i]) && !index--)
            return &common_flags[i];
    return NULL;
}

typedef struct parser {
    const cli_verb *verb;
    cli_common common;
    void *arguments;
    char **next; /* the words not yet read, ended by NULL */
    bool help;   /* --help was given, which ends the parsing */
} parser;

gsig_source_params cli_source_params(const cli_common *common, const char *path)
{
    gsig_source_params params = common->source;
    params.path = path;
    params.track -= params.track != GSIG_AUTO; /* the flag counts from 1 */
    params.rate = common->rate;
    params.uneven = common->regrid ? GSIG_UNEVEN_REGRID : GSIG_UNEVEN_REFUSE;
    return params;
}

bool cli_parse_time(const char *text, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = { { "", 1 }, { "s", 1 }, { "ms", 1e-3 }, { "us", 1e-6 }, { "min", 60 }, { "h", 3600 } };

    *seconds = 0;
    for (int field = 0; field < 3 && *text && strchr("0123456789.", *text); field++) {
        char *end;
        *seconds = *seconds * 60 + strtod(text, &end);
        if (end == text)
            break;
        for (int i = 0; i < (field ? 1 : COUNT(units)); i++) {
            if (!strcmp(end, units[i].suffix)) {
                *seconds *= units[i].seconds;
                return isfinite(*seconds);
            }
        }
        if (*end != ':')
            break;
        text = end + 1;
    }
    return false;
}

gsig_status cli_parse_band(const char *text, double *lo, double *hi)
{
    char first[64];
    const int length = (int)strcspn(text, ":");
    snprintf(first, sizeof(first), "%.*s", length, text);
    const char *second = text + length + 1;
    if (!text[length] || length >= (int)sizeof(first) || (*first && gsig_parse_hz(first, lo)) ||
        (*second && gsig_parse_hz(second, hi)))
        return gsig_fail(GSIG_ERROR_INVALID, "--freq takes LO:HI, such as 40:70, 2k: or :8k, not '%s'", text);
    return *lo >= *hi ? gsig_fail(GSIG_ERROR_INVALID, "--freq %s is an empty range of frequencies", text) : GSIG_OK;
}

const char *cli_value_name(const cli_flag *flag, char *text, size_t size)
{
    if (flag->type != CLI_CHOICE)
        return flag->value ? flag->value : "";
    size_t used = 0;
    for (int i = 0; flag->choices[i] && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s", i ? "|" : "", flag->choices[i]);
    return text;
}

static bool parse_number(const cli_flag *flag, const char *text, double *number)
{
    if (flag->type == CLI_HZ)
        return !gsig_parse_hz(text, number);
    if (flag->type == CLI_TIME)
        return cli_parse_time(text, number);
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && (flag->type != CLI_INT || *number == floor(*number));
}

static cli_exit set_number(const cli_flag *flag, const char *spelt, const char *text, void *field)
{
    static const char *const kinds[] = {
        [CLI_INT] = "a whole number",
        [CLI_REAL] = "a number",
        [CLI_HZ] = "a frequency such as 50 or 44.1k",
        [CLI_TIME] = "a time such as 90, 1:30 or 250ms",
    };
    double number;
    if (!parse_number(flag, text, &number))
        return cli_error(CLI_USAGE, "%s takes %s, not '%s'", spelt, kinds[flag->type], text);
    if (!(number >= flag->min && number <= flag->max))
        return cli_error(CLI_USAGE, "%s is %s; the range is %.10g to %.10g", spelt, text, flag->min, flag->max);
    if (flag->type == CLI_INT)
        *(int64_t *)field = (int64_t)number;
    else
        *(double *)field = number;
    return CLI_DONE;
}

static cli_exit set_choice(const cli_flag *flag, const char *spelt, const char *text, int *field)
{
    for (*field = 0; flag->choices[*field]; ++*field)
        if (!strcmp(text, flag->choices[*field]))
            return CLI_DONE;
    char choices[160];
    return cli_error(CLI_USAGE, "%s takes %s, not '%s'", spelt, cli_value_name(flag, choices, sizeof(choices)), text);
}

static const cli_flag *find_among(const cli_flag *flags, int count, const char *spelt)
{
    for (int i = 0; i < count; i++)
        if (spelt[1] == '-' ? !strcmp(spelt + 2, flags[i].name) : spelt[1] == flags[i].letter)
            return &flags[i];
    return NULL;
}

/* Finds a flag by its spelling, "--name" or "-x", and the field that it sets. */
static const cli_flag *find_flag(parser *p, const char *spelt, void **field)
{
    const cli_flag *own = find_among(p->verb->flags, p->verb->n_flags, spelt);
    const cli_flag *flag = own ? own : find_among(common_flags, COUNT(common_flags), spelt);
    if (flag && !own && lacks(p->verb, flag))
        flag = NULL;
    if (!flag && p->verb->reads)
        flag = find_among(reading_flags, COUNT(reading_flags), spelt);
    if (flag) {
        *field = (char *)(own ? p->arguments : &p->common) + flag->offset;
        return flag;
    }
    cli_error(CLI_USAGE, "%s has no flag %s; see 'gpusig %s --help'", p->verb->name, spelt, p->verb->name);
    return NULL;
}

/* `text` is the value if it was in the same word as the flag, or else NULL. */
static cli_exit set_flag(parser *p, const cli_flag *flag, void *field, const char *spelt, const char *text)
{
    if (flag->type == CLI_SWITCH) {
        *(bool *)field = true;
        return text ? cli_error(CLI_USAGE, "%s takes no value", spelt) : CLI_DONE;
    }
    if (!text && !*p->next)
        return cli_error(CLI_USAGE, "%s needs a value", spelt);
    text = text ? text : *p->next++;
    if (flag->type == CLI_TEXT) {
        *(const char **)field = text;
        return CLI_DONE;
    }
    return flag->type == CLI_CHOICE ? set_choice(flag, spelt, text, field) : set_number(flag, spelt, text, field);
}

/* --name, --name VALUE or --name=VALUE */
static cli_exit read_long(parser *p, const char *word)
{
    char spelt[64];
    const int length = (int)strcspn(word, "=");
    snprintf(spelt, sizeof(spelt), "%.*s", length, word);
    void *field;
    const cli_flag *flag = find_flag(p, spelt, &field);
    return flag ? set_flag(p, flag, field, spelt, word[length] ? word + length + 1 : NULL) : CLI_USAGE;
}

/* -x VALUE, -xVALUE, or switches run together as in -lm */
static cli_exit read_letters(parser *p, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const char spelt[] = { '-', *letter, 0 };
        void *field;
        const cli_flag *flag = find_flag(p, spelt, &field);
        if (!flag)
            return CLI_USAGE;
        if (flag->type != CLI_SWITCH)
            return set_flag(p, flag, field, spelt, letter[1] ? letter + 1 : NULL);
        *(bool *)field = true;
    }
    return CLI_DONE;
}

static void print_flags(const cli_flag *flags, int count)
{
    for (const cli_flag *flag = flags; flag < flags + count; flag++) {
        char choices[160];
        int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        column += printf("--%s %s", flag->name, cli_value_name(flag, choices, sizeof(choices)));
        if (column >= HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", flag->help);
    }
}

static cli_exit print_help(const cli_verb *verb)
{
    printf("Usage: gpusig %s %s\n\n%s.\n\nFlags:\n", verb->name, verb->operands, verb->summary);
    print_flags(verb->flags, verb->n_flags);
    for (int i = 0; cli_common_flag_of(verb, i); i++)
        print_flags(cli_common_flag_of(verb, i), 1);
    if (verb->reads) {
        puts("\nWhere an input does not say how to read it:");
        print_flags(reading_flags, COUNT(reading_flags));
    }
    printf("\nExamples:\n%s", verb->examples);
    return CLI_DONE;
}

static cli_exit read_words(parser *p)
{
    const cli_verb *verb = p->verb;
    bool flags_ended = false;
    while (*p->next && !p->help) {
        char *word = *p->next++;
        if (flags_ended || word[0] != '-' || !word[1])
            p->common.operands[p->common.n_operands++] = word;
        else if (!strcmp(word, "--"))
            flags_ended = true;
        else if (!strcmp(word, "--help"))
            p->help = true;
        else if (word[1] == '-' ? read_long(p, word) : read_letters(p, word))
            return CLI_USAGE;
    }
    if (!p->help && (p->common.n_operands < verb->min_operands || p->common.n_operands > verb->max_operands))
        return cli_error(CLI_USAGE, "usage: gpusig %s %s; see 'gpusig %s --help'", verb->name, verb->operands,
                         verb->name);
    return CLI_DONE;
}

static cli_exit check_common(const cli_verb *verb, const cli_common *common)
{
    if (verb->cpu_only && strcmp(common->device, "auto") != 0 && strcmp(common->device, "cpu") != 0)
        return cli_error(CLI_USAGE, "%s runs only on the CPU; leave out --device %s", verb->name, common->device);
    if (common->print0 && common->quiet)
        return cli_error(CLI_USAGE, "--print0 does not go with --quiet, which prints no paths");
    return CLI_DONE;
}

cli_exit cli_run_verb(const cli_verb *verb, char **words)
{
    void *arguments = malloc(verb->size + 1);
    if (!arguments)
        return cli_error(CLI_FAILED, "%s", strerror(ENOMEM));
    if (verb->defaults)
        memcpy(arguments, verb->defaults, verb->size);
    /* The parser moves the operands to the front of `words`, over words that it has already read. */
    parser p = {
        .verb = verb,
        .common = { .device = "auto", .rate = GSIG_AUTO, .source = { GSIG_SOURCE_DEFAULTS }, .operands = words },
        .arguments = arguments,
        .next = words,
    };
    cli_exit code = read_words(&p);
    if (!code)
        code = check_common(verb, &p.common);
    if (!code)
        code = p.help ? print_help(verb) : verb->run(&p.common, arguments);
    free(arguments);
    return code;
}
