/* The export macro, constants and conventions that all public headers share.
 *
 * A struct that starts with `struct_size` grows only at its end. Fill such a struct from its macro, as in
 * `&GSIG_CONTEXT_PARAMS(.threads = 4)`, or in C++ from `{ GSIG_CONTEXT_DEFAULTS }`; fields past the caller's size take
 * their defaults. The macros override designated initialisers, so -Wextra wants -Wno-override-init. A params struct
 * need only live for the call. Structs that the library hands out by pointer grow in the same way; any other struct is
 * fixed. A handle, or a pointer for a result, is never NULL unless a comment allows it; destroy and close accept
 * NULL. */
#ifndef GPUSIG_API_H
#define GPUSIG_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GSIG_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define GSIG_BEGIN_DECLS extern "C" {
#define GSIG_END_DECLS   }
#else
#define GSIG_BEGIN_DECLS
#define GSIG_END_DECLS
#endif

#define GSIG_AUTO    (-1) /* in a field that allows it: let the library choose */
#define GSIG_UNKNOWN (-1) /* a length that is not known */

GSIG_BEGIN_DECLS

/* The library's version, such as "0.1.0". */
GSIG_API const char *gsig_version(void);

GSIG_END_DECLS

#endif
