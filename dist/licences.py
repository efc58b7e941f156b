#!/usr/bin/env python3
"""Print the licences of the crates that go into the program for a target, by default this machine's, each text once."""
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOTICE = re.compile(r"licen[cs]e|copying|notice|^ofl|^ufl|-regular\.txt$", re.IGNORECASE)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def notices(folder):
    # Fonts and vendored C code keep theirs a level down.
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return sorted(path for path in paths if path.is_file() and path.suffix != ".rs" and NOTICE.search(path.name))


def main():
    target = sys.argv[1] if len(sys.argv) > 1 else output("rustc", "--print", "host-tuple").strip()
    tree = output("cargo", "tree", "--locked", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(output("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", target))
    users = defaultdict(list)
    sys.stdout.reconfigure(encoding="utf-8")
    print("Ridgehop includes these crates. The texts that they ship follow.\n")
    for package in packages["packages"]:
        name = package["name"], "v" + package["version"]
        if name in linked and package["source"]:
            print(*name, "-", package["license"], "-", package["repository"] or ", ".join(package["authors"]))
            for path in notices(Path(package["manifest_path"]).parent):
                users[path.read_text("utf-8", "replace").strip()].append(package["name"])
    for text, names in users.items():
        print("\n" + "=" * 78, ", ".join(sorted(set(names))), "", text, sep="\n")


main()
