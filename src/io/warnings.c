#include "io/warnings.h"

#include "core/error/message.h"

#include <stdlib.h>
#include <string.h>

void warnings_add(warning_list *list, const char *format, ...)
{
    char spelled[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(spelled, sizeof(spelled), NULL, format, args);
    va_end(args);
    char *text = strdup(spelled);
    if (!text)
        return;

    for (int i = 0; i < WARNING_LIST_SIZE; i++) {
        char *there = NULL;
        if (atomic_compare_exchange_strong(&list->texts[i], &there, text))
            return;
        if (!strcmp(there, text))
            break;
    }
    free(text);
}

const char *warnings_at(warning_list *list, int index)
{
    return index >= 0 && index < WARNING_LIST_SIZE ? atomic_load(&list->texts[index]) : NULL;
}

void warnings_free(warning_list *list)
{
    for (int i = 0; i < WARNING_LIST_SIZE; i++)
        free(atomic_load(&list->texts[i]));
}
