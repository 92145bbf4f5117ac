/* Reads frames from a function of the caller's. Like a pipe, it only goes forward. */
#include "io/reader.h"

#include <inttypes.h>

static gsig_status callback_read(reader *r, void *data, int64_t frames, int64_t *got)
{
    TRY(input_check(&r->input));
    const gsig_status status = r->callback.read(r->callback.user, data, frames, got);
    TRY(input_check(&r->input)); /* an interrupted read must not pass for the end */
    if (status)
        return FAIL(status, "%s: %s", r->input.name, gsig_last_error());
    if (*got < 0 || *got > frames)
        return FAIL(GSIG_ERROR_INVALID, "%s: read() gave %" PRId64 " frames, with room for %" PRId64, r->input.name,
                    *got, frames);
    return GSIG_OK;
}

const reader_class reader_callback = { .name = "gpusig", .many_channels = true, .read = callback_read };
