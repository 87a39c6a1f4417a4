/* Products of Line Segment Tracking. A column that names a row of another product counts from the
 * first row of the event. A lower score is better. */
#ifndef HETRECO_LST_H
#define HETRECO_LST_H

#include <hetreco/product.h>

/* Inputs ------------------------------------------------------------------------------------- */

enum { LST_PLS_HITS = 4, LST_MD_HITS = 2, LST_LS_HITS = 4, LST_T3_HITS = 6, LST_T5_HITS = 10 };
enum { LST_PT3_HITS = LST_PLS_HITS + LST_T3_HITS, LST_PT5_HITS = LST_PLS_HITS + LST_T5_HITS };

/* Hits of the outer tracker, sorted by det_id. Along a strip, a hit is at its centre. */
#define LST_HITS_COLUMNS_(X)                \
    X(uint32_t, det_id, , "", "the sensor") \
    X(float, x, , "cm", "")                 \
    X(float, y, , "cm", "")                 \
    X(float, z, , "cm", "")
HR_PRODUCT(lst_hits, "lst.hits", LST_HITS_COLUMNS_);

/* Tracks in the pixel detector. */
#define LST_SEEDS_COLUMNS_(X)                                                             \
    X(float, px, , "GeV", "at the closest approach to the beam line")                     \
    X(float, py, , "GeV", "")                                                             \
    X(float, pz, , "GeV", "")                                                             \
    X(float, dxy, , "cm", "the closest approach is at dxy (-sin phi, cos phi)")           \
    X(float, dz, , "cm", "")                                                              \
    X(float, pt_err, , "GeV", "one standard deviation")                                   \
    X(float, eta_err, , "", "one standard deviation")                                     \
    X(float, last_x, , "cm", "at the last pixel hit")                                     \
    X(float, last_y, , "cm", "")                                                          \
    X(float, last_z, , "cm", "")                                                          \
    X(float, last_px, , "GeV", "at the last pixel hit")                                   \
    X(float, last_py, , "GeV", "")                                                        \
    X(float, last_pz, , "GeV", "")                                                        \
    X(int8_t, charge, , "e", "1 or -1; a positive particle turns clockwise seen from +z") \
    X(uint8_t, n_hits, , "", "3 or 4")                                                    \
    X(uint32_t, hits, [LST_PLS_HITS], "",                                                 \
      "numbers, from the inside out; a triplet repeats the third")
HR_PRODUCT(lst_seeds, "lst.seeds", LST_SEEDS_COLUMNS_);

/* Track pieces ------------------------------------------------------------------------------- */

/* Mini-doublets: a hit on each sensor of a module. The anchor is the pixel hit of a PS module, or
 * the lower hit of a 2S one. They are sorted by module. */
#define LST_MD_COLUMNS_(X)                                                               \
    X(uint32_t, hits, [LST_MD_HITS], "", "rows of lst.hits: the anchor, then the other") \
    X(uint16_t, module, , "", "row of lst.geometry")                                     \
    X(float, x, , "cm", "of the anchor")                                                 \
    X(float, y, , "cm", "")                                                              \
    X(float, z, , "cm", "")                                                              \
    X(float, other_x, , "cm", "of the other hit")                                        \
    X(float, other_y, , "cm", "")                                                        \
    X(float, weight, , "", "of the anchor in an r-phi chi2")                             \
    X(float, other_weight, , "", "")                                                     \
    X(float, bend, , "rad", "of the track from the radial direction, anticlockwise")     \
    X(float, dphi_dr, , "rad/cm", "in a disc: from one hit to the other; else 0")
HR_PRODUCT(lst_md, "lst.md", LST_MD_COLUMNS_);

/* Line segments: two mini-doublets in linked modules. They are sorted by the first, as triplets
 * are. */
#define LST_LS_COLUMNS_(X)                                            \
    X(uint32_t, hits, [LST_LS_HITS], "", "two for each mini-doublet") \
    X(uint32_t, md, [2], "", "rows of lst.md, from the inside out")
