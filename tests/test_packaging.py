import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib import import_module

import pytest

from support import ROOT, SMALL_TABLE


def call(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_files():
    names = call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    return [name for name in names if (ROOT / name).exists()]


def package_files():
    return [name for name in project_files() if not name.startswith(("tests/", "docs/", "benchmarks/", "."))]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "copy"]):
        call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=repository)
    return next(repository.glob("dist/*.whl"))


def test_the_wheel_holds_the_tree_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    not_packed = {"pyproject.toml", "constraints.txt", "Makefile", "README.md", "CHANGELOG.md", "LICENSE"}
    assert packed == {f"candor/{name}" for name in package_files() if name not in not_packed}


def install(source, site):
    """Returns the content of the installed files, less pip's notes on where they came from."""
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    call(sys.executable, "-m", "pip", "install", *offline, "--no-compile", "--target", site, source)
    files = [path for path in site.rglob("*") if path.is_file() and path.name not in ("direct_url.json", "RECORD")]
    # On Windows a command is a program that holds the time of its making.
    return {path.relative_to(site): path.suffix == ".exe" or path.read_bytes() for path in files}


def test_the_wheel_and_git_install_the_same_command_which_runs_beside_a_users_own_packages(wheel, repository, tmp_path):
    site = tmp_path / "site"
    assert install(wheel, site) == install(f"git+{repository.as_uri()}", tmp_path / "from_git")
    for name in ("conf", "datamodules"):
        (tmp_path / "mine" / name).mkdir(parents=True)
        (tmp_path / "mine" / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (tmp_path / "mine/conf/config.yaml").write_text("seed: 99")
    # -S skips the editable install's hook, so only the installed copy can be found.
    path = os.pathsep.join([".", str(site), sysconfig.get_path("purelib")])
    command = [
        sys.executable,
        "-S",
        site / "bin/candor-train",
        *SMALL_TABLE,
        "method=dnpl",
        "trainer.max_epochs=1",
    ]
    output = call(*command, cwd=tmp_path / "mine", env=os.environ | {"PYTHONPATH": path})
    assert "wine · dnpl · seed 0" in output


def test_applying_a_model_imports_no_lightning(tmp_path):
    code = f"""
import sys
from pathlib import Path
from candor.runner.predicting import predict_file
for name in ("dnpl_plus", "eduq_plus", "mc_dropout"):
    assert name != "eduq_plus" or not {{"sklearn", "scipy.stats", "scipy.optimize"}} & set(sys.modules)
    folder = Path({str(ROOT)!r}, "tests/stored/format1", name)
    options = dict.fromkeys(["separator", "decimal", "encoding", "sheet"])
    predict_file(model=folder, input=folder / "input.csv", output=Path("out.csv"), trust=[], **options)
assert not {{"pytorch_lightning", "torchmetrics", "wandb"}} & set(sys.modules)
"""
    assert call(sys.executable, "-c", code, cwd=tmp_path).count("Wrote") == 3


def test_the_parameters_of_the_public_interface_are_documented():
    declaring = [name for name in package_files() if name.endswith(".py") and "__all__" in (ROOT / name).read_text()]
    modules = {f"candor/{name}".removesuffix(".py").removesuffix("/__init__").replace("/", ".") for name in declaring}
    assert "candor.estimators" in modules
    for module in modules:
        names = import_module(module).__all__
        for thing in (getattr(import_module(module), name) for name in names):
            if inspect.isfunction(thing) or (isinstance(thing, type) and not getattr(thing, "_is_protocol", False)):
                documented = " ".join(base.__doc__ or "" for base in getattr(thing, "__mro__", [thing]))
                function = (
                    thing
                    if inspect.isfunction(thing)
                    else thing.__new__
                    if hasattr(thing, "_fields")
                    else thing.__init__
                )
                parameters = set(inspect.signature(function).parameters) - {"self", "_cls", "args", "kwargs"}
                assert [name for name in parameters if not re.search(rf"\b{name}[:`]", documented)] == [], thing
