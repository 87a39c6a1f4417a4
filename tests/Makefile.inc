TEST_EXTENSIONS = .py
# With the comments, the reason for a failure is in the output, and not only in a log file.
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B $(srcdir)/tests/tap.py
AM_TESTS_ENVIRONMENT = export HETRECO_BUILD='$(abs_builddir)';

# `make check-kernels` runs these alone: on the GPU backend HETRECO_TEST_BACKEND, if that is set.
kernel_tests = \
    tests/backends/test_kernel_versions.py \
    tests/core/test_intervals.py \
    tests/core/test_math.py \
    tests/core/test_reports.py \
    tests/core/test_selection.py \
    tests/core/test_sort.py \
    tests/core/test_sums.py \
    tests/plugins/test_clue.py \
    tests/plugins/test_ecal.py \
    tests/plugins/test_ecal_multifit.py \
    tests/plugins/test_ecal_rechits.py \
    tests/plugins/test_hgcal.py \
    tests/plugins/test_hgcal_chains.py \
    tests/plugins/test_hgcal_hits.py \
    tests/plugins/test_hgcal_unpack.py \
    tests/plugins/test_lst.py \
    tests/plugins/test_lst_stages.py \
    tests/plugins/test_lst_tracking.py \
    tests/plugins/test_pixel_clusters.py \
    tests/plugins/test_pixel_hits.py \
    tests/plugins/test_pixel_raw.py
# These build plugins of their own, and run them on that backend too.
sdk_tests = \
    tests/abi/test_version_1.py \
    tests/sdk/test_examples.py \
    tests/sdk/test_mistakes.py \
    tests/sdk/test_new_plugin.py \
    tests/sdk/test_tutorial.py
python_tests = $(kernel_tests) $(sdk_tests) \
    tests/abi/test_exports.py \
    tests/core/test_arrays.py \
    tests/core/test_bad_files.py \
    tests/core/test_command.py \
    tests/core/test_docs.py \
    tests/core/test_explain.py \
    tests/core/test_host_calls.py \
    tests/core/test_installed.py \
    tests/core/test_invariance.py \
    tests/core/test_job_files.py \
    tests/core/test_layers.py \
    tests/core/test_limits.py \
    tests/core/test_manual.py \
    tests/core/test_resume.py \
    tests/core/test_scheduler.py \
    tests/core/test_shards.py \
    tests/plugins/test_conditions.py \
    tests/plugins/test_hdf5.py \
    tests/plugins/test_hgcal_raw_file.py \
    tests/plugins/test_lst_efficiency.py \
    tests/plugins/test_lst_generator.py \
    tests/plugins/test_lst_geometry.py \
    tests/plugins/test_select.py \
    tests/released/test_version_1.py \
    tests/sdk/test_descriptors.py \
    tests/sdk/test_rules.py \
    tests/tools/test_compare.py \
    tests/tools/test_conventions.py \
    tests/tools/test_dump_and_inspect.py \
    tests/tools/test_merge.py \
    tests/tools/test_submit.py
