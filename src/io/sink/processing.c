#include "io/sink/processing.h"

#include "core/common.h"

#include <stdlib.h>
#include <string.h>

gsig_status processing_add_step(processing *p, const op_effects *step)
{
    op_effects *steps = realloc(p->steps, (size_t)(p->n_steps + 1) * sizeof(*steps));
    if (!steps)
        return fail_memory();
    p->steps = steps;
    p->steps[p->n_steps++] = *step;
    p->traits |= step->traits;
    p->copies &= step->copies;
    p->derivative += step->derivative;
    p->shift += step->shift;
    return GSIG_OK;
}

gsig_status processing_add_file(processing *p, const char *path)
{
    char **files = realloc(p->files, (size_t)(p->n_files + 1) * sizeof(*files));
    if (!files)
        return fail_memory();
    p->files = files;
    return (p->files[p->n_files++] = strdup(path)) ? GSIG_OK : fail_memory();
}

void processing_free(processing *p)
{
    for (int i = 0; i < p->n_files; i++)
        free(p->files[i]);
    free(p->files);
    free(p->steps);
    *p = (processing){ 0 };
}
