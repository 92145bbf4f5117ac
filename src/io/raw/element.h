/* The element types of arrays and of files with no header: how they are stored, and reading them. */
#ifndef IO_RAW_ELEMENT_H
#define IO_RAW_ELEMENT_H

#include "io/source/input.h"

#include <gpusig/array.h>

typedef struct element {
    char kind; /* as NumPy has them: 'f', 'i', 'u' or 'b' */
    int width; /* bytes of a real number, or of each part of a complex number */
    bool is_complex, big_endian;
    bool scaled; /* an integer, of up to 4 bytes, is a fraction of full scale; else it is a plain number */
} element;

static inline int element_size(element e)
{
    return e.width * (e.is_complex ? 2 : 1);
}

/* The dtype that an element is read as. Real integers that are scaled stay integers, as PCM does. */
gsig_dtype element_dtype(element e);

/* NumPy's name for the element, such as "complex64", or else a name like "complex uint8". */
void element_name(element e, char *text, size_t size);

/* Parses NumPy's descr, such as "<f8", to an element that is not scaled. False if the type is not numeric. */
bool element_from_descr(const char *descr, element *e);

/* Parses the type names of --format and of SigMF, such as "cu8", "s16be" and "ci16_le", to a scaled element. */
bool element_from_format(const char *format, element *e);

/* Converts `count` elements to their dtype. May change `from`. */
void element_decode(element e, void *to, uint8_t *from, size_t count);

/* Reads and converts `count` elements, or fewer at the end. `bytes` includes the bytes of a last, partial element. */
gsig_status element_read(input *in, element e, void *data, int64_t count, int64_t *bytes);

#endif
