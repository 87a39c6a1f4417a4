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
    HGCAL_DIGI_CHARACTERISATION = 0x8001,
    HGCAL_DIGI_ABSENT = 0xffff,
};

enum { HGCAL_TCTP_TOT = 3 };
enum { HGCAL_HIT_ENERGY_INVALID = 1, HGCAL_HIT_TIME_INVALID = 2 };
enum { HGCAL_RECHIT_GOOD = 1 };
enum { HGCAL_CHANNELS_PER_ERX = 37, HGCAL_MAX_ERX = 12, HGCAL_TYPECODE_SIZE = 48 };

/* The layers of one side, in the V16 geometry. */
enum { HGCAL_MAX_PLANES = 47, HGCAL_EE_PLANES = 26 };

/* Why the decoding of a FED stopped: noted at the module where it did, or else at the first. */
enum {
    HGCAL_EXCEPTION_SLINK_MARKER = 1,
    HGCAL_EXCEPTION_BLOCK_MARKER,
    HGCAL_EXCEPTION_ECOND_MARKER,
    HGCAL_EXCEPTION_TOO_LONG,
    HGCAL_EXCEPTION_WRONG_LENGTH,
    HGCAL_EXCEPTION_MISPLACED_TRAILER,
    HGCAL_EXCEPTION_EARLY_END,
};

/* How it ended: one of these bits, and perhaps HGCAL_FED_LAST_SLOT_FLAGGED. */
enum {
    HGCAL_FED_NORMAL = 1 << 0,
    HGCAL_FED_SLINK_MARKER = 1 << 2,
    HGCAL_FED_BLOCK_MARKER = 1 << 4,
    HGCAL_FED_LAST_SLOT_FLAGGED = 1 << 5,
    HGCAL_FED_ECOND_MARKER = 1 << 6,
    HGCAL_FED_TOO_LONG = 1 << 7,
    HGCAL_FED_WRONG_LENGTH = 1 << 8,
    HGCAL_FED_MISPLACED_TRAILER = 1 << 9,
    HGCAL_FED_TOO_MANY_MODULES = 1 << 11,
};

/* DetIds: the detector is in bits 31-28; the wafer type in 27-26; and the layer has five bits. */
enum {
    HGCAL_DETECTOR_SHIFT = 28,
    HGCAL_DETECTOR_EE = 8, /* then HEF and HEB */
    HGCAL_WAFER_TYPE_SHIFT = 26,
    HGCAL_WAFER_TYPES = 4,
    HGCAL_SIDE_SHIFT = 25, /* 1 is -z */
    HGCAL_SILICON_LAYER_SHIFT = 20,
    HGCAL_SCINTILLATOR_LAYER_SHIFT = 17,
    HGCAL_LAYER_CODES = 32,
};

#define HGCAL_RAW_FRAGMENTS_COLUMNS_(X) \
    X(uint32_t, fed_id, , "", "")       \
    X(uint32_t, n_words, , "", "its length in 64-bit words")
HR_PRODUCT(hgcal_raw_fragments, "hgcal.raw_fragments", HGCAL_RAW_FRAGMENTS_COLUMNS_);

#define HGCAL_RAW_WORDS_COLUMNS_(X) X(uint64_t, word, , "", "the event's fragments, end to end")
HR_PRODUCT(hgcal_raw_words, "hgcal.raw_words", HGCAL_RAW_WORDS_COLUMNS_);

/* One row for each event. */
#define HGCAL_TRIGGER_COLUMNS_(X)                                                \
    X(uint16_t, type, , "", "in 2024: 1 beam, 2 pulse scan, 4 and 16 pedestals") \
    X(uint8_t, subtype, , "", "")                                                \
    X(uint16_t, bx, , "", "bunch crossing")                                      \
    X(uint32_t, orbit, , "", "")
HR_PRODUCT(hgcal_trigger, "hgcal.trigger", HGCAL_TRIGGER_COLUMNS_);

/* One row for each module of the layout. What the data did not tell is 0. */
#define HGCAL_ECOND_INFO_COLUMNS_(X)                                                             \
    X(uint16_t, cb_status, , "", "of its slot in the capture block, plus 8 if the CRC is wrong") \
    X(uint8_t, econd_flags, , "", "from bit 0: T, M, E/B/O (2 bits), H/T (2 bits), E, S")        \
    X(uint8_t, exception, , "", "0, or one of HGCAL_EXCEPTION_*")                                \
    X(uint32_t, location, , "", "of its packet: 64-bit words into the fragment")                 \
    X(uint16_t, payload_length, , "", "in 32-bit words")                                         \
    X(uint16_t, bx, , "", "of the ECON-D")                                                       \
    X(uint8_t, l1a, , "", "of the ECON-D")                                                       \
    X(uint8_t, orbit, , "", "of the ECON-D")                                                     \
    X(uint16_t, cb_bx, , "", "of the capture block")                                             \
    X(uint8_t, cb_l1a, , "", "of the capture block")                                             \
    X(uint8_t, cb_orbit, , "", "of the capture block")                                           \
    X(uint16_t, cm, [2 * HGCAL_MAX_ERX], "count", "two common-mode channels for each half chip")
