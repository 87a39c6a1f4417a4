/* Text files, as editors save them. */
#ifndef PLUGINS_COMMON_TEXT_FILE_H
#define PLUGINS_COMMON_TEXT_FILE_H

#include <string.h>

/* The length of the byte-order mark that the text starts with, or 0. */
static inline size_t text_mark_length(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

/* As strsep, for lines that end with LF, CRLF or CR. */
static inline char *text_next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    return line;
}

#endif
