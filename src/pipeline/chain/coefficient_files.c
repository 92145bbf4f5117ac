#include "pipeline/chain/coefficient_files.h"

#include "pipeline/chain/registry.h"

struct gsig_coefficients {
    struct held_file {
        gsig_coefficient_file info;
        number_table table;
    } files[CHAIN_MAX_STAGES];
    int count;
};

/* NULL if the operator reads no table of coefficients. */
static const char *file_of(const op_class *class, const void *params)
{
    if (class != &op_fir_file && class != &op_sos_file && class != &op_convolve_file)
        return NULL;
    const char *file = ((const coefficient_params *)params)->file;
    return class->options->names_file(file) ? file : NULL;
}

static const number_table *find(const gsig_coefficients *c, const char *path)
{
    for (int i = 0; i < c->count; i++)
        if (!strcmp(c->files[i].info.path, path))
            return &c->files[i].table;
    return NULL;
}

void coefficients_lend(const gsig_coefficients *files, const op_class *class, void *params)
{
    const char *path = files ? file_of(class, params) : NULL;
    if (path)
        ((coefficient_params *)params)->held = find(files, path);
}

static gsig_status hold(gsig_coefficients *c, const char *path)
{
    struct held_file *file = &c->files[c->count++];
    const number_table *t = &file->table;
    TRY(number_table_read(&file->table, path));
    file->info = (gsig_coefficient_file){ .path = strdup(path),
                                          .values = t->values,
                                          .count = t->count,
                                          .columns = t->columns,
                                          .is_complex = t->is_complex,
                                          .rate = t->rate };
    return file->info.path ? GSIG_OK : fail_memory();
}

gsig_status coefficients_read(const gsig_parsed_chain *chain, gsig_coefficients **coefficients)
{
    gsig_coefficients *c = *coefficients = calloc(1, sizeof(*c));
    if (!c)
        return fail_memory();
    gsig_status status = GSIG_OK;
    for (int i = 0; !status && i < chain->count; i++) {
        const char *path = file_of(chain->stages[i]->class, chain->stages[i]->params);
        if (path && !find(c, path))
            status = hold(c, path);
    }
    if (status) {
        gsig_coefficients_destroy(c);
        *coefficients = NULL;
    }
    return status;
}

gsig_status gsig_coefficients_read(const char *chain, gsig_coefficients **coefficients)
{
    gsig_parsed_chain *parsed;
    *coefficients = NULL;
    TRY(gsig_chain_parse(chain, &parsed));
    const gsig_status status = coefficients_read(parsed, coefficients);
    gsig_parsed_chain_destroy(parsed);
    return status;
}

const gsig_coefficient_file *gsig_coefficients_file(const gsig_coefficients *coefficients, int index)
{
    return index >= 0 && index < coefficients->count ? &coefficients->files[index].info : NULL;
}

void gsig_coefficients_destroy(gsig_coefficients *coefficients)
{
    for (int i = 0; coefficients && i < coefficients->count; i++) {
        free((char *)coefficients->files[i].info.path);
        free(coefficients->files[i].table.values);
    }
    free(coefficients);
}
