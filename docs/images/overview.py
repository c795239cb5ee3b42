"""Draw overview.png from the example cohort.

python docs/images/overview.py
"""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from fasrank import PairwiseRanker, outcome
from fasrank.io.tables import read_study
from fasrank.plot import plot_margins, plot_survival

here = Path(__file__).parent
files = [here.parents[1] / "instances" / f"example_{part}.csv" for part in ("train", "cohort")]
study = read_study(*files, time="time", event="event", id="id")
cohort = study.cohort
ranker = PairwiseRanker().fit(study.X, study.y)
risk, margins = ranker.rank(cohort.X).risk, ranker.margins(cohort.X)

figure = Figure(figsize=(11.5, 3.5), layout="constrained")
learnt, ordered, checked = figure.subplots(1, 3, width_ratios=[1, 1, 1.35])
plot_margins(margins, range(len(risk), 0, -1), ax=learnt).images[0].colorbar.remove()
learnt.set(xlabel="Subject (red: the row fails first)", ylabel="Subject")
plot_margins(margins, risk, ax=ordered).images[0].colorbar.remove()
plot_survival(outcome(cohort.y["time"] / 365.25, cohort.y["event"]), risk, time_label="Years", ax=checked)
titles = ["1. Learn each pair's margin", "2. Find the order that fits best", "3. Check it on the outcomes"]
for ax, title in zip(figure.axes, titles, strict=True):
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold")
figure.savefig(here / "overview.png", dpi=100)
Image.open(here / "overview.png").convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
    here / "overview.png", optimize=True
)
