"""The wizard's pages, and what it asks its worker as they are filled in."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QDialog, QPushButton, QStackedWidget, QWidget

from engine.config.fields import check_value, format_value, split_key
from engine.config.presets import PRESETS, Preset
from engine.errors import InputError
from engine.project import Project
from studio import text
from studio.dialogs.new_project import tasks
from studio.dialogs.new_project.chips import ChipList
from studio.dialogs.new_project.draft import (
    FOLDER,
    KEYS,
    MODEL_KEYS,
    PICTURE_KEYS,
    SAMPLE_KEYS,
    Draft,
)
from studio.dialogs.new_project.preview import PreviewCard
from studio.widgets.basics import (
    Notice,
    Part,
    Segments,
    column,
    frame,
    label,
    row,
    scrolling,
    styled,
)
from studio.widgets.command_line import CommandLine
from studio.widgets.form import Form
from studio.worker.messages import Failed
from studio.worker.supervisor import Request, Worker

MODEL, CHIP, SAMPLES, PREPROCESSING, FINISH = range(5)
PAGE_KEYS = (MODEL_KEYS, (), SAMPLE_KEYS, PICTURE_KEYS, (FOLDER,))
TYPING_PAUSE_MS, TITLE_WIDTH, TENSORS_LISTED = 300, 120, 4


class NewProjectDialog(QDialog):
    def __init__(self, parent: QWidget, model: Path | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("New project"))
        self.project: Project | None = None
        self.worker = Worker(self)
        self._draft = Draft()
        self._draft.set_text("model", str(model or ""))
        self._requests: dict[object, Request] = {}
        self._studied: object = None  # the settings that the worker was last asked about
        self._previewed: object = None
        self._sample = 0
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._build()

        self._pause.timeout.connect(self._ask_worker)
        self.form.edited.connect(self._follow_edit)
        self.steps.chosen.connect(self.show_page)
        self.inputs.activated.connect(self._choose_input)
        self.chips.chosen.connect(lambda name: self._set({"target": name}))
        self.presets.activated.connect(self._choose_preset)
        self.preview.preset_chosen.connect(self._apply_preset)
        self.preview.next_sample.clicked.connect(self._next_sample)
        self.back_button.clicked.connect(lambda: self._turn(-1))
        self.next_button.clicked.connect(lambda: self._turn(1))
        self.create_button.clicked.connect(self._create)
        self._follow_edit()
        self.show_page(MODEL)

    @property
    def is_idle(self) -> bool:
        return not (self.worker.busy or self._pause.isActive())

    def _build(self) -> None:
        steps = (
            (self.tr("Model"), self.tr("The trained network, or a vendor's config that names it")),
            (self.tr("Chip"), self.tr("Its arithmetic and its limits are simulated")),
            (self.tr("Samples"), self.tr("Inputs to calibrate with and to test on")),
            (self.tr("Preprocessing"), self.tr("How pictures were prepared in training")),
            (self.tr("Finish"), self.tr("Where the project goes")),
        )
        self.steps = Segments(*((f"{n}  {title}", tip) for n, (title, tip) in enumerate(steps, 1)))
        specs = [
            replace(self._draft.specs[key], group=title)
            for (title, _), keys in zip(steps, PAGE_KEYS, strict=True)
            for key in keys
        ]
        self.form = Form(specs, self._draft, title_width=TITLE_WIDTH)
        cards = list(self.form.groups.values())  # each moves to its page
        self.facts, self.model_problem = label(look="muted", wrap=True), Notice("error")
        self.sample_note, self.sample_problem = label(look="muted", wrap=True), Notice("error")
        self.chips, self.preview, self.command = ChipList(), PreviewCard(), CommandLine()
        self.summary, self.doubt = label(look="muted", wrap=True), Notice("warning")
        self.presets = QComboBox(placeholderText=self.tr("Your own values"))
        self.presets.addItems([text.translated(preset.title) for preset in PRESETS])
        self.presets.setToolTip(self.tr("Sets mean and scale as a well-known framework does"))
        title = label(self.tr("Preset"), "strong")
        title.setFixedWidth(TITLE_WIDTH)
        preset = frame(row(title, self.presets, margins=(16, 10, 12, 10)), "card")
        same = label(self.tr("The same on the command line"), "section")
        contents: tuple[tuple[Part, ...], ...] = (
            (cards[0], self.model_problem, self.facts),
            (self.chips,),
            (cards[1], self.sample_problem, self.sample_note),
            (row(column(preset, cards[2], None, gap=10), self.preview, gap=12),),
            (cards[3], self.doubt, self.summary, same, self.command),
        )
        self.pages = QStackedWidget()
        for parts in contents:
            page = column(*parts, None, gap=12, margins=(14, 14, 14, 14))
            self.pages.addWidget(scrolling(frame(page, "canvas")))

        self.notice = Notice("error")
        self.back_button = QPushButton(self.tr("Back"))
        self.next_button = QPushButton(self.tr("Next"))
        self.create_button = QPushButton(self.tr("Create"))
        self.create_button.setToolTip(self.tr("Everything can be changed later, in Settings"))
        cancel = QPushButton(self.tr("Cancel"))
        cancel.clicked.connect(self.reject)
        buttons = cancel, None, self.back_button, self.next_button, self.create_button
        self.inputs = QComboBox()
        self.inputs.setMinimumWidth(160)
        self.inputs.setToolTip(self.tr("Each input has its own samples and preprocessing"))
        self._input_chooser = frame(row(label(self.tr("For the input"), "strong"), self.inputs))
        top = frame(row(self.steps, None, self._input_chooser, margins=(14, 10, 14, 10)), "bar")
        layout = column(
            top, self.pages, self.notice, row(*buttons, margins=(14, 10, 14, 10)), gap=0
        )
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        self.resize(940, 620)

    def show_page(self, page: int) -> None:
        self.steps.choose(page)
        self.pages.setCurrentIndex(page)
        leading = self.create_button if page == FINISH else self.next_button
        for button in (self.next_button, self.create_button):
            styled(button, "primary" if button is leading else "").setDefault(button is leading)
        if PAGE_KEYS[page]:
            fields = (self.form.fields[key] for key in PAGE_KEYS[page] if self._draft.applies(key))
            next(fields).editor.setFocus()
        self._enable_buttons()

    def _turn(self, step: int) -> None:
        page = self.pages.currentIndex() + step
        self.show_page(page + step if page == PREPROCESSING and self._draft.is_config else page)

    def _enable_buttons(self) -> None:
        draft, page = self._draft, self.pages.currentIndex()
        for button in self.steps.buttons[CHIP:]:
            button.setEnabled(draft.is_valid(MODEL_KEYS))
        if draft.is_config:
            self.steps.buttons[PREPROCESSING].setEnabled(False)
        self._input_chooser.setVisible(bool(draft.inputs) and page in (SAMPLES, PREPROCESSING))
        self.back_button.setEnabled(page != MODEL)
        self.next_button.setEnabled(page != FINISH and draft.is_valid(PAGE_KEYS[page]))
        self.create_button.setEnabled(draft.is_valid((*KEYS, FOLDER)))

    def _set(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            self._draft.set_text(key, value)
        self._follow_edit()

    def _choose_input(self, index: int) -> None:
        self._draft.input = self._draft.inputs[index]
        self._follow_edit()

    def _follow_edit(self) -> None:
        draft = self._draft
        self.form.load()
        self._enable_buttons()
        self.notice.tell("")
        # Later presets say more, so the last that fits is the closest.
        fitting = (index for index, preset in enumerate(PRESETS) if self._is(preset))
        self.presets.setCurrentIndex(max(fitting, default=-1))
        self.command.show_command(draft.command())
        lines = (
            f"{text.dotted(*split_key(key)[1:-1], text.translated(draft.spec(key).title))}: {value}"
            for key, value in draft.settings().items()
        )
        self.summary.setText("\n".join(lines))
        self._pause.start()

    def _is(self, preset: Preset) -> bool:
        draft = self._draft
        if not draft.is_valid(PICTURE_KEYS) or draft.text("mean_image").strip():
            return False
        return all(
            (check_value(key, draft.text(key)) or draft.specs[key].default) == value
            for key, value in preset.settings.items()
        )

    def _choose_preset(self, index: int) -> None:
        self._apply_preset(PRESETS[index])

    def _apply_preset(self, preset: Preset) -> None:
        values = {key: format_value(key, value) for key, value in preset.settings.items()}
        self._set(values | {"mean_image": ""})

    def _create(self) -> None:
        try:
            self.project = Project.create(self._draft.path(FOLDER), **self._draft.settings())
        except InputError as error:
            self.notice.tell(str(error))
        else:
            self.accept()

    def done(self, result: int) -> None:
        self._pause.stop()
        self.worker.shut_down()
        super().done(result)

    # Questions for the worker.

    def _ask(
        self,
        task: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        def fail(failure: Failed) -> None:
            failed(failure.message)

        key = task, *(argument for argument in arguments if isinstance(argument, str))
        if earlier := self._requests.get(key):
            earlier.dropped = True
        self._requests[key] = self.worker.submit(task, *arguments, done=done, failed=fail)

    def _drop(self, *unwanted: Callable[..., Any]) -> None:
        for request in self._requests.values():
            request.dropped |= request.task in unwanted

    def _ask_worker(self) -> None:
        draft = self._draft
        model = draft.settings(MODEL_KEYS) if draft.is_valid(MODEL_KEYS) else {}
        if model != self._studied:
            self._studied = model
            self._drop(tasks.study, tasks.fit)
            self._show_unread("")
            if model:
                self.facts.setText(self.tr("Reading the model…"))
                self.chips.show_unknown(self.tr("Checking…"))
                done = partial(self._show_facts, model)
                self._ask(tasks.study, model, done=done, failed=self._show_unread)
        keys = (*MODEL_KEYS, *SAMPLE_KEYS, *PICTURE_KEYS)
        wanted = draft.settings(keys), draft.is_valid(keys)
        if (wanted, draft.input) != self._previewed:
            self._previewed = wanted, draft.input
            self._ask_about_samples(*wanted)

    def _show_unread(self, reason: str) -> None:
        self.facts.clear()
        self.model_problem.tell(reason)
        self.chips.show_unknown(self.tr("Not checked"))

    def _show_facts(self, model: tasks.Settings, facts: tasks.Facts) -> None:
        lines = [self.tr("Layers: {}").format(facts.layers)]
        for words, tensors in (
            (self.tr("Input {}: {}"), facts.inputs),
            (self.tr("Output {}: {}"), facts.outputs),
        ):
            listed = [words.format(name, text.shape(shape)) for name, shape in tensors.items()]
            lines += listed[:TENSORS_LISTED] + ["…"] * (len(listed) > TENSORS_LISTED)
        if self._draft.is_config:
            lines.append(self.tr("The config states the weights, calibration and preprocessing."))
        elif not facts.has_weights:
            lines.append(self.tr("Without weights it can be drawn and checked, but not run."))
        self.facts.setText("\n".join(lines))
        self._offer_inputs(tuple(facts.inputs))
        self.chips.select(self._draft.text("target") or facts.target)
        for name in self.chips.buttons:
            done, failed = self.chips.show_fit, self.chips.show_failure
            self._ask(
                tasks.fit, model, name, done=partial(done, name), failed=partial(failed, name)
            )

    def _offer_inputs(self, names: tuple[str, ...]) -> None:
        draft, before = self._draft, self._draft.inputs
        draft.name_inputs(names)
        if draft.inputs != before:
            self.inputs.clear()
            self.inputs.addItems(draft.inputs)
            self._follow_edit()

    def _ask_about_samples(self, settings: tasks.Settings, is_valid: bool) -> None:
        self._drop(tasks.preview, tasks.judge)
        self.sample_note.clear()
        self.sample_problem.tell("")
        self.doubt.tell("")
        if self._draft.is_config:
            self.sample_note.setText(self.tr("The config names the calibration samples."))
        elif not is_valid:
            self.preview.show_nothing(self.tr("Correct the marked field to see a sample."))
        elif self._draft.inputs and self._draft.lacks_samples:
            advice = self.tr("Each input needs samples: choose one after the other, at the top.")
            self.sample_note.setText(advice)
            self.preview.show_nothing(advice)
            self.doubt.tell(self.tr("An input has no samples yet. A run needs some for each."))
        elif self._draft.lacks_samples:
            self.preview.show_nothing(self.tr("Choose samples to see one here and check it."))
            advice = self.tr(
                "There are no samples yet. Without them a float model cannot be calibrated, and "
                "no model can be simulated."
            )
            self.doubt.tell(advice)
        else:
            self.preview.show_unjudged(self.tr("Checking mean and scale…"))
            self._ask_for_preview()
            self._ask(tasks.judge, settings, done=self._show_judgement, failed=self._show_unjudged)

    def _next_sample(self) -> None:
        self._sample += 1
        self._ask_for_preview()

    def _ask_for_preview(self) -> None:
        self._drop(tasks.preview)
        arguments = self._draft.settings(), self._sample, self._draft.input
        self._ask(tasks.preview, *arguments, done=self._show_preview, failed=self._show_no_preview)

    def _show_preview(self, found: tasks.Preview) -> None:
        self.preview.show_preview(found)
        self.sample_note.setText(self.tr("Samples found: {}").format(found.count))

    def _show_no_preview(self, reason: str) -> None:
        self._drop(tasks.judge)
        self.preview.show_nothing(reason)
        self.sample_problem.tell(reason)

    def _show_judgement(self, found: tasks.Judgement) -> None:
        self.preview.show_judgement(found)
        self.doubt.tell(self.preview.warning.message.text())

    def _show_unjudged(self, reason: str) -> None:
        self.preview.show_unjudged(self.tr("Mean and scale are not checked: {}").format(reason))