HR_PRODUCT(lst_ls, "lst.ls", LST_LS_COLUMNS_);

/* Triplets: two segments that share a mini-doublet. */
#define LST_T3_COLUMNS_(X)                                            \
    X(uint32_t, hits, [LST_T3_HITS], "", "two for each mini-doublet") \
    X(uint32_t, md, [3], "", "rows of lst.md, from the inside out")
HR_PRODUCT(lst_t3, "lst.t3", LST_T3_COLUMNS_);

/* The bits of is_dup. Pixel triplets and quintuplets have one pass. */
enum { LST_LOST_FIRST_PASS = 1, LST_LOST_SECOND_PASS = 2, LST_LOST_CROSS_CLEANING = 4 };
#define LST_FIRST_FLAGS_ "before any cleaning, so 0 in the chain; see lst.dup_flags"

/* Quintuplets: two triplets that share a mini-doublet. They are sorted by module. */
#define LST_T5_COLUMNS_(X)                                                  \
    X(uint16_t, module, , "", "lower module of the innermost mini-doublet") \
    X(float, eta, , "", "")                                                 \
    X(float, phi, , "rad", "")                                              \
    X(float, score, , "", "r-phi chi2")                                     \
    X(uint32_t, hits, [LST_T5_HITS], "", "two for each mini-doublet")       \
    X(uint8_t, part_of_pt5, , "", "1 if a pixel quintuplet uses it")        \
    X(uint8_t, is_dup, , "", LST_FIRST_FLAGS_)
HR_PRODUCT(lst_t5, "lst.t5", LST_T5_COLUMNS_);

/* Each *_extra product has the rows of its namesake, and what duplicate removal does not need. */
#define LST_T5_EXTRA_COLUMNS_(X)                                              \
    X(uint8_t, tight, , "", "1 if it may become a candidate by itself")       \
    X(uint32_t, md, [5], "", "rows of lst.md, from the inside out")           \
    X(uint32_t, t3, [2], "", "rows of lst.t3: the inner, then the outer")     \
    X(float, circle, [3], "cm", "centre and radius of a fit to the anchors")  \
    X(float, pt, , "GeV", "of the circle through the first three anchors")    \
    X(int8_t, charge, , "e", "")                                              \
    X(float, first_phi, , "rad", "of the first anchor, seen from the origin") \
    X(float, last_eta, , "", "of the last anchor, seen from the origin")
HR_PRODUCT(lst_t5_extra, "lst.t5_extra", LST_T5_EXTRA_COLUMNS_);

/* Pixel line segments: the seeds that pass the cut on pT. */
#define LST_PLS_COLUMNS_(X)                                                 \
    X(float, eta, , "", "")                                                 \
    X(float, phi, , "rad", "")                                              \
    X(float, score, , "cm2", "squared z residual of the last hit")          \
    X(uint32_t, hits, [LST_PLS_HITS], "", "a triplet repeats its last hit") \
    X(uint8_t, is_quad, , "", "1 with four hits, 0 with three")             \
    X(uint8_t, is_dup, , "", LST_FIRST_FLAGS_)
HR_PRODUCT(lst_pls, "lst.pls", LST_PLS_COLUMNS_);

#define LST_PLS_EXTRA_COLUMNS_(X)                  \
    X(uint32_t, seed, , "", "row of lst.seeds")    \
    X(float, pt, , "GeV", "at the last pixel hit") \
    X(int8_t, charge, , "e", "")
HR_PRODUCT(lst_pls_extra, "lst.pls_extra", LST_PLS_EXTRA_COLUMNS_);

/* In a pT3 or a pT5, a pLS stands as four numbers of its own that no hit has. */
#define LST_PT3_COLUMNS_(X)                                                      \
    X(uint8_t, first_layer, , "", "of the triplet: 1-6 barrel, 7-11 discs")      \
    X(float, score, , "", "r-phi chi2")                                          \
    X(uint32_t, hits, [LST_PT3_HITS], "", "the seed's four, then the triplet's") \
    X(uint8_t, is_dup, , "", LST_FIRST_FLAGS_)
