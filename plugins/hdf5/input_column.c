#include "input_column.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { CACHE_SLOTS = 1009 };
/* gzip gains a factor of 1032 at best. */
static const double MAX_COMPRESSION = 2000, ALWAYS_PLAUSIBLE_BYTES = 64 << 20;

static const size_t MAX_CACHE_BYTES = (size_t)1 << 30;

bool input_element_of(hid_t type, hr_element *element)
{
    static const hr_element integers[2][9] = {
        {[1] = HR_U8, [2] = HR_U16, [4] = HR_U32, [8] = HR_U64},
        {[1] = HR_I8, [2] = HR_I16, [4] = HR_I32, [8] = HR_I64},
    };
    const H5T_class_t kind = H5Tget_class(type);
    const size_t size = H5Tget_size(type);
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return false;
    if (kind == H5T_FLOAT)
        *element = size == 8 ? HR_F64 : HR_F32;
    else if (kind == H5T_INTEGER)
        *element = integers[H5Tget_sign(type) == H5T_SGN_2][size];
    else if (kind == H5T_ENUM) /* h5py's booleans */
        *element = integers[size > 1][size];
    return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM;
}

static bool describe(hid_t dataset, hr_column *column, uint64_t *rows)
{
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_ndims(space);
    hsize_t shape[2] = {0, 1};
    const bool is_table = (rank == 1 || rank == 2) &&
                          H5Sget_simple_extent_dims(space, shape, NULL) >= 0 && shape[1] > 0 &&
                          shape[1] <= MAX_WIDTH && input_element_of(type, &column->element);
    *rows = shape[0];
    column->width = (uint32_t)shape[1];
    hdf5_close(&space);
    hdf5_close(&type);
    return is_table;
}

bool input_column_describe(hid_t group, const char *name, hr_column *column, uint64_t *rows)
{
    hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    const bool is_table = dataset >= 0 && describe(dataset, column, rows);
    hdf5_close(&dataset);
    return is_table;
}

/* Plain chunks of whole rows are read in place. Any others need a cache for one band of chunks,
 * or each batch would unpack them again. */
static size_t cache_bytes(hid_t creation, const hr_column *stored)
{
    hsize_t chunk[2] = {0, 1};
    const bool is_chunked =
        H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, 2, chunk) > 0;
    const bool is_plain = H5Pget_nfilters(creation) == 0 && chunk[1] == stored->width;
    if (!is_chunked || is_plain || chunk[1] == 0)
        return 0;
    const size_t padded_width = (stored->width + chunk[1] - 1) / chunk[1] * chunk[1];
    const size_t bytes = chunk[0] * padded_width * (hr_row_bytes(stored) / stored->width);
    return bytes < MAX_CACHE_BYTES ? bytes : MAX_CACHE_BYTES;
}

static void reopen_with_cache(struct input_column *column, hid_t file, size_t bytes)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, bytes, 1);
    hdf5_close(&column->dataset);
    column->dataset = H5Dopen2(file, column->path, access);
    hdf5_close(&access);
}

static H5T_conv_ret_t refuse_change(H5T_conv_except_t what, hid_t from_type, hid_t to_type,
                                    void *from, void *to, void *has_changed)
{
    (void)what, (void)from_type, (void)to_type, (void)from, (void)to;
    *(bool *)has_changed = true;
    return H5T_CONV_ABORT;
}

static bool is_float(hr_element element)
{
    return element == HR_F32 || element == HR_F64;
}

hid_t input_exact_transfer(hr_element from, hr_element to, bool *has_changed)
{
    if (from == to || (is_float(from) && is_float(to)))
        return H5P_DEFAULT;
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_type_conv_cb(transfer, refuse_change, has_changed);
    return transfer;
}

/* Data in other files could be missing unnoticed, or be replaced by the job's output. */
bool input_check_storage(struct fault *fault, hid_t file, hid_t dataset, const char *path,
                         hid_t creation)
{
    char ours[PATH_MAX] = "", theirs[PATH_MAX] = "", filter[NAME_SIZE] = "";
    H5Fget_name(file, ours, sizeof ours);
    H5Fget_name(dataset, theirs, sizeof theirs);
    if (strcmp(ours, theirs) != 0 || H5Pget_layout(creation) == H5D_VIRTUAL ||
        H5Pget_external_count(creation) > 0)
        fault_set(fault, "%s is virtual or in another file; copy it into this one", path);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        const H5Z_filter_t id =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof filter, filter, NULL);
        if (H5Zfilter_avail(id) <= 0)
            fault_set(fault, "%s needs the filter %s, which this HDF5 lacks; use gzip", path,
                      filter);
    }
    return !fault->is_set;
}