HR_PRODUCT(hgcal_econd_info, "hgcal.econd_info", HGCAL_ECOND_INFO_COLUMNS_);

/* One row for each FED of the layout, by id. */
#define HGCAL_FED_INFO_COLUMNS_(X)                                     \
    X(uint32_t, fed_id, , "", "")                                      \
    X(uint16_t, flags, , "", "bits HGCAL_FED_*; 0 if it sent nothing") \
    X(uint64_t, l1a, , "", "event number")                             \
    X(uint16_t, bx, , "", "bunch crossing")                            \
    X(uint32_t, orbit, , "", "")
HR_PRODUCT(hgcal_fed_info, "hgcal.fed_info", HGCAL_FED_INFO_COLUMNS_);

/* Dense: row i of an event is channel i of the layout. */
#define HGCAL_DIGIS_COLUMNS_(X)                                                   \
    X(uint8_t, tctp, , "", "0 ADC, 1 ADC while TOT is busy, 2 invalid, 3 TOT")    \
    X(uint16_t, adcm1, , "count", "ADC of the previous bunch crossing")           \
    X(uint16_t, adc, , "count", "ADC")                                            \
    X(uint16_t, tot, , "count", "time over threshold, decompressed")              \
    X(uint16_t, toa, , "24.41 ps", "time of arrival")                             \
    X(uint16_t, cm, , "count", "sum of the half chip's two common-mode channels") \
    X(uint16_t, flags, , "", "what was read out: one of HGCAL_DIGI_*")
HR_PRODUCT(hgcal_digis, "hgcal.digis", HGCAL_DIGIS_COLUMNS_);

#define HGCAL_CHANNEL_HITS_COLUMNS_(X)           \
    X(float, energy, , "MIP", "0 if invalid")    \
    X(float, time, , "ps", "0 if there is none") \
    X(uint16_t, flags, , "", "1: energy invalid; 2: time invalid")
HR_PRODUCT(hgcal_channel_hits, "hgcal.channel_hits", HGCAL_CHANNEL_HITS_COLUMNS_);

/* Sparse, by rising channel. */
#define HGCAL_HITS_COLUMNS_(X)                            \
    X(uint32_t, channel, , "", "row of hgcal.cells")      \
    X(uint32_t, detid, , "", "0 if the cell has none")    \
    X(uint8_t, layer, , "", "the module's plane, from 1") \
    X(float, energy, , "GeV", "")                         \
    X(float, sigma_noise, , "GeV", "")                    \
    X(float, mip_energy, , "MIP", "")                     \
    X(float, time, , "ps", "0 if there is none")
HR_PRODUCT(hgcal_hits, "hgcal.hits", HGCAL_HITS_COLUMNS_);

#define HGCAL_UNCALIB_RECHITS_COLUMNS_(X)  \
    X(uint32_t, detid, , "", "cell")       \
    X(float, amplitude, , "MIP", "signal") \
    X(float, jitter, , "ns", "negative if there is no time")
HR_PRODUCT(hgcal_uncalib_rechits, "hgcal.uncalib_rechits", HGCAL_UNCALIB_RECHITS_COLUMNS_);

#define HGCAL_RECHITS_COLUMNS_(X)                                 \
    X(uint32_t, detid, , "", "cell")                              \
    X(float, energy, , "GeV", "")                                 \
    X(float, time, , "ns", "the jitter")                          \
    X(float, time_error, , "ns", "-1 without a time, and in HEB") \
    X(uint32_t, flags, , "", "always 1: good")                    \
    X(uint8_t, signal_over_noise, , "32/255", "saturates at 32")
HR_PRODUCT(hgcal_rechits, "hgcal.rechits", HGCAL_RECHITS_COLUMNS_);

/* The hits that passed the energy cut, in any order. */
#define HGCAL_CLUE_HITS_COLUMNS_(X)                            \
    X(uint32_t, det_id, , "", "unique in the event")           \
    X(uint16_t, layer, , "", "from 0, plus 47 on the +z side") \
    X(float, x, , "cm", "")                                    \
    X(float, y, , "cm", "")                                    \
    X(float, z, , "cm", "")                                    \
    X(float, energy, , "GeV", "not negative")                  \
    X(float, sigma_noise, , "GeV", "of the cell")              \
    X(float, time, , "ns", "")                                 \
    X(float, time_error, , "ns", "negative if there is no time")
HR_PRODUCT(hgcal_clue_hits, "hgcal.clue_hits", HGCAL_CLUE_HITS_COLUMNS_);

