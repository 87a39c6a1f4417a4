/* Which true particles a track candidate matches. Host code. */
#ifndef PLUGINS_LST_MATCHING_H
#define PLUGINS_LST_MATCHING_H

#include "../lst.h"

#include <hetreco/io.h>

/* The particles that own the hits of one detector in one event. */
struct hit_owners {
    uint32_t hit_count, link_count;
    const int32_t *label;     /* of each hit */
    const uint32_t *link_hit; /* further owners, in any order */
    const int32_t *link_particle;
    uint32_t *first_link, *next_link; /* those of each hit, as a list */
};

/* The truth of one event. The caller sets the members up to `fraction`. */
struct matcher {
    struct hit_owners outer, pixel;
    uint32_t particle_count;
    float fraction;    /* of a candidate's distinct hits, which a particle must exceed */
    uint16_t *owned;   /* for each particle, a bit for each hit of the candidate in hand */
    uint32_t *matches; /* the result of matcher_match */
    uint32_t match_count;
};

/* `links` is NULL if each hit has one owner at most. */
struct hit_owners hit_owners_of(const lst_truth_labels *labels, const lst_truth_links *links,
                                uint32_t event);

/* The number of labels and links that name a hit or a particle which the event lacks. */
uint32_t matcher_stray_truth(const struct matcher *matcher);

bool matcher_knows_hits(const struct matcher *matcher, const lst_tc *tc, uint32_t row);

/* Takes scratch, for truth of which nothing strays. Returns false if the batch has failed. */
bool matcher_prepare(hr_batch *batch, struct matcher *matcher);

/* Lists the matches of a candidate whose hits are known. Returns the one that owns most of them,
 * the lowest among equals; or -1. */
int32_t matcher_match(struct matcher *matcher, const lst_tc *tc, uint32_t row);

#endif
