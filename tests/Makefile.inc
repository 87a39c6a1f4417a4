TEST_EXTENSIONS = .py
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B $(srcdir)/tests/tap.py
AM_TESTS_ENVIRONMENT = export HETRECO_BUILD='$(abs_builddir)';

# `make check-kernels` runs these alone: on the GPU backend HETRECO_TEST_BACKEND, if that is set.
kernel_tests = \
    tests/backends/test_kernel_versions.py \
    tests/plugins/test_ecal.py \
    tests/plugins/test_hgcal.py \
    tests/plugins/test_lst.py \
    tests/plugins/test_pixel_clusters.py \
    tests/plugins/test_pixel_raw.py
python_tests = $(kernel_tests) \
    tests/core/test_command.py \
    tests/core/test_installed.py \
    tests/core/test_job_files.py \
    tests/core/test_scheduler.py \
    tests/plugins/test_hdf5.py
TESTS = $(python_tests) tests/core/units
EXTRA_DIST += $(python_tests) tests/tap.py tests/probe/kernels.c tests/data/README.md \
    $(srcdir)/tests/data/*.in.h5 $(srcdir)/tests/data/*.expected.h5 \
    tests/support/__init__.py \
    tests/support/ecal.py \
    tests/support/events.py \
    tests/support/extremes.py \
    tests/support/hgcal.py \
    tests/support/lst.py \
    tests/support/pixel.py \
    tests/support/standin.py

check_PROGRAMS = tests/core/units tests/lib/plugins/probe.so tests/lib/plugins/future.so \
    tests/lib/backends/backend-distant.so

tests_core_units_SOURCES = tests/core/units.c core/data/arena.c
tests_core_units_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_core_units_LDFLAGS =
tests_core_units_LDADD = -lm

tests_lib_plugins_probe_so_SOURCES = tests/probe/probe.c tests/probe/probe.kernel.h
tests_lib_plugins_future_so_SOURCES = tests/probe/future.c
tests_lib_backends_backend_distant_so_SOURCES = tests/probe/distant.c core/plugin/library.c
tests_lib_backends_backend_distant_so_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_lib_backends_backend_distant_so_LDADD = $(LDADD) -ldl -lm

check_DATA = $(IMAGE_FILES:%=tests/lib/plugins/probe/%)
kernels_of_probe = tests/probe/kernels.c
CLEANFILES += $(check_DATA) $(check_DATA:=.d)
-include $(check_DATA:=.d)

EXTRA_DIST += tests/test_bundle.py
CLEANFILES += tests/test_bundle.log tests/test_bundle.trs

.PHONY: check-bundle check-kernels
check-kernels: all $(check_PROGRAMS) $(check_DATA)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(kernel_tests)'

check-bundle: bundle $(check_PROGRAMS)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/test_bundle.py
