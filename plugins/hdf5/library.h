/* What the reader and the writer share: the format's names, and a careful way into HDF5. */
#ifndef PLUGINS_HDF5_LIBRARY_H
#define PLUGINS_HDF5_LIBRARY_H

#include <hetreco/format.h>

#include <hdf5.h>

#define FORMAT_NAME "hetreco-events"
enum { FORMAT_VERSION = 1, NAME_SIZE = 256, MAX_PROBLEM_CODES = 4096 };

/* The columns of /skipped, the first of which are also those of /events. */
enum { COLUMN_RUN, COLUMN_LUMI, COLUMN_EVENT, COLUMN_CODE, COLUMN_COUNT };
enum { ID_COLUMNS = COLUMN_EVENT + 1, SKIPPED_COLUMNS = COLUMN_COUNT + 1 };
extern const hr_column event_formats[SKIPPED_COLUMNS], offsets_format;

extern const hr_module hdf5_reader_module, hdf5_writer_module;

/* The first thing that went wrong with a file. Later calls then do nothing. */
struct fault {
    const char *path;
    bool is_set;
    char message[6144];
};

/* These return false. The second adds the cause that HDF5 gives for its last failure. */
bool fault_set(struct fault *fault, const char *format, ...) HR_PRINTF(2, 3);
bool fault_from_hdf5(struct fault *fault, const char *format, ...) HR_PRINTF(2, 3);

/* A question to HDF5 fails alike if the file lacks a thing, and after a mishap: a read that failed,
 * damaged metadata, or a lack of memory. So a mishap is remembered, until the next file is opened
 * or the lock is released. It then is the cause of any fault; and whoever has taken a failure for
 * "no" must end with fault_from_mishap, which returns whether all is well. */
bool fault_from_mishap(struct fault *fault);
void mishap_watch(void); /* after a failure that HDF5 does not announce */
void mishap_set(const char *cause);
void mishap_forget(void);

/* Its message, without the path. */
const char *fault_cause(const struct fault *fault);

/* Every use of HDF5 stands between these, since it may be built without thread safety. */
void hdf5_lock(void);
void hdf5_unlock(void);

/* Closes an identifier of any kind, if it is valid, and makes it invalid. */
void hdf5_close(hid_t *id);

hid_t hdf5_native_type(hr_element element);

/* File access properties that keep HDF5's own memory small however long the file. */
hid_t hdf5_access_properties(void);

#endif
