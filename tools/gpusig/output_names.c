/* The names of outputs, and the types that they imply. */
#include "cli.h"

#include <string.h>
#include <strings.h>

gsig_status cli_output_type(const char *path, const char *const *types, int usual, int *type)
{
    const char *dot = path ? strrchr(basename(path), '.') : NULL;
    if (*type != GSIG_AUTO || !dot) {
        *type = *type == GSIG_AUTO ? usual : *type;
        return GSIG_OK;
    }

    char choices[64] = "";
    for (*type = 0; types[*type]; ++*type) {
        if (!strcasecmp(dot + 1, types[*type]))
            return GSIG_OK;
        snprintf(choices + strlen(choices), sizeof(choices) - strlen(choices), " .%s", types[*type]);
    }
    return gsig_fail(GSIG_ERROR_INVALID, "%s: cannot write %s; the choices are%s", path, dot, choices);
}

char *cli_output_name(const char *input, const char *verb, const char *type)
{
    const char *name = strcmp(input, "-") ? basename(input) : "stdin", *dot = strrchr(name, '.');
    const int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    char *output;
    return asprintf(&output, "%.*s.%s.%s", length, name, verb, type) < 0 ? NULL : output;
}
