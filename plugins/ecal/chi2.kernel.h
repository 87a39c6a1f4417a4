/* The chi2 of a frame y, as a function of the amplitudes a of its pulses P:
 *
 *     (y - P a)' C^-1 (y - P a)  =  at_zero - 2 slope' a + a' curvature a
 *
 * The three coefficients are the products of P and y through C^-1. With C = L D L', they are sums
 * over L^-1 P and L^-1 y, which the factorisation leaves in the rows below if it is run on
 *
 *     C
 *     P'
 *     y'
 *
 * That takes no square root and no inverse. It goes by panels of columns, and within them by tiles
 * that fit in registers, so that each element is made, reduced and stored only once. Everything is
 * in units of the noise. */
#ifndef PLUGINS_ECAL_CHI2_KERNEL_H
#define PLUGINS_ECAL_CHI2_KERNEL_H

#include "lanes.kernel.h"
#include "pulse_tables.h"

enum { BORDER_ROWS = ECAL_CROSSINGS + 1, MATRIX_ROWS = ECAL_SAMPLES + BORDER_ROWS };
enum { PANEL = 4, TILE_ROWS = 2 };

struct chi2 {
    lanes at_zero, slope[ECAL_CROSSINGS], curvature[ECAL_CROSSINGS][ECAL_CROSSINGS];
    lane_mask is_valid; /* C is positive definite */
};

struct column {
    lanes rows[MATRIX_ROWS]; /* of L D; only those below its own panel are kept */
    lanes scale;             /* -1 / pivot */
    lanes shares[PANEL];     /* how much of it each column of the present panel gets */
};

struct factorisation {
    struct column columns[ECAL_SAMPLES];
    lanes squares[ECAL_CROSSINGS]; /* of the amplitudes */
};

/* A bit for each crossing whose pulse is uncertain in any of these samples. */
HR_FUNCTION uint32_t uncertain_crossings(const ecal_pulse_model *model, ptrdiff_t first, int count)
{
    uint32_t crossings = 0;
    HR_UNROLLED (i, count)
        crossings |= model->uncertain[first + i];
    return crossings;
}

/* Elements of C: the covariance of the noise, plus that of each pulse at its amplitude. A block of
 * PANEL rows is the one on the diagonal, of which half will do. */
HR_FUNCTION void fill_covariance(const struct factorisation *f, const ecal_pulse_model *model,
                                 ptrdiff_t row, ptrdiff_t first, int rows, lanes block[][PANEL])
{
    const int above_diagonal = rows == PANEL ? 0 : PANEL;
    const double *correlations = &model->noise_correlation[row - first];
    HR_UNROLLED (i, rows)
        HR_UNROLLED (j, PANEL)
            if (j <= i + above_diagonal)
                block[i][j] = lanes_of(correlations[i - j]);
    uint32_t crossings =
        uncertain_crossings(model, row, rows) & uncertain_crossings(model, first, PANEL);
    for (ptrdiff_t b = 0; crossings != 0; b++, crossings >>= 1) {
        if (crossings % 2 == 0)
            continue;
        HR_UNROLLED (i, rows) {
            const double *covariances = &model->covariances[row + i][b * ECAL_SAMPLES + first];
            HR_UNROLLED (j, PANEL)
                if (j <= i + above_diagonal)
                    block[i][j] = lanes_fma(f->squares[b], lanes_of(covariances[j]), block[i][j]);
        }
    }
}

/* The last tile has the last pulse, and the frame. */
HR_FUNCTION void fill_border(const ecal_pulse_model *model, const lanes frame[ECAL_SAMPLES],
                             ptrdiff_t b, ptrdiff_t first, lanes tile[TILE_ROWS][PANEL])
{
    HR_UNROLLED (j, PANEL)
        tile[0][j] = lanes_of(model->pulses[first + j][b]);
    if (b + 1 < ECAL_CROSSINGS) {
        HR_UNROLLED (j, PANEL)
            tile[1][j] = lanes_of(model->pulses[first + j][b + 1]);
    } else {
        HR_UNROLLED (j, PANEL)
            tile[1][j] = frame[first + j];
    }
}

