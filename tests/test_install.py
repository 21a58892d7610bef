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


def test_the_demo_runs_from_a_wheel_without_pytorch_or_a_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")  # optimising would take most of the time
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "src", source / "src", ignore=shutil.ignore_patterns("*.so", "*.c", "*.egg-info", "__pycache__")
    )
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    output_of(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source, cwd=tmp_path)
    shutil.rmtree(source)
    output_of(sys.executable, "-m", "venv", "--without-pip", "new", cwd=tmp_path)
    tools = tmp_path / "new" / "bin"
    pip = sys.executable, "-m", "pip", "--python", tools / "python"
    output_of(*pip, "install", "--no-compile", "--only-binary=:all:", *tmp_path.glob("dist/*.whl"), cwd=tmp_path)

    assert "torch" not in output_of(*pip, "freeze", cwd=tmp_path)
    monkeypatch.setenv("PATH", str(tools))
    shown = output_of(tools / "samewise", "demo", cwd=tmp_path)
    assert "24 matched" in shown
    assert "CVE-2099-1001" in shown
    output_of(tools / "samewise", "demo", "--save", "samples", cwd=tmp_path)
    sources = "samples/shop.csv", "samples/supplier.csv"
    output_of(tools / "samewise", "align", *sources, "-o", "links.parquet", "--report", "report.html", cwd=tmp_path)
    assert "\tmatch\t" in output_of(tools / "samewise", "align", *sources, "--method", "paris", cwd=tmp_path)
    for extra, options in {"neural": ("--method", "attrgnn"), "duckdb": ("-o", "crm.duckdb#links")}.items():
        command = tools / "samewise", "align", *sources, *options
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, f".[{extra}]" in done.stderr) == (2, True)
