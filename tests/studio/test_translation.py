import ast
import re
import shutil
from string import Formatter
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QTranslator
from PySide6.QtWidgets import QLabel

from scripts import translations

CATALOGUE = translations.FOLDER / "npu_studio_zh_CN.ts"
CHINESE = re.compile("[\u4e00-\u9fff]")


def messages(catalogue=CATALOGUE):
    """Each translation's element, by context and source text."""
    return {
        (context.findtext("name"), message.findtext("source")): message.find("translation")
        for context in ElementTree.parse(catalogue).iter("context")
        for message in context.iter("message")
    }


def fixed_parts(words):
    """What a translation must keep: placeholders, the accelerator, file patterns, config keys."""
    fields = [(name, form) for _, name, form, _ in Formatter().parse(words) if name is not None]
    if all(name for name, _ in fields):
        fields.sort()  # numbered ones may change places
    keys = [key.upper() for key in re.findall(r"&(\w)", words)]
    return fields, keys, re.findall(r"\*\.\w+|;;|`\w+`", words)


def test_every_string_is_translated():
    assert [key for key, words in messages().items() if words.get("type") or not words.text] == []


def test_the_catalogue_has_every_string_of_the_source(tmp_path):
    fresh = shutil.copyfile(CATALOGUE, tmp_path / CATALOGUE.name)
    translations.update(fresh)
    assert messages(fresh).keys() == messages().keys(), "run scripts/translations.py"


def test_tr_is_called_only_on_self():
    """lupdate files `panel.tr()` under "panel", where it is never looked up."""
    others = [
        f"{file.name}:{node.lineno}"
        for file in (translations.ROOT / "studio").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute)
        and node.attr == "tr"
        and ast.unparse(node.value) != "self"
    ]
    assert others == []


def test_translations_keep_placeholders_and_keys():
    for (_, source), words in messages().items():
        assert fixed_parts(words.text or "") == fixed_parts(source), source


def test_the_compiled_file_gives_the_catalogue(application):
    translator = QTranslator()
    assert translator.load(str(CATALOGUE.with_suffix(".qm")))
    for (context, source), words in messages().items():
        assert translator.translate(context, source) == words.text, source


@pytest.fixture
def chinese_window(user, application):
    user.window.preferences.choose("language", "zh_CN")
    user.window.rebuild()
    yield user.window.latest
    for translator in application.findChildren(QTranslator):
        application.removeTranslator(translator)
        translator.setParent(None)


def test_the_window_shows_chinese(chinese_window):
    window = chinese_window
    menus = window.menuBar().actions()
    assert menus[0].text() == "文件(&F)"
    assert window.run_action.iconText() == "转换并仿真"

    window.open_example("fashion_nnie")
    tabs, settings = window.workspace.tabs, window.workspace.settings
    shown = [action.text() for action in (*menus, *window.menus.file.actions()) if action.text()]
    shown += [tabs.tabText(index) for index in range(tabs.count())]
    vendor_form = settings.config.page.form
    for form in (settings.form, vendor_form):
        shown += [field.note.text() for field in form.fields.values() if not field.problem]
    assert [words for words in shown if not CHINESE.search(words)] == []

    mode = vendor_form.fields["compile_mode#0"]
    assert "编译模式" in [label.text() for label in mode.findChildren(QLabel)]
    assert mode.editor.itemText(mode.editor.findData("1")).endswith("高精度")
