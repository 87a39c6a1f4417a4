#include "array.h"

#include "input_column.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct source {
    hr_batch *batch;
    struct fault fault;
    hid_t file, group;
    char group_path[2 * NAME_SIZE]; /* with a slash at each end */
};

/* A dataset or an attribute, as the file has it. */
struct stored {
    char path[3 * NAME_SIZE];
    hid_t id, type, space;
    hr_element element;
    hsize_t rows, width;
};

static size_t size_of(hr_element element)
{
    return H5Tget_size(hdf5_native_type(element));
}

/* From memory, so that the arrays come from the very bytes whose checksum was taken. */
static bool open_file(struct source *source, char *bytes, size_t size)
{
    if (size == 0)
        return fault_set(&source->fault, "is empty");
    /* HDF5 wants a name for them that no file has. */
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/in-memory", source->fault.path);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_fapl_core(access, size, false) >= 0 && H5Pset_file_image(access, bytes, size) >= 0)
        source->file = H5Fopen(name, H5F_ACC_RDONLY, access);
    if (source->file <= 0)
        fault_from_hdf5(&source->fault, "cannot be read as HDF5");
    hdf5_close(&access);
    return !source->fault.is_set;
}

static bool open_group(struct source *source, const char *name)
{
    name += strspn(name, "/");
    const bool needs_slash = *name && name[strlen(name) - 1] != '/';
    snprintf(source->group_path, sizeof source->group_path, "/%s%s", name, needs_slash ? "/" : "");
    source->group = H5Gopen2(source->file, source->group_path, H5P_DEFAULT);
    return source->group >= 0 ||
           fault_from_hdf5(&source->fault, "cannot open the group %s", source->group_path);
}

static bool open_attribute(struct source *source, const char *name, struct stored *stored)
{
    snprintf(stored->path, sizeof stored->path, "the attribute %s of %s", name, source->group_path);
    if (H5Aexists(source->group, name) <= 0)
        return fault_set(&source->fault, "%s is missing", stored->path);
    stored->id = H5Aopen(source->group, name, H5P_DEFAULT);
    if (stored->id < 0)
        return fault_from_hdf5(&source->fault, "cannot open %s", stored->path);
    stored->type = H5Aget_type(stored->id);
    stored->space = H5Aget_space(stored->id);
    return true;
}

static bool open_dataset(struct source *source, const char *name, struct stored *stored)
{
    snprintf(stored->path, sizeof stored->path, "%s%s", source->group_path, name);
    if (H5Lexists(source->group, name, H5P_DEFAULT) <= 0)
        return fault_set(&source->fault, "%s is missing", stored->path);
    stored->id = H5Dopen2(source->group, name, H5P_DEFAULT);
    if (stored->id < 0)
        return fault_from_hdf5(&source->fault, "cannot open %s", stored->path);
    stored->type = H5Dget_type(stored->id);
    stored->space = H5Dget_space(stored->id);
    hid_t creation = H5Dget_create_plist(stored->id);
    input_check_storage(&source->fault, source->file, stored->id, stored->path, creation);
    hdf5_close(&creation);
    return !source->fault.is_set;
}

static bool describe(struct fault *fault, struct stored *stored)
{
    hsize_t shape[H5S_MAX_RANK] = {1, 1};
    const int rank = H5Sget_simple_extent_dims(stored->space, shape, NULL);
    if (rank < 0 || rank > 2 || H5Sget_simple_extent_type(stored->space) == H5S_NULL ||
        !input_element_of(stored->type, &stored->element))
        return fault_set(fault, "%s is not a table of numbers", stored->path);
    stored->rows = shape[0];
    stored->width = shape[1];
    return true;
}

static bool check_shape(struct fault *fault, const struct stored *stored, hr_array *array)
{
    if (array->rows == HR_ANY_ROWS)
        array->rows = stored->rows;
    if (stored->rows != array->rows || (stored->width != array->width && stored->rows > 0))
        return fault_set(fault, "%s has %" PRIu64 " x %" PRIu64 " values, not %zu x %u",
                         stored->path, (uint64_t)stored->rows, (uint64_t)stored->width, array->rows,
                         array->width);
    const double bytes = (double)array->rows * array->width * (double)size_of(stored->element);
    return input_check_claim(fault, stored->id, stored->path, bytes);
}

/* HDF5 misses some changes of value while it swaps bytes, so it does that first, and alone. */
static bool read_and_convert(struct fault *fault, const struct stored *stored,
                             const hr_array *array, void *buffer)
{
    const hid_t from = hdf5_native_type(stored->element), to = hdf5_native_type(array->element);
    const herr_t status = array->is_attribute
                              ? H5Aread(stored->id, from, buffer)
                              : H5Dread(stored->id, from, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
    if (status < 0)
        return fault_from_hdf5(fault, "cannot read %s", stored->path);
    bool has_changed = false;
    hid_t transfer = input_exact_transfer(stored->element, array->element, &has_changed);
    if (H5Tconvert(from, to, array->rows * array->width, buffer, NULL, transfer) < 0)
        fault_set(fault, "%s has a value that its type in the conditions cannot hold",
                  stored->path);
    hdf5_close(&transfer);
    return !fault->is_set;
}

static void read_values(struct source *source, const struct stored *stored, hr_array *array)
{
    const size_t count = array->rows * array->width, size = size_of(array->element);
    if (!array->values)
        array->values = hr_scratch(source->batch, count, size);
    if (!array->values || count == 0)
        return;
    void *buffer = calloc(count, sizeof(double));
    if (!buffer)
        fault_set(&source->fault, "%s does not fit in memory", stored->path);
    else if (read_and_convert(&source->fault, stored, array, buffer))
        memcpy(array->values, buffer, count * size);
    free(buffer);
}

static void read_array(struct source *source, hr_array *array)
{
    struct stored stored = {0};
    const bool is_open = array->is_attribute ? open_attribute(source, array->name, &stored)
                                             : open_dataset(source, array->name, &stored);
    if (is_open && describe(&source->fault, &stored) && check_shape(&source->fault, &stored, array))
        read_values(source, &stored, array);
    if (!source->fault.is_set && stored.element == HR_F64 && array->element == HR_F32)
        hr_warn(source->batch, "%s: %s is rounded from f64 to f32", source->fault.path,
                stored.path);
    hdf5_close(&stored.space);
    hdf5_close(&stored.type);
    hdf5_close(&stored.id);
}

void hdf5_read_arrays(hr_batch *batch, const char *path, const char *group, hr_array *const *arrays,
                      size_t count)
{
    size_t size;
    char *bytes = hr_read_file(batch, path, &size);
    if (!bytes)
        return;
    struct source source = {.batch = batch, .fault.path = path};
    hdf5_lock();
    if (open_file(&source, bytes, size) && open_group(&source, group))
        for (size_t i = 0; i < count && !source.fault.is_set; i++)
            read_array(&source, arrays[i]);
    hdf5_close(&source.group);
    hdf5_close(&source.file);
    hdf5_unlock();
    if (source.fault.is_set)
        hr_fail(batch, "%s", source.fault.message);
}
