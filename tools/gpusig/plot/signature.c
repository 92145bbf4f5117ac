#include "plot/signature.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define PNG_MAGIC       "\x89PNG"
#define PNG_SECOND_TYPE 37 /* the offset of the second chunk's type, which its contents follow */

static bool starts_with(const char *bytes, const char *literal, size_t literal_size)
{
    return !memcmp(bytes, literal, literal_size - 1);
}

bool plot_is_own_picture(const char *path)
{
    static const char chunk[] = "tEXt" PLOT_PNG_SIGNATURE;
    struct stat st;
    FILE *file = !stat(path, &st) && S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char head[128];
    const bool whole = fread(head, sizeof(head), 1, file);
    fclose(file);
    return whole && (starts_with(head, PNG_MAGIC, sizeof(PNG_MAGIC))
                         ? starts_with(head + PNG_SECOND_TYPE, chunk, sizeof(chunk))
                         : starts_with(head, PLOT_SVG_SIGNATURE, sizeof(PLOT_SVG_SIGNATURE)));
}