bool input_check_claim(struct fault *fault, hid_t dataset, const char *path, double bytes)
{
    hid_t file = H5Iget_file_id(dataset);
    hsize_t file_bytes = 0;
    H5Fget_filesize(file, &file_bytes);
    hdf5_close(&file);
    return bytes <= (double)file_bytes * MAX_COMPRESSION + ALWAYS_PLAUSIBLE_BYTES ||
           fault_set(fault, "%s claims %.0f bytes, which a file of %" PRIu64 " cannot hold", path,
                     bytes, (uint64_t)file_bytes);
}

/* To look first would slow a merge of small files. Opening again brings HDF5's cause back. */
static bool explain_failed_open(struct input_column *column, struct fault *fault, hid_t file)
{
    if (H5Lexists(file, column->path, H5P_DEFAULT) <= 0)
        return fault_set(fault, "%s is missing", column->path);
    column->dataset = H5Dopen2(file, column->path, H5P_DEFAULT);
    return fault_from_hdf5(fault, "cannot open %s", column->path);
}

bool input_column_open(struct input_column *column, struct fault *fault, hid_t file,
                       const char *group, const hr_column *wanted)
{
    if (fault->is_set)
        return false;
    *column = (struct input_column){.wanted = *wanted};
    snprintf(column->path, sizeof column->path, "%s/%s", group, wanted->name);
    column->dataset = H5Dopen2(file, column->path, H5P_DEFAULT);
    if (column->dataset < 0)
        return explain_failed_open(column, fault, file);
    hr_column stored;
    if (!describe(column->dataset, &stored, &column->rows))
        return fault_set(fault, "%s is not a table of numbers", column->path);
    const double bytes = (double)column->rows * (double)hr_row_bytes(&stored);
    hid_t creation = H5Dget_create_plist(column->dataset);
    const size_t cache = cache_bytes(creation, &stored);
    const bool is_stored_here =
        input_check_storage(fault, file, column->dataset, column->path, creation);
    hdf5_close(&creation);
    if (!is_stored_here || !input_check_claim(fault, column->dataset, column->path, bytes))
        return false;
    if (stored.width != wanted->width && column->rows > 0)
        return fault_set(fault, "%s has %u values a row, not %u", column->path, stored.width,
                         wanted->width);

    if (cache > 0)
        reopen_with_cache(column, file, cache);
    column->file_space = H5Dget_space(column->dataset);
    column->memory_space = H5Screate(H5S_SIMPLE);
    column->changes_sign = !is_float(stored.element) && !is_float(wanted->element) &&
                           stored.element != wanted->element &&
                           hr_row_bytes(&stored) == hr_row_bytes(wanted);
    column->read_as = column->changes_sign ? stored.element : wanted->element;
    column->is_rounded = stored.element == HR_F64 && wanted->element == HR_F32;
    column->transfer = input_exact_transfer(stored.element, wanted->element, &column->has_changed);
    return true;
}

static bool has_top_bit(const struct input_column *column, const uint8_t *values, uint64_t rows)
{
    const size_t row_bytes = hr_row_bytes(&column->wanted), size = row_bytes / column->wanted.width;
    for (size_t top = size - 1; top < rows * row_bytes; top += size)
        if (values[top] & 0x80)
            return true;
    return false;
}

bool input_column_read(struct input_column *column, struct fault *fault, uint64_t first,
                       uint64_t count, void *values)
{
    if (fault->is_set || count == 0)
        return !fault->is_set;
    const hsize_t start[2] = {first, 0}, shape[2] = {count, column->wanted.width};
    const int rank = H5Sget_simple_extent_ndims(column->file_space);
    const bool is_read =
        H5Sselect_hyperslab(column->file_space, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0 &&
        H5Sset_extent_simple(column->memory_space, rank, shape, NULL) >= 0 &&
        H5Dread(column->dataset, hdf5_native_type(column->read_as), column->memory_space,
                column->file_space, column->transfer, values) >= 0;
    if (is_read && column->changes_sign)
        column->has_changed = has_top_bit(column, values, count);
    if (column->has_changed)
        return fault_set(fault,
                         "%s: a value in rows %" PRIu64 " to %" PRIu64
                         " would change if it were stored in the column's own type",
                         column->path, first, first + count - 1);
    return is_read || fault_from_hdf5(fault, "cannot read %s", column->path);
}

void input_column_close(struct input_column *column)
{
    hdf5_close(&column->transfer);
    hdf5_close(&column->memory_space);
    hdf5_close(&column->file_space);
    hdf5_close(&column->dataset);
}
