/* A disk cache of compiled kernels. If anything goes wrong with the cache, the kernel is compiled again. */
#ifndef CORE_ARRAY_CODE_CACHE_H
#define CORE_ARRAY_CODE_CACHE_H

#include "core/backend.h"

/* The code for `source`, from the cache or else from the compiler. Call code_free() even if this fails. */
gsig_status code_get(const backend *on, const program_source *source, program_code *code);
void code_free(program_code *code);

#endif
