/* Jansson's calls that allocate. They fail whole, as it documents, since its parser mishandles a failure within. */
#include "fault.h"

#include <jansson.h>

/* clang-format off */
WRAP(json_array, FAULT_MEMORY, NULL, json_t *, (void))
WRAP(json_object, FAULT_MEMORY, NULL, json_t *, (void))
WRAP(json_integer, FAULT_MEMORY, NULL, json_t *, (json_int_t value), value)
WRAP(json_real, FAULT_MEMORY, NULL, json_t *, (double value), value)
WRAP(json_string, FAULT_MEMORY, NULL, json_t *, (const char *value), value)
WRAP(json_stringn, FAULT_MEMORY, NULL, json_t *, (const char *value, size_t size), value, size)
WRAP(json_deep_copy, FAULT_MEMORY, NULL, json_t *, (const json_t *value), value)
WRAP(json_dumps, FAULT_MEMORY, NULL, char *, (const json_t *value, size_t flags), value, flags)
WRAP(json_array_append_new, FAULT_MEMORY, (json_decref(value), -1), int, (json_t *array, json_t *value), array, value)
WRAP(json_object_set_new, FAULT_MEMORY, (json_decref(value), -1), int, (json_t *object, const char *key, json_t *value),
     object, key, value)
/* clang-format on */
