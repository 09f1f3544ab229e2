import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
LINKED = "flows", "tasks", "storage", "models"


def build(source, target, into):
    command = sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (made,) = into.iterdir()
    return made


def test_a_wheel_holds_thresher_alone_whether_built_from_the_checkout_or_the_sdist(tmp_path):
    with tarfile.open(build(ROOT, "sdist", tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "unpacked", filter="data")
    (unpacked,) = (tmp_path / "unpacked").iterdir()
    modules = {f"thresher/{path.relative_to(ROOT)}" for name in LINKED for path in (ROOT / name).rglob("*.py")}
    for source in ROOT, unpacked:
        with zipfile.ZipFile(build(source, "wheel", tmp_path / f"from-{source.name}")) as wheel:
            names = {name for name in wheel.namelist() if ".dist-info/" not in name}
        assert {name.split("/")[0] for name in names} == {"thresher"}
        assert names >= modules | {"thresher/py.typed", "thresher/report/report.html", "thresher/flows/crawl.py"}
