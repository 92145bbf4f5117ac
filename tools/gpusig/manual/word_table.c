/* Prints the tables of verbs, flags and operators as one function that bash and zsh can both run. offer.bash lists
 * its keys. */
#include "cli.h"

#include <ctype.h>
#include <string.h>

/* One element of `reply`: WORD:HELP, in single quotes. */
static void print_entry(const char *before, const char *word, const char *after, const char *help)
{
    printf("\n        '%s%s%s:", before, word, after);
    for (; *help; help++) {
        if (*help == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*help);
    }
    putchar('\'');
}

static void print_choices(const char *const *choices)
{
    for (; *choices; choices++)
        printf(" '%s'", *choices);
}

static bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* What fits a placeholder of --help, which a space ends. Of its alternatives, those in capitals stand for something,
 * and the rest for themselves: "NAME|N|none" offers none, and "auto|gpu[:N]" auto and gpu. */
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
        print_choices(flag->choices);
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
        print_entry("--", flag->name, "", flag->help);
        if (flag->letter)
            print_entry("-", (const char[]){ flag->letter, 0 }, "", flag->help);
    }
    print_entry("--", "help", "", "List the flags, with examples");
    puts(" ) ;;");
    for (int i = 0; flag_at(verb, i); i++)
        if (flag_at(verb, i)->type != CLI_SWITCH)
            print_value(verb, flag_at(verb, i));
}

/* The usage line starts with the operands, and one that ends in dots takes all the places that are left. */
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

static void print_operators(const char *key, bool signals, bool images)
{
    printf("    %s) reply=(", key);
    for (int i = 0; gsig_op_info_at(i); i++) {
        const gsig_op_info *op = gsig_op_info_at(i);
        if (op->input == GSIG_MEDIA_IMAGES ? images : signals)
            print_entry("", op->name, "", op->summary);
    }
    puts(" ) ;;");
}

static void print_options(const gsig_op_info *op)
{
    printf("    'options %s') reply=(", op->name);
    for (int i = 0; gsig_op_option_at(op, i); i++)
        print_entry("", gsig_op_option_at(op, i)->name, "=", gsig_op_option_at(op, i)->help);
    puts(" ) ;;");
    for (int i = 0; gsig_op_option_at(op, i); i++) {
        const gsig_option_info *option = gsig_op_option_at(op, i);
        if (option->type != GSIG_OPTION_CHOICE && option->type != GSIG_OPTION_BOOL && !option->allows_auto)
            continue;
        printf("    'setting %s %s' | 'setting %s %d') reply=(", op->name, option->name, op->name, i);
        if (option->type == GSIG_OPTION_CHOICE)
            print_choices(option->choices);
        else
            fputs(option->type == GSIG_OPTION_BOOL ? " true false" : " auto", stdout);
        puts(" ) ;;");
    }
}

int main(void)
{
    printf("# Completion for gpusig %s, written by its build.\n\n", gsig_version());
    fputs("_gpusig_table() {\n    case \"$*\" in\n    verbs) reply=(", stdout);
    for (int i = 0; cli_verbs[i]; i++)
        print_entry("", cli_verbs[i]->name, "", cli_verbs[i]->summary);
    print_entry("--", "help", "", "List the verbs");
    print_entry("--", "version", "", "Print the version");
    puts(" ) ;;");
    for (int i = 0; cli_verbs[i]; i++) {
        print_flags(cli_verbs[i]);
        print_operands(cli_verbs[i]);
    }
    print_operators("@operators", true, true);
    print_operators("@signals", true, false);
    print_operators("@images", false, true);
    for (int i = 0; gsig_op_info_at(i); i++)
        print_options(gsig_op_info_at(i));
    puts("    *) reply=(); return 1 ;;\n    esac\n}\n");
    return fflush(stdout) || ferror(stdout);
}
