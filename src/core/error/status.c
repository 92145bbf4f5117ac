/* Each thread's latest failure. */
#include "core/common.h"

#include <stdio.h>

static _Thread_local saved_failure latest;

const char *gsig_last_error(void)
{
    return latest.message;
}

int gsig_last_errno(void)
{
    return latest.error;
}

const char *gsig_last_error_param(int index)
{
    return index >= 0 && index < latest.params.count ? latest.params.names[index] : NULL;
}

__attribute__((format(printf, 1, 0))) static int printed_length(const char *format, va_list args)
{
    va_list copy;
    va_copy(copy, args);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    return length;
}

__attribute__((format(printf, 2, 0))) static void record(int error, const char *format, va_list args)
{
    saved_failure next = { .error = error };
    param_names named = { 0 };
    va_list copy;
    va_copy(copy, args);
    message_vformat(next.message, sizeof(next.message), &named, format, copy);
    va_end(copy);

    /* The previous message is among the arguments exactly if erasing it changes the length of the new one. */
    const int length = printed_length(format, args);
    memset(latest.message, 0, sizeof(latest.message));
    if (printed_length(format, args) != length) {
        next.error = error ? error : latest.error;
        next.params = latest.params;
    }
    for (int i = 0; i < named.count; i++)
        param_names_add(&next.params, named.names[i], strlen(named.names[i]));
    latest = next;
}

gsig_status gsig_fail(gsig_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    record(0, format, args);
    va_end(args);
    return status;
}

gsig_status gsig_fail_errno(gsig_status status, int error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    record(error, format, args);
    va_end(args);
    return status;
}

const char *failure_phrase(const char *constant)
{
    latest.error = latest.params.count = 0;
    snprintf(latest.message, sizeof(latest.message), "%s", message_phrase(constant, &latest.params).text);
    return latest.message;
}

gsig_status failure_save(saved_failure *saved, gsig_status status)
{
    if (status)
        *saved = latest;
    return saved->status = status;
}

gsig_status failure_raise(const saved_failure *saved)
{
    if (saved->status)
        latest = *saved;
    return saved->status;
}
