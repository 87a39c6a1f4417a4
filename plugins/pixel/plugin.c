#include "../common/row_checks.h"
#include "conditions/cabling.h"
#include "modules.h"
#include "pixel.h"

enum { MAX_EVENT_CLUSTERS = 1 << 24 };

/* A few rows could otherwise claim enough clusters to exhaust the memory. */
static bool has_possible_counts(const void *view, uint32_t begin, uint32_t end)
{
    const pixel_module_clusters *modules = view;
    uint64_t clusters = 0;
    for (uint32_t row = begin; row < end; row++)
        clusters += modules->n_clusters[row];
    return clusters <= MAX_EVENT_CLUSTERS;
}

static bool has_all_slots(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == PIXEL_SLOTS;
}

static bool are_distinct_pixel_feds(const void *view, uint32_t begin, uint32_t end)
{
    const pixel_fed_list *list = view;
    bool is_listed[PIXEL_FEDS] = {false};
    for (uint32_t row = begin; row < end; row++) {
        const uint32_t fed = (uint32_t)list->fed_id[row] - PIXEL_FIRST_FED;
        if (fed >= PIXEL_FEDS || is_listed[fed])
            return false;
        is_listed[fed] = true;
    }
    return begin < end;
}

static bool has_all_blocks(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == PIXEL_GAIN_BLOCKS;
}

static bool has_all_modules(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == PIXEL_MODULES;
}

static const hr_owned_type types[] = {
    {.type = &pixel_feds_type},
    {.type = &pixel_fed_words_type},
    {.type = &pixel_digis_type},
    {.type = &pixel_digi_errors_type},
    {.type = &pixel_module_clusters_type,
     .check = has_possible_counts,
     .rule = "an event may have at most 16777216 clusters"},
    {.type = &pixel_rec_hits_type},
    {.type = &pixel_truth_type},
    {.type = &pixel_cabling_type,
     .check = has_all_slots,
     .rule = "there must be a row for each of 57600 chips"},
    {.type = &pixel_fed_list_type,
     .check = are_distinct_pixel_feds,
     .rule = "there must be FEDs, from 1200 to 1349, and none twice"},
    {.type = &pixel_gains_type,
     .check = has_all_blocks,
     .rule = "there must be two rows for each column of each module"},
    {.type = &pixel_gain_scale_type, .check = has_one_row, .rule = ONE_ROW_RULE},
    {.type = &pixel_geometry_type,
     .check = has_all_modules,
     .rule = "there must be a row for each of 1856 modules"},
    {.type = &pixel_beam_spot_type, .check = has_one_row, .rule = ONE_ROW_RULE},
};

static const hr_module *const modules[] = {
    &pixel_raw_file_module,
    &pixel_cabling_module,
    &pixel_gains_module,
    &pixel_geometry_module,
    &pixel_beam_spot_module,
    &pixel_data_directory_module,
    &pixel_unpack_module,
    &pixel_calibrate_module,
    &pixel_cluster_module,
    &pixel_charge_cut_module,
    &pixel_rec_hits_module,
    &pixel_check_counts_module,
    &pixel_generated_conditions_module,
    &pixel_generator_module,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "pixel",
    .version = PACKAGE_VERSION,
    .help = "The pixel detector, from raw data to hits",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
