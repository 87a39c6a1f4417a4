/* Products and conditions of HGCal. */
#ifndef HETRECO_HGCAL_H
#define HETRECO_HGCAL_H

#include <hetreco/product.h>

/* The flags of a digi are one of these values, not a set of bits. */
enum {
    HGCAL_DIGI_FULL = 0,
    HGCAL_DIGI_NO_PREVIOUS_ADC = 1,
    HGCAL_DIGI_NO_TOA = 2,
    HGCAL_DIGI_NO_TOA_OR_PREVIOUS_ADC = 3,
    HGCAL_DIGI_INVALID = 4,
    HGCAL_DIGI_PASS_THROUGH = 0x8000,
    HGCAL_DIGI_ABSENT = 0xffff,
};

enum { HGCAL_TCTP_TOT = 3 };
enum { HGCAL_HIT_ENERGY_INVALID = 1, HGCAL_HIT_TIME_INVALID = 2 };
enum { HGCAL_RECHIT_GOOD = 1 };
enum { HGCAL_CHANNELS_PER_ERX = 37, HGCAL_TYPECODE_SIZE = 48 };

/* DetIds: the detector is in bits 31-28; the wafer type in 27-26; and the layer has five bits. */
enum {
    HGCAL_DETECTOR_SHIFT = 28,
    HGCAL_DETECTOR_EE = 8, /* then HEF and HEB */
    HGCAL_WAFER_TYPE_SHIFT = 26,
    HGCAL_WAFER_TYPES = 4,
    HGCAL_SILICON_LAYER_SHIFT = 20,
    HGCAL_SCINTILLATOR_LAYER_SHIFT = 17,
    HGCAL_LAYER_CODES = 32,
};

/* Dense: row i of an event is channel i of the layout. */
#define HGCAL_DIGIS(X)                                                            \
    X(uint8_t, tctp, , "", "0 ADC, 1 ADC while TOT is busy, 2 invalid, 3 TOT")    \
    X(uint16_t, adcm1, , "count", "ADC of the previous bunch crossing")           \
    X(uint16_t, adc, , "count", "ADC")                                            \
    X(uint16_t, tot, , "count", "time over threshold, decompressed")              \
    X(uint16_t, toa, , "24.41 ps", "time of arrival")                             \
    X(uint16_t, cm, , "count", "sum of the half chip's two common-mode channels") \
    X(uint16_t, flags, , "", "what was read out: one of HGCAL_DIGI_*")
HR_PRODUCT(hgcal_digis, "hgcal.digis", HGCAL_DIGIS);

#define HGCAL_CHANNEL_HITS(X)                    \
    X(float, energy, , "MIP", "0 if invalid")    \
    X(float, time, , "ps", "0 if there is none") \
    X(uint16_t, flags, , "", "1: energy invalid; 2: time invalid")
HR_PRODUCT(hgcal_channel_hits, "hgcal.channel_hits", HGCAL_CHANNEL_HITS);

#define HGCAL_UNCALIB_RECHITS(X)           \
    X(uint32_t, detid, , "", "cell")       \
    X(float, amplitude, , "MIP", "signal") \
    X(float, jitter, , "ns", "negative if there is no time")
HR_PRODUCT(hgcal_uncalib_rechits, "hgcal.uncalib_rechits", HGCAL_UNCALIB_RECHITS);

#define HGCAL_RECHITS(X)                                          \
    X(uint32_t, detid, , "", "cell")                              \
    X(float, energy, , "GeV", "")                                 \
    X(float, time, , "ns", "the jitter")                          \
    X(float, time_error, , "ns", "-1 without a time, and in HEB") \
    X(uint32_t, flags, , "", "always 1: good")                    \
    X(uint8_t, signal_over_noise, , "32/255", "saturates at 32")
HR_PRODUCT(hgcal_rechits, "hgcal.rechits", HGCAL_RECHITS);

/* The hits that passed the energy cut, in any order. */
#define HGCAL_CLUE_HITS(X)                                     \
    X(uint32_t, det_id, , "", "unique in the event")           \
    X(uint16_t, layer, , "", "from 0, plus 47 on the +z side") \
    X(float, x, , "cm", "")                                    \
    X(float, y, , "cm", "")                                    \
    X(float, z, , "cm", "")                                    \
    X(float, energy, , "GeV", "not negative")                  \
    X(float, sigma_noise, , "GeV", "of the cell")              \
    X(float, time, , "ns", "")                                 \
    X(float, time_error, , "ns", "negative if there is no time")
HR_PRODUCT(hgcal_clue_hits, "hgcal.clue_hits", HGCAL_CLUE_HITS);

