#include "event_file.h"
#include "hdf5/attribute.h"

static bool read_shape(struct sums *sums, hid_t dataset)
{
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    const int rank = H5Sget_simple_extent_ndims(space);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    hsize_t shape[HR_MAX_AXES];
    const bool is_sums = rank >= 0 && rank <= HR_MAX_AXES && count > 0 && count < HR_MAX_ROWS &&
                         H5Tget_class(type) == H5T_INTEGER &&
                         H5Sget_simple_extent_dims(space, shape, NULL) >= 0;
    hdf5_close(&type);
    hdf5_close(&space);
    if (!is_sums)
        return false;
    sums->count = (size_t)count;
    for (sums->axis_count = 0; sums->axis_count < (size_t)rank; sums->axis_count++)
        sums->axes[sums->axis_count].bins = (uint32_t)shape[sums->axis_count];
    return true;
}

/* Without its attributes, an axis counts its bins. */
static void read_axes(struct sums *sums, hid_t dataset)
{
    float low[HR_MAX_AXES], high[HR_MAX_AXES];
    const bool has_ends = attribute_read_floats(dataset, "low", low, sums->axis_count) &&
                          attribute_read_floats(dataset, "high", high, sums->axis_count);
    for (size_t i = 0; i < sums->axis_count; i++) {
        sums->axes[i].low = has_ends ? low[i] : 0;
        sums->axes[i].high = has_ends ? high[i] : (float)sums->axes[i].bins;
        if (!attribute_read_text(dataset, "axes", i, sums->axis_names[i]))
            snprintf(sums->axis_names[i], NAME_SIZE, "axis%zu", i);
    }
}

/* Unsigned totals keep their bits, where a conversion would make the largest ones equal. */
static hid_t type_to_read(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset);
    const bool is_signed = H5Tget_sign(type) == H5T_SGN_2;
    hdf5_close(&type);
    return hdf5_native_type(is_signed ? HR_I64 : HR_U64);
}

void sums_read(struct sums *sums, struct fault *fault, hid_t group)
{
    char path[2 * NAME_SIZE];
    snprintf(path, sizeof path, "/sums/%s", sums->label);
    hid_t dataset = H5Dopen2(group, sums->label, H5P_DEFAULT);
    if (!read_shape(sums, dataset)) {
        fault_set(fault, "%s is not an array of 1 to %u integers in at most %d dimensions", path,
                  HR_MAX_ROWS - 1, HR_MAX_AXES);
    } else if (input_check_claim(fault, dataset, path, (double)(sums->count * sizeof(int64_t)))) {
        read_axes(sums, dataset);
        attribute_read_text(dataset, "help", 0, sums->help);
        sums->values = reallocate(sums->values, sums->count, sizeof *sums->values);
        if (H5Dread(dataset, type_to_read(dataset), H5S_ALL, H5S_ALL, H5P_DEFAULT, sums->values) <
            0)
            fault_from_hdf5(fault, "cannot read %s", path);
    }
    hdf5_close(&dataset);
}

uint32_t sums_bin(const struct sums *sums, size_t index, size_t axis)
{
    for (size_t later = sums->axis_count - 1; later > axis; later--)
        index /= sums->axes[later].bins;
    return (uint32_t)(index % sums->axes[axis].bins);
}
