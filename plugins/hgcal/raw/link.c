#include "link.h"

#include "format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define RECORD_MARKER 63, 56
#define RECORD_STATE 54, 48
#define RECORD_LENGTH 43, 32

enum { USUAL_RECORD_MARKER = 0x33, STATE_EVENT = 5 };

void link_close(struct link *link)
{
    if (link->stream)
        fclose(link->stream);
    link->stream = NULL;
}

static void give_up_file(hr_batch *batch, struct link *link, const char *cause)
{
    const char *path = link->next_file[-1].path;
    char text[256];
    if (link->stream)
        snprintf(text, sizeof text, "from byte %" PRIu64 " on: %s", link->offset, cause);
    else
        snprintf(text, sizeof text, "%s", cause);
    if (hr_may_skip_files(link->setup))
        hr_skip_file(link->setup, path, text);
    else
        hr_fail(batch, "%s: %s", path, text);
    link_close(link);
}

static bool read_words(hr_batch *batch, struct link *link, uint64_t *words, size_t count)
{
    if (fread(words, sizeof *words, count, link->stream) == count)
        return true;
    give_up_file(batch, link,
                 ferror(link->stream) ? strerror(errno)
                                      : "the file is truncated: it ends inside this record");
    return false;
}

/* Returns its length if it is an event's, else 0. */
static uint32_t read_record(hr_batch *batch, struct link *link, uint64_t *payload)
{
    uint64_t header;
    if (!read_words(batch, link, &header, 1))
        return 0;
    if (field_of(header, RECORD_MARKER) != USUAL_RECORD_MARKER) {
        give_up_file(batch, link, "not a record of a test-beam run: it lacks the marker 0x33");
        return 0;
    }
    const uint32_t length = (uint32_t)field_of(header, RECORD_LENGTH);
    if (!read_words(batch, link, payload, length))
        return 0;
    link->offset += (1 + length) * sizeof header;
    link->bytes_read += (1 + length) * sizeof header;
    return field_of(header, RECORD_STATE) == STATE_EVENT ? length : 0;
}

static void open_next_file(hr_batch *batch, struct link *link)
{
    link->offset = 0;
    link->stream = fopen(link->next_file++->path, "rbe");
    if (!link->stream)
        give_up_file(batch, link, strerror(errno));
}

static bool is_at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static uint32_t read_fragment(hr_batch *batch, struct link *link, uint64_t *words)
{
    uint32_t length = 0;
    while (length == 0 && !hr_failed(batch)) {
        if (!link->stream && link->next_file == link->end_of_files)
            break;
        if (!link->stream)
            open_next_file(batch, link);
        else if (is_at_end(link->stream))
            link_close(link);
        else
            length = read_record(batch, link, words);
    }
    return length;
}

void link_advance(hr_batch *batch, struct link *link)
{
    uint64_t *spare = link->current.words;
    link->current = link->following;
    link->following = (struct record){read_fragment(batch, link, spare), spare};
}

void link_start(hr_batch *batch, struct link *link, const struct run_file *files, size_t count)
{
    link->next_file = files;
    link->end_of_files = files + count;
    link_advance(batch, link);
    link_advance(batch, link);
}
