import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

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
    not_packed = {"pyproject.toml", "constraints.txt", "Makefile", "README.md", "LICENSE"}
    assert packed == {f"candor/{name}" for name in package_files() if name not in not_packed}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_beside_a_users_own_packages(wheel, repository, tmp_path, source):
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline,
        "--target",
        site,
        wheel if source == "wheel" else f"git+{repository.as_uri()}",
    )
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


FORBIDDEN = {
    "evaluation": (
        "candor.datamodules",
        "candor.lightning_modules",
        "candor.baselines",
        "candor.reporting",
        "candor.models",
    ),
    "reporting": (
        "pytorch_lightning",
        "torch",
        "candor.lightning_modules",
        "candor.baselines",
        "candor.models",
    ),
    "datamodules": ("candor.lightning_modules", "candor.baselines", "candor.reporting"),
    "lightning_modules": ("candor.reporting",),
    "baselines": ("candor.reporting", "candor.lightning_modules"),
    "models": ("candor.reporting",),
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                    assert not name.startswith((*FORBIDDEN[folder], "candor.runner", "hydra", "omegaconf")), path
