#include "sums.h"

#include "attribute.h"

static void describe(struct fault *fault, hid_t dataset, const hr_kept_sums *sums)
{
    float low[HR_MAX_AXES], high[HR_MAX_AXES];
    for (size_t i = 0; i < sums->axis_count; i++) {
        low[i] = sums->axes[i].low;
        high[i] = sums->axes[i].high;
    }
    attribute_write_text(fault, dataset, "help", sums->help ? sums->help : "");
    attribute_write_texts(fault, dataset, "axes", sums->axis_names, sums->axis_count);
    attribute_write_floats(fault, dataset, "low", low, sums->axis_count);
    attribute_write_floats(fault, dataset, "high", high, sums->axis_count);
}

void sums_write(struct fault *fault, hid_t group, const hr_kept_sums *sums)
{
    hsize_t shape[HR_MAX_AXES];
    for (size_t i = 0; i < sums->axis_count; i++)
        shape[i] = sums->axes[i].bins;
    hid_t space = H5Screate_simple((int)sums->axis_count, shape, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    const hid_t dataset =
        H5Dcreate2(group, sums->label, H5T_NATIVE_INT64, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0 ||
        H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, sums->values) < 0)
        fault_from_hdf5(fault, "cannot write");
    else
        describe(fault, dataset, sums);
    if (dataset >= 0 && H5Dclose(dataset) < 0)
        fault_from_hdf5(fault, "cannot write");
    hdf5_close(&creation);
    hdf5_close(&space);
}
