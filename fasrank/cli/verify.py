"""``fasrank verify``: check certificates against their instances."""

import logging
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fasrank.cli.instance_options import ReadingOptions
from fasrank.cli.option_groups import with_groups
from fasrank.system.errors import describe
from fasrank.system.progress import Show, progress_bar

if TYPE_CHECKING:
    from fasrank.ordering.verify.tally import Verdict

logger = logging.getLogger("fasrank")


class _Finding(NamedTuple):
    """A verdict, the lines that put it in words, and why it is no proof of optimality if it is none."""

    verdict: "Verdict"
    lines: list[str]
    shortfall: str | None


@with_groups
def verify(
    instance: Annotated[Path, typer.Argument(metavar="INSTANCE", help="The file, or the folder, that was solved.")],
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="As given to `solve --certificate`.")],
    reading: ReadingOptions,
    before: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Pairs that the order must meet. The proof may assume no others."),
    ] = None,
    require_optimal: Annotated[bool, typer.Option("--require-optimal", help="Fail if a gap is left.")] = False,
) -> None:
    """Check each step of a certificate, and recompute its cost and bound, in exact arithmetic.

    Fails if a step or a claim is wrong. Give the options that the instance was read with when it was solved.
    """
    from fasrank.io.guidance import read_pairs

    if instance.is_dir() != certificate.is_dir() and instance.exists() and certificate.exists():
        raise ValueError("Name an instance and its certificate, or a folder of instances and a folder of certificates.")
    check = partial(_check, reading, read_pairs(before, reading.get("items")) if before else None)
    if instance.is_dir():
        return _verify_folder(instance, certificate, check, require_optimal)
    with progress_bar() as show:
        finding = check(instance, certificate, show)
    print(f"cost:        {_number(finding.verdict.cost)}")
    print(f"lower bound: {_number(finding.verdict.lower_bound)}")
    print(*finding.lines, sep="\n")
    if require_optimal and finding.shortfall:
        raise ValueError(finding.shortfall)


def _verify_folder(folder: Path, certificates: Path, check: Callable[..., _Finding], require_optimal: bool) -> None:
    from fasrank.batch.certificates import certificate_in
    from fasrank.batch.files import instance_files

    if not certificates.exists():
        raise ValueError(f"There is no folder {certificates}. Name the one that `solve --certificate` was given.")
    files, lines = instance_files([folder]).values(), []
    counts: Counter[str] = Counter()
    with progress_bar() as show:
        for done, file in enumerate(files):
            show("Checking", done, len(files))
            try:
                finding = check(file, certificate_in(certificates, file, folder))
                if require_optimal and finding.shortfall:
                    raise ValueError(finding.shortfall)
            except (OSError, ValueError, MemoryError) as error:
                logger.error("Error: %s: %s", file, describe(error).removeprefix(f"{file}: "))
                counts["failed"] += 1
            else:
                lines.append(f"{file}: cost {_number(finding.verdict.cost)}, {'; '.join(finding.lines)}\n")
                counts["verified optimal" if finding.verdict.optimal else "verified with a gap"] += 1
    print(*lines, sep="", end="", flush=True)
    logger.info("%s.", ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    if counts["failed"]:
        raise typer.Exit(1)


def _check(
    reading: ReadingOptions, pairs: list[tuple[str, str]] | None, instance: Path, file: Path, show: Show | None = None
) -> _Finding:
    from fasrank.io.certificates import open_certificate
    from fasrank.io.guidance import label_of
    from fasrank.io.instances import read_instance
    from fasrank.ordering.certificate import assumptions, judge

    with open_certificate(file, show) as certificate:
        tournament = read_instance(instance, **reading)
        label = label_of(tournament.labels)
        verdict = judge(tournament, certificate, pairs and [(label(a), label(b)) for a, b in pairs])
    cost, bound, optimal = verdict
    scope = f", {assumptions(verdict)}" if verdict.before else ""
    if optimal:
        return _Finding(verdict, [f"verified optimal{scope}"], None)
    lines = [f"verified cost and bound, which leave a gap of {float(100 * (cost - bound) / cost):.3g}%{scope}"]
    if claim := _further_claim(certificate.get("solver"), float(bound)):
        lines.append(f"not checked: {claim}, of which this certificate holds no record")
    advice = "To close it, solve with --backend ilp and no time limit."
    return _Finding(verdict, lines, f"The certificate leaves a gap. {advice}")


def _number(value: Fraction) -> int | float:
    return value.numerator if value.denominator == 1 else float(value)


def _further_claim(solver: Any, checked_bound: float) -> str | None:
    """Return what the solver reported beyond the checked bound, if anything."""
    if not isinstance(solver, dict):
        return None
    if solver.get("status") == "optimal":
        return "the solver's proof that no order is better"
    bound = solver.get("lower_bound")
    if isinstance(bound, int | float) and bound > checked_bound * (1 + 1e-9):
        return f"the solver's bound of {bound}"
    return None