/* Row for row with those hits. */
#define HGCAL_CLUE_POINTS_COLUMNS_(X)                                                          \
    X(float, rho, , "GeV", "local density")                                                    \
    X(float, delta, , "cm", "distance to the nearest higher hit; FLT_MAX if none is in reach") \
    X(int32_t, nearest_higher, , "", "its row in the event, or -1")                            \
    X(uint8_t, is_seed, , "", "")                                                              \
    X(int32_t, cluster_index, , "", "row in the event's layer clusters, or -1")
HR_PRODUCT(hgcal_clue_points, "hgcal.clue_points", HGCAL_CLUE_POINTS_COLUMNS_);

/* By layer, and then by the seed's id. */
#define HGCAL_LAYER_CLUSTERS_COLUMNS_(X)           \
    X(uint32_t, seed_det_id, , "", "")             \
    X(uint16_t, layer, , "", "as in the hits")     \
    X(uint32_t, n_hits, , "", "")                  \
    X(float, energy, , "GeV", "")                  \
    X(float, x, , "cm", "")                        \
    X(float, y, , "cm", "")                        \
    X(float, z, , "cm", "")                        \
    X(float, time, , "ns", "-99 if there is none") \
    X(float, time_error, , "ns", "-1 if there is no time")
HR_PRODUCT(hgcal_layer_clusters, "hgcal.layer_clusters", HGCAL_LAYER_CLUSTERS_COLUMNS_);

/* What a generator put in: one row for each layer that a shower crosses. */
#define HGCAL_TRUTH_COLUMNS_(X)                                                       \
    X(uint16_t, layer, , "", "as in the layer clusters")                              \
    X(float, x, , "cm", "of the shower's axis")                                       \
    X(float, y, , "cm", "of the shower's axis")                                       \
    X(float, mip_energy, , "MIP", "in all cells of the layer, before noise and cuts") \
    X(float, time, , "ns", "")
HR_PRODUCT(hgcal_truth, "hgcal.truth", HGCAL_TRUTH_COLUMNS_);

/* Conditions --------------------------------------------------------------------------------- */

/* In the order of their channels. */
#define HGCAL_MODULES_COLUMNS_(X)                                            \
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
HR_PRODUCT(hgcal_modules, "hgcal.modules", HGCAL_MODULES_COLUMNS_);

/* The channel table: one row for each. */
#define HGCAL_CELLS_COLUMNS_(X)                                             \
    X(uint32_t, module, , "", "row of hgcal.modules")                       \
    X(uint8_t, erx, , "", "half chip of the module")                        \
    X(int8_t, kind, , "", "-1 not connected, 0 calibration, 1 or 2 normal") \
    X(int16_t, u, , "", "in the wafer; the ring of a tile")                 \
    X(int16_t, v, , "", "in the wafer; the phi index of a tile")            \
    X(uint32_t, detid, , "", "0 if it has none, as tiles do")               \
    X(int16_t, inner, , "", "channels from here to the calibration cell inside this one, or 0")
HR_PRODUCT(hgcal_cells, "hgcal.cells", HGCAL_CELLS_COLUMNS_);

/* One row for each module. */
#define HGCAL_ENERGY_SCALES_COLUMNS_(X) X(float, gev_per_mip, , "GeV/MIP", "at most 1")
HR_PRODUCT(hgcal_energy_scales, "hgcal.energy_scales", HGCAL_ENERGY_SCALES_COLUMNS_);

/* One row for each plane, from the first, as far as they are known. */
#define HGCAL_PLANES_COLUMNS_(X)                      \
    X(float, z, , "cm", "on the +z side")             \
    X(float, wafer_size, , "cm", "from flat to flat") \
    X(float, wafer_pitch, , "cm", "from centre to centre")
HR_PRODUCT(hgcal_planes, "hgcal.planes", HGCAL_PLANES_COLUMNS_);

/* One row for each channel. With these, no digi's energy overflows. */
#define HGCAL_CALIBRATION_COLUMNS_(X)                \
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
HR_PRODUCT(hgcal_calibration, "hgcal.calibration", HGCAL_CALIBRATION_COLUMNS_);

/* One row for each channel; or none, if no channel's time needs a correction. */
#define HGCAL_TIME_CALIBRATION_COLUMNS_(X)                                  \
    X(uint8_t, coarse_codes, [32], "", "each code as TOA_CTDC corrects it") \
    X(uint8_t, fine_codes, [8], "", "each code as TOA_FTDC corrects it")    \
    X(float, walk_offset, , "24.41 ps", "TOA_TW[0]")                        \
    X(float, walk_slope, , "24.41 ps", "TOA_TW[1]")                         \
    X(float, walk_threshold, , "MIP", "TOA_TW[2]")
HR_PRODUCT(hgcal_time_calibration, "hgcal.time_calibration", HGCAL_TIME_CALIBRATION_COLUMNS_);

#endif
