/* The amplitudes, none negative, that give the least chi2.
 *
 * Each round solves for the amplitudes that are free, with the others at zero. Those that come out
 * negative are then bound, and those whose growth would lower chi2 are freed. A lane that has
 * found its minimum finds it again in each round that the others need. */
#ifndef PLUGINS_ECAL_NNLS_KERNEL_H
#define PLUGINS_ECAL_NNLS_KERNEL_H

#include "chi2.kernel.h"

/* To change all that is wrong at once is quick, but can go in circles. To change only the first
 * never meets a set twice (Murty's rule), unless by rounding. */
enum { QUICK_ROUNDS = 4, MAX_ROUNDS = QUICK_ROUNDS + (1 << ECAL_CROSSINGS) };

struct unknowns {
    lanes amplitudes[ECAL_CROSSINGS];
    lane_mask may_vary[ECAL_CROSSINGS]; /* the others keep their amplitude */
    lane_mask is_free[ECAL_CROSSINGS];  /* on entry, a guess */
};

/* Solves curvature x = slope where x is free. A pulse that the earlier ones can mimic gets 0. */
HR_FUNCTION void solve_free(const struct chi2 *chi2, const lane_mask is_free[ECAL_CROSSINGS],
                            const lanes slope[ECAL_CROSSINGS], lanes x[ECAL_CROSSINGS])
{
    lanes shares[ECAL_CROSSINGS][ECAL_CROSSINGS], scales[ECAL_CROSSINGS];
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        lanes row[ECAL_CROSSINGS], pivot = chi2->curvature[b][b];
        x[b] = slope[b];
        HR_UNROLLED (c, b) {
            row[c] = chi2->curvature[b][c];
            HR_UNROLLED (k, c)
                row[c] = lanes_fma(shares[c][k], row[k], row[c]);
            shares[b][c] = row[c] * scales[c];
            pivot = lanes_fma(shares[b][c], row[c], pivot);
            x[b] = lanes_fma(shares[b][c], x[c], x[b]);
        }
        const lane_mask is_distinct = pivot > 1e-12 * chi2->curvature[b][b];
        scales[b] = lanes_or_zero(is_free[b] & is_distinct, -1 / pivot);
    }
    HR_UNROLLED (step, ECAL_CROSSINGS) {
        const int b = ECAL_CROSSINGS - 1 - step;
        x[b] *= -scales[b];
        HR_UNROLLED (later, step) {
            const int c = ECAL_CROSSINGS - 1 - later;
            x[b] = lanes_fma(shares[c][b], x[c], x[b]);
        }
    }
}

/* Returns whether any lane has changed. */
HR_FUNCTION bool revise_free(const struct chi2 *chi2, struct unknowns *unknowns, bool is_quick)
{
    lane_mask has_changed = lanes_where(false);
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        const lane_mask is_bound = unknowns->may_vary[b] & lanes_not(unknowns->is_free[b]);
        const lane_mask would_help = chi2_descent(chi2, unknowns->amplitudes, b) > 1e-11;
        const lane_mask is_wrong = (unknowns->amplitudes[b] < 0) | (is_bound & would_help);
        unknowns->is_free[b] ^= is_wrong & (lanes_where(is_quick) | lanes_not(has_changed));
        has_changed |= is_wrong;
    }
    return lanes_bits(has_changed) != 0;
}

/* Returns where any amplitude has changed. */
HR_FUNCTION lane_mask nnls_minimise(const struct chi2 *chi2, struct unknowns *unknowns)
{
    lanes before[ECAL_CROSSINGS], fixed[ECAL_CROSSINGS], slope[ECAL_CROSSINGS],
        solution[ECAL_CROSSINGS];
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        before[b] = unknowns->amplitudes[b];
        fixed[b] = lanes_or_zero(lanes_not(unknowns->may_vary[b]), unknowns->amplitudes[b]);
        unknowns->is_free[b] &= unknowns->may_vary[b];
    }
    HR_UNROLLED (b, ECAL_CROSSINGS)
        slope[b] = chi2_descent(chi2, fixed, b);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        solve_free(chi2, unknowns->is_free, slope, solution);
        HR_UNROLLED (b, ECAL_CROSSINGS)
            unknowns->amplitudes[b] = lanes_choose(unknowns->is_free[b], solution[b], fixed[b]);
        if (!revise_free(chi2, unknowns, round < QUICK_ROUNDS))
            break;
    }
    lane_mask has_moved = lanes_where(false);
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        lanes *amplitude = &unknowns->amplitudes[b];
        *amplitude = lanes_or_zero(*amplitude > 0, *amplitude);
        has_moved |= *amplitude != before[b];
    }
    return has_moved;
}

#endif