/* Takes a column out of the block on the diagonal, from its row and column `from` on. */
HR_FUNCTION void reduce_diagonal(struct column *column, const lanes values[PANEL], int from,
                                 lanes block[PANEL][PANEL])
{
    HR_UNROLLED (j, PANEL) {
        if (j < from)
            continue;
        const lanes share = column->shares[j] = values[j] * column->scale;
        HR_UNROLLED (i, PANEL - j)
            block[j + i][j] = lanes_fma(share, values[j + i], block[j + i][j]);
    }
}

/* Factorises the panel's own rows. Returns where all its pivots are positive. */
HR_FUNCTION lane_mask find_pivots(struct factorisation *f, const ecal_pulse_model *model,
                                  ptrdiff_t first)
{
    lanes block[PANEL][PANEL], values[PANEL];
    fill_covariance(f, model, first, first, PANEL, block);
    struct column *panel = &f->columns[first];
    for (struct column *earlier = f->columns; earlier != panel; earlier++) {
        HR_UNROLLED (i, PANEL)
            values[i] = earlier->rows[first + i];
        reduce_diagonal(earlier, values, 0, block);
    }
    lane_mask is_valid = lanes_where(true);
    HR_UNROLLED (k, PANEL) {
        is_valid &= block[k][k] > 0;
        panel[k].scale = -1 / block[k][k];
        HR_UNROLLED (i, PANEL - k)
            values[k + i] = block[k + i][k];
        reduce_diagonal(&panel[k], values, k + 1, block);
    }
    return is_valid;
}

HR_FUNCTION void reduce_tile(struct factorisation *f, ptrdiff_t row, ptrdiff_t first,
                             lanes tile[TILE_ROWS][PANEL])
{
    struct column *panel = &f->columns[first];
    for (const struct column *earlier = f->columns; earlier != panel; earlier++)
        HR_UNROLLED (j, PANEL)
            HR_UNROLLED (i, TILE_ROWS)
                tile[i][j] = lanes_fma(earlier->shares[j], earlier->rows[row + i], tile[i][j]);
    HR_UNROLLED (j, PANEL)
        HR_UNROLLED (i, TILE_ROWS) {
            HR_UNROLLED (k, j)
                tile[i][j] = lanes_fma(panel[k].shares[j], tile[i][k], tile[i][j]);
            panel[j].rows[row + i] = tile[i][j];
        }
}

/* Returns where C is positive definite. */
HR_FUNCTION lane_mask factorise(struct factorisation *f, const ecal_pulse_model *model,
                                const lanes frame[ECAL_SAMPLES])
{
    lane_mask is_valid = lanes_where(true);
    for (ptrdiff_t first = 0; first < ECAL_SAMPLES; first += PANEL) {
        is_valid &= find_pivots(f, model, first);
        for (ptrdiff_t row = first + PANEL; row < MATRIX_ROWS; row += TILE_ROWS) {
            lanes tile[TILE_ROWS][PANEL];
            if (row < ECAL_SAMPLES)
                fill_covariance(f, model, row, first, TILE_ROWS, tile);
            else
                fill_border(model, frame, row - ECAL_SAMPLES, first, tile);
            reduce_tile(f, row, first, tile);
        }
    }
    return is_valid;
}

/* Minus the products through C^-1 of the border's rows from `begin` to `end`, each with itself and
 * with those before it. */
