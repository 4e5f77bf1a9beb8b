"""`./x dist`: an archive with the binary, the manual and the examples."""

import hashlib
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tasks.terraform import ROOT


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    is_left_over = Path(member.name).name.startswith(".") or ".tfstate" in member.name
    return None if is_left_over else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def dist(out: Path) -> Path:
    version = subprocess.check_output(["tfwasm", "--version"], text=True).split()[-1]
    name = f"tfwasm-{version}-{platform.system().lower()}-{platform.machine()}"
    out.mkdir(parents=True, exist_ok=True)
    archive = out / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive, "w:gz") as tar:
        binary = shutil.copy(shutil.which("tfwasm") or "tfwasm", scratch)
        if sys.platform == "linux":
            # conda's Rust writes its own library folder into the binary.
            subprocess.run(["patchelf", "--remove-rpath", binary], check=True)
        tar.add(binary, f"{name}/tfwasm", filter=anonymous)
        for part in ("README.md", "LICENSE", "docs", "examples"):
            tar.add(ROOT / part, f"{name}/{part}", filter=anonymous)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_text(f"{digest}  {archive.name}\n")
    return archive


if __name__ == "__main__":
    print(f"Wrote {dist(ROOT / 'target' / 'dist')}")
