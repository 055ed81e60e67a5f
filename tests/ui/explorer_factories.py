"""Each explorer on simulated data of a given size, and what it sends to the browser."""

import json

import jupyter_rr as rr
from jupyter_rr.ui.layout import iter_widgets


def open_prevalence(row_count):
    dataset = rr.datasets.simulate_scale(row_count)
    return rr.PrevalenceExplorer(dataset.data, {"Scale": dataset.items}, cluster="school")


def open_pacing(row_count):
    dataset = rr.datasets.simulate_booklet(row_count)
    return rr.PacingExplorer(
        dataset.data, dataset.times[-10:], dataset.scores[-10:], n_classes=range(1, 5)
    )


def open_mokken(row_count):
    dataset = rr.datasets.simulate_classrooms([20] * (row_count // 20))
    return rr.MokkenExplorer(dataset.data, dataset.items, cluster="classroom")


def open_likelihood(row_count):
    dataset = rr.datasets.simulate_timed_test(row_count, 20)
    return rr.LikelihoodExplorer(dataset.data, dataset.scores, dataset.times, "gender")


def open_text(row_count):
    dataset = rr.datasets.text_responses("en", row_count // 4)
    return rr.TextExplorer(dataset.data, "text", "item", dataset.references, "en", mode="mode")


def open_screening(row_count):
    dataset = rr.datasets.simulate_scale(row_count, 12)
    return rr.ScreeningExplorer(
        dataset.data, {"Scale": dataset.items}, clean_rows=min(row_count, 20_000)
    )


def open_workbench(row_count):
    return rr.explore(rr.datasets.simulate_scale(row_count).data)


EXPLORER_FACTORIES = {
    "prevalence": open_prevalence,
    "pacing": open_pacing,
    "mokken": open_mokken,
    "likelihood": open_likelihood,
    "text": open_text,
    "screening": open_screening,
    "workbench": open_workbench,
}


def measure_state_bytes(explorer):
    """Return the size of every widget's state, once the fit is on screen."""
    if type(explorer).__name__.endswith("Explorer"):
        assert explorer.result
    return sum(len(json.dumps(widget.get_state())) for widget in iter_widgets(explorer.widget))
