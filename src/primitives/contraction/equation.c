/* equation   = subscripts [ "," subscripts ] [ "->" subscripts ]
   subscripts = { letter | " " } [ "..." ] { letter | " " } */
#include "primitives/contraction/equation.h"

#include <stdbool.h>
#include <string.h>

#include "support/error.h"

typedef struct {
    const char *text;
    int at;
    uint8_t uses['z' + 1]; /* of each letter, by the inputs */
} parser;

/* Not isalpha, which follows the locale. */
static bool is_letter(char character)
{
    return (character >= 'A' && character <= 'Z') || (character >= 'a' && character <= 'z');
}

static dnnb_status check_printable(const char *text)
{
    for (int at = 0; text[at]; at++) {
        const unsigned char byte = (unsigned char)text[at];
        if (at == MAX_EQUATION_LENGTH)
            return FAIL(DNNB_BAD_ARGUMENT, "equation \"%.32s\"... is longer than %d characters", text,
                        MAX_EQUATION_LENGTH);
        if (byte < ' ' || byte > '~')
            return FAIL(DNNB_BAD_ARGUMENT, "equation has byte 0x%02x at offset %d, after \"%.*s\": not printable ASCII",
                        byte, at, at, text);
    }
    return DNNB_OK;
}

static dnnb_status complain(const parser *from, const char *complaint)
{
    return FAIL(DNNB_BAD_ARGUMENT, "equation \"%s\" has '%c' at offset %d: %s", from->text, from->text[from->at],
                from->at, complaint);
}

static bool take(parser *from, const char *token)
{
    const size_t bytes = strlen(token);
    const bool found = strncmp(from->text + from->at, token, bytes) == 0;
    from->at += found ? (int)bytes : 0;
    return found;
}

static dnnb_status read_letter(parser *from, bool is_output, subscripts *into)
{
    const char letter = from->text[from->at];
    if (into->count == DNNB_MAX_RANK)
        return complain(from, "more indices than a tensor can have dimensions");
    if (is_output && from->uses[(int)letter] == 0)
        return complain(from, "no input has this index");
    if (is_output && memchr(into->letters, letter, (size_t)into->count))
        return complain(from, "the output has this index already");
    from->uses[(int)letter] += !is_output;
    into->letters[into->count++] = letter;
    from->at++;
    return DNNB_OK;
}

static dnnb_status read_ellipsis(parser *from, subscripts *into)
{
    if (into->ellipsis != NO_ELLIPSIS)
        return complain(from, "this tensor has its \"...\" already");
    into->ellipsis = into->count;
    return take(from, "...") ? DNNB_OK : complain(from, "expected \"...\"");
}

/* Stops at the first character that cannot belong to subscripts. */
static dnnb_status read_subscripts(parser *from, bool is_output, subscripts *out)
{
    *out = (subscripts){.ellipsis = NO_ELLIPSIS};
    for (;;) {
        const char next = from->text[from->at];
        if (is_letter(next))
            TRY(read_letter(from, is_output, out));
        else if (next == '.')
            TRY(read_ellipsis(from, out));
        else if (!take(from, " "))
            return DNNB_OK;
    }
}

/* The ellipsis, and then the letters that appear once, in ASCII order. */
static dnnb_status imply_output(const parser *from, subscripts *out)
{
    *out = (subscripts){.ellipsis = 0};
    for (int letter = 'A'; letter <= 'z'; letter++) {
        if (from->uses[letter] != 1)
            continue;
        if (out->count == DNNB_MAX_RANK)
            return FAIL(DNNB_BAD_SHAPE, "equation \"%s\" implies an output of more than %d dimensions", from->text,
                        DNNB_MAX_RANK);
        out->letters[out->count++] = (char)letter;
    }
    return DNNB_OK;
}

dnnb_status dnnb_parse_equation(const char *text, einsum_equation *out)
{
    TRY(check_printable(text));
    parser from = {.text = text};
    out->inputs = 0;
    do
        TRY(read_subscripts(&from, false, &out->in[out->inputs++]));
    while (out->inputs < MAX_EQUATION_INPUTS && take(&from, ","));

    if (text[from.at] == '\0')
        return imply_output(&from, &out->out);
    if (text[from.at] == ',')
        return complain(&from, "there can be at most two inputs");
    if (!take(&from, "->"))
        return complain(&from, "expected a letter, \"...\", \",\" or \"->\"");
    TRY(read_subscripts(&from, true, &out->out));
    return text[from.at] == '\0' ? DNNB_OK : complain(&from, "expected a letter or \"...\" in the output");
}
