#include "input_file.h"

#include "attribute.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool check_format(struct fault *fault, hid_t file)
{
    char format[NAME_SIZE];
    int64_t version;
    if (!attribute_read_text(file, "format", 0, format) || strcmp(format, FORMAT_NAME) != 0)
        return fault_set(fault, "not an event file, or an unfinished one: it lacks the "
                                "attribute format = \"" FORMAT_NAME "\"");
    if (!attribute_read_integer(file, "format_version", &version))
        return fault_set(fault, "the attribute format_version is missing, or is no number");
    if (version != FORMAT_VERSION)
        return fault_set(fault, "format_version is %" PRId64 "; this hetreco reads %d", version,
                         FORMAT_VERSION);
    return true;
}

static const char *guess_from_name(const char *path)
{
    if (fnmatch("*.????????.tmp", path, 0) == 0)
        return "is from a job that was killed or still runs, and ";
    if (fnmatch("*.shard[0-9]*of*[0-9]", path, 0) == 0 || fnmatch("*.shard[0-9]*/", path, 0) == 0)
        return "is a shard: name one of its parts, or merge it. It ";
    if (fnmatch("*.root", path, 0) == 0)
        return "needs `hetreco from-root` if it is a ROOT file. It ";
    return "";
}

hid_t input_file_open_root(struct fault *fault, const char *path)
{
    fault->path = path;
    mishap_forget();
    hid_t access = hdf5_access_properties();
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0)
        fault_from_hdf5(fault, "%scannot be read as HDF5", guess_from_name(path));
    hdf5_close(&access);
    if (file >= 0 && !check_format(fault, file))
        hdf5_close(&file);
    return file;
}

bool input_file_open(struct input_file *file, const char *path)
{
    file->window_first = file->window_count = 0;
    file->id = input_file_open_root(&file->fault, path);
    if (file->id < 0)
        return false;
    int64_t complete;
    file->is_partial = attribute_read_integer(file->id, "complete", &complete) && complete == 0;

    for (size_t i = 0; i < ID_COLUMNS; i++)
        input_column_open(&file->id_columns[i], &file->fault, file->id, "/events",
                          &event_formats[i]);
    file->events = file->id_columns[0].rows;
    if (file->id_columns[1].rows != file->events || file->id_columns[2].rows != file->events)
        fault_set(&file->fault, "/events/run, lumi and event differ in length");
    return fault_from_mishap(&file->fault);
}

static herr_t pass_link(hid_t group, const char *name, const H5L_info_t *info, void *unused)
{
    (void)group, (void)name, (void)info, (void)unused;
    return 0;
}

bool input_file_check_headers(struct input_file *file)
{
    H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, pass_link, NULL);
    return fault_from_mishap(&file->fault);
}

bool input_file_has(const struct input_file *file, const char *name)
{
    char path[2 * NAME_SIZE];
    snprintf(path, sizeof path, "/products/%s", name);
    return H5Lexists(file->id, path, H5P_DEFAULT) > 0;
}

static bool check_type(struct input_file *file, const struct input_product *product,
                       const char *path)
{
    if (!input_file_has(file, product->name))
        return fault_set(&file->fault, "the product %s is missing", product->name);
    char type[NAME_SIZE];
    hid_t group = H5Gopen2(file->id, path, H5P_DEFAULT);
    if (!attribute_read_text(group, "type", 0, type))
        fault_set(&file->fault, "%s lacks the attribute 'type'", path);
    else if (strcmp(type, product->type.name) != 0)
        fault_set(&file->fault, "%s has the type %s, not %s", path, type, product->type.name);
    hdf5_close(&group);
    return !file->fault.is_set;
}

bool input_file_open_product(struct input_file *file, struct input_product *product)
{
    struct fault *fault = &file->fault;
    char path[2 * NAME_SIZE];
    snprintf(path, sizeof path, "/products/%s", product->name);
    if (fault->is_set || !check_type(file, product, path) ||
        !input_column_open(&product->offsets, fault, file->id, path, &offsets_format))
        return false;
    if (product->offsets.rows == 0 || product->offsets.rows - 1 != file->events)
        return fault_set(fault,
                         "%s/offsets has %" PRIu64 " values, but there are %" PRIu64 " events",
                         path, product->offsets.rows, file->events);
    uint64_t first = 0;
    input_column_read(&product->offsets, fault, 0, 1, &first);
    input_column_read(&product->offsets, fault, file->events, 1, &product->rows);
    if (first != 0)
        return fault_set(fault, "%s/offsets starts at %" PRIu64 ", not at 0", path, first);

    for (uint32_t c = 0; c < product->type.column_count; c++) {
        struct input_column *column = &product->columns[c];
        if (input_column_open(column, fault, file->id, path, &product->type.columns[c]) &&
            column->rows != product->rows)
            fault_set(fault, "%s has %" PRIu64 " rows, but the offsets end at %" PRIu64,
                      column->path, column->rows, product->rows);
    }
    return !fault->is_set;
}

static void load_offsets(struct input_file *file, struct input_product *product)
{
    const uint64_t *offsets = product->window;
    input_column_read(&product->offsets, &file->fault, file->window_first, file->window_count + 1,
                      product->window);
    for (uint64_t i = 0; i < file->window_count && !file->fault.is_set; i++) {
        const uint64_t event = file->window_first + i;
        if (offsets[i + 1] < offsets[i] || offsets[i + 1] > product->rows)
            fault_set(&file->fault, "%s is out of order at event index %" PRIu64,
                      product->offsets.path, event);
        else if (offsets[i + 1] - offsets[i] > HR_MAX_ROWS)
            fault_set(&file->fault, "%s gives event index %" PRIu64 " more than %u rows",
                      product->offsets.path, event, HR_MAX_ROWS);
    }
}

bool input_file_load_window(struct input_file *file, uint64_t first)
{
    void *const values[] = {file->runs, file->lumis, file->numbers};
    file->window_first = first;
    file->window_count =
        file->events - first < WINDOW_EVENTS ? file->events - first : WINDOW_EVENTS;
    for (size_t i = 0; i < ID_COLUMNS; i++)
        input_column_read(&file->id_columns[i], &file->fault, first, file->window_count, values[i]);
    for (struct input_product *product = file->products; product; product = product->next)
        if (product->offsets.dataset > 0)
            load_offsets(file, product);
    return !file->fault.is_set;
}

static void read_column_through(struct input_column *column, struct fault *fault, void *piece)
{
    const uint64_t most = PIECE_BYTES / hr_row_bytes(&column->wanted);
    for (uint64_t row = 0; row < column->rows && !fault->is_set; row += most)
        input_column_read(column, fault, row, column->rows - row < most ? column->rows - row : most,
                          piece);
}

bool input_file_read_through(struct input_file *file, void *piece)
{
    for (uint64_t first = 0; first < file->events && !file->fault.is_set; first += WINDOW_EVENTS)
        input_file_load_window(file, first);
    for (struct input_product *product = file->products; product; product = product->next)
        for (uint32_t c = 0; product->offsets.dataset > 0 && c < product->type.column_count; c++)
            read_column_through(&product->columns[c], &file->fault, piece);
    return !file->fault.is_set;
}

void input_file_close(struct input_file *file)
{
    for (struct input_product *product = file->products; product; product = product->next) {
        input_column_close(&product->offsets);
        for (uint32_t c = 0; product->columns && c < product->type.column_count; c++)
            input_column_close(&product->columns[c]);
    }
    for (size_t i = 0; i < ID_COLUMNS; i++)
        input_column_close(&file->id_columns[i]);
    hdf5_close(&file->id);
}
