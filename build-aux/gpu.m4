dnl Finds the GPU toolchains. Each macro sets with_VENDOR to yes or no, and VENDOR_summary to a
dnl sentence. A toolchain that was asked for and does not work is an error.

dnl HR_GPU_OPTIONS(vendor, DESCRIPTION, DEFAULT-ARCHITECTURES)
AC_DEFUN([HR_GPU_OPTIONS], [
    AC_ARG_WITH([$1],
        [AS_HELP_STRING([--with-$1@<:@=DIR@:>@], [build the $1 backend, with $2 in DIR (default: if found)])],
        [], [with_$1=check])
    AC_ARG_WITH([$1-architectures],
        [AS_HELP_STRING([--with-$1-architectures=LIST],
                        [default: those of $3 that the compiler knows])])
    $1_missing=
    AS_CASE([$with_$1], [no], [$1_missing="switched off"], [yes|check], [], [$1_root=$with_$1])
    test -d "${$1_root:-.}" || AC_MSG_ERROR([--with-$1: $$1_root is not a folder])
    $1_wanted=$(echo "${with_$1_architectures:-$3}" | tr , ' ')
])

dnl HR_GPU_HEADER(vendor, HEADER, CPPFLAGS)
AC_DEFUN([HR_GPU_HEADER], [
    AS_IF([test -z "$$1_missing"], [
        saved_cppflags=$CPPFLAGS
        CPPFLAGS="$CPPFLAGS $3"
        AC_CHECK_HEADER([$2], [], [$1_missing="no $2"], [ ])
        CPPFLAGS=$saved_cppflags
    ])
])

dnl HR_GPU_ARCHITECTURES(vendor, PARAMETER, COMMAND): keeps those for which COMMAND, which may use
dnl $architecture, and $so_far for the list that ends with it, compiles a kernel with that parameter.
AC_DEFUN([HR_GPU_ARCHITECTURES], [
    AS_IF([test -z "$$1_missing"], [
        AC_MSG_CHECKING([which $1 architectures compile])
        echo 'extern "C" __attribute__((global)) void kernel($2) {}' >conftest.gpu
        $1_architectures=
        for architecture in $$1_wanted; do
            so_far=${$1_architectures:+$$1_architectures,}$architecture
            AS_IF([$3 -o conftest.image conftest.gpu >&AS_MESSAGE_LOG_FD 2>&1],
                  [$1_architectures=$so_far],
                  [test -n "$with_$1_architectures"],
                  [AC_MSG_ERROR([cannot compile for $architecture; see config.log])])
        done
        rm -f conftest.gpu conftest.image
        AC_MSG_RESULT([${$1_architectures:-none}])
        test -n "$$1_architectures" || $1_missing="its compiler does not work; see config.log"
    ])
])

dnl HR_GPU_VERDICT(vendor, CONDITIONAL, COMPILER)
AC_DEFUN([HR_GPU_VERDICT], [
    AS_IF([test -z "$$1_missing"], [with_$1=yes $1_summary="for $$1_architectures, by $3"],
          [test "$with_$1" = check || test "$with_$1" = no], [with_$1=no $1_summary="no ($$1_missing)"],
          [AC_MSG_ERROR([cannot build the $1 backend: $$1_missing])])
    AM_CONDITIONAL([$2], [test $with_$1 = yes])
])

AC_DEFUN([HR_FIND_CUDA], [
    HR_GPU_OPTIONS([cuda], [the CUDA Toolkit], [[sm_70,sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120]])
    AC_ARG_VAR([NVCC], [NVIDIA's compiler])
    cuda_path=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
    test -z "$cuda_root" || cuda_path=$cuda_root/bin
    AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
    AS_IF([test -n "$NVCC"], [: "${cuda_root:=$(dirname "$(dirname "$(realpath "$NVCC")")")}"],
          [: "${cuda_missing:=no nvcc}"])
    test "$cuda_root" = /usr || CUDA_CPPFLAGS="-isystem $cuda_root/include"
    HR_GPU_HEADER([cuda], [cuda.h], [$CUDA_CPPFLAGS])
    for architecture in $cuda_wanted; do
        expr "$architecture" : 'sm_[[0-9]]*$' >/dev/null ||
            AC_MSG_ERROR([--with-cuda-architectures: $architecture is not of the form sm_90])
    done
    dnl The kernels take their argument in this way, which needs CUDA 11.7 and sm_70.
    HR_GPU_ARCHITECTURES([cuda], [const __grid_constant__ int x], [$NVCC -x cu -cubin -arch=$architecture])
    HR_GPU_VERDICT([cuda], [WITH_CUDA], [$NVCC])
    AC_SUBST([CUDA_ROOT], [$cuda_root])
    AC_SUBST([CUDA_CPPFLAGS])
    AC_SUBST([CUDA_ARCHITECTURES], [$cuda_architectures])
])

AC_DEFUN([HR_FIND_HIP], [
    HR_GPU_OPTIONS([hip], [ROCm], [[gfx908,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1201]])
    : "${hip_root:=${ROCM_PATH:-/opt/rocm}}"
    AC_ARG_VAR([HIP_CLANG], [a clang for AMD GPUs])
    AC_PATH_PROGS_FEATURE_CHECK([HIP_CLANG], [amdclang clang-22 clang-21 clang-20 clang-19 clang-18 clang],
        [dnl Before version 18, the square root is an approximate instruction.
         AS_IF([test "$("$ac_path_HIP_CLANG" -dumpversion | cut -d. -f1)" -ge 18],
               [ac_cv_path_HIP_CLANG=$ac_path_HIP_CLANG ac_path_HIP_CLANG_found=:])],
        [: "${hip_missing:=no amdclang or clang of version 18 or later}"],
        [$hip_root/llvm/bin:$PATH])
    HIP_CLANG=$ac_cv_path_HIP_CLANG
    HIP_CPPFLAGS=-D__HIP_PLATFORM_AMD__
    AS_IF([test "$hip_root" != /usr && test -d "$hip_root/include"],
          [HIP_CPPFLAGS="$HIP_CPPFLAGS -isystem $hip_root/include"])
    HR_GPU_HEADER([hip], [hip/hip_runtime_api.h], [$HIP_CPPFLAGS])
    HR_GPU_ARCHITECTURES([hip], [void],
        [$HIP_CLANG -x hip --offload-device-only -nogpulib -nogpuinc --offload-arch=$so_far])
    HR_GPU_VERDICT([hip], [WITH_HIP], [$HIP_CLANG])
    AC_SUBST([HIP_CPPFLAGS])
    AC_SUBST([HIP_ARCHITECTURES], [$hip_architectures])
])