HR_PRODUCT(lst_pt3, "lst.pt3", LST_PT3_COLUMNS_);

#define LST_PT3_EXTRA_COLUMNS_(X)                              \
    X(uint32_t, pls, , "", "row of lst.pls")                   \
    X(uint32_t, t3, , "", "row of lst.t3")                     \
    X(float, pt, , "GeV", "of the circle through the triplet") \
    X(float, eta, , "", "of the triplet, as for a quintuplet") \
    X(float, phi, , "rad", "")
HR_PRODUCT(lst_pt3_extra, "lst.pt3_extra", LST_PT3_EXTRA_COLUMNS_);

#define LST_PT5_COLUMNS_(X)                                                         \
    X(float, score, , "", "r-phi chi2")                                             \
    X(uint32_t, hits, [LST_PT5_HITS], "", "the seed's four, then the quintuplet's") \
    X(uint8_t, is_dup, , "", LST_FIRST_FLAGS_)
HR_PRODUCT(lst_pt5, "lst.pt5", LST_PT5_COLUMNS_);

#define LST_PT5_EXTRA_COLUMNS_(X)            \
    X(uint32_t, pls, , "", "row of lst.pls") \
    X(uint32_t, t5, , "", "row of lst.t5")
HR_PRODUCT(lst_pt5_extra, "lst.pt5_extra", LST_PT5_EXTRA_COLUMNS_);

#define LST_DUP_FLAGS_COLUMNS_(X) \
    X(uint8_t, is_dup, , "",      \
      "so far: 1 lost in the first step, 2 in the second, 4 in cross-cleaning")
HR_PRODUCT(lst_dup_flags, "lst.dup_flags", LST_DUP_FLAGS_COLUMNS_);

/* Track candidates --------------------------------------------------------------------------- */

enum { LST_TC_T5 = 4, LST_TC_PT3 = 5, LST_TC_PT5 = 7, LST_TC_PLS = 8 };
#define LST_NO_HIT UINT32_MAX

#define LST_TC_COLUMNS_(X)                                                                     \
    X(uint8_t, type, , "", "7 pT5, 5 pT3, 4 T5, 8 pLS; they come in this order")               \
    X(int32_t, seed, , "", "row of lst.seeds; -1 for a T5")                                    \
    X(uint8_t, n_hits, , "", "in the outer tracker: 10, 6 or 0")                               \
    X(uint32_t, hits, [LST_T5_HITS], "", "rows of lst.hits, padded with 0xFFFFFFFF")           \
    X(uint8_t, n_pixel_hits, , "", "4, 3 or 0")                                                \
    X(uint32_t, pixel_hits, [LST_PLS_HITS], "", "from the inside out, padded in the same way") \
    X(float, pt, , "GeV", "")                                                                  \
    X(float, eta, , "", "")                                                                    \
    X(float, phi, , "rad", "")                                                                 \
    X(int8_t, charge, , "e", "")
HR_PRODUCT(lst_tc, "lst.tc", LST_TC_COLUMNS_);

/* Truth -------------------------------------------------------------------------------------- */

enum { LST_PROMPT, LST_FROM_DECAY, LST_FROM_CONVERSION, LST_FROM_INTERACTION };

#define LST_PARTICLES_COLUMNS_(X)                                        \
    X(float, pt, , "GeV", "")                                            \
    X(float, eta, , "", "")                                              \
    X(float, phi, , "rad", "")                                           \
    X(float, vx, , "cm", "where it was produced")                        \
    X(float, vy, , "cm", "")                                             \
    X(float, vz, , "cm", "")                                             \
    X(int8_t, charge, , "e", "")                                         \
    X(uint16_t, collision, , "", "0: the hard scatter; others: pile-up") \
    X(uint8_t, origin, , "", "0 prompt, 1 decay, 2 conversion, 3 nuclear interaction")
