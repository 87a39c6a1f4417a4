/* Products and conditions of the pixel detector. */
#ifndef HETRECO_PIXEL_H
#define HETRECO_PIXEL_H

#include <hetreco/product.h>

enum {
    PIXEL_INVALID = 65534, /* as a module id; and as the cluster id of a digi that was cut */
    PIXEL_NO_CLUSTER = -9999,
};
#define PIXEL_NO_RAW_ID UINT32_MAX

/* The Phase-1 detector. A module is 2 x 8 read-out chips. */
enum {
    PIXEL_MODULES = 1856,
    PIXEL_LAYER1_MODULES = 96,
    PIXEL_ROWS = 160,
    PIXEL_COLUMNS = 416,
    PIXEL_CHIPS = 16,
    PIXEL_CHIP_ROWS = 80,
    PIXEL_CHIP_COLUMNS = 52,
    PIXEL_GAIN_BLOCKS = PIXEL_MODULES * PIXEL_COLUMNS * 2,

    PIXEL_FIRST_FED = 1200,
    PIXEL_FEDS = 150,
};

#define PIXEL_FEDS_COLUMNS_(X)    \
    X(uint16_t, fed_id, , "", "") \
    X(uint32_t, n_words, , "", "64-bit words, with headers and trailers")
HR_PRODUCT(pixel_feds, "pixel.feds", PIXEL_FEDS_COLUMNS_);

#define PIXEL_FED_WORDS_COLUMNS_(X) \
    X(uint64_t, word, , "", "the fragments, in the order of pixel.feds")
HR_PRODUCT(pixel_fed_words, "pixel.fed_words", PIXEL_FED_WORDS_COLUMNS_);

/* One row for each 32-bit word of payload. No step removes or moves rows. */
#define PIXEL_DIGIS_COLUMNS_(X)                                    \
    X(uint16_t, module_id, , "", "or 65534: not a valid pixel")    \
    X(uint16_t, row, , "", "local x")                              \
    X(uint16_t, col, , "", "local y")                              \
    X(uint16_t, adc, , "", "counts; electrons after calibration")  \
    X(uint32_t, raw_id, , "", "the module's DetId")                \
    X(uint32_t, packed, , "", "row + col * 2^11 + raw ADC * 2^22") \
    X(int32_t, cluster_id, , "", "in the module; -9999 if none, 65534 if cut")
HR_PRODUCT(pixel_digis, "pixel.digis", PIXEL_DIGIS_COLUMNS_);

#define PIXEL_DIGI_ERRORS_COLUMNS_(X)                 \
    X(uint32_t, raw_id, , "", "DetId, or 0xffffffff") \
    X(uint32_t, word, , "", "as it was read")         \
    X(uint8_t, error_type, , "", "CMSSW's code")      \
    X(uint16_t, fed_id, , "", "from 1200")
HR_PRODUCT(pixel_digi_errors, "pixel.digi_errors", PIXEL_DIGI_ERRORS_COLUMNS_);

/* One row for each module that had a valid digi when it was clustered. */
#define PIXEL_MODULE_CLUSTERS_COLUMNS_(X)                             \
    X(uint16_t, module_id, , "", "")                                  \
    X(uint32_t, first_digi, , "", "in the event; rises with the row") \
    X(uint32_t, n_clusters, , "", "")
HR_PRODUCT(pixel_module_clusters, "pixel.module_clusters", PIXEL_MODULE_CLUSTERS_COLUMNS_);

