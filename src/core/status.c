/* Each thread's latest message. */
#include "core/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_SIZE];

const char *gsig_last_error(void)
{
    return message;
}

gsig_status gsig_fail(gsig_status status, const char *format, ...)
{
    char text[MESSAGE_SIZE]; /* the arguments may point into `message` */
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    memcpy(message, text, strlen(text) + 1);
    return status;
}
