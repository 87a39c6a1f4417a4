/* hdf5.writer: the kept products, as an event file of format 1. */
#include "attribute.h"
#include "output_column.h"
#include "sums.h"

#include <string.h>

enum compression { COMPRESSION_NONE, COMPRESSION_GZIP };
enum { RUN, LUMI, NUMBER, ID_COLUMNS, CODE = ID_COLUMNS, COUNT, SKIPPED_COLUMNS };

struct output_table {
    hid_t group;
    uint64_t rows;
    struct output_column *offsets; /* followed by the product's columns */
};

struct writing {
    struct fault fault;
    const hr_contents *contents;
    hid_t file, events_group, skipped_group;
    struct output_table *tables;
    struct output_column *columns; /* the ids first, then those of /skipped */
    size_t column_count;
};

struct writer {
    const char *file;
    enum compression compression;
    int32_t compression_level;
    struct writing *writing;
};

#define HR_SELF struct writer
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "the event file to write"),
    HR_PARAM(compression, "none", .choices = "none, gzip", .help = "gzip is many times slower"),
    HR_PARAM(compression_level, "1", .range = "1..9", .help = "of gzip"),
};

static const hr_column event_formats[SKIPPED_COLUMNS] = {
    [RUN] = {.name = "run", .element = HR_U32, .width = 1},
    [LUMI] = {.name = "lumi", .element = HR_U32, .width = 1},
    [NUMBER] = {.name = "event", .element = HR_U64, .width = 1},
    [CODE] = {.name = "code", .element = HR_U32, .width = 1},
    [COUNT] = {.name = "count", .element = HR_U32, .width = 1},
};
static const hr_column offsets_format = {.name = "offsets", .element = HR_U64, .width = 1};

static hid_t create_group(struct fault *fault, hid_t parent, const char *name)
{
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (group < 0)
        fault_from_hdf5(fault, "cannot create the group %s", name);
    return group;
}

static void write_provenance(struct writing *w)
{
    /* With this, HDF5 indexes the attributes. Else each of thousands takes longer than the last. */
    hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    H5Pset_obj_track_times(creation, false);
    hid_t group = H5Gcreate2(w->file, "provenance", H5P_DEFAULT, creation, H5P_DEFAULT);
    if (group < 0)
        fault_from_hdf5(&w->fault, "cannot write");
    hdf5_close(&creation);
    for (size_t i = 0; i < w->contents->fact_count; i++) {
        const hr_fact *fact = &w->contents->provenance[i];
        attribute_write_text(&w->fault, group, fact->key, fact->value);
    }
    hdf5_close(&group);
}

static void create_groups(struct writing *w, const char *path)
{
    const hr_contents *contents = w->contents;
    hid_t access = hdf5_access_properties();
    w->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (w->file < 0)
        fault_from_hdf5(&w->fault, "cannot write");
    hdf5_close(&access);

    w->events_group = create_group(&w->fault, w->file, "events");
    w->skipped_group = create_group(&w->fault, w->file, "skipped");
    hid_t products = create_group(&w->fault, w->file, "products");
    for (size_t t = 0; t < contents->table_count; t++) {
        const hr_table *table = &contents->tables[t];
        const hid_t group = w->tables[t].group = create_group(&w->fault, products, table->label);
        attribute_write_text(&w->fault, group, "type", table->type->name);
        if (strcmp(table->label, HR_PROBLEMS_LABEL) == 0)
            attribute_write_texts(&w->fault, group, "names", contents->problem_names,
                                  contents->problem_count);
    }
    hdf5_close(&products);
}

static struct output_column *add_column(hr_setup *setup, const struct writer *m, hid_t group,
                                        const hr_column *format)
{
    struct writing *w = m->writing;
    struct output_column *column = &w->columns[w->column_count++];
    const int gzip_level = m->compression == COMPRESSION_GZIP ? m->compression_level : 0;
    if (!output_column_init(column, setup, group, format, gzip_level))
        fault_set(&w->fault, "out of memory");
    return column;
}

static void create_columns(hr_setup *setup, const struct writer *m)
{
    struct writing *w = m->writing;
    for (size_t i = 0; i < ID_COLUMNS; i++)
        add_column(setup, m, w->events_group, &event_formats[i]);
    for (size_t i = 0; i < SKIPPED_COLUMNS; i++)
        add_column(setup, m, w->skipped_group, &event_formats[i]);
    for (size_t t = 0; t < w->contents->table_count; t++) {
        struct output_table *table = &w->tables[t];
        const hr_product_type *type = w->contents->tables[t].type;
        table->offsets = add_column(setup, m, table->group, &offsets_format);
        output_column_append(table->offsets, &w->fault, &table->rows, 1);
        for (uint32_t c = 0; c < type->column_count; c++)
            add_column(setup, m, table->group, &type->columns[c]);
    }
}

