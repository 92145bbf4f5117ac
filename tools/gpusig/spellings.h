/* Has the library's messages name the running verb's flags in place of C fields. */
#ifndef TOOLS_SPELLINGS_H
#define TOOLS_SPELLINGS_H

#include "cli.h"

/* Call once, before any thread is started. Advice that needs a flag which `verb` lacks is then left out. */
void cli_spell_as_flags(const cli_verb *verb);

#endif
