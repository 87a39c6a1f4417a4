pluginexec_PROGRAMS += lib/hetreco/hdf5.so
lib_hetreco_hdf5_so_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS:-I%=-isystem %)
lib_hetreco_hdf5_so_LDADD = $(LDADD) $(HDF5_LIBS)
lib_hetreco_hdf5_so_SOURCES = \
    plugins/hdf5/array.c \
    plugins/hdf5/array.h \
    plugins/hdf5/attribute.c \
    plugins/hdf5/attribute.h \
    plugins/hdf5/catalogue.c \
    plugins/hdf5/catalogue.h \
    plugins/hdf5/group.c \
    plugins/hdf5/group.h \
    plugins/hdf5/input_column.c \
    plugins/hdf5/input_column.h \
    plugins/hdf5/input_file.c \
    plugins/hdf5/input_file.h \
    plugins/hdf5/library.c \
    plugins/hdf5/library.h \
    plugins/hdf5/output_column.c \
    plugins/hdf5/output_column.h \
    plugins/hdf5/output_file.c \
    plugins/hdf5/output_file.h \
    plugins/hdf5/place.c \
    plugins/hdf5/place.h \
    plugins/hdf5/plugin.c \
    plugins/hdf5/reader.c \
    plugins/hdf5/sums.c \
    plugins/hdf5/sums.h \
    plugins/hdf5/writer.c
