/* teststand.pulses: a text file in which each line is an event, with the 16 samples of a crystal.
 */
#include <hetreco/io.h>
#include <hetreco/plugins/ecal.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAITING = 1024, LINE_SIZE = 1024 };

static const char SPACE[] = " \t\r\n";

struct pulses {
    const char *file;
    uint32_t crystal;
    struct {
        ecal_digis_out digis;
    } out;

    FILE *stream;
    unsigned long line;
    uint16_t waiting[MAX_WAITING][ECAL_SAMPLES]; /* read by `next`, and not yet by `run` */
    uint32_t waiting_count;
};

#define HR_SELF struct pulses
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "16 samples a line, between spaces; # starts a comment"),
    HR_PARAM(crystal, "0x32010201", .help = "the DetId to give them"),
    HR_OUTPUT(digis, ecal_digis, "ecal_digis"),
};

static void open_file(hr_setup *setup, void *self)
{
    struct pulses *m = self;
    m->stream = fopen(m->file, "r");
    if (!m->stream)
        hr_refuse(setup, "file", "%s: %s", m->file, strerror(errno));
}

/* Passes over blank lines and comments. False at the end of the file. */
static bool read_line(hr_batch *batch, struct pulses *m, char line[LINE_SIZE])
{
    while (fgets(line, LINE_SIZE, m->stream)) {
        m->line++;
        if (strlen(line) == LINE_SIZE - 1)
            hr_fail(batch, "%s:%lu: the line is too long", m->file, m->line);
        line[strcspn(line, "#")] = '\0';
        if (line[strspn(line, SPACE)])
            return true;
    }
    if (ferror(m->stream))
        hr_fail(batch, "%s: %s", m->file, strerror(errno));
    return false;
}

static bool parse_samples(const char *text, uint16_t samples[ECAL_SAMPLES])
{
    for (int i = 0; i < ECAL_SAMPLES; i++) {
        char *end;
        const long sample = strtol(text, &end, 10);
        if (end == text || sample < 0 || sample > (ECAL_GAIN_BIT | ECAL_ADC_MASK))
            return false;
        samples[i] = (uint16_t)sample;
        text = end;
    }
    return !text[strspn(text, SPACE)];
}

static bool next(hr_batch *batch, void *self, hr_event *event)
{
    struct pulses *m = self;
    char line[LINE_SIZE];
    if (!read_line(batch, m, line))
        return false;
    if (!parse_samples(line, m->waiting[m->waiting_count]))
        hr_fail(batch, "%s:%lu: expected 16 numbers from 0 to 8191, in plain ASCII", m->file,
                m->line);
    m->waiting_count += !event->skipped;
    event->id = (hr_event_id){.run = 1, .lumi = 1, .event = event->index + 1};
    event->ends_batch = m->waiting_count == MAX_WAITING;
    return true;
}

static void run(hr_batch *batch, void *self)
{
    struct pulses *m = self;
    const uint32_t count = hr_batch_events(batch).count;
    for (uint32_t event = 0; event < count; event++) {
        if (!hr_add_rows(batch, &m->out.digis.rows, event, 1))
            return;
        m->out.digis.id[event] = m->crystal;
        memcpy(m->out.digis.samples[event], m->waiting[event], sizeof *m->waiting);
    }
    m->waiting_count -= count;
    memmove(m->waiting, m->waiting + count, m->waiting_count * sizeof *m->waiting);
}

static void destroy(void *self)
{
    const struct pulses *m = self;
    if (m->stream)
        fclose(m->stream);
}

const hr_module pulses_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "pulses",
    .help = "Reads the pulses of one crystal from a text file",
    .fields = HR_FIELDS(fields),
    .open = open_file,
    .next = next,
    .run = run,
    .destroy = destroy,
};
