"""Each YAML block of the manual is a whole file that compiles, or a test that passes."""

import re
import shutil

import pytest
from manual import PAGES, blocks
from places import ROOT


def yaml_blocks(page):
    return [block for block in blocks(page) if block.language in ("yaml", "yml")]


def is_test(block):
    return re.search(r"^workflow:", block.text, re.M)


@pytest.mark.parametrize("page", list(filter(yaml_blocks, PAGES)), ids=lambda page: page.name)
def test_yaml_blocks(wf, page):
    """A block may refer to an example, or to another block of its page as NAME.yaml."""
    shutil.copytree(ROOT / "examples", wf.dir, dirs_exist_ok=True)
    found = yaml_blocks(page)
    assert len(found) == len(re.findall(r"(?im)^[ >]*(```|~~~) *ya?ml", page.read_text()))
    sources, tests = [], []
    for block in found:
        name = f"line-{block.line}{'.test' if is_test(block) else ''}.yaml"
        (tests if is_test(block) else sources).append(wf.write(name, block.text).name)
        if own_name := re.search(r"^name: *([\w.-]+)", block.text, re.M):
            wf.write(f"{own_name[1]}.yaml", block.text)
    if sources:
        assert wf("check", "--json", "--start-servers", *sources).json["diagnostics"] == []
    if tests:
        wf("test", *tests)
