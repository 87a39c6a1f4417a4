# These need glibc 2.35, and a build without sanitizers. docs/testing.md describes them.
trust_tests = tests/trust/test_faults.py tests/trust/test_long_runs.py
trust_programs = tests/lib/faults.so tests/lib/plugins/careless.so
EXTRA_PROGRAMS += $(trust_programs)
EXTRA_DIST += $(trust_tests) tests/trust/coverage tests/trust/test_same_bits.py
CLEANFILES += $(trust_tests:.py=.log) $(trust_tests:.py=.trs)

tests_lib_faults_so_SOURCES = tests/trust/faults.c
tests_lib_faults_so_CPPFLAGS = $(AM_CPPFLAGS) -U_FORTIFY_SOURCE
tests_lib_faults_so_LDADD =
tests_lib_plugins_careless_so_SOURCES = tests/trust/careless.c

.PHONY: check-trust trust-programs
trust-programs: all $(check_PROGRAMS) $(check_DATA) $(trust_programs)
check-trust: trust-programs
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(trust_tests)'
