/* Reads one job file through inih, whose shared library cannot be configured portably.
 *
 * Given whole lines, it would misread some in silence: it splits those over 198 bytes, such as a
 * list of files; cuts a quoted value at " ;"; and joins an indented key to the value before it.
 * Nor does it report line numbers, empty sections, or any bad line but the first. So we feed it
 * line by line, hold each value back, and follow each section header with a key of our own. */
#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "job/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first three hold for all of a job's files together. */
enum { MAX_BYTES = 16 << 20, MAX_SECTIONS = 10000, MAX_KEYS = 100000 };
enum { MAX_SECTION_KEYS = 1000, MAX_ITEMS = 100000, MAX_NAME_LENGTH = 48 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf", NO_BREAK_SPACE[] = "\xc2\xa0";

struct reader {
    struct region *region;
    const char *folder;
    char *rest;           /* of the file */
    struct origin origin; /* of the line in hand */
    struct reading *reading;
    unsigned section_keys;
    bool is_too_long;
    struct slice value; /* held back from inih */
    enum { AT_REST, FED_HEADER, PROBED_HEADER, FED_KEY } state;
    bool seen_header;
    struct section **sections;
    struct section *section; /* NULL after a bad header, whose keys are passed over */
};

static char *next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    return line;
}

/* A comment starts with ';' or '#', at the start of the line or after a space, outside quotes.
 * Text that is pasted from a web page has spaces that only look like them. */
