from engine.project import Project
from tests.faulty_jobs import scores_and_boxes


def test_the_fix_button_edits_the_job_runs_it_and_can_be_undone(user, tmp_path):
    job, document = scores_and_boxes(tmp_path), user.document
    project = Project.create(tmp_path / "project", job.model, calibration=job.calibration)
    user.window.open_project(project.folder)
    user.run()
    panel = user.view("diagnosis")
    user.show(panel)
    (card,) = panel.cards
    assert "'join'" in card.message.text()

    def worst_output():
        return f"{min(error.sqnr_db for error in document.report.outputs.values()):.1f} dB"

    before = worst_output()
    user.click(card.fix)
    assert user.runner.running and not card.fix.isEnabled()
    user.wait(lambda: not user.runner.running)
    assert document.job().cpu_layers == ("join",)
    assert panel.pages.heading.text() == "No findings"
    assert panel.outcome.isVisible() and f"{before} → {worst_output()}" in panel.outcome.text()
    assert "No longer found: 'join'" in panel.outcome.text()
    document.edits.undo_stack.undo()
    assert not panel.outcome.isVisible()
    assert document.job().cpu_layers == () and document.is_stale
