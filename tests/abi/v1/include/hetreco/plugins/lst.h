/* Products of Line Segment Tracking. A lower score is better. Hits are opaque numbers. */
#ifndef HETRECO_LST_H
#define HETRECO_LST_H

#include <hetreco/product.h>

enum { LST_PLS_HITS = 4, LST_T3_HITS = 6, LST_T5_HITS = 10 };
enum { LST_PT3_HITS = LST_PLS_HITS + LST_T3_HITS, LST_PT5_HITS = LST_PLS_HITS + LST_T5_HITS };

/* The bits of is_dup. Pixel triplets and quintuplets have one pass. */
enum { LST_LOST_FIRST_PASS = 1, LST_LOST_SECOND_PASS = 2 };

/* Quintuplets, sorted by module. */
#define LST_T5(X)                                                           \
    X(uint16_t, module, , "", "lower module of the innermost mini-doublet") \
    X(float, eta, , "", "")                                                 \
    X(float, phi, , "rad", "")                                              \
    X(float, score, , "", "r-phi chi2")                                     \
    X(uint32_t, hits, [LST_T5_HITS], "", "two for each mini-doublet")       \
    X(uint8_t, part_of_pt5, , "", "1 if a pixel quintuplet uses it")        \
    X(uint8_t, is_dup, , "", "1: lost after build; 2: lost before the candidates")
HR_PRODUCT(lst_t5, "lst.t5", LST_T5);

/* Pixel seeds. */
#define LST_PLS(X)                                                          \
    X(float, eta, , "", "")                                                 \
    X(float, phi, , "rad", "")                                              \
    X(float, score, , "cm2", "squared z residual of the last hit")          \
    X(uint32_t, hits, [LST_PLS_HITS], "", "a triplet repeats its last hit") \
    X(uint8_t, is_quad, , "", "1 with four hits, 0 with three")             \
    X(uint8_t, is_dup, , "", "1: lost in pass 1; 2: lost in pass 2")
HR_PRODUCT(lst_pls, "lst.pls", LST_PLS);

#define LST_PT3(X)                                                               \
    X(uint8_t, first_layer, , "", "of the triplet: 1-6 barrel, 7-11 discs")      \
    X(float, score, , "", "r-phi chi2")                                          \
    X(uint32_t, hits, [LST_PT3_HITS], "", "the seed's four, then the triplet's") \
    X(uint8_t, is_dup, , "", "0 or 1")
HR_PRODUCT(lst_pt3, "lst.pt3", LST_PT3);

#define LST_PT5(X)                                                                  \
    X(float, score, , "", "r-phi chi2")                                             \
    X(uint32_t, hits, [LST_PT5_HITS], "", "the seed's four, then the quintuplet's") \
    X(uint8_t, is_dup, , "", "0 or 1")
HR_PRODUCT(lst_pt5, "lst.pt5", LST_PT5);

#define LST_DUP_FLAGS(X) X(uint8_t, is_dup, , "", "the whole flag byte after the step")
HR_PRODUCT(lst_dup_flags, "lst.dup_flags", LST_DUP_FLAGS);

#endif
