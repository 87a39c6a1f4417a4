/* ecal.calibration: the constants and the status of each crystal, from an HDF5 file. */
#include "crystal.h"
#include "modules.h"

#include <hetreco/array.h>
#include <hetreco/io.h>
#include <hetreco/math.h>

struct calibration {
    const char *file, *group;
    struct {
        ecal_calibration_out constants;
    } out;
};

#define HR_SELF struct calibration
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "HDF5, with a dataset for each column"),
    HR_PARAM(group, "/", .help = "that holds them"),
    HR_OUTPUT(constants, ecal_calibration, ""),
};

static void check_finite(hr_batch *batch, const char *file, const hr_array *array)
{
    const float *values = array->values;
    for (uint32_t crystal = 0; crystal < ECAL_CRYSTALS; crystal++)
        if (!hr_is_finite(values[crystal]))
            hr_fail(batch, "%s: %s[%u], for the crystal 0x%08x, is not a finite number", file,
                    array->name, crystal, crystal_id(crystal));
}

/* A dataset that was created but never filled reads as zeros. */
static void warn_of_no_gain(hr_batch *batch, const char *file, const ecal_calibration_out *k)
{
    uint32_t count = 0;
    for (uint32_t crystal = 0; crystal < ECAL_CRYSTALS; crystal++)
        count += k->channel_status[crystal] == 0 && k->intercalib[crystal] <= 0;
    if (count > 0)
        hr_warn(batch, "%s: intercalib is not positive for %u crystals of status 0", file, count);
}

static void run(hr_batch *batch, void *self)
{
    struct calibration *m = self;
    ecal_calibration_out *k = &m->out.constants;
    if (!hr_add_rows(batch, &k->rows, 0, ECAL_CRYSTALS))
        return;
    hr_array arrays[] = {
        {"intercalib", ECAL_CRYSTALS, 1, HR_F32, .values = k->intercalib},
        {"laser_correction", ECAL_CRYSTALS, 1, HR_F32, .values = k->laser_correction},
        {"time_calib", ECAL_CRYSTALS, 1, HR_F32, .values = k->time_calib},
        {"channel_status", ECAL_CRYSTALS, 1, HR_U16, .values = k->channel_status},
    };
    if (!hr_read_arrays(batch, "hdf5", m->file, m->group, arrays, HR_COUNT(arrays)))
        return;
    for (size_t i = 0; i < HR_COUNT(arrays); i++)
        if (arrays[i].element == HR_F32)
            check_finite(batch, m->file, &arrays[i]);
    warn_of_no_gain(batch, m->file, k);
}

const hr_module ecal_calibration_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "calibration",
    .help = "The constants and the status of each crystal",
    .fields = HR_FIELDS(fields),
    .run = run,
};
