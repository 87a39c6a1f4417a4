AC_PREREQ([2.69])
AC_INIT([hetreco], [0.1.0])
AC_CONFIG_SRCDIR([core/include/hetreco/module.h])
AC_CONFIG_AUX_DIR([build-aux])

dnl After each test, configure removes any core dump named `core'. Our folder is not one.
rm() {
    for argument; do
        shift
        test "$argument" = core || set -- "$@" "$argument"
    done
    command rm "$@"
}

AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_LN_S
AC_C_BIGENDIAN([AC_MSG_ERROR([hetreco needs a little-endian processor])], [:], [:], [:])

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([JSON], [json-c >= 0.14])
dnl H5Pset_file_locking came with 1.10.7 and 1.12.1.
PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10.7 hdf5 != 1.12.0], [],
                  [PKG_CHECK_MODULES([HDF5], [hdf5-serial >= 1.10.7 hdf5-serial != 1.12.0])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

m4_include([build-aux/gpu.m4])
HR_FIND_CUDA
HR_FIND_HIP

AC_ARG_VAR([PYTHON], [Python 3 with h5py and numpy, for `make check'])
AC_MSG_CHECKING([for a Python with h5py])
for candidate in $PYTHON python3 /usr/bin/python3 none; do
    "$candidate" -c 'import h5py' 2>/dev/null && break
done
AC_MSG_RESULT([$candidate])
AS_IF([test "$candidate" = none],
      [AC_MSG_WARN([`make check' will fail without h5py]); PYTHON=python3], [PYTHON=$candidate])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<TEXT
hetreco $PACKAGE_VERSION will have these backends:
  cpu   by $CC
  cuda  $cuda_summary
  hip   $hip_summary
TEXT
