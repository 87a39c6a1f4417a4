#include "output_file.h"

#include "attribute.h"
#include "sums.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_BYTES = 8 << 20, CACHED_BYTES = 32 << 20 };

static hid_t create_group(struct fault *fault, hid_t parent, const char *name)
{
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (group < 0)
        fault_from_hdf5(fault, "cannot create the group %s", name);
    return group;
}

/* HDF5 indexes the attributes of such a group. In another, each of thousands takes longer than the
 * last, and none may have more than 64 KiB. */
static hid_t create_indexed_group(struct fault *fault, hid_t parent, const char *name)
{
    hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    H5Pset_obj_track_times(creation, false);
    const hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (group < 0)
        fault_from_hdf5(fault, "cannot write");
    hdf5_close(&creation);
    return group;
}

static void write_provenance(struct output_file *file)
{
    hid_t group = create_indexed_group(&file->fault, file->id, "provenance");
    for (size_t i = 0; i < file->contents->fact_count; i++) {
        const hr_fact *fact = &file->contents->provenance[i];
        attribute_write_text(&file->fault, group, fact->key, fact->value);
    }
    hdf5_close(&group);
}

static void create_groups(struct output_file *file, const char *path)
{
    hid_t access = hdf5_access_properties();
    file->id = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (file->id < 0)
        fault_from_hdf5(&file->fault, "cannot write");
    hdf5_close(&access);

    file->events_group = create_group(&file->fault, file->id, "events");
    file->skipped_group = create_group(&file->fault, file->id, "skipped");
    hid_t products = create_group(&file->fault, file->id, "products");
    for (size_t t = 0; t < file->contents->table_count; t++) {
        const hr_table *table = file->contents->tables[t];
        file->tables[t].group = strcmp(table->label, HR_PROBLEMS_LABEL) == 0
                                    ? create_indexed_group(&file->fault, products, table->label)
                                    : create_group(&file->fault, products, table->label);
        attribute_write_text(&file->fault, file->tables[t].group, "type", table->type->name);
    }
    hdf5_close(&products);
}

/* Returns the first. */
static struct output_column *add_columns(struct output_file *file, hid_t group,
                                         const hr_column *formats, size_t count)
{
    struct output_column *first = &file->columns[file->column_count];
    for (size_t c = 0; c < count; c++)
        if (!output_column_init(&first[c], group, &formats[c], file->gzip_level))
            fault_set(&file->fault, "out of memory");
    file->column_count += count;
    return first;
}

/* These two take the lock themselves, as the columns do. */
static void write_conditions(struct output_file *file, hid_t parent, const hr_kept_conditions *kept)
{
    hdf5_lock();
    hid_t group = create_group(&file->fault, parent, kept->type->name);
    hdf5_unlock();
    for (uint32_t c = 0; c < kept->type->column_count && !file->fault.is_set; c++) {
        struct output_column column;
        if (!output_column_init(&column, group, &kept->type->columns[c], file->gzip_level))
            fault_set(&file->fault, "out of memory");
        output_column_append(&column, &file->fault, kept->columns[c], kept->rows);
        output_column_finish(&column, &file->fault);
    }
    hdf5_lock();
    hdf5_close(&group);
    hdf5_unlock();
}

static void write_all_conditions(struct output_file *file)
{
    hdf5_lock();
    hid_t group = create_group(&file->fault, file->id, CONDITIONS_GROUP);
    hdf5_unlock();
    for (size_t i = 0; i < file->contents->conditions_count; i++)
        write_conditions(file, group, file->contents->conditions[i]);
    hdf5_lock();
    hdf5_close(&group);
    hdf5_unlock();
}

