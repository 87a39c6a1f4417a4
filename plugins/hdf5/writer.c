/* hdf5.writer: the kept products, as an event file of format 1. */
#include "output_file.h"

#include <fnmatch.h>

enum compression { COMPRESSION_NONE, COMPRESSION_GZIP };

struct writer {
    const char *file;
    enum compression compression;
    int32_t compression_level;
    struct output_file *output;
    bool is_open;
};

#define HR_SELF struct writer
static const hr_field fields[] = {
    HR_OUTPUT_PATH(file, NULL, .help = "the event file to write"),
    HR_PARAM(compression, "none", .choices = "none, gzip", .help = "gzip is many times slower"),
    HR_PARAM(compression_level, "1", .range = "1..9", .help = "of gzip"),
};

static void setup(hr_setup *setup, void *self)
{
    const struct writer *m = self;
    if (fnmatch("*.root", m->file, 0) == 0)
        hr_refuse(setup, "file", "this writes HDF5, which `hetreco to-root` then converts");
}

static void open_writer(hr_setup *setup, void *self)
{
    struct writer *m = self;
    const char *staged = hr_stage_file(setup, "file");
    if (!m->output)
        m->output = hr_setup_memory(setup, 1, sizeof *m->output);
    if (!staged || !m->output)
        return;
    *m->output = (struct output_file){
        .fault.path = m->file,
        .contents = hr_output_contents(setup),
        .gzip_level = m->compression == COMPRESSION_GZIP ? m->compression_level : 0,
    };
    output_file_create(m->output, staged);
    m->is_open = true;
    if (m->output->fault.is_set)
        hr_setup_fail(setup, "%s", m->output->fault.message);
}

static void append_ids(hr_batch *batch, struct output_file *file, uint64_t *wide)
{
    const hr_events events = hr_batch_events(batch);
    uint32_t *runs = hr_scratch(batch, events.count, sizeof *runs);
    uint32_t *lumis = hr_scratch(batch, events.count, sizeof *lumis);
    if (!lumis)
        return;
    for (uint32_t e = 0; e < events.count; e++) {
        runs[e] = events.ids[e].run;
        lumis[e] = events.ids[e].lumi;
        wide[e] = events.ids[e].event;
    }
    output_column_append(&file->ids[COLUMN_RUN], &file->fault, runs, events.count);
    output_column_append(&file->ids[COLUMN_LUMI], &file->fault, lumis, events.count);
    output_column_append(&file->ids[COLUMN_EVENT], &file->fault, wide, events.count);
}

static void append_skipped(const hr_batch *batch, struct output_file *file)
{
    size_t count;
    const hr_skipped_problem *row = hr_skipped_problems(batch, &count);
    for (; count > 0; count--, row++) {
        const void *values[] = {&row->id.run, &row->id.lumi, &row->id.event, &row->code,
                                &row->count};
        for (size_t c = 0; c < SKIPPED_COLUMNS; c++)
            output_column_append(&file->skipped[c], &file->fault, values[c], 1);
    }
}

static void append_table(hr_batch *batch, struct output_file *file, size_t t, uint64_t *wide)
{
    struct output_table *table = &file->tables[t];
    const hr_rows rows = hr_table_rows(batch, t);
    for (uint32_t e = 0; e < rows.events; e++)
        wide[e] = table->rows + rows.offsets[e + 1];
    table->rows += rows.count;
    output_column_append(table->offsets, &file->fault, wide, rows.events);
    for (uint32_t c = 0; c < file->contents->tables[t]->type->column_count; c++)
        output_column_append(&table->columns[c], &file->fault, hr_table_column(batch, t, c),
                             rows.count);
}

static void run(hr_batch *batch, void *self)
{
    struct output_file *file = ((const struct writer *)self)->output;
    uint64_t *wide = hr_scratch(batch, hr_batch_events(batch).count, sizeof *wide);
    if (!wide)
        return;
    append_ids(batch, file, wide);
    append_skipped(batch, file);
    for (size_t t = 0; t < file->contents->table_count; t++)
        append_table(batch, file, t, wide);
    output_file_begin_flush(file);
    if (file->fault.is_set)
        hr_fail(batch, "%s", file->fault.message);
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    struct writer *m = self;
    output_file_close(m->output, complete);
    m->is_open = false;
    if (m->output->fault.is_set)
        hr_setup_fail(setup, "%s", m->output->fault.message);
}

static void destroy(void *self)
{
    const struct writer *m = self;
    if (!m->is_open)
        return;
    fault_set(&m->output->fault, "abandoned");
    output_file_close(m->output, false);
}

const hr_module hdf5_writer_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "writer",
    .help = "Writes an event file",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .open = open_writer,
    .run = run,
    .finish = finish,
    .destroy = destroy,
};
