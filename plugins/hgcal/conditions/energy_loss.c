/* hgcal.energy_loss: each module's GeV per MIP, from the losses in the absorbers. */
#include "../modules.h"
#include "json_conditions.h"
#include "typecode.h"

struct energy_loss {
    const char *file;
    hgcal_modules modules;
    struct {
        hgcal_energy_scales_out scales;
    } out;
};

#define HR_SELF struct energy_loss
static const hr_field fields[] = {
    HR_PATH(file, NULL, .help = "dEdx and the thickness corrections, in JSON"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_OUTPUT(scales, hgcal_energy_scales, ""),
};

struct losses {
    float mev_per_mip[HGCAL_MAX_PLANES];
    float silicon[2 * THICKNESSES]; /* in the electromagnetic planes, and then in the others */
    float tiles;
};

static void read_list(hr_batch *batch, const char *path, json_object *root, const char *name,
                      float *values, size_t count)
{
    json_object *list = json_object_object_get(root, name);
    if (json_conditions_length(list) != count)
        hr_fail(batch, "%s: %s needs %zu values, but has %zu", path, name, count,
                json_conditions_length(list));
    for (size_t i = 0; i < count && !hr_failed(batch); i++) {
        json_object *value = json_object_array_get_idx(list, i);
        if (!json_conditions_number(value, &values[i]) || values[i] <= 0)
            hr_fail(batch, "%s: value %zu of %s is %.40s, not a positive number", path, i + 1, name,
                    json_object_to_json_string(value));
    }
}

static float scale_of_module(hr_batch *batch, const struct energy_loss *m,
                             const struct losses *losses, size_t module)
{
    const char *typecode = (const char *)m->modules.typecode[module];
    const int plane = m->modules.plane[module], thickness = typecode_thickness(typecode);
    if (thickness < 0 && !typecode_is_tile(typecode)) {
        hr_fail(batch, "%s has no correction for %s, whose fifth character is not 1, 2 or 3",
                m->file, typecode);
        return 0;
    }
    const int section = plane <= HGCAL_EE_PLANES ? 0 : THICKNESSES;
    const float correction = thickness < 0 ? losses->tiles : losses->silicon[section + thickness];

    /* The precision of each operation is CMSSW's. */
    const double scale = losses->mev_per_mip[plane - 1] * (1 / correction * 0.001);
    if (scale <= 1)
        return (float)scale;
    hr_fail(batch, "%s: it gives plane %d over 1 GeV for each MIP; dEdx is in MeV", m->file, plane);
    return 0;
}

static void run(hr_batch *batch, void *self)
{
    struct energy_loss *m = self;
    struct losses losses = {0};
    json_object *root = json_conditions_read(batch, m->file);
    read_list(batch, m->file, root, "dEdx", losses.mev_per_mip, HR_COUNT(losses.mev_per_mip));
    read_list(batch, m->file, root, "SF_thickness_Si", losses.silicon, HR_COUNT(losses.silicon));
    read_list(batch, m->file, root, "SF_thickness_SiPM", &losses.tiles, 1);
    json_object_put(root);
    hr_add_rows(batch, &m->out.scales.rows, 0, m->modules.rows.count);
    for (size_t module = 0; module < m->modules.rows.count && !hr_failed(batch); module++)
        m->out.scales.gev_per_mip[module] = scale_of_module(batch, m, &losses, module);
}

const hr_module hgcal_energy_loss_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "energy_loss",
    .help = "GeV per MIP for each module",
    .fields = HR_FIELDS(fields),
    .run = run,
};
