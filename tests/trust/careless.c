/* An output with planted faults, which the sweeps must find. */
#include <hetreco/io.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum fault { NONE, CRASHES, LEAKS, IGNORES_WRITE, WRITES_IN_PLACE, HOARDS };

enum { HOARDED_BYTES_PER_EVENT = 8 };

struct writer {
    const char *file;
    enum fault fault;
};

#define HR_SELF struct writer
static const hr_field fields[] = {
    HR_OUTPUT_PATH(file, NULL),
    HR_PARAM(fault, "none",
             .choices = "none, crashes, leaks, ignores_write, writes_in_place, hoards"),
};

static bool write_line(const char *path, const char *line, enum fault fault)
{
    FILE *stream = fopen(path, "w");
    if (!stream)
        return false;
    fputs(line, stream);
    return fclose(stream) == 0 || fault == IGNORES_WRITE;
}

static void open_file(hr_setup *setup, void *self)
{
    const struct writer *m = self;
    const char *path = m->fault == WRITES_IN_PLACE ? m->file : hr_stage_file(setup, "file");
    if (!path)
        return;
    char *line = strdup("whole\n");
    if (!line && m->fault != CRASHES) {
        hr_setup_fail(setup, "out of memory");
        return;
    }
    const bool is_written = write_line(path, line, m->fault); /* NOLINT: planted */
    if (!is_written)
        hr_setup_fail(setup, "cannot write %s: %s", m->file, strerror(errno));
    if (is_written || m->fault != LEAKS)
        free(line);
} /* NOLINT: planted */

static void run(hr_batch *batch, void *self)
{
    static char *volatile hoard;
    const struct writer *m = self;
    if (m->fault != HOARDS)
        return;
    const size_t bytes = HOARDED_BYTES_PER_EVENT * hr_batch_events(batch).count;
    hoard = malloc(bytes);
    if (hoard)
        memset(hoard, 1, bytes);
}

static const hr_module writer_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "writer",
    .fields = HR_FIELDS(fields),
    .open = open_file,
    .run = run,
};

static const hr_module *const modules[] = {&writer_module};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "careless",
    .modules = HR_MODULES(modules),
};
