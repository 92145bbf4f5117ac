/* The extension of a file's name. */
#ifndef UTIL_EXTENSION_H
#define UTIL_EXTENSION_H

#include <string.h>
#include <strings.h>

/* The dot of the .gz, .xz or .zst that ends a path, or NULL. */
static inline const char *compression_dot(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".gz") || !strcasecmp(dot, ".xz") || !strcasecmp(dot, ".zst")) ? dot : NULL;
}

/* The dot that starts the extension of a path's last part, or NULL. A compressed file's extension is as in .csv.gz. */
static inline const char *extension_dot(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash : path, *dot = strrchr(name, '.');
    return compression_dot(name) && dot - name > 4 && dot[-4] == '.' ? dot - 4 : dot;
}

#endif