HR_PRODUCT(lst_particles, "lst.particles", LST_PARTICLES_COLUMNS_);

/* A row for each hit of the outer tracker, or for each number that a pixel hit may have. */
#define LST_TRUTH_LABELS_COLUMNS_(X) \
    X(int32_t, particle, , "", "of the hit of this row or number: row of lst.particles, or -1")
HR_PRODUCT(lst_truth_labels, "lst.truth_labels", LST_TRUTH_LABELS_COLUMNS_);

/* The owners of hits beyond those in their labels, in any order. A repeated pair counts once. */
#define LST_TRUTH_LINKS_COLUMNS_(X)                   \
    X(uint32_t, hit, , "", "row of lst.truth_labels") \
    X(int32_t, particle, , "", "row of lst.particles, or -1")
HR_PRODUCT(lst_truth_links, "lst.truth_links", LST_TRUTH_LINKS_COLUMNS_);

/* A row for each candidate. */
#define LST_TC_MATCHES_COLUMNS_(X)                                                    \
    X(int32_t, particle, , "", "row of lst.particles: its best match; -1 for a fake") \
    X(uint8_t, is_duplicate, , "",                                                    \
      "by the truth, unlike is_dup: 1 if its particle has another candidate")
HR_PRODUCT(lst_tc_matches, "lst.tc_matches", LST_TC_MATCHES_COLUMNS_);

/* A row for each particle. */
#define LST_PARTICLE_MATCHES_COLUMNS_(X)                                       \
    X(uint8_t, is_selected, , "", "1 if it counts for the overall efficiency") \
    X(uint32_t, n_candidates, , "", "that match it")
HR_PRODUCT(lst_particle_matches, "lst.particle_matches", LST_PARTICLE_MATCHES_COLUMNS_);

/* The last axis of the sums of lst.efficiency. */
enum { LST_SELECTED, LST_FOUND, LST_CANDIDATES, LST_FAKES, LST_DUPLICATES, LST_RATE_COUNTS };

/* Conditions --------------------------------------------------------------------------------- */

/* Layer codes: 1 to 6 in the barrel, then the five discs' PS modules, then their 2S modules. */
enum { LST_FIRST_BARREL_2S = 4, LST_FIRST_DISC = 7, LST_FIRST_DISC_2S = 12, LST_LAST_LAYER = 16 };

/* Modules of the outer tracker, by rising det_id. The lower sensor is the inner one, except in a
 * tilted module. The upper one's det_id is the lower one's xor 3. */
#define LST_GEOMETRY_COLUMNS_(X)                                                           \
    X(uint32_t, det_id, , "", "of the lower sensor")                                       \
    X(uint8_t, layer, , "", "1-6 barrel; discs: 7-11 PS, 12-16 2S")                        \
    X(uint8_t, is_lower_strip, , "", "1 in a PS module whose pixels are the upper sensor") \
    X(float, lower_centre, [3], "cm", "")                                                  \
    X(float, upper_centre, [3], "cm", "")                                                  \
    X(float, gap, , "cm", "between the sensors")                                           \
    X(float, drdz, , "", "the slope of a tilted module, positive; else 0")                 \
    X(float, across, [2], "", "unit vector across the strips")                             \
    X(float, strip_end, [2], "cm", "in a disc's 2S module: from a hit to its strip's end") \
    X(uint32_t, links, [2], "", "internal: begin and end in lst.module_lists of the next modules")
HR_PRODUCT(lst_geometry, "lst.geometry", LST_GEOMETRY_COLUMNS_);

/* One row. */
#define LST_PT_CUT_COLUMNS_(X) \
    X(float, pt, , "GeV", "the least that the links and maps were made for")
HR_PRODUCT(lst_pt_cut, "lst.pt_cut", LST_PT_CUT_COLUMNS_);

#endif
