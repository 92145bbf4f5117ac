/* Params structs from callers built against other versions of the headers. */
#include "core/common.h"

#include <string.h>

gsig_status params_check_size(size_t theirs, size_t ours, const char *type_name)
{
    if (theirs < sizeof(size_t) || theirs % sizeof(size_t))
        return FAIL(GSIG_ERROR_INVALID, "%s: struct_size is %zu; fill the struct from its macro", type_name, theirs);
    if (theirs > ours)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: struct_size is %zu, from a newer gpusig than this one (%s)", type_name,
                    theirs, gsig_version());
    return GSIG_OK;
}

gsig_status params_import(void *params, const void *from, const char *type_name)
{
    if (!from)
        return GSIG_OK;
    const size_t theirs = *(const size_t *)from;
    TRY(params_check_size(theirs, *(const size_t *)params, type_name));
    memcpy((size_t *)params + 1, (const size_t *)from + 1, theirs - sizeof(size_t));
    return GSIG_OK;
}

const char *gsig_version(void)
{
    return GPUSIG_VERSION;
}
