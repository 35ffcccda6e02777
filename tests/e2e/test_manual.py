"""Each YAML block of the manual compiles or passes as a test, and each link leads somewhere."""

import re
import shutil

import pytest
from manual import PAGES, anchors, blocks, links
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


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links():
    found = [(page, link) for page in [*PAGES, ROOT / "CHANGELOG.md"] for link in links(page)]
    assert len(found) > len(PAGES)
    assert [(page.name, link) for page, link in found if not leads_somewhere(page, link)] == []


def test_the_readme_lists_each_page():
    listed = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert set(PAGES[1:]) - listed == set()
