/* Conditions that read a table of any length, and a module that shows it in each event. */
#include <hetreco/array.h>
#include <hetreco/io.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define PROBE_TABLE(X) X(int16_t, pair, [2], "", "") X(float, scale, , "", "the same in each row")
HR_PRODUCT(probe_table, "probe.table", PROBE_TABLE);

struct table {
    const char *file, *member, *group, *format;
    bool brings_memory;
    probe_table table;
    struct {
        probe_table_out table;
    } out;
};

#define HR_SELF struct table
static const hr_field table_fields[] = {
    HR_PATH(file, NULL),
    HR_PARAM(member, "", .help = "the file to read, if `file` is a folder"),
    HR_PARAM(group, "/"),
    HR_PARAM(format, "hdf5"),
    HR_PARAM(brings_memory, "false", .help = "a mistake, for a table of any length"),
    HR_OUTPUT(table, probe_table, ""),
};

static void run_table(hr_batch *batch, void *self)
{
    struct table *m = self;
    float scale;
    int16_t own[2];
    hr_array arrays[] = {
        {"pairs", HR_ANY_ROWS, 2, HR_I16, .values = m->brings_memory ? own : NULL},
        {"scale", 1, 1, HR_F32, .values = &scale, .is_attribute = true},
    };
    char in_folder[PATH_MAX];
    if (m->member)
        snprintf(in_folder, sizeof in_folder, "%s/%s", m->file, m->member);
    const char *path = m->member ? in_folder : m->file;
    if (!hr_read_arrays(batch, m->format, path, m->group, arrays, HR_COUNT(arrays)) ||
        !hr_add_rows(batch, &m->out.table.rows, 0, arrays[0].rows))
        return;
    const int16_t *pairs = arrays[0].values;
    for (size_t row = 0; row < arrays[0].rows; row++) {
        memcpy(m->out.table.pair[row], &pairs[2 * row], sizeof own);
        m->out.table.scale[row] = scale;
    }
}

static bool is_short(const void *view, uint32_t begin, uint32_t end)
{
    const probe_table *table = view;
    return begin == end || table->scale[begin] != 13 || end - begin < 3;
}

const hr_owned_type probe_types[1] = {
    {&probe_table_type, is_short, "with the scale 13, fewer than 3 rows"},
};

const hr_module probe_table_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "table",
    .fields = HR_FIELDS(table_fields),
    .run = run_table,
};

static const hr_field show_fields[] = {
    HR_PARAM(format, "", .help = "to read arrays in, which is a mistake here"),
    HR_CONDITIONS(table, probe_table),
    HR_OUTPUT(table, probe_table, "shown", .rows_of = "table"),
};

static void run_show(hr_batch *batch, void *self)
{
    const struct table *m = self;
    if (m->format && *m->format && !hr_read_arrays(batch, m->format, "table.h5", "/", NULL, 0))
        return;
    for (uint32_t row = 0; row < m->out.table.rows.count; row++) {
        const uint32_t from = row % m->table.rows.count;
        memcpy(m->out.table.pair[row], m->table.pair[from], sizeof m->table.pair[from]);
        m->out.table.scale[row] = m->table.scale[from];
    }
}

const hr_module probe_show_table_module = {
    .size = sizeof(hr_module),
    .name = "show_table",
    .fields = HR_FIELDS(show_fields),
    .run = run_show,
    .on_host = true,
};
