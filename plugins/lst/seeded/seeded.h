/* The host's side of what pT5 and pT3 share. */
#ifndef PLUGINS_LST_SEEDED_H
#define PLUGINS_LST_SEEDED_H

#include "../building/search.h"
#include "seeded.kernel.h"

#define SEEDED_FIELDS                                                                   \
    HR_CONDITIONS(geometry, lst_geometry), HR_CONDITIONS(pixel_map, lst_pixel_map),     \
        HR_CONDITIONS(lists, lst_module_lists), HR_CONDITIONS(cut, lst_pt_cut),         \
        HR_INPUT(seeds, lst_seeds, "lst_seeds"),                                        \
        HR_INPUT(pls_extra, lst_pls_extra, "lst_pls_extra"),                            \
        HR_INPUT(pls_flags, lst_dup_flags, "lst_pls_pass1", .rows_of = "in.pls_extra"), \
        HR_INPUT(md, lst_md, "lst_md"), INCONSISTENT_FIELD

/* `md` names `length` mini-doublets for each piece. The stage then offers pieces. */
void seeded_begin(hr_batch *batch, struct seeded *m, hr_rows pieces, const void *md,
                  uint32_t length);

/* The stage then describes those that it offered. */
void seeded_index_pieces(hr_batch *batch, struct seeded *m);

/* Returns how many pairs are left for the stage's own cuts. */
size_t seeded_find_pairs(hr_batch *batch, struct seeded *m);

#endif