TESTS = $(python_tests) tests/core/units
EXTRA_DIST += $(python_tests) tests/tap.py tests/probe/kernels.c tests/data/README.md \
    tests/data/objects.root tests/data/write_objects.py \
    $(srcdir)/tests/data/*.in.h5 $(srcdir)/tests/data/*.expected.h5 \
    tests/released/README.md tests/released/v1 tests/released/write_version_1.py \
    tests/support/__init__.py \
    tests/support/clue.py \
    tests/support/ecal.py \
    tests/support/events.py \
    tests/support/extremes.py \
    tests/support/fuzz.py \
    tests/support/hgcal.py \
    tests/support/hgcal_raw.py \
    tests/support/lst.py \
    tests/support/lst_geometry.py \
    $(srcdir)/tests/support/lst_reference/*.py \
    tests/support/mistakes.py \
    tests/support/package.py \
    tests/support/pixel.py \
    tests/support/plugin.py \
    tests/support/released.py \
    tests/support/shards.py \
    tests/support/standin.py \
    tests/support/sweep.py \
    tests/support/versions.py

check_PROGRAMS = tests/core/embedder tests/core/units tests/lib/plugins/probe.so \
    tests/lib/plugins/future.so tests/lib/third_party/blank.so \
    tests/lib/backends/backend-distant.so

tests_core_embedder_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../../lib'

tests_core_units_SOURCES = tests/core/units.c core/data/arena.c
tests_core_units_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_core_units_LDFLAGS =
tests_core_units_LDADD = -lm

tests_lib_plugins_probe_so_SOURCES = tests/probe/probe.c tests/probe/probe.kernel.h \
    tests/probe/host.c tests/probe/table.c
tests_lib_plugins_future_so_SOURCES = tests/probe/future.c
tests_lib_third_party_blank_so_SOURCES = tests/plugins/blank.c
tests_lib_backends_backend_distant_so_SOURCES = tests/probe/distant.c core/plugin/library.c
tests_lib_backends_backend_distant_so_CPPFLAGS = $(INTERNAL_CPPFLAGS)
tests_lib_backends_backend_distant_so_LDADD = $(LDADD) -ldl -lm

check_DATA = $(IMAGE_FILES:%=tests/lib/plugins/probe/%)
kernels_of_probe = tests/probe/kernels.c
CLEANFILES += $(check_DATA) $(check_DATA:=.d)
-include $(check_DATA:=.d)

# Needs a build by clang, with CFLAGS=-fsanitize=fuzzer-no-link.
EXTRA_PROGRAMS = tests/fuzz/target
tests_fuzz_target_LDFLAGS = -fsanitize=fuzzer -rdynamic -Wl,-rpath,'$$ORIGIN/../../lib'
CLEANFILES += $(EXTRA_PROGRAMS)
fuzz_tests = tests/fuzz/test_jobs_and_geometry.py tests/fuzz/test_raw_data.py

cluster_tests = tests/cluster/test_slurm.py tests/cluster/test_kills.py \
    tests/cluster/test_htcondor.py

package_tests = \
    tests/python/test_plot.py \
    tests/python/test_commands.py \
    tests/python/test_flat.py \
    tests/python/test_hgcal.py \
    tests/python/test_open.py \
    tests/python/test_packaging.py \
    tests/python/test_raw.py \
    tests/python/test_round_trip.py \
    tests/python/test_tracking_ntuple.py \
    tests/python/test_write.py

slow_tests = tests/abi/test_baseline.py $(cluster_tests) $(fuzz_tests) $(package_tests) \
    tests/python/test_sample_files.py tests/test_bundle.py tests/test_install.py \
    tests/test_lst_against_cmssw.py
EXTRA_DIST += $(slow_tests) tests/abi/README.md tests/abi/freeze tests/abi/growing.suppr \
    tests/abi/private.suppr tests/abi/v1 tests/cluster/isolated
CLEANFILES += $(slow_tests:.py=.log) $(slow_tests:.py=.trs)

.PHONY: check-abi check-bundle check-cluster check-fuzz check-install check-kernels check-python
check-kernels: all $(check_PROGRAMS) $(check_DATA)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(kernel_tests)'

# The report is opened in Chromium or Chrome, if there is one.
check-python: all venv $(check_PROGRAMS) $(check_DATA)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(package_tests)' PYTHON=venv/bin/python

check-bundle: bundle $(check_PROGRAMS)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/test_bundle.py

# Needs root, Slurm, MUNGE and MPICH; and HTCondor's programs, in CONDOR_ROOT or /usr.
check-cluster: all $(check_PROGRAMS) $(check_DATA)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(cluster_tests)' \
	    PY_LOG_COMPILER='$(srcdir)/tests/cluster/isolated $(PY_LOG_COMPILER)'

check-fuzz: all tests/fuzz/target
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=$(fuzz_tests)

check-abi: all
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/abi/test_baseline.py

# One architecture for each vendor, since this build has compiled all.
comma = ,
first_of = $(firstword $(subst $(comma), ,$(1)))
cuda_options = --with-cuda=$(CUDA_ROOT) --with-cuda-architectures=$(call first_of,$(CUDA_ARCHITECTURES))
hip_options = --with-hip --with-hip-architectures=$(call first_of,$(HIP_ARCHITECTURES)) \
    HIP_CLANG=$(HIP_CLANG)
gpu_options = $(if $(CUDA_ARCHITECTURES),$(cuda_options),--without-cuda) \
    $(if $(HIP_ARCHITECTURES),$(hip_options),--without-hip)
check-install: all dist
	GPU_OPTIONS="$(gpu_options)" $(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS=tests/test_install.py
