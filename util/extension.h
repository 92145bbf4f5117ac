/* The extension of a file's name. */
#ifndef UTIL_EXTENSION_H
#define UTIL_EXTENSION_H

#include <string.h>
#include <strings.h>

/* The dot that starts the extension of a path's last part, or NULL. A compressed file's extension is as in .csv.gz. */
static inline const char *extension_dot(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash : path, *dot = strrchr(name, '.');
    return dot && !strcasecmp(dot, ".gz") && dot - name > 4 && dot[-4] == '.' ? dot - 4 : dot;
}

#endif
