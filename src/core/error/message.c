/* Only the format is searched for parameters and advice. The text that a piece of the format became is found by
 * measuring the format up to each end of that piece, so nothing in an argument can be taken for markup. */
#include "core/error/message.h"

#include "util/common.h"

#include <stdio.h>

#define NAME_LETTERS  "abcdefghijklmnopqrstuvwxyz0123456789_()"
#define SHELL_SPECIAL " \t\n!\"#$&'()*;<>?[\\]^`{|}~"
#define NEXT_ADVICE   "; "
#define ALTERNATIVE   ", or "

static _Thread_local const gsig_spelling *spellings;

const gsig_spelling *gsig_use_spellings(const gsig_spelling *table)
{
    const gsig_spelling *previous = spellings;
    spellings = table;
    return previous;
}

const gsig_spelling *message_spellings(void)
{
    return spellings;
}

static bool is_named(const char *known, const char *name, size_t length)
{
    return !strncmp(known, name, length) && !known[length];
}

void param_names_add(param_names *list, const char *name, size_t length)
{
    for (int i = 0; i < list->count; i++)
        if (is_named(list->names[i], name, length))
            return;
    if (list->count < COUNT(list->names) && length < sizeof(list->names[0]))
        snprintf(list->names[list->count++], sizeof(list->names[0]), "%.*s", (int)length, name);
}

/* `name` or `name=value` in a format. */
typedef struct mention {
    const char *open, *name_end, *close; /* the first backquote, the = or else the second, and the second */
    const gsig_spelling *spelling;       /* NULL if the thread's table lacks it */
} mention;

static bool find_mention(const char *from, const char *end, mention *m)
{
    for (const char *open = from; (open = memchr(open, '`', (size_t)(end - open))); open++) {
        const size_t length = strspn(open + 1, NAME_LETTERS);
        const char *name_end = open + 1 + length, *close = memchr(name_end, '`', (size_t)(end - name_end));
        if (!length || !close || (close != name_end && *name_end != '='))
            continue;
        *m = (mention){ open, name_end, close, NULL };
        for (const gsig_spelling *s = spellings; s && s->param && !m->spelling; s++)
            m->spelling = is_named(s->param, open + 1, length) ? s : NULL;
        return true;
    }
    return false;
}

typedef struct composer {
    const char *format;
    va_list *args;              /* NULL if the format is plain text */
    char printed[MESSAGE_SIZE]; /* what printf makes of the whole format */
    char text[MESSAGE_SIZE];    /* the result, apart from the caller's buffer, which the arguments may point into */
    size_t used;
    param_names *named;
} composer;

/* Where the format's character `at`, which is not within a conversion, is in `printed`. */
static const char *printed_at(composer *w, const char *at)
{
    if (!w->args)
        return w->printed + (at - w->format);
    char before[MESSAGE_SIZE];
    snprintf(before, sizeof(before), "%.*s", (int)(at - w->format), w->format);
    va_list args;
    va_copy(args, *w->args);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    const int length = vsnprintf(NULL, 0, before, args);
#pragma GCC diagnostic pop
    va_end(args);
    return w->printed + strnlen(w->printed, (size_t)MAX(length, 0));
}

static void put(composer *w, const char *text, size_t length)
{
    length = MIN(length, sizeof(w->text) - 1 - w->used);
    memcpy(w->text + w->used, text, length);
    w->used += length;
}

static void put_printed(composer *w, const char *from, const char *end)
{
    const char *text = printed_at(w, from);
    put(w, text, (size_t)(printed_at(w, end) - text));
}

/* An apostrophe goes in double quotes between two single-quoted pieces, which a shell and Python both join. */
static void put_quoted(composer *w, const char *text, size_t length)
{
    static const char apostrophe[] = "'\"'\"'";
    put(w, "'", 1);
    for (const char *c = text; c < text + length; c++)
        put(w, *c == '\'' ? apostrophe : c, *c == '\'' ? strlen(apostrophe) : 1);
    put(w, "'", 1);
}

static void put_mention(composer *w, const mention *m)
{
    if (w->named && m->name_end[-1] != ')') /* a function is spelled too, but is not a parameter */
        param_names_add(w->named, m->open + 1, (size_t)(m->name_end - m->open - 1));
    const gsig_spelling *s = m->spelling;
    if (!s) {
        put_printed(w, m->open, m->close + 1);
        return;
    }
    put(w, s->name, strlen(s->name));
    if (m->name_end == m->close || !s->assign)
        return;
    const char *value = printed_at(w, m->name_end + 1);
    const size_t length = (size_t)(printed_at(w, m->close) - value);
    const bool quoted = s->quoted || !length || strcspn(value, SHELL_SPECIAL) < length;
    put(w, s->assign, strlen(s->assign));
    (quoted ? put_quoted : put)(w, value, length);
}

static void put_clause(composer *w, const char *from, const char *end)
{
    for (mention m; find_mention(from, end, &m); from = m.close + 1) {
        put_printed(w, from, m.open);
        put_mention(w, &m);
    }
    put_printed(w, from, end);
}

static bool can_be_followed(const char *advice, const char *end)
{
    for (mention m; spellings && find_mention(advice, end, &m); advice = m.close + 1)
        if (!m.spelling)
            return false;
    return true;
}

static const char *find_or_end(const char *from, const char *end, const char *separator)
{
    const char *found = memmem(from, (size_t)(end - from), separator, strlen(separator));
    return found ? found : end;
}

/* `from` is at the "; " that the advice starts with. */
static void put_advice(composer *w, const char *from, const char *end)
{
    const char *joint = NEXT_ADVICE;
    for (size_t skip = strlen(NEXT_ADVICE); from < end; skip = strlen(ALTERNATIVE)) {
        const char *next = find_or_end(from + skip, end, ALTERNATIVE);
        if (can_be_followed(from + skip, next)) {
            put(w, joint, strlen(joint));
            put_clause(w, from + skip, next);
            joint = ALTERNATIVE;
        }
        from = next;
    }
}

static void compose(composer *w, char *text, size_t size)
{
    const char *end = w->format + strlen(w->format);
    if (end - w->format < MESSAGE_SIZE && find_mention(w->format, end, &(mention){ 0 })) {
        const char *advice = find_or_end(w->format, end, NEXT_ADVICE);
        put_clause(w, w->format, advice);
        for (const char *next; advice < end; advice = next) {
            next = find_or_end(advice + 1, end, NEXT_ADVICE);
            put_advice(w, advice, next);
        }
    } else {
        put(w, w->printed, strlen(w->printed));
    }
    snprintf(text, size, "%.*s", (int)w->used, w->text);
}

void message_vformat(char *text, size_t size, param_names *named, const char *format, va_list args)
{
    va_list unread;
    va_copy(unread, args);
    composer w = { .format = format, .args = &unread, .named = named };
    vsnprintf(w.printed, sizeof(w.printed), format, args);
    compose(&w, text, size);
    va_end(unread);
}

phrase message_phrase(const char *constant, param_names *named)
{
    composer w = { .format = constant, .named = named };
    snprintf(w.printed, sizeof(w.printed), "%s", constant);
    phrase spelled;
    compose(&w, spelled.text, sizeof(spelled.text));
    return spelled;
}

const char *message_format(char *text, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    message_vformat(text, size, NULL, format, args);
    va_end(args);
    return text;
}