static void open_writer(hr_setup *setup, void *self)
{
    struct writer *m = self;
    const hr_contents *contents = hr_output_contents(setup);
    size_t column_count = ID_COLUMNS + SKIPPED_COLUMNS;
    for (size_t t = 0; t < contents->table_count; t++)
        column_count += 1 + contents->tables[t].type->column_count;

    const char *staged = hr_stage_file(setup, "file");
    struct writing *w = staged ? hr_setup_memory(setup, 1, sizeof *w) : NULL;
    if (!w || !(w->tables = hr_setup_memory(setup, contents->table_count, sizeof *w->tables)) ||
        !(w->columns = hr_setup_memory(setup, column_count, sizeof *w->columns)))
        return;
    w->fault.path = m->file;
    w->contents = contents;
    m->writing = w;
    hdf5_lock();
    create_groups(w, staged);
    hdf5_unlock();
    create_columns(setup, m);
    if (w->fault.is_set)
        hr_setup_fail(setup, "%s", w->fault.message);
}

static void append_ids(hr_batch *batch, struct writing *w, uint64_t *wide)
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
    output_column_append(&w->columns[RUN], &w->fault, runs, events.count);
    output_column_append(&w->columns[LUMI], &w->fault, lumis, events.count);
    output_column_append(&w->columns[NUMBER], &w->fault, wide, events.count);
}

static void append_skipped(const hr_batch *batch, struct writing *w)
{
    size_t count;
    const hr_skipped_problem *row = hr_skipped_problems(batch, &count);
    for (; count > 0; count--, row++) {
        const void *values[] = {&row->id.run, &row->id.lumi, &row->id.event, &row->code,
                                &row->count};
        for (size_t c = 0; c < SKIPPED_COLUMNS; c++)
            output_column_append(&w->columns[ID_COLUMNS + c], &w->fault, values[c], 1);
    }
}

static void append_table(hr_batch *batch, struct writing *w, size_t t, uint64_t *wide)
{
    struct output_table *table = &w->tables[t];
    const hr_rows rows = hr_table_rows(batch, t);
    for (uint32_t e = 0; e < rows.events; e++)
        wide[e] = table->rows + rows.offsets[e + 1];
    table->rows += rows.count;
    output_column_append(table->offsets, &w->fault, wide, rows.events);
    for (uint32_t c = 0; c < w->contents->tables[t].type->column_count; c++)
        output_column_append(table->offsets + 1 + c, &w->fault, hr_table_column(batch, t, c),
                             rows.count);
}

static void run(hr_batch *batch, void *self)
{
    struct writing *w = ((const struct writer *)self)->writing;
    uint64_t *wide = hr_scratch(batch, hr_batch_events(batch).count, sizeof *wide);
    if (!wide)
        return;
    append_ids(batch, w, wide);
    append_skipped(batch, w);
    for (size_t t = 0; t < w->contents->table_count; t++)
        append_table(batch, w, t, wide);
    if (w->fault.is_set)
        hr_fail(batch, "%s", w->fault.message);
}

static void write_sums(struct writing *w)
{
    hid_t group = create_group(&w->fault, w->file, "sums");
    for (size_t i = 0; i < w->contents->sums_count && !w->fault.is_set; i++)
        sums_write(&w->fault, group, w->contents->sums[i]);
    hdf5_close(&group);
}

/* The format is named last, after all else is in the file, so that no reader takes the temporary
 * file of a killed job for an event file. */
static void seal(struct writing *w, bool complete)
{
    if (!w->fault.is_set && H5Fflush(w->file, H5F_SCOPE_LOCAL) < 0)
        fault_from_hdf5(&w->fault, "cannot write");
    if (w->fault.is_set)
        return;
    attribute_write_integer(&w->fault, w->file, "complete", complete);
    attribute_write_integer(&w->fault, w->file, "format_version", FORMAT_VERSION);
    attribute_write_text(&w->fault, w->file, "format", FORMAT_NAME);
}

static void close_file(struct writing *w, bool complete)
{
    for (size_t c = 0; c < w->column_count; c++)
        output_column_finish(&w->columns[c], &w->fault);
    hdf5_lock();
    for (size_t t = 0; t < w->contents->table_count; t++)
        hdf5_close(&w->tables[t].group);
    hdf5_close(&w->events_group);
    hdf5_close(&w->skipped_group);
    if (w->contents->sums_count > 0 && !w->fault.is_set)
        write_sums(w);
    if (!w->fault.is_set)
        write_provenance(w);
    seal(w, complete);
    if (w->file > 0 && H5Fclose(w->file) < 0)
        fault_from_hdf5(&w->fault, "cannot write");
    hdf5_unlock();
}

static void finish(hr_setup *setup, void *self, bool complete)
{
    struct writer *m = self;
    close_file(m->writing, complete);
    if (m->writing->fault.is_set)
        hr_setup_fail(setup, "%s", m->writing->fault.message);
    m->writing = NULL;
}

static void destroy(void *self)
{
    const struct writer *m = self;
    if (!m->writing)
        return;
    fault_set(&m->writing->fault, "abandoned");
    close_file(m->writing, false);
}

const hr_module hdf5_writer_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "writer",
    .help = "Writes an event file",
    .fields = HR_FIELDS(fields),
    .open = open_writer,
    .run = run,
    .finish = finish,
    .destroy = destroy,
};
