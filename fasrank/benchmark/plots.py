"""The two pictures of a comparison."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fasrank.benchmark.report import share
from fasrank.system.atomic import atomic_write


def draw(runs: pd.DataFrame, folder: Path) -> None:
    """Write ``profile.png`` and ``gaps.png``."""
    for name, panels in {"profile": (time_profile, cost_profile), "gaps": (proved_gap, distance_from_best)}.items():
        figure = Figure(figsize=(11, 4), layout="constrained")
        for panel, ax in zip(panels, figure.subplots(1, 2), strict=True):
            panel(runs, ax)
            ax.grid(alpha=0.3)
        legend = figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper")
        for name_text in legend.get_texts():
            name_text.set_parse_math(False)  # a command may hold a $
        with atomic_write(folder / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=130)


def time_profile(runs: pd.DataFrame, ax: Axes) -> None:
    """Draw the share of cases that each solver proves within a factor of the fastest proof (Dolan and Moré)."""
    seconds = runs["seconds"].where(runs["proved"])
    ratio = seconds / seconds.groupby(runs["case"]).transform("min")
    _profile(ratio, runs["solver"], 1, 2 * ratio.fillna(1).max(), ax)
    ax.set(xscale="log", xlabel="time to a proof, over the fastest", ylabel="share of cases")


def cost_profile(runs: pd.DataFrame, ax: Axes) -> None:
    """Draw the share of cases on which each solver ends within a distance of the best order found."""
    percent = 100 * runs["excess"].where(np.isfinite(runs["excess"]))
    _profile(percent, runs["solver"], 0, max(2 * percent.fillna(0).max(), 0.01), ax)
    ax.set_xscale("symlog", linthresh=0.001)
    ax.set_xlim(left=-0.0001)
    ax.set(xlabel="cost above the best found, %", ylabel="share of cases")


def _profile(values: pd.Series, solver: pd.Series, least: float, most: float, ax: Axes) -> None:
    for name, own in values.groupby(solver, sort=False):
        reached = np.sort(own.dropna())
        solved = np.append(np.arange(len(reached) + 1), len(reached)) / len(own)
        ax.step([least, *reached, most], solved, where="post", label=name)
    ax.set_ylim(-0.02, 1.02)


def proved_gap(runs: pd.DataFrame, ax: Axes) -> None:
    """Draw the mean gap between each solver's cost and its own bound over time."""
    _over_time(runs, ax, against_bound=True)
    ax.set_ylabel("mean gap to the solver's own bound, %")


def distance_from_best(runs: pd.DataFrame, ax: Axes) -> None:
    """Draw the mean distance from the best order that any solver found over time."""
    _over_time(runs, ax, against_bound=False)
    ax.set_ylabel("mean cost above the best found, %")


def _over_time(runs: pd.DataFrame, ax: Axes, against_bound: bool) -> None:
    """A solver counts as 100% until its first order, and never as more. A rival reports only its last order."""
    times = np.geomspace(1e-4, 1.2 * runs["time_limit"].max(), 400)
    for name, own in runs.groupby("solver", sort=False):
        gaps = np.ones((len(own), len(times)))
        for gap, run in zip(gaps, own.itertuples(), strict=True):
            if run.cost is not None and not (against_bound and run.false):
                at, cost, bound = np.array(run.history or [[run.seconds, run.cost, run.lower_bound]], float).T
                gaps_then = share(cost - bound, cost) if against_bound else share(cost - run.best, run.best)
                steps = np.append(1.0, gaps_then.clip(0, 1))
                gap[:] = steps[np.searchsorted(at, times, side="right")]
        ax.plot(times, 100 * gaps.mean(axis=0), label=name)
    ax.set_yscale("symlog", linthresh=0.001)
    ax.set(xscale="log", xlabel="seconds", ylim=(-0.0001, 150))
