"""`./x` and what it makes."""

import shutil
import subprocess
import tarfile

import clouds
from tasks.dist import dist
from tasks.terraform import ROOT, Workspace


def test_shell_and_cloud_exit_with_the_status_of_their_command():
    assert subprocess.run([ROOT / "x", "shell", "sh", "-c", "command -v terraform && exit 7"]).returncode == 7
    assert (
        subprocess.run([ROOT / "x", "cloud", "fly", "--", "sh", "-c", '[ "$FLY_API_TOKEN" ] && exit 9']).returncode == 9
    )


def test_the_archive_runs_the_aws_example_with_no_tools_but_terraform(tmp_path):
    with tarfile.open(dist(shutil.which("tfwasm"), "linux-x86_64", tmp_path)) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (folder,) = (tmp_path / "unpacked").iterdir()
    assert subprocess.check_output(["patchelf", "--print-rpath", folder / "tfwasm"]).strip() == b""

    install = [folder / "tfwasm", "install", "aws", "--mirror", tmp_path / "mirror", "--source", "hashicorp/aws"]
    subprocess.run(install, env={}, cwd=tmp_path, check=True)
    with clouds.load("aws_strict") as cloud:
        space = Workspace(tmp_path / "space", (folder / "examples/aws/main.tf").read_text(), tmp_path / "mirror", cloud)
        space.converge()
        assert len(cloud.objects()) == 2