HR_FUNCTION void sum_products(const struct factorisation *f, int begin, int end,
                              lanes sums[BORDER_ROWS][BORDER_ROWS])
{
    HR_UNROLLED (i, end - begin)
        HR_UNROLLED (c, begin + i + 1)
            sums[begin + i][c] = lanes_of(0);
    for (int k = 0; k < ECAL_SAMPLES; k++) {
        const lanes *border = &f->columns[k].rows[ECAL_SAMPLES];
        HR_UNROLLED (i, end - begin) {
            const int b = begin + i;
            const lanes share = border[b] * f->columns[k].scale;
            HR_UNROLLED (c, b + 1)
                sums[b][c] = lanes_fma(share, border[c], sums[b][c]);
        }
    }
}

/* With C taken at these amplitudes. */
HR_FUNCTION void chi2_with_pulses(struct chi2 *chi2, const ecal_pulse_model *model,
                                  const lanes frame[ECAL_SAMPLES],
                                  const lanes amplitudes[ECAL_CROSSINGS])
{
    struct factorisation f;
    HR_UNROLLED (b, ECAL_CROSSINGS)
        f.squares[b] = amplitudes[b] * amplitudes[b];
    chi2->is_valid = factorise(&f, model, frame);

    /* In two halves, each of which fits in the 16 registers of AVX2. */
    lanes sums[BORDER_ROWS][BORDER_ROWS];
    sum_products(&f, 0, 4, sums);
    sum_products(&f, 4, BORDER_ROWS, sums);
    chi2->at_zero = -sums[ECAL_CROSSINGS][ECAL_CROSSINGS];
    HR_UNROLLED (b, ECAL_CROSSINGS) {
        chi2->slope[b] = -sums[ECAL_CROSSINGS][b];
        HR_UNROLLED (c, b + 1)
            chi2->curvature[b][c] = chi2->curvature[c][b] = -sums[b][c];
    }
}

/* The table has a row for each sample. */
HR_FUNCTION void multiply_by_table(const double *table, int width, const lanes values[ECAL_SAMPLES],
                                   lanes *products)
{
    HR_UNROLLED (i, width)
        products[i] = lanes_of(0);
    for (int s = 0; s < ECAL_SAMPLES; s++)
        HR_UNROLLED (i, width)
            products[i] = lanes_fma(values[s], lanes_of(table[s * width + i]), products[i]);
}

/* With C taken at amplitudes of zero, where the model has its inverse. */
HR_FUNCTION void chi2_with_noise_alone(struct chi2 *chi2, const ecal_pulse_model *model,
                                       const lanes frame[ECAL_SAMPLES])
{
    lanes weighted[ECAL_SAMPLES];
    multiply_by_table(model->noise_inverse[0], ECAL_SAMPLES, frame, weighted);
    multiply_by_table(model->pulses[0], ECAL_CROSSINGS, weighted, chi2->slope);
    chi2->at_zero = lanes_of(0);
    HR_UNROLLED (s, ECAL_SAMPLES)
        chi2->at_zero = lanes_fma(frame[s], weighted[s], chi2->at_zero);
    HR_UNROLLED (b, ECAL_CROSSINGS)
        HR_UNROLLED (c, ECAL_CROSSINGS)
            chi2->curvature[b][c] = lanes_of(model->noise_curvature[b][c]);
    chi2->is_valid = lanes_where(true);
}

/* Half the rate at which chi2 falls as amplitude b grows. */
HR_FUNCTION lanes chi2_descent(const struct chi2 *chi2, const lanes amplitudes[ECAL_CROSSINGS],
                               int b)
{
    lanes descent = chi2->slope[b];
    HR_UNROLLED (c, ECAL_CROSSINGS)
        descent = lanes_fma(-chi2->curvature[b][c], amplitudes[c], descent);
    return descent;
}

HR_FUNCTION lanes chi2_at(const struct chi2 *chi2, const lanes amplitudes[ECAL_CROSSINGS])
{
    lanes value = chi2->at_zero;
    HR_UNROLLED (b, ECAL_CROSSINGS)
        value =
            lanes_fma(-amplitudes[b], chi2->slope[b] + chi2_descent(chi2, amplitudes, b), value);
    return value;
}

#endif
