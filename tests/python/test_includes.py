"""The folders form layers: each includes only those below it, and no headers form a cycle."""

import graphlib
import re

from conftest import ROOT

MAY_INCLUDE = {
    "core": {"core"},
    "operators": {"core", "operators"},
    "backends": {"core", "backends"},
    "smaug": {"core", "operators", "backends", "smaug"},
}


def includes():
    return {
        str(path.relative_to(ROOT)): re.findall(r'^#include "(\w+/.+)"', path.read_text(), re.M)
        for folder in MAY_INCLUDE
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".h", ".cpp"}
    }


def test_no_file_includes_a_layer_above_it():
    found = includes()
    assert "core/nest.h" in found["core/nest.cpp"]
    upward = [
        (file, header)
        for file, headers in found.items()
        for header in headers
        if (ROOT / header).exists() and header.split("/")[0] not in MAY_INCLUDE[file.split("/")[0]]
    ]
    assert upward == []


def test_no_headers_include_each_other():
    found = includes()
    assert set(graphlib.TopologicalSorter(found).static_order()) >= set(found)
