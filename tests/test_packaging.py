import subprocess
import sys
import urllib.request
import zipfile

from tests.support.app import running_app, toolwire
from tests.support.runs import ROOT


def test_the_wheel_holds_the_whole_app_and_runs_from_any_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = wheel.namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"toolwire"}
    assert not [name for name in names if name.endswith((".env", "secrets.toml"))]
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    assert "36" in toolwire("run", "3 * 12", "--tools", "multiply", **installed).stdout
    with running_app(**installed) as url:
        assert "img-src" in urllib.request.urlopen(url).headers["content-security-policy"]
