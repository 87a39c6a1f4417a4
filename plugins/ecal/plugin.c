#include "ecal.h"
#include "modules.h"
#include "pulse_tables.h"

static bool has_all_crystals(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == ECAL_CRYSTALS;
}

static bool has_all_samples(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == ECAL_SAMPLES;
}

static const hr_owned_type types[] = {
    {.type = &ecal_digis_type},
    {.type = &ecal_uncalib_rechits_type},
    {.type = &ecal_rechits_type},
    {.type = &ecal_multifit_rechits_type},
    {.type = &ecal_truth_type},
    {.type = &ecal_calibration_type,
     .check = has_all_crystals,
     .rule = "there must be a row for each of 61200 crystals"},
    {.type = &ecal_pulse_model_type,
     .check = has_all_samples,
     .rule = "there must be a row for each of 16 samples"},
};

static const hr_module *const modules[] = {
    &ecal_calibration_module, &ecal_pulse_model_module, &ecal_weights_module,
    &ecal_rechits_module,     &ecal_multifit_module,    &ecal_generated_conditions_module,
    &ecal_generator_module,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "ecal",
    .version = PACKAGE_VERSION,
    .help = "The Phase-2 ECAL barrel",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
