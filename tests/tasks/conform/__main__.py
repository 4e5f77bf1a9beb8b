"""`./x conform [PROVIDER...]`"""

import argparse
import sys
from pathlib import Path

from tasks import conform
from tasks.recordings import SCENARIOS
from tasks.terraform import PROVIDERS


def main() -> int:
    parser = argparse.ArgumentParser(prog="./x conform", description=conform.__doc__)
    parser.add_argument("providers", nargs="*", metavar="PROVIDER", help=f"of {', '.join(PROVIDERS)}; by default all")
    parser.add_argument("--apis", type=Path, default=conform.APIS, help="the folder of API documents")
    parser.add_argument("--scenarios", type=Path, default=SCENARIOS, help="the folder of cassettes")
    options = parser.parse_args()
    if unknown := set(options.providers) - set(PROVIDERS):
        parser.error(f"there is no provider {min(unknown)}")
    has_faults = False
    for provider in options.providers or PROVIDERS:
        result = conform.check(provider, options.scenarios, options.apis)
        counts = f"{len(result.faults)} faults, {len(result.excused)} listed in exceptions.toml"
        print(f"{provider}: {result.checked} exchanges checked, {counts}")
        for reason, skipped in result.skipped.items():
            print(f"  skipped {len(skipped)}: {reason}")
        for fault, file in sorted(result.faults.items()):
            print(f"  {fault}\n      in {file.relative_to(options.scenarios)}")
        has_faults |= bool(result.faults)
    return int(has_faults)


sys.exit(main())
