"""JSON as Python reads it, and DOT as Graphviz does."""

import json
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from samples import NAMES, tg

SVG = "{http://www.w3.org/2000/svg}"


def drawn(path):
    """The lines of each node's label, and the number of edges."""
    text = tg("view", path, "--dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=text, capture_output=True, check=True)
    assert done.stderr == b""
    groups = list(ElementTree.fromstring(done.stdout).iter(SVG + "g"))
    nodes = [group for group in groups if group.get("class") == "node"]
    labels = [[line.text for line in node.iter(SVG + "text")] for node in nodes]
    return labels, sum(group.get("class") == "edge" for group in groups)


@pytest.mark.parametrize("path", ["classifier.tg", "names.tg", "v1/jit_training.tg", "v1/lazy.tg"])
def test_dot_has_the_nodes_and_edges_of_the_json(path):
    graph = json.loads(tg("view", path, "--json"))
    results = len(graph["outputs"]) + len(graph["updates"])
    labels, edges = drawn(path)
    assert len(labels) == len(graph["nodes"]) + results
    assert edges == sum(len(node["sources"]) for node in graph["nodes"]) + results


def test_names_stay_text_in_dot():
    titles = [label[0] for label in drawn("names.tg")[0]]
    for name in NAMES[:6]:
        assert "input " + name.decode() in titles
    assert r"output line\x0abreak\x1b[2J\x7f\xc2\x9b" in titles
    assert r"output cut\xe2\x82" in titles


def test_names_stay_text_in_json():
    graph = json.loads(tg("view", "names.tg", "--json"))
    wanted = [name.decode() if name != b"cut\xe2\x82" else "cut\ufffd\ufffd" for name in NAMES]
    for key in ("inputs", "outputs"):
        assert [entry["name"] for entry in graph[key]] == wanted
    assert [entry["name"] for entry in graph["variables"]] == [*wanted[:-1], "n"]


@pytest.mark.parametrize("command", ["view --json", "view --dot", "inspect", "bench --seconds 0"])
def test_names_cannot_steer_a_terminal(command):
    printed = tg(*command.split(), "names.tg")
    assert {each for each in printed if unicodedata.category(each) == "Cc"} == {"\n"}
