/* A list of warnings that several threads may add to. */
#ifndef IO_WARNINGS_H
#define IO_WARNINGS_H

#include <stdatomic.h>

#define WARNING_LIST_SIZE 32

typedef struct warning_list {
    _Atomic(char *) texts[WARNING_LIST_SIZE];
} warning_list;

/* A duplicate warning is dropped, and so is any warning once the list is full. */
void warnings_add(warning_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NULL past the last. */
const char *warnings_at(warning_list *list, int index);
void warnings_free(warning_list *list);

#endif
