import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PACKAGE = "motionatlas_dagster"


def test_the_wheel_holds_every_file_of_the_package_and_nothing_under_another_name(tmp_path):
    links = [path.name for path in (CHECKOUT / PACKAGE).iterdir() if path.is_symlink()]
    for name in (PACKAGE, *links, "pyproject.toml", "README.md"):
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, tmp_path / name, True, shutil.ignore_patterns("__pycache__", ".*"))
        else:
            shutil.copy(CHECKOUT / name, tmp_path)
    found = os.walk(tmp_path / PACKAGE, followlinks=True)
    expected = {Path(folder, name).relative_to(tmp_path).as_posix() for folder, _, names in found for name in names}
    building = [sys.executable, "-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')"]
    subprocess.run(building, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert {".j2", ".sql", ".js", ".html", ".yaml"} <= {Path(name).suffix for name in expected}
    assert {"assets", "resources", "jobs", "dbt_like_sql", "workspace.yaml"} <= set(links)
