#include "conditions/maps.h"
#include "modules.h"

#include <hetreco/math.h>

static bool is_sorted_by_det_id(const void *view, uint32_t begin, uint32_t end)
{
    const lst_hits *hits = view;
    for (uint32_t row = begin + 1; row < end; row++)
        if (hits->det_id[row] < hits->det_id[row - 1])
            return false;
    return true;
}

static bool is_doublet_possible(const lst_md *md, uint32_t row)
{
    const float xy = hr_abs(md->x[row]) + hr_abs(md->y[row]);
    const float rest = hr_abs(md->z[row]) + hr_abs(md->other_x[row]) + hr_abs(md->other_y[row]);
    return xy > 1 && xy + rest < 1e4f;
}

static bool are_doublets_sound(const void *view, uint32_t begin, uint32_t end)
{
    const lst_md *md = view;
    for (uint32_t row = begin; row < end; row++)
        if (!is_doublet_possible(md, row) || (row > begin && md->module[row] < md->module[row - 1]))
            return false;
    return true;
}

static bool are_segments_sorted(const void *view, uint32_t begin, uint32_t end)
{
    const lst_ls *ls = view;
    for (uint32_t row = begin + 1; row < end; row++)
        if (ls->md[row][0] < ls->md[row - 1][0])
            return false;
    return true;
}

static bool are_triplets_sorted(const void *view, uint32_t begin, uint32_t end)
{
    const lst_t3 *t3 = view;
    for (uint32_t row = begin + 1; row < end; row++)
        if (t3->md[row][0] < t3->md[row - 1][0])
            return false;
    return true;
}

static bool is_sorted_by_module(const void *view, uint32_t begin, uint32_t end)
{
    const lst_t5 *t5 = view;
    for (uint32_t row = begin + 1; row < end; row++)
        if (t5->module[row] < t5->module[row - 1])
            return false;
    return true;
}

static const hr_owned_type types[] = {
    {.type = &lst_hits_type, .check = is_sorted_by_det_id, .rule = "hits must be sorted by det_id"},
    {.type = &lst_seeds_type},
    {.type = &lst_md_type,
     .check = are_doublets_sound,
     .rule = "mini-doublets must be sorted by module, and lie where a tracker can be"},
    {.type = &lst_ls_type,
     .check = are_segments_sorted,
     .rule = "segments must be sorted by their first mini-doublet"},
    {.type = &lst_t3_type,
     .check = are_triplets_sorted,
     .rule = "triplets must be sorted by their first mini-doublet"},
    {.type = &lst_t5_type,
     .check = is_sorted_by_module,
     .rule = "quintuplets must be sorted by module"},
    {.type = &lst_t5_extra_type},
    {.type = &lst_pls_type},
    {.type = &lst_pls_extra_type},
    {.type = &lst_pt3_type},
    {.type = &lst_pt3_extra_type},
    {.type = &lst_pt5_type},
    {.type = &lst_pt5_extra_type},
    {.type = &lst_dup_flags_type},
    {.type = &lst_tc_type},
    {.type = &lst_particles_type},
    {.type = &lst_truth_labels_type},
    {.type = &lst_truth_links_type},
    {.type = &lst_tc_matches_type},
    {.type = &lst_particle_matches_type},
    {.type = &lst_geometry_type},
    {.type = &lst_pixel_map_type},
    {.type = &lst_module_lists_type},
    {.type = &lst_pt_cut_type},
};

static const hr_module *const modules[] = {
    &lst_geometry_module,
    &lst_pixel_segments_module,
    &lst_mini_doublets_module,
    &lst_segments_module,
    &lst_triplets_module,
    &lst_quintuplets_module,
    &lst_pixel_quintuplets_module,
    &lst_pixel_triplets_module,
    &lst_cross_clean_module,
    &lst_candidates_module,
    &lst_dedup_t5_after_build_module,
    &lst_dedup_t5_before_tc_module,
    &lst_dedup_pls_pass1_module,
    &lst_dedup_pls_pass2_module,
    &lst_dedup_pt3_module,
    &lst_dedup_pt5_module,
    &lst_generator_module,
    &lst_generated_conditions_module,
    &lst_efficiency_module,
    &lst_report_module,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "lst",
    .version = PACKAGE_VERSION,
    .help = "Line Segment Tracking: from hits and pixel seeds to track candidates",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
