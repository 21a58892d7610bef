"""Builds the compiled kernels. All else is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Typed memoryviews are most of a kernel's C, so they are compiled once, in this module.
SHARED = "samewise.core.cython_shared"
FLAGS = [] if os.name == "nt" else ["-g0"]  # debugging symbols take a third of the compiler's time
CORES = os.cpu_count() or 1

if __name__ == "__main__":  # Cython's workers import this file on macOS and Windows
    files = sorted(Path("src").rglob("*.pyx"), key=lambda file: (-file.stat().st_size, file))  # the slowest first
    sources = {SHARED: []} | {".".join(file.with_suffix("").parts[1:]): [file.as_posix()] for file in files}
    extensions = [Extension(name, own, extra_compile_args=FLAGS) for name, own in sources.items()]
    setup(
        ext_modules=cythonize(
            extensions, include_path=["src"], build_dir="build", nthreads=CORES, shared_utility_qualified_name=SHARED
        ),
        options={"build_ext": {"parallel": CORES}},
    )
