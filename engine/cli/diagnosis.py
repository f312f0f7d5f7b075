"""`run --fix`, and findings laid out for a terminal."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from engine.analysis.diagnosis.finding import Finding, Fix, fixes_of
from engine.cli.quoting import shell_line
from engine.events import log

if TYPE_CHECKING:
    from engine.config.job import Job
    from engine.pipeline import Run

ROUNDS = 3  # one fault can hide the next


def run_fixed(job: "Job", run: Callable[["Job"], "Run"]) -> tuple["Job", "Run"]:
    """Apply the fixes and run again, while there are new ones. No settings file is changed."""
    from engine.analysis.diagnosis.fixing import fixed_job, fixed_values
    from engine.config.fields import format_value

    given, result, applied = job, run(job), list[Fix]()
    for _ in range(ROUNDS):
        fixes = fixes_of(result.report.findings)
        if fixed_job(job, fixes) == job:
            break
        for fix in fixes:
            log.info("Fixing: %s", fix.summary)
        job, applied = fixed_job(job, fixes), applied + fixes
        result = run(job)
    options = [
        shell_line(["--set", f"{key}={format_value(key, value)}"])
        for key, value in fixed_values(given, applied).items()
    ]
    closing = f"To keep the fixes: {' '.join(options)}" if options else "There was nothing to fix."
    log.info("%s", closing, extra={"topic": "closing"})
    return job, result


def findings_in_words(findings: Sequence[Finding]) -> Group:
    parts: list[Text | Padding] = [Text("\nDiagnosis", "bold")]
    for finding in findings:
        gain, fix = finding.gain, finding.fix
        lines = [finding.evidence, fix and f"Fix: {fix.summary}", gain and gain.in_words()]
        parts.append(Padding(Text(finding.message, "yellow"), (1, 0, 0, 2)))
        parts += [Padding(Text(line), (0, 0, 0, 2)) for line in (*lines, finding.advice) if line]
    hint = "\nRun with --fix to apply the fixes.\n" if fixes_of(findings) else ""
    return Group(*parts, Text(hint))
