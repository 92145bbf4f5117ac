/* Numbers and names in text, the same in every locale. */
#ifndef CORE_PARAMS_TEXT_H
#define CORE_PARAMS_TEXT_H

#include "core/common.h"

/* Reads a finite number from the start of `text`. Returns what follows it, or NULL if there is none. */
const char *text_to_real(const char *text, double *value);

/* Writes 15 significant digits, or 17 if it takes that to read back the same, with a decimal point. */
void text_from_real(double value, char *text, size_t size);

/* As printf's "%.17g", with a decimal point. */
void text_from_real_17(double value, char *text, size_t size);

bool text_is_utf8(const char *text, size_t size);

/* A copy to be freed, or NULL. What is not UTF-8 is taken as Windows-1252, and control characters become spaces. */
char *text_to_utf8(const char *text, size_t size);

/* The same, but UTF-8 keeps its control characters, such as line ends. */
char *text_copy_lines(const char *text);

/* Finds the name nearest to a misspelt name: set `typed`, offer each candidate, then ask for the hint. */
typedef struct suggestion {
    const char *typed;
    const char *best;
    int distance;
    char hint[96];
} suggestion;

void suggestion_offer(suggestion *s, const char *name);

/* "; did you mean 'name'?", or "" if none was near. */
const char *suggestion_hint(suggestion *s);

#endif
