"""The charts of Mokken scales: tidy tables in, Altair charts out."""

from jupyter_rr.mokken.charts.items import plot_assignment, plot_items, plot_pairs
from jupyter_rr.mokken.charts.scores import plot_clusters, plot_steps

__all__ = ["plot_assignment", "plot_clusters", "plot_items", "plot_pairs", "plot_steps"]
