/* Dates and times as ISO 8601 text, to and from Unix seconds. */
#ifndef IO_RECORDING_ISO_TIME_H
#define IO_RECORDING_ISO_TIME_H

#include <stdbool.h>

#define ISO_TIME_SIZE 32

/* Reads a date and a time in ISO 8601's order, with any separators; or returns NaN. The seconds may be left out, and a
 * time with no zone is UTC. `rest`, unless it is NULL, is set to the text after the time. */
double iso_time_parse(const char *text, const char **rest);

/* Prints a time as "2024-05-28T10:00:00.000000Z". Returns false if the year would not have four digits. */
bool iso_time_print(double time, char text[ISO_TIME_SIZE]);

#endif