/* One row for each cluster, by module id and then cluster id. */
#define PIXEL_REC_HITS_COLUMNS_(X)                                                   \
    X(uint16_t, module_id, , "", "")                                                 \
    X(float, x_local, , "cm", "from the module's centre, with the row")              \
    X(float, y_local, , "cm", "with the column")                                     \
    X(float, x_local_var, , "cm^2", "the squared error")                             \
    X(float, y_local_var, , "cm^2", "")                                              \
    X(float, x_global, , "cm", "from the beam spot")                                 \
    X(float, y_global, , "cm", "")                                                   \
    X(float, z_global, , "cm", "")                                                   \
    X(float, r_global, , "cm", "from the beam line")                                 \
    X(int16_t, iphi, , "", "the azimuth; 32768 is pi")                               \
    X(int32_t, charge, , "electrons", "")                                            \
    X(int16_t, size_x, , "", "in eighths of a pitch; negative at the module's edge") \
    X(int16_t, size_y, , "", "")
HR_PRODUCT(pixel_rec_hits, "pixel.rec_hits", PIXEL_REC_HITS_COLUMNS_);

/* One row for each crossing of a sensor by a generated particle, by module id. */
#define PIXEL_TRUTH_COLUMNS_(X)                                             \
    X(uint16_t, module_id, , "", "")                                        \
    X(float, x_local, , "cm", "where it crossed the sensor's middle plane") \
    X(float, y_local, , "cm", "")                                           \
    X(float, charge, , "electrons", "before any loss, noise or threshold")
HR_PRODUCT(pixel_truth, "pixel.truth", PIXEL_TRUTH_COLUMNS_);

/* Conditions --------------------------------------------------------------------------------- */

#define PIXEL_FED_LIST_COLUMNS_(X) X(uint16_t, fed_id, , "", "to unpack, in this order")
HR_PRODUCT(pixel_fed_list, "pixel.fed_list", PIXEL_FED_LIST_COLUMNS_);

/* PIXEL_GAIN_BLOCKS rows: by module, then column, then rows 0-79 and 80-159. */
#define PIXEL_GAINS_COLUMNS_(X) \
    X(uint16_t, codes, , "", "the gain's in the low byte, the pedestal's in the high")
HR_PRODUCT(pixel_gains, "pixel.gains", PIXEL_GAINS_COLUMNS_);

/* One row. A value is its code times the step, plus the least. */
#define PIXEL_GAIN_SCALE_COLUMNS_(X)                       \
    X(float, least_gain, , "", "")                         \
    X(float, gain_step, , "", "")                          \
    X(float, least_pedestal, , "count", "")                \
    X(float, pedestal_step, , "count", "")                 \
    X(uint16_t, dead_code, , "", "in place of a pedestal") \
    X(uint16_t, noisy_code, , "", "in place of a pedestal")
HR_PRODUCT(pixel_gain_scale, "pixel.gain_scale", PIXEL_GAIN_SCALE_COLUMNS_);

enum { PIXEL_X, PIXEL_Y, PIXEL_Z };

/* PIXEL_MODULES rows. Pairs and triples are by axis. */
#define PIXEL_GEOMETRY_COLUMNS_(X)                                                      \
    X(float, centre, [3], "cm", "")                                                     \
    X(float, rotation, [9], "", "the directions of local x, y and z")                   \
    X(float, origin, [3], "cm", "the detector's, in the module's frame")                \
    X(float, thickness, , "cm", "")                                                     \
    X(float, pitch, [2], "cm", "")                                                      \
    X(float, lorentz_shift, [2], "cm", "from the middle of the charge to the particle") \
    X(float, lorentz_width, [2], "cm", "the same through the whole thickness")          \
    X(float, error_long, [2], "cm", "of a cluster that is longer than one pixel")       \
    X(float, error_single, [2], "cm", "of one pixel")                                   \
    X(float, error_big, [2], "cm", "of one pixel of double size")
HR_PRODUCT(pixel_geometry, "pixel.geometry", PIXEL_GEOMETRY_COLUMNS_);

/* One row. */
#define PIXEL_BEAM_SPOT_COLUMNS_(X) X(float, position, [3], "cm", "")
HR_PRODUCT(pixel_beam_spot, "pixel.beam_spot", PIXEL_BEAM_SPOT_COLUMNS_);

#endif
