"""The choice of theme and language. Widgets take both when they are built."""

from importlib.resources import files

from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator, Signal
from PySide6.QtGui import QActionGroup, QFontInfo
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from studio import theme
from studio.window.preferences import Preferences

TRANSLATIONS = files("resources") / "translations"
CHINESE_FONTS = "Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC"


def apply(application: QApplication, preferences: Preferences) -> None:
    theme.apply(application, preferences.choice("theme"))
    for old in application.findChildren(QTranslator):
        application.removeTranslator(old)
        old.setParent(None)
    # Only the system's first language: English has no file, so Qt would go on to the second.
    language = preferences.choice("language") or QLocale.system().name()
    # Left to itself, a system that is set to English may draw Chinese in Japanese shapes.
    font = application.font()
    font.setFamilies([QFontInfo(font).family(), *(CHINESE_FONTS if language == "zh_CN" else ())])
    application.setFont(font)
    qt_folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    for name, folder in (("npu_studio", str(TRANSLATIONS)), ("qtbase", qt_folder)):
        translator = QTranslator(application)
        if not translator.load(f"{name}_{language}", folder):
            break  # Qt's buttons in one language among our words in another would be odd
        application.installTranslator(translator)


class ChoiceMenu(QMenu):
    """One of a few values, kept in the preferences."""

    changed = Signal()

    def __init__(
        self, parent: QWidget, title: str, preferences: Preferences, key: str, names: dict[str, str]
    ) -> None:
        super().__init__(title, parent)
        self._preferences, self._key = preferences, key
        self._group = QActionGroup(self)
        for value, name in names.items():
            action = self._group.addAction(self.addAction(name))
            action.setCheckable(True)
            action.setData(value)
            action.setChecked(value == preferences.choice(key))
        self._group.triggered.connect(self._store)

    def _store(self) -> None:
        value = self._group.checkedAction().data()
        if value != self._preferences.choice(self._key):
            self._preferences.choose(self._key, value)
            self.changed.emit()
