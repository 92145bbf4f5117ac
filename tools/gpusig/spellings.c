#include "spellings.h"

#define MAX_FLAGS 96 /* of a verb, with the shared ones */
#define NAME_SIZE 32

/* Any other flag sets the field of its own name, with _ for -. */
static const struct {
    const char *flag, *param;
} renamed[] = {
    { "audio", "audio_chain" }, { "block", "block_frames" }, { "range", "range_low" },
    { "regrid", "uneven" },     { "type", "container" },
};

/* The verbs that do what a function of the library does. */
static const gsig_spelling verbs[] = {
    { .param = "gsig_source_decision()", .name = "'gpusig info'" },
    { .param = "gsig_transcode_run()", .name = "'gpusig video'" },
};

static gsig_spelling table[COUNT(verbs) + MAX_FLAGS + 1];
static struct {
    char param[NAME_SIZE], name[NAME_SIZE];
} texts[MAX_FLAGS];
static int n_flags;

static void add_flag(const cli_flag *flag)
{
    if (n_flags == MAX_FLAGS)
        return;
    char *param = texts[n_flags].param, *name = texts[n_flags].name;
    snprintf(name, NAME_SIZE, "--%s", flag->name);
    snprintf(param, NAME_SIZE, "%s", flag->name);
    for (char *dash = param; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (int i = 0; i < COUNT(renamed); i++)
        if (!strcmp(flag->name, renamed[i].flag))
            snprintf(param, NAME_SIZE, "%s", renamed[i].param);
    table[COUNT(verbs) + n_flags++] =
        (gsig_spelling){ .param = param, .name = name, .assign = flag->type == CLI_SWITCH ? NULL : " " };
}

void cli_spell_as_flags(const cli_verb *verb)
{
    memcpy(table, verbs, sizeof(verbs));
    for (int i = 0; i < verb->n_flags; i++)
        add_flag(&verb->flags[i]);
    for (int i = 0; cli_common_flag_of(verb, i); i++)
        add_flag(cli_common_flag_of(verb, i));
    for (int i = 0; verb->reads && i < cli_reading_flags.count; i++)
        add_flag(&cli_reading_flags.flags[i]);
    gsig_use_spellings(table);
}
