"""`./x dist`: an archive with the binary, the manual and the examples."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from tasks.terraform import ROOT


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    is_left_over = Path(member.name).name.startswith(".") or ".tfstate" in member.name
    return None if is_left_over else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def dist(executable: Path, platform: str, out: Path) -> Path:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    name = f"tfwasm-{version}-{platform}"
    out.mkdir(parents=True, exist_ok=True)
    archive = out / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive, "w:gz") as tar:
        binary = shutil.copy(executable, scratch)
        if sys.platform == "linux":
            # conda's Rust writes its own library folder into the binary.
            subprocess.run(["patchelf", "--remove-rpath", binary], check=True)
        tar.add(binary, f"{name}/tfwasm", filter=anonymous)
        for part in ("README.md", "CHANGELOG.md", "LICENSE", "docs", "examples"):
            tar.add(ROOT / part, f"{name}/{part}", filter=anonymous)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_text(f"{digest}  {archive.name}\n")
    return archive


if __name__ == "__main__":
    print(f"Wrote {dist(Path(sys.argv[1]), sys.argv[2], ROOT / 'target' / 'dist')}")
