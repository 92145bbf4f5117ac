/* Matching the words of column names, and recognising units. */
#ifndef IO_TABLE_TEXT_WORDS_H
#define IO_TABLE_TEXT_WORDS_H

#include "io/table/text/cells.h"

/* Takes the next run of letters from `text`; a capital after a small letter starts a new word. Empty at the end. */
span next_word(span *text);

/* Whether any word of `text` is among `words`, as for span_is(). */
bool has_word(span text, const char *words);

/* Whether `name` has one of `words`, and no others but `qualifiers`. A unit in brackets does not count. */
bool is_made_of(span name, const char *words, const char *qualifiers);

typedef enum name_match {
    MATCH_NONE,
    MATCH_WITHIN, /* the word only describes another, as "stage" does in "Stage position" */
    MATCH_HEAD,   /* the word ends the name, as in "Sleep stage" */
    MATCH_WHOLE,  /* the word is all of the name, as in "Stage no." */
} name_match;

/* Where `name` has one of `words`, which may start or end a compound such as "Triggerkanal". Qualifiers and a unit in
 * brackets do not count, nor does the case of Latin, Greek or Cyrillic letters. */
name_match match_name(span name, const char *words, const char *qualifiers);

/* The text within the brackets, or all of `text` if it has none. */
span unbracket(span text);

/* A name's unit, as in "Voltage (mV)", and in `rest` the text before the unit. The unit is empty if there is none. */
span unit_of_name(span name, span *rest);

bool is_unit(span text);

/* The seconds in a unit of time, and the hertz in a unit of rate; 0 for any other unit. */
double seconds_in(span unit);
double hertz_in(span unit);

/* Seconds in the unit that makes `value` a Unix time from 1989 to 2100, or 0. */
double unix_unit(double value);

#endif
