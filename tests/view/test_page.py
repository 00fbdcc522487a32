"""The page, used as a person would."""

import itertools
import json
import shutil

import pytest
from samples import NAMES, SHOWN_NAMES, tg
from selenium.common.exceptions import JavascriptException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

NO_COMPILER = ("--context", "compiler=off cache=off")


def one(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return page.execute_script(script, selector)


def press(page, label, within="body"):
    one(page, within).find_element(By.XPATH, f".//button[starts-with(., '{label}')]").click()


def click_node(page, title):
    path = f"//*[contains(@class, 'node')][starts-with(., '{title}')]"
    ActionChains(page).click(page.find_element(By.XPATH, path)).perform()


def type_keys(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def heading(page):
    return texts(page, "#details h2")[0]


def rectangles(page):
    script = "return [...document.querySelectorAll('.box')].map((x) => x.getBoundingClientRect())"
    return page.execute_script(script)


def test_nodes_and_kernels_lead_to_each_other(view):
    page = view("classifier.tg")
    click_node(page, "softmax")
    assert heading(page) == "softmax"
    assert "float32 (32, 10)" in texts(page, "#details dd")
    assert "softmax" in texts(page, "#kernels tr.related")[0]
    press(page, "#", "#details")
    assert heading(page).startswith("Kernel")
    assert one(page, "#canvas .marks.related").get_attribute("d")
    forms = {"Expression": "store", "Loop tree": "for", "LLVM IR": "define", "Assembly": "ret"}
    for form, word in forms.items():
        press(page, form)
        assert word in texts(page, "pre")[0]
    press(page, "exp", "#details")
    assert heading(page) == "exp"
    assert texts(page, "#views [aria-pressed=true]") == ["All nodes"]


def test_the_table_shares_out_the_time_and_sorts(view):
    page = view("classifier.tg")
    shares = [float(text.rstrip("%")) for text in texts(page, ".share")]
    assert len(shares) == len(json.loads(tg("view", "classifier.tg", "--json"))["kernels"])
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(100, abs=0.05 * len(shares) + 1e-9)
    press(page, "#", "#kernels")
    assert texts(page, "#kernels td:first-child") == [str(i) for i in range(len(shares))]


def test_no_boxes_overlap(view):
    page = view("v1/jit_training.tg")
    for tab in texts(page, "#views button"):
        press(page, tab, "#views")
        boxes = rectangles(page)
        assert len(boxes) > 1
        for a, b in itertools.combinations(boxes, 2):
            assert a["top"] != b["top"] or a["right"] < b["left"] or b["right"] < a["left"]


def test_the_mouse_pans_and_zooms(view):
    page = view("classifier.tg")
    before = rectangles(page)[0]
    ActionChains(page).drag_and_drop_by_offset(one(page, "#canvas"), 20, 60).perform()
    assert rectangles(page)[0]["top"] == pytest.approx(before["top"] + 60, abs=1)
    assert heading(page) == "Overview"
    ActionChains(page).scroll_from_origin(ScrollOrigin(one(page, "#canvas"), 0, 0), 0, 60).perform()
    WebDriverWait(page, 30).until(lambda _: abs(rectangles(page)[0]["top"] - before["top"]) < 1)
    press(page, "+")
    assert rectangles(page)[0]["width"] > before["width"]
    press(page, "Fit")
    assert rectangles(page)[0] == before


def test_the_keyboard_reaches_nodes_kernels_and_search(view):
    page = view("classifier.tg")
    type_keys(page, "/", "contract", Keys.ENTER, Keys.ENTER)
    assert texts(page, "#found") == ["2 of 2"]
    one(page, "#canvas").send_keys(Keys.UP)
    assert heading(page) == "relu"
    type_keys(page, Keys.END)
    assert heading(page) == "scores"
    type_keys(page, Keys.ESCAPE)
    assert heading(page) == "Overview"
    one(page, "#kernels tr[tabindex='0']").send_keys(Keys.DOWN)
    assert heading(page).startswith(f"Kernel {texts(page, '#kernels td:first-child')[1]}:")


def test_light_and_dark(view):
    page = view("v1/graph.tg")
    light = one(page, "body").value_of_css_property("background-color")
    one(page, "#theme").click()
    assert one(page, "body").value_of_css_property("background-color") != light


@pytest.mark.parametrize(
    "path",
    [f"v1/{kind}.tg" for kind in ("jit_variable", "jit_native", "lazy", "schedule", "program")]
    + ["onnx/image.onnx"],
)
def test_each_kind_of_file_has_its_graph_times_and_code(view, path):
    page = view(path)
    assert texts(page, "#notes li") == []
    assert texts(page, ".node")
    assert texts(page, ".share")[0].endswith("%")
    one(page, "#kernels tbody tr").click()
    assert "Assembly" in texts(page, "#details button")


def test_without_a_compiler_it_shows_the_rest_and_says_why(view):
    page = view("classifier.tg", *NO_COMPILER)
    assert "compiler=off" in texts(page, "#notes")[0]
    assert texts(page, ".share") == []
    click_node(page, "relu")
    assert "contract" in texts(page, "#kernels tr.related")[0]

    page = view("v1/lazy.tg", *NO_COMPILER)
    one(page, "#kernels tbody tr").click()
    assert texts(page, "#details [aria-pressed]") == ["Expression", "Loop tree"]


def test_machine_code_runs_only_with_trust(view):
    tg("compile", "classifier.tg", "-o", "shipped.tg")
    page = view("shipped.tg", *NO_COMPILER)
    assert "--trust" in texts(page, "#notes")[0]
    assert texts(page, ".share") == []
    page = view("shipped.tg", "--trust", *NO_COMPILER)
    assert texts(page, ".share")
    assert "relu" in texts(page, "#kernels")[0]


def test_an_onnx_model_that_needs_a_value_shows_its_operators(view):
    page = view("onnx/reshape.onnx")
    assert "--fix" in texts(page, "#notes")[0]
    click_node(page, "Reshape")
    assert heading(page) == "Reshape"


def test_a_large_graph_has_few_elements_and_can_be_searched(view):
    page = view("large.tg", *NO_COMPILER)
    assert "10,001 nodes" in texts(page, "#facts")[0]
    assert 0 < len(texts(page, ".node")) < 200
    press(page, "Fit")
    assert len(texts(page, "#canvas *")) < 50
    type_keys(page, "/", "last", Keys.ENTER)
    assert heading(page) == "last"
    assert "last" in texts(page, ".node text")


def test_names_stay_text(view, folder):
    path = "<img src=x>\n&amp;.tg"
    shutil.copy("names.tg", path)
    page = view(path)
    assert texts(page, "h1") == [r"<img src=x>\x0a&amp;.tg"]
    one(page, "#canvas").send_keys(Keys.HOME)
    seen = []
    for _ in NAMES:
        seen.append(heading(page))
        type_keys(page, Keys.RIGHT)
    assert seen == SHOWN_NAMES
    assert len(texts(page, "script, img")) == 2
    assert (folder / "page.html").read_bytes().decode().count("<script") == 2


def test_plain_tensors_are_a_table(view):
    page = view("named_tensors.tg")
    assert texts(page, "td.wide") == SHOWN_NAMES
    assert "55 elements · 220 B" in texts(page, "#facts")[0]
    type_keys(page, "/", "proto")
    assert texts(page, "td.wide") == ["__proto__"]


def test_lazy_tensors_that_need_no_kernel_are_a_table_too(view):
    assert texts(view("v1/dict.tg"), "#tensors td.wide")


def test_the_policy_forbids_markup_and_loading(view):
    page = view("v1/graph.tg")
    with pytest.raises(JavascriptException, match="TrustedHTML"):
        page.execute_script("document.body.innerHTML = '<b>'")
    script = "fetch('data:,text').then(() => 'loaded', () => 'refused').then(arguments[0])"
    assert page.execute_async_script(script) == "refused"
    assert any("Content Security Policy" in entry["message"] for entry in page.get_log("browser"))
