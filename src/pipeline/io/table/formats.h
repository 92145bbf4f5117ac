/* This folder's entries in the lists of formats. */
#ifndef IO_TABLE_FORMATS_H
#define IO_TABLE_FORMATS_H

#include "pipeline/io/reader.h"
#include "pipeline/io/writer.h"

#define TABLE_READERS
#define TABLE_CONTAINERS

#endif
