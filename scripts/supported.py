"""Prints the version of the Python that runs it, or why Greenroom cannot be installed with it.

The limits are those of the pinned packages' wheels: onnxruntime's, Chroma's and NumPy's.
"""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
OLDEST_GLIBC, OLDEST_MACOS = (2, 28), (14,)
DOCKER = "Run Greenroom in Docker instead: see docs/operators/deploying.md."


def numbers(version):
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def dotted(version):
    return ".".join(map(str, version))


def why_not_system():
    system, machine = platform.system(), platform.machine()
    if system == "Windows" or "_NT" in system:  # Cygwin and MSYS too
        return (
            "Greenroom does not run on Windows itself. Run `wsl --install`, then clone and start "
            "it inside that Linux. Or use Docker Desktop: see docs/operators/deploying.md."
        )
    if system == "Darwin":
        if machine != "arm64":
            return "On a Mac, Greenroom needs Apple silicon and a Python built for it. " + DOCKER
        if numbers(platform.mac_ver()[0]) < OLDEST_MACOS:
            return "Greenroom needs macOS " + dotted(OLDEST_MACOS) + " or newer. " + DOCKER
        return None
    if system != "Linux" or machine not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return "Greenroom needs 64-bit Linux on x86 or Arm, or a Mac with Apple silicon."
    library, version = platform.libc_ver()
    if library != "glibc" or numbers(version) < OLDEST_GLIBC:
        needed = "Greenroom needs glibc " + dotted(OLDEST_GLIBC)
        return needed + " or newer, which Alpine and older systems lack. " + DOCKER
    return None


def why_not_python():
    usual = platform.python_implementation() == "CPython"
    if usual and not sysconfig.get_config_var("Py_GIL_DISABLED"):
        if OLDEST <= sys.version_info[:2] <= NEWEST:
            return None
        found = "Python " + dotted(sys.version_info[:2])
    else:
        found = "a free-threaded or other unusual Python"
    needed = "Greenroom needs Python " + dotted(OLDEST) + " to " + dotted(NEWEST)
    return needed + ", and found " + found + ". Install one: https://www.python.org/downloads/"


if __name__ == "__main__":  # in syntax that any Python can read
    problem = why_not_python() or why_not_system()
    print(problem or dotted(sys.version_info[:2]))
    sys.exit(1 if problem else 0)
