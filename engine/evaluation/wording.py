"""An evaluation's figures in words, for the terminal, the IDE and HTML."""

from engine.evaluation.result import Agreement, Interval, Metric

METRIC_TITLES = {
    "top1": "Top-1",
    "top5": "Top-5",
    "map": "mAP",
    "ap50": "AP50",
    "miou": "mIoU",
    "pixel_accuracy": "Pixel accuracy",
    "verification": "Verification accuracy",
    "tar_at_far_1e-2": "Accepted at 1% false",
    "tar_at_far_1e-3": "Accepted at 0.1% false",
}
AGREEMENT_TITLES = {
    "top1": "Same top class",
    "top5": "Float's class in the top five",
    "ap50": "AP50 on float's boxes",
    "map": "mAP on float's boxes",
    "pixel_accuracy": "Same class of pixel",
    "miou": "mIoU on float's masks",
    "cosine": "Cosine with float",
}
VERDICTS = {-1: "Worse than float", 0: "Within noise", 1: "Better than float"}


def score(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}%"


def points(difference: float | None) -> str:
    return "-" if difference is None else f"{100 * difference:+z.2f}"


def points_between(interval: Interval | None) -> str:
    return "-" if interval is None else " to ".join(map(points, interval))


def agreement_value(name: str, value: float) -> str:
    return f"{value:.5f}" if name == "cosine" else score(value)


def agreement_between(name: str, agreement: Agreement) -> str:
    return " to ".join(agreement_value(name, end) for end in agreement.interval)


def direction(metric: Metric) -> int:
    """A key of VERDICTS: the sign of the difference, if the interval leaves no doubt of it."""
    low, high = metric.interval or (0, 0)
    return (low > 0) - (high < 0)
