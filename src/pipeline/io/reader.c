#include "pipeline/io/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void reader_warn(reader *r, const char *format, ...)
{
    char cause[256], text[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof(cause), format, args);
    va_end(args);
    snprintf(text, sizeof(text), "%s: %s", r->input.name, cause);

    for (int i = 0; i < MAX_WARNINGS; i++) {
        if (!r->warnings[i])
            r->warnings[i] = strdup(text);
        if (!r->warnings[i] || !strcmp(r->warnings[i], text))
            return;
    }
}

void reader_warn_truncated(reader *r, int64_t declared, int64_t frames)
{
    reader_warn(r, "truncated: the header declares %" PRId64 " frames, but there are %" PRId64, declared, frames);
}
