"""The package as users get it: built from the source distribution, in a new environment without the extras."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def output_of(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_runs_from_a_wheel_without_pytorch(tmp_path, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0 -g0")  # optimising would take most of the time
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "src", source / "src", ignore=shutil.ignore_patterns("*.so", "*.c", "*.egg-info", "__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    output_of(sys.executable, "-m", "build", "--outdir", "dist", source, cwd=tmp_path)
    shutil.rmtree(source)
    output_of(sys.executable, "-m", "venv", "new", cwd=tmp_path)
    tools = tmp_path / "new" / "bin"
    output_of(tools / "pip", "install", "--no-compile", *tmp_path.glob("dist/*.whl"), cwd=tmp_path)

    assert "torch" not in output_of(tools / "pip", "freeze", cwd=tmp_path)
    shown = output_of(tools / "samewise", "demo", cwd=tmp_path)
    assert "24 matched" in shown
    assert "CVE-2099-1001" in shown
    output_of(tools / "samewise", "demo", "--save", "samples", cwd=tmp_path)
    sources = "samples/shop.csv", "samples/supplier.csv"
    output_of(tools / "samewise", "align", *sources, "-o", "links.parquet", "--report", "report.html", cwd=tmp_path)
    assert "\tmatch\t" in output_of(tools / "samewise", "align", *sources, "--method", "paris", cwd=tmp_path)
    neural = subprocess.run(
        [tools / "samewise", "align", *sources, "--method", "attrgnn"], cwd=tmp_path, capture_output=True, text=True
    )
    assert neural.returncode == 2
    assert ".[neural]" in neural.stderr