static struct slice without_comment(char *line)
{
    char *c = line;
    for (; *c; c++) {
        if (strncmp(c, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
            memset(c, ' ', strlen(NO_BREAK_SPACE));
        const bool starts_word = c == line || isspace((unsigned char)c[-1]);
        if (starts_word && (*c == ';' || *c == '#'))
            break;
        const bool opens_quote = (*c == '"' || *c == '\'') && (starts_word || strchr("=,", c[-1]));
        char *closing = opens_quote ? strchr(c + 1, *c) : NULL;
        if (closing)
            c = closing;
    }
    return slice_trim(line, c);
}

/* The part of a line that inih gets, or nothing if the line is malformed. */
static struct slice head_of(struct reader *reader, struct slice line)
{
    const char *end = line.text + line.length;
    const char *equals = memchr(line.text, '=', (size_t)line.length);
    const bool is_header = line.text[0] == '[';
    const char *complaint = NULL;
    struct slice head = line;
    if (is_header) {
        reader->seen_header = true;
        reader->section = NULL;
        if (memchr(line.text, ']', (size_t)line.length) != end - 1)
            complaint = "a section header must end with its only ']'";
    } else if (equals) {
        head = slice_trim(line.text, equals);
        reader->value = slice_trim(equals + 1, end);
    }
    if (!is_header && (!equals || head.length == 0 || memchr(head.text, ':', (size_t)head.length)))
        complaint = "expected '[section]' or 'key = value'";
    else if (head.length > MAX_NAME_LENGTH + 2 * is_header)
        complaint = "a key or a section header may have at most 48 characters";
    if (!complaint)
        return head;
    log_mistake(reader->region->log, reader->origin, "%s", complaint);
    return slice_of("");
}

static bool count_line(struct reader *reader, bool is_header)
{
    struct reading *reading = reader->reading;
    reading->sections += is_header;
    reading->keys += !is_header;
    reader->section_keys = is_header ? 0 : reader->section_keys + 1;
    reader->is_too_long = reading->sections > MAX_SECTIONS || reading->keys > MAX_KEYS ||
                          reader->section_keys > MAX_SECTION_KEYS;
    if (reader->is_too_long)
        log_mistake(reader->region->log, reader->origin,
                    "a job may have %d sections and %d keys, and a section %d keys", MAX_SECTIONS,
                    MAX_KEYS, MAX_SECTION_KEYS);
    return !reader->is_too_long;
}

static char *feed_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    if (reader->state == FED_HEADER) {
        reader->state = PROBED_HEADER;
        snprintf(buffer, (size_t)size, "probe=\n");
        return buffer;
    }
    while (reader->rest) {
        const struct slice line = without_comment(next_line(&reader->rest));
        reader->origin.line++;
        if (line.length == 0)
            continue;
        if (!count_line(reader, line.text[0] == '['))
            break;
        const struct slice head = head_of(reader, line);
        if (head.length == 0)
            continue;
        reader->state = head.text[0] == '[' ? FED_HEADER : FED_KEY;
        snprintf(buffer, (size_t)size, "%.*s%s\n", head.length, head.text,
                 reader->state == FED_KEY ? "=" : "");
        return buffer;
    }
    return NULL;
}

static enum section_kind parse_kind(const struct reader *reader, const char *word)
{
    struct suggestion nearest = {.mistyped = word};
    for (enum section_kind kind = 0; kind < SECTION_KINDS; kind++) {
        if (strcmp(word, section_words[kind]) == 0)
            return kind;
        suggest(&nearest, slice_of(section_words[kind]));
    }
    log_mistake(reader->region->log, reader->origin, "unknown kind of section '%s'%s", word,
                nearest.text);
    return SECTION_KINDS;
}

static void begin_section(struct reader *reader, const char *header)
{
    struct diagnostics *log = reader->region->log;
    header += strspn(header, " \t");
    const char *gap = header + strcspn(header, " \t");
    const char *word = slice_keep(reader->region, slice_trim(header, gap));
    const char *name = slice_keep(reader->region, slice_trim(gap, strchr(gap, '\0')));
    const enum section_kind kind = word && name ? parse_kind(reader, word) : SECTION_KINDS;
    if (kind == SECTION_KINDS)
        return;

    const struct section *earlier = section_find(*reader->sections, *name ? name : word);
    if (kind == SECTION_JOB && *name)
        log_mistake(log, reader->origin, "[job] takes no name");
    else if (kind != SECTION_JOB && (!is_plain_name(name) || strcmp(name, "job") == 0))
        log_mistake(log, reader->origin,
                    "expected [%s NAME], with a NAME other than 'job' of letters, digits, _ and -",
                    word);
    else if (earlier)
        log_mistake(log, reader->origin, "the name '%s' is already used on line %u", earlier->name,
                    earlier->origin.line);
    else
        reader->section = section_open(reader->region, reader->sections, kind, *name ? name : word,
                                       reader->origin);
}

static void add_key(struct reader *reader, const char *key)
{
    struct diagnostics *log = reader->region->log;
    if (!reader->seen_header)
        log_mistake(log, reader->origin, "the key '%s' stands before any section", key);
    if (!reader->section)
        return;
    const struct entry *earlier = section_entry(reader->section, key);
    if (earlier) {
        log_mistake(log, reader->origin, "the key '%s' is already set on line %u", key,
                    earlier->setting.origin.line);
        return;
    }
    const char *own_key = slice_keep(reader->region, slice_of(key));
    const struct setting setting = {slice_keep(reader->region, reader->value), reader->folder,
                                    reader->origin};
    if (setting.text && list_length(setting.text) > MAX_ITEMS)
        log_mistake(log, reader->origin, "%s: a list may have at most %d items", key, MAX_ITEMS);
    else if (own_key && setting.text)
        section_set(reader->region, reader->section, own_key, setting);
}

static int handle_line(void *context, const char *header, const char *key, const char *value)
{
    struct reader *reader = context;
    (void)value;
    if (reader->state == PROBED_HEADER)
        begin_section(reader, header);
    else
        add_key(reader, key);
    reader->state = AT_REST;
    return 1;
}

const char *ini_folder(const struct reading *reading, const char *path, struct origin named_at)
{
    struct region *region = reading->region;
    const char *folder = path_folder(region, path);
    if (!folder || (path[0] == '/' && reading->is_in_sandbox))
        return folder;
    char *absolute = realpath(folder, NULL);
    if (!absolute) {
        log_mistake(region->log, named_at, "%s: %s", folder, strerror(errno));
        return NULL;
    }
    folder = slice_keep(region, slice_of(absolute));
    free(absolute);
    return folder;
}

bool ini_read(struct reading *reading, const char *path, struct origin named_at,
              struct section **sections)
{
    struct region *region = reading->region;
    size_t size;
    char *text = file_read(path, MAX_BYTES - reading->bytes, &size);
    if (!text) {
        log_mistake(region->log, named_at, "cannot read the job file %s: %s", path,
                    errno == EFBIG ? "a job may have at most 16 MiB of text" : strerror(errno));
        return false;
    }
    reading->bytes += size;
    struct reader reader = {
        .region = region,
        .reading = reading,
        .folder = ini_folder(reading, path, named_at),
        .rest = text,
        .origin = {path, 0},
        .sections = sections,
    };
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        reader.rest += strlen(BYTE_ORDER_MARK);

    const bool is_text = strlen(text) == size;
    if (!is_text)
        log_mistake(region->log, named_at, "%s is not a job file: it is not UTF-8 text", path);
    else if (reader.folder && ini_parse_stream(feed_line, &reader, handle_line, &reader) != 0)
        log_mistake(region->log, named_at, "%s is not a valid INI file", path);
    free(text);
    return is_text && reader.folder && !reader.is_too_long;
}
