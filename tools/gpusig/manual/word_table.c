/* Prints the tables of verbs, flags and operators as functions that bash and zsh can both run. offer.bash lists
 * its keys. */
#include "cli.h"
#include "completion.h"

#include <ctype.h>
#include <string.h>

static bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Prints the completions for a placeholder of --help, which ends at a space. Alternatives in capitals are variables,
 * and the others are literal: "NAME|N|none" offers none, and "auto|gpu[:N]" offers auto and gpu. */
static void print_placeholder(const char *text, bool images)
{
    static const struct {
        const char *prefix, *kind;
    } kinds[] = { { "FILE", "files" }, { "IN ", "files" },   { "IN...", "files" },
                  { "OUT.", "files" }, { "DIR", "folders" }, { "[OPERATOR]", "operators" } };

    if (starts(text, "CHAIN")) {
        printf(" @%s", images ? "images" : "signals");
        return;
    }
    for (int i = 0; i < COUNT(kinds); i++) {
        if (starts(text, kinds[i].prefix)) {
            printf(" @%s", kinds[i].kind);
            return;
        }
    }
    if (!strcmp(text, "OUT") || !strcmp(text, "IN")) {
        fputs(" @files", stdout);
        return;
    }
    do {
        const int length = (int)strcspn(text, "[| ");
        if (length && !isupper((unsigned char)*text) && !starts(text, "..."))
            printf(" '%.*s'", length, text);
        text += strcspn(text, "| ");
    } while (*text++ == '|');
}

static void print_value(const cli_verb *verb, const cli_flag *flag)
{
    printf("    'value %s --%s'", verb->name, flag->name);
    if (flag->letter)
        printf(" | 'value %s -%c'", verb->name, flag->letter);
    fputs(") reply=(", stdout);
    if (flag->type == CLI_CHOICE)
        completion_print_choices(flag->choices);
    else if (flag->names) /* without their parameters, as in kaiser(beta) */
        for (int i = 0; flag->names(i); i++)
            printf(" '%.*s'", (int)strcspn(flag->names(i), "("), flag->names(i));
    else if (flag->value)
        print_placeholder(flag->value, false);
    puts(" ) ;;");
}

/* The verb's own flags, then the shared ones; NULL past the last. */
static const cli_flag *flag_at(const cli_verb *verb, int index)
{
    if (index < verb->n_flags)
        return &verb->flags[index];
    index -= verb->n_flags;
    for (int i = 0; cli_common_flag_of(verb, i); i++)
        if (!index--)
            return cli_common_flag_of(verb, i);
    return verb->reads && index < cli_reading_flags.count ? &cli_reading_flags.flags[index] : NULL;
}

static void print_flags(const cli_verb *verb)
{
    printf("    'flags %s') reply=(", verb->name);
    for (int i = 0; flag_at(verb, i); i++) {
        const cli_flag *flag = flag_at(verb, i);
        completion_print_entry("--", flag->name, "", flag->help);
        if (flag->letter)
            completion_print_entry("-", (const char[]){ flag->letter, 0 }, "", flag->help);
    }
    completion_print_entry("--", "help", "", "List the flags, with examples");
    puts(" ) ;;");
    for (int i = 0; flag_at(verb, i); i++)
        if (flag_at(verb, i)->type != CLI_SWITCH)
            print_value(verb, flag_at(verb, i));
}

/* The usage line starts with the operands. An operand that ends in dots takes all the remaining positions. */
static void print_operands(const cli_verb *verb)
{
    const char *text = verb->operands;
    for (int place = 0; place < verb->max_operands && *text; place++) {
        const size_t length = strcspn(text, " ");
        const bool repeats = text[length - 1] == '.';
        printf("    'operand %s '", verb->name);
        if (repeats)
            fputs("*) reply=(", stdout);
        else
            printf("%d) reply=(", place);
        print_placeholder(text, verb->images);
        puts(" ) ;;");
        if (repeats)
            break;
        text += length + (text[length] == ' ');
    }
}

int main(void)
{
    printf("# Completion for gpusig %s, written by its build.\n\n", gsig_version());
    fputs("_gpusig_table() {\n    case \"$*\" in\n    verbs) reply=(", stdout);
    for (int i = 0; cli_verbs[i]; i++)
        completion_print_entry("", cli_verbs[i]->name, "", cli_verbs[i]->summary);
    completion_print_entry("--", "help", "", "List the verbs");
    completion_print_entry("--", "version", "", "Print the version");
    puts(" ) ;;");
    for (int i = 0; cli_verbs[i]; i++) {
        print_flags(cli_verbs[i]);
        print_operands(cli_verbs[i]);
    }
    puts("    *) _gpusig_operators \"$@\" ;;\n    esac\n}\n");
    completion_print_operators();
    return fflush(stdout) || ferror(stdout);
}
