/* Warnings that several threads may add to. */
#ifndef PIPELINE_NOTES_H
#define PIPELINE_NOTES_H

#include <stdatomic.h>

#define MAX_NOTES 32

typedef struct notes {
    _Atomic(char *) texts[MAX_NOTES];
} notes;

/* A text that is there already, or that finds no room, is dropped. */
void notes_add(notes *n, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NULL past the last. */
const char *notes_at(notes *n, int index);
void notes_free(notes *n);

#endif