void output_file_create(struct output_file *file, const char *path)
{
    const hr_contents *contents = file->contents;
    size_t capacity = ID_COLUMNS + SKIPPED_COLUMNS;
    for (size_t t = 0; t < contents->table_count; t++)
        capacity += 1 + contents->tables[t]->type->column_count;
    file->tables = calloc(contents->table_count + 1, sizeof *file->tables);
    file->columns = calloc(capacity, sizeof *file->columns);
    if (!file->tables || !file->columns) {
        fault_set(&file->fault, "out of memory");
        return;
    }
    if (contents->problem_count > MAX_PROBLEM_CODES)
        fault_set(&file->fault, "the job has %zu kinds of problem, but a file may name %d",
                  contents->problem_count, MAX_PROBLEM_CODES);
    hdf5_lock();
    /* HDF5 would pass over the filter in silence. */
    if (file->gzip_level > 0 && H5Zfilter_avail(H5Z_FILTER_DEFLATE) <= 0)
        fault_set(&file->fault, "cannot compress: this HDF5 library was built without zlib");
    create_groups(file, path);
    hdf5_unlock();

    file->ids = add_columns(file, file->events_group, event_formats, ID_COLUMNS);
    file->skipped = add_columns(file, file->skipped_group, event_formats, SKIPPED_COLUMNS);
    for (size_t t = 0; t < contents->table_count; t++) {
        struct output_table *table = &file->tables[t];
        const hr_product_type *type = contents->tables[t]->type;
        table->offsets = add_columns(file, table->group, &offsets_format, 1);
        table->columns = add_columns(file, table->group, type->columns, type->column_count);
        output_column_append(table->offsets, &file->fault, &table->rows, 1);
    }
    if (contents->conditions_count > 0)
        write_all_conditions(file);
}

static void close_groups(struct output_file *file)
{
    const hr_contents *contents = file->contents;
    for (size_t t = 0; file->tables && t < contents->table_count; t++) {
        if (!file->fault.is_set && strcmp(contents->tables[t]->label, HR_PROBLEMS_LABEL) == 0)
            attribute_write_texts(&file->fault, file->tables[t].group, "names",
                                  contents->problem_names, contents->problem_count);
        hdf5_close(&file->tables[t].group);
    }
    hdf5_close(&file->events_group);
    hdf5_close(&file->skipped_group);
}

static void write_sums(struct output_file *file)
{
    hid_t group = create_group(&file->fault, file->id, "sums");
    for (size_t i = 0; i < file->contents->sums_count && !file->fault.is_set; i++)
        sums_write(&file->fault, group, file->contents->sums[i]);
    hdf5_close(&group);
}

/* The format is named last, after all else is in the file, so that no reader takes the temporary
 * file of a killed job for an event file. */
static void seal(struct output_file *file, bool complete)
{
    if (!file->fault.is_set && H5Fflush(file->id, H5F_SCOPE_LOCAL) < 0)
        fault_from_hdf5(&file->fault, "cannot write");
    if (file->fault.is_set)
        return;
    attribute_write_integer(&file->fault, file->id, "complete", complete);
    attribute_write_integer(&file->fault, file->id, "format_version", FORMAT_VERSION);
    attribute_write_text(&file->fault, file->id, "format", FORMAT_NAME);
}

void output_file_begin_flush(struct output_file *file)
{
    hsize_t size;
    void *descriptor;
    hdf5_lock();
    const bool is_due = H5Fget_filesize(file->id, &size) >= 0 &&
                        size >= file->flushed_bytes + FLUSH_BYTES &&
                        H5Fget_vfd_handle(file->id, H5P_DEFAULT, &descriptor) >= 0;
    hdf5_unlock();
    if (!is_due)
        return;
    sync_file_range(*(const int *)descriptor, (off_t)file->flushed_bytes, 0, SYNC_FILE_RANGE_WRITE);
    /* What has reached the disk leaves the page cache, whose pages the next writes then reuse. */
    if (size > CACHED_BYTES)
        posix_fadvise(*(const int *)descriptor, 0, (off_t)(size - CACHED_BYTES),
                      POSIX_FADV_DONTNEED);
    file->flushed_bytes = size;
}

void output_file_close(struct output_file *file, bool complete)
{
    for (size_t c = 0; c < file->column_count; c++)
        output_column_finish(&file->columns[c], &file->fault);
    hdf5_lock();
    close_groups(file);
    if (file->contents->sums_count > 0 && !file->fault.is_set)
        write_sums(file);
    if (!file->fault.is_set)
        write_provenance(file);
    seal(file, complete);
    if (file->id > 0 && H5Fclose(file->id) < 0)
        fault_from_hdf5(&file->fault, "cannot write");
    hdf5_unlock();
    free(file->columns);
    free(file->tables);
}
