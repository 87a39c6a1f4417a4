#include "output_column.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 256 << 10 };

bool output_column_init(struct output_column *column, hid_t group, const hr_column *format,
                        int gzip_level)
{
    const size_t row_bytes = hr_row_bytes(format);
    *column = (struct output_column){
        .group = group,
        .format = *format,
        .gzip_level = gzip_level,
        .row_bytes = row_bytes,
        .chunk_rows = (CHUNK_BYTES + row_bytes - 1) / row_bytes,
    };
    column->pending = malloc(column->chunk_rows * row_bytes);
    return column->pending;
}

static int rank_of(const struct output_column *column)
{
    return column->format.width > 1 ? 2 : 1;
}

/* With no chunk rows, the dataset is contiguous and has the pending rows. */
static bool create_dataset(struct output_column *column, struct fault *fault, size_t chunk_rows)
{
    const hsize_t width = column->format.width;
    const hsize_t shape[2] = {chunk_rows > 0 ? 0 : column->pending_rows, width};
    const hsize_t largest[2] = {H5S_UNLIMITED, width}, chunk[2] = {chunk_rows, width};
    hid_t space = H5Screate_simple(rank_of(column), shape, chunk_rows > 0 ? largest : NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (chunk_rows > 0)
        H5Pset_chunk(creation, rank_of(column), chunk);
    if (chunk_rows > 0 && column->gzip_level > 0) {
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, (unsigned)column->gzip_level);
    }
    column->dataset =
        H5Dcreate2(column->group, column->format.name, hdf5_native_type(column->format.element),
                   space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (column->dataset < 0)
        fault_from_hdf5(fault, "cannot write");
    hdf5_close(&creation);
    hdf5_close(&space);
    return column->dataset >= 0;
}

static void write_through_filters(const struct output_column *column, struct fault *fault,
                                  const void *rows, size_t count)
{
    const hsize_t start[2] = {column->written_rows, 0}, shape[2] = {count, column->format.width};
    hid_t file_space = H5Dget_space(column->dataset);
    hid_t memory_space = H5Screate_simple(rank_of(column), shape, NULL);
    if (H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start, NULL, shape, NULL) < 0 ||
        H5Dwrite(column->dataset, hdf5_native_type(column->format.element), memory_space,
                 file_space, H5P_DEFAULT, rows) < 0)
        fault_from_hdf5(fault, "cannot write");
    hdf5_close(&memory_space);
    hdf5_close(&file_space);
}

/* `rows` has the length of a whole chunk, even if `count` is less. */
static void write_chunk(struct output_column *column, struct fault *fault, const void *rows,
                        size_t count)
{
    const hsize_t start[2] = {column->written_rows, 0};
    const hsize_t shape[2] = {column->written_rows + count, column->format.width};
    const size_t bytes = column->chunk_rows * column->row_bytes;
    if (column->dataset <= 0 && !create_dataset(column, fault, column->chunk_rows))
        return;
    const bool is_extended = H5Dset_extent(column->dataset, shape) >= 0;
    if (is_extended && column->gzip_level > 0)
        write_through_filters(column, fault, rows, count);
    else if (!is_extended ||
             H5Dwrite_chunk(column->dataset, H5P_DEFAULT, 0, start, bytes, rows) < 0)
        fault_from_hdf5(fault, "cannot write");
    column->written_rows += count;
}

void output_column_append(struct output_column *column, struct fault *fault, const void *rows,
                          size_t count)
{
    const char *next = rows;
    while (count > 0 && !fault->is_set) {
        const size_t room = column->chunk_rows - column->pending_rows;
        const size_t taken = count < room ? count : room;
        const bool is_whole_chunk = taken == column->chunk_rows;
        if (!is_whole_chunk)
            memcpy(column->pending + column->pending_rows * column->row_bytes, next,
                   taken * column->row_bytes);
        column->pending_rows = (column->pending_rows + taken) % column->chunk_rows;
        if (column->pending_rows == 0) {
            hdf5_lock();
            write_chunk(column, fault, is_whole_chunk ? next : column->pending, column->chunk_rows);
            hdf5_unlock();
        }
        next += taken * column->row_bytes;
        count -= taken;
    }
}

static void write_pending(struct output_column *column, struct fault *fault)
{
    const size_t count = column->pending_rows, used = count * column->row_bytes;
    if (column->written_rows == 0 && (column->gzip_level == 0 || count == 0)) {
        if (create_dataset(column, fault, 0) && count > 0)
            write_through_filters(column, fault, column->pending, count);
    } else if (count > 0) {
        if (column->written_rows == 0)
            column->chunk_rows = count;
        memset(column->pending + used, 0, column->chunk_rows * column->row_bytes - used);
        write_chunk(column, fault, column->pending, count);
    }
}

void output_column_finish(struct output_column *column, struct fault *fault)
{
    hdf5_lock();
    if (!fault->is_set)
        write_pending(column, fault);
    if (column->dataset > 0 && H5Dclose(column->dataset) < 0)
        fault_from_hdf5(fault, "cannot write");
    column->dataset = H5I_INVALID_HID;
    hdf5_unlock();
    free(column->pending);
}
