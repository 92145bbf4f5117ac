#include "pipeline/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void notes_add(notes *n, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return;

    for (int i = 0; i < MAX_NOTES; i++) {
        char *there = NULL;
        if (atomic_compare_exchange_strong(&n->texts[i], &there, text))
            return;
        if (!strcmp(there, text))
            break;
    }
    free(text);
}

const char *notes_at(notes *n, int index)
{
    return index >= 0 && index < MAX_NOTES ? atomic_load(&n->texts[index]) : NULL;
}

void notes_free(notes *n)
{
    for (int i = 0; i < MAX_NOTES; i++)
        free(atomic_load(&n->texts[i]));
}
