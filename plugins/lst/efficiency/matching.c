#include "matching.h"

#include <hetreco/math.h>

#define NO_LINK UINT32_MAX

struct hit_owners hit_owners_of(const lst_truth_labels *labels, const lst_truth_links *links,
                                uint32_t event)
{
    const uint32_t first_hit = labels->rows.offsets[event];
    struct hit_owners owners = {.hit_count = hr_rows_in(labels->rows, event)};
    if (owners.hit_count > 0)
        owners.label = &labels->particle[first_hit];
    if (links)
        owners.link_count = hr_rows_in(links->rows, event);
    if (links && owners.link_count > 0) {
        owners.link_hit = &links->hit[links->rows.offsets[event]];
        owners.link_particle = &links->particle[links->rows.offsets[event]];
    }
    return owners;
}

/* Checks ------------------------------------------------------------------------------------- */

static bool is_label(int32_t particle, uint32_t particle_count)
{
    return particle == -1 || (particle >= 0 && (uint32_t)particle < particle_count);
}

static uint32_t count_strays(const struct hit_owners *owners, uint32_t particle_count)
{
    uint32_t strays = 0;
    for (uint32_t hit = 0; hit < owners->hit_count; hit++)
        strays += !is_label(owners->label[hit], particle_count);
    for (uint32_t link = 0; link < owners->link_count; link++)
        strays += owners->link_hit[link] >= owners->hit_count ||
                  !is_label(owners->link_particle[link], particle_count);
    return strays;
}

uint32_t matcher_stray_truth(const struct matcher *matcher)
{
    return count_strays(&matcher->outer, matcher->particle_count) +
           count_strays(&matcher->pixel, matcher->particle_count);
}

static bool are_known(const struct hit_owners *owners, const uint32_t *hits, uint32_t count)
{
    for (uint32_t slot = 0; slot < count; slot++)
        if (hits[slot] >= owners->hit_count)
            return false;
    return true;
}

bool matcher_knows_hits(const struct matcher *matcher, const lst_tc *tc, uint32_t row)
{
    return tc->n_hits[row] <= LST_T5_HITS && tc->n_pixel_hits[row] <= LST_PLS_HITS &&
           are_known(&matcher->outer, tc->hits[row], tc->n_hits[row]) &&
           are_known(&matcher->pixel, tc->pixel_hits[row], tc->n_pixel_hits[row]);
}

/* Matching ----------------------------------------------------------------------------------- */

static void list_links(hr_batch *batch, struct hit_owners *owners)
{
    if (owners->link_count == 0)
        return;
    owners->first_link = hr_scratch_filled(batch, owners->hit_count, sizeof(uint32_t), 0xFF);
    HR_SCRATCH(batch, owners->next_link, owners->link_count);
    if (hr_failed(batch))
        return;
    for (uint32_t link = 0; link < owners->link_count; link++) {
        uint32_t *first = &owners->first_link[owners->link_hit[link]];
        owners->next_link[link] = *first;
        *first = link;
    }
}

bool matcher_prepare(hr_batch *batch, struct matcher *matcher)
{
    list_links(batch, &matcher->outer);
    list_links(batch, &matcher->pixel);
    HR_ZEROS(batch, matcher->owned, matcher->particle_count);
    HR_SCRATCH(batch, matcher->matches, matcher->particle_count);
    return !hr_failed(batch);
}

/* With a bit for each hit, a particle that is linked to one twice still owns it once. */
static void credit(struct matcher *matcher, int32_t particle, uint32_t bit)
{
    if (particle < 0)
        return;
    if (matcher->owned[particle] == 0)
        matcher->matches[matcher->match_count++] = (uint32_t)particle;
    matcher->owned[particle] |= (uint16_t)(1u << bit);
}

static bool is_repeated(const uint32_t *hits, uint32_t slot)
{
    for (uint32_t earlier = 0; earlier < slot; earlier++)
        if (hits[earlier] == hits[slot])
            return true;
    return false;
}

/* Adds these hits to `distinct`. */
static void credit_owners(struct matcher *matcher, const struct hit_owners *owners,
                          const uint32_t *hits, uint32_t count, uint32_t *distinct)
{
    for (uint32_t slot = 0; slot < count; slot++) {
        if (is_repeated(hits, slot))
            continue;
        const uint32_t hit = hits[slot], bit = (*distinct)++;
        credit(matcher, owners->label[hit], bit);
        uint32_t link = owners->first_link ? owners->first_link[hit] : NO_LINK;
        for (; link != NO_LINK; link = owners->next_link[link])
            credit(matcher, owners->link_particle[link], bit);
    }
}

/* Narrows the list from all owners to those that own enough, and clears their bits. */
static int32_t keep_matches(struct matcher *matcher, uint32_t distinct)
{
    const uint32_t owner_count = matcher->match_count;
    int32_t best = -1;
    int most = 0;
    matcher->match_count = 0;
    for (uint32_t i = 0; i < owner_count; i++) {
        const uint32_t particle = matcher->matches[i];
        const int owned = __builtin_popcount(matcher->owned[particle]);
        matcher->owned[particle] = 0;
        /* The quotient rounds as the key does, so 7 of 10 hits never exceed 0.7. */
        if ((float)owned / (float)distinct <= matcher->fraction)
            continue;
        matcher->matches[matcher->match_count++] = particle;
        if (owned > most || (owned == most && (int32_t)particle < best)) {
            best = (int32_t)particle;
            most = owned;
        }
    }
    return best;
}

int32_t matcher_match(struct matcher *matcher, const lst_tc *tc, uint32_t row)
{
    uint32_t distinct = 0;
    matcher->match_count = 0;
    credit_owners(matcher, &matcher->outer, tc->hits[row], tc->n_hits[row], &distinct);
    credit_owners(matcher, &matcher->pixel, tc->pixel_hits[row], tc->n_pixel_hits[row], &distinct);
    return keep_matches(matcher, distinct);
}