/* Row for row with those hits. */
#define HGCAL_CLUE_POINTS(X)                                                                   \
    X(float, rho, , "GeV", "local density")                                                    \
    X(float, delta, , "cm", "distance to the nearest higher hit; FLT_MAX if none is in reach") \
    X(int32_t, nearest_higher, , "", "its row in the event, or -1")                            \
    X(uint8_t, is_seed, , "", "")                                                              \
    X(int32_t, cluster_index, , "", "row in the event's layer clusters, or -1")
HR_PRODUCT(hgcal_clue_points, "hgcal.clue_points", HGCAL_CLUE_POINTS);

/* By layer, and then by the seed's id. */
#define HGCAL_LAYER_CLUSTERS(X)                    \
    X(uint32_t, seed_det_id, , "", "")             \
    X(uint16_t, layer, , "", "as in the hits")     \
    X(uint32_t, n_hits, , "", "")                  \
    X(float, energy, , "GeV", "")                  \
    X(float, x, , "cm", "")                        \
    X(float, y, , "cm", "")                        \
    X(float, z, , "cm", "")                        \
    X(float, time, , "ns", "-99 if there is none") \
    X(float, time_error, , "ns", "-1 if there is no time")
HR_PRODUCT(hgcal_layer_clusters, "hgcal.layer_clusters", HGCAL_LAYER_CLUSTERS);

/* Conditions --------------------------------------------------------------------------------- */

/* In the order of their channels. */
#define HGCAL_MODULES(X)                                                     \
    X(uint8_t, typecode, [HGCAL_TYPECODE_SIZE], "", "text, ended by a zero") \
    X(uint32_t, first_channel, , "", "")                                     \
    X(uint32_t, channels, , "", "37 for each half chip")                     \
    X(uint8_t, plane, , "", "layer, from 1")                                 \
    X(int16_t, u, , "", "wafer coordinate")                                  \
    X(int16_t, v, , "", "wafer coordinate")                                  \
    X(int8_t, rotation, , "", "irot")                                        \
    X(int8_t, side, , "", "-1 or 1")                                         \
    X(uint32_t, fed_id, , "", "")                                            \
    X(uint8_t, capture_block, , "", "index in the FED")                      \
    X(uint8_t, econd, , "", "slot in the capture block")
HR_PRODUCT(hgcal_modules, "hgcal.modules", HGCAL_MODULES);

/* One row for each channel. */
#define HGCAL_CELLS(X)                                                      \
    X(int8_t, kind, , "", "-1 not connected, 0 calibration, 1 or 2 normal") \
    X(int16_t, u, , "", "in the wafer; the ring of a tile")                 \
    X(int16_t, v, , "", "in the wafer; the phi index of a tile")            \
    X(int16_t, surrounding, , "", "of a calibration cell: channels to the cell around it")
HR_PRODUCT(hgcal_cells, "hgcal.cells", HGCAL_CELLS);

/* One row for each channel. With these, no digi's energy overflows. */
#define HGCAL_CALIBRATION(X)                         \
    X(float, adc_pedestal, , "count", "ADC_ped")     \
    X(float, noise, , "count", "Noise")              \
    X(float, cm_pedestal, , "count", "CM_ped")       \
    X(float, cm_slope, , "", "CM_slope")             \
    X(float, previous_slope, , "", "BXm1_slope")     \
    X(float, tot_slope, , "", "TOTtoADC")            \
    X(float, tot_pedestal, , "count", "TOT_ped")     \
    X(float, tot_linear_above, , "count", "TOT_lin") \
    X(float, tot_p0, , "", "TOT_P0")                 \
    X(float, tot_p1, , "", "TOT_P1")                 \
    X(float, tot_p2, , "", "TOT_P2")                 \
    X(float, mip_scale, , "MIP/count", "MIPS_scale") \
    X(uint8_t, valid, , "", "0 masks the channel")
HR_PRODUCT(hgcal_calibration, "hgcal.calibration", HGCAL_CALIBRATION);

/* One row for each channel; or none, if no channel's time needs a correction. */
#define HGCAL_TIME_CALIBRATION(X)                                           \
    X(uint8_t, coarse_codes, [32], "", "each code as TOA_CTDC corrects it") \
    X(uint8_t, fine_codes, [8], "", "each code as TOA_FTDC corrects it")    \
    X(float, walk_offset, , "24.41 ps", "TOA_TW[0]")                        \
    X(float, walk_slope, , "24.41 ps", "TOA_TW[1]")                         \
    X(float, walk_threshold, , "MIP", "TOA_TW[2]")
HR_PRODUCT(hgcal_time_calibration, "hgcal.time_calibration", HGCAL_TIME_CALIBRATION);

#endif
