import json
import pickle
import runpy
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from warnings import catch_warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression

import fasrank
from fasrank import PairwiseRanker
from fasrank.losses import METHODS, ExponentialFamilyRanker, FenchelYoungRanker
from fasrank.pairs import MODELS, SurvivalForest
from fasrank.saving import CannotSave, ModelFileError
from fasrank.saving.kinds import KINDS, LAWS

HERE = Path(__file__).parent
PINNED = runpy.run_path(HERE / "pinned.py")
X, Y = PINNED["cohort"]()
NEW, _ = PINNED["cohort"](40, seed=1)
BLEND = PINNED["FOLDER"] / "blend.fasrank"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fasrank"


def document(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def objects(entry):
    if isinstance(entry, dict) and "kind" in entry and "fields" in entry:
        yield entry
    for part in entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ():
        yield from objects(part)


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    content = document(BLEND)
    change(content)
    with zipfile.ZipFile(BLEND) as source, zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("model.json", json.dumps(content))
        archive.writestr("arrays.bin", source.read("arrays.bin"))
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_ranker_gives_the_same_bits(name, path):
    ranker = PairwiseRanker(name).fit(X, Y)
    ranker.save(path)
    written, loaded = path.read_bytes(), fasrank.load(path)
    pd.testing.assert_frame_equal(loaded.rank(NEW).to_frame(), ranker.rank(NEW).to_frame(), check_exact=True)
    assert np.array_equal(loaded.predict(NEW), ranker.predict(NEW)) and loaded.get_params() == ranker.get_params()
    loaded.save(path)
    assert path.read_bytes() == written


@pytest.mark.parametrize(
    "model",
    [*(build() for build in METHODS.values()), *map(ExponentialFamilyRanker, ["chi2", "laplace"]), SurvivalForest(3)],
    ids=str,
)
def test_other_estimators_load_too_even_after_a_pickle(model, path):
    pickle.loads(pickle.dumps(model.fit(X, Y))).save(path)
    loaded = fasrank.load(path)
    assert type(loaded) is type(model) and np.array_equal(loaded.predict(NEW), model.predict(NEW))
    if hasattr(model, "coef_"):
        pd.testing.assert_series_equal(loaded.coef_, model.coef_)
    assert np.array_equal(clone(loaded).fit(X, Y).predict(NEW), model.predict(NEW))


def test_arrays_wide_tables_dates_and_unusual_settings_load(path):
    dated = X.assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(X)) * 7 % 31, "D"), same=1)
    settings = {"covariates": dated.columns, "categorical": np.array(["stage"]), "tau": np.inf}
    for ranker, table in [
        (PairwiseRanker("cox", random_state=np.random.RandomState(0), **settings), dated),
        (PairwiseRanker("additive"), np.random.default_rng(0).normal(size=(len(X), 420))),
    ]:
        ranker.fit(table, Y).save(path)
        assert np.array_equal(fasrank.load(path).predict_probability(table), ranker.predict_probability(table))


@pytest.mark.parametrize("file", sorted(HERE.glob("version_*/*.fasrank")), ids=lambda file: file.stem)
def test_the_files_of_every_version_predict_as_they_did(file):
    found = PINNED["predictions"](fasrank.load(file))
    for name, values in json.loads((file.parent / "expected.json").read_text())[file.stem].items():
        assert found[name] == pytest.approx(values, abs=1e-8), "see tests/saving/pinned.py"


@pytest.mark.parametrize("name", PINNED["MODELS"])
def test_the_stored_fields_are_those_of_this_version(name, path):
    PINNED["fitted"](name).save(path)
    now, pinned = (
        {(entry["kind"], field) for entry in objects(document(file)) for field in entry["fields"]}
        for file in (path, PINNED["FOLDER"] / f"{name}.fasrank")
    )
    assert now == pinned, "the format changed: see tests/saving/pinned.py"


def test_every_name_has_a_home_of_ours():
    for home in [*KINDS.values(), *LAWS.values()]:
        assert resolve_name(home) and home.startswith("fasrank.")


@pytest.mark.parametrize(
    "model",
    [PairwiseRanker(["cox", LogisticRegression()]), FenchelYoungRanker(regressor=LinearRegression())],
    ids=["LogisticRegression", "LinearRegression"],
)
def test_another_librarys_model_is_refused_and_the_old_file_stays(model, path, request):
    path.write_text("last month's")
    with pytest.raises(NotFittedError):
        model.save(path)
    with pytest.raises(CannotSave, match=f"holds a {request.node.callspec.id}"):
        model.fit(X, Y).save(path)
    assert path.read_text() == "last month's" and list(path.parent.iterdir()) == [path]


def test_cut_or_altered_bytes_are_refused_or_change_nothing(path):
    good, rng = BLEND.read_bytes(), np.random.default_rng(0)
    expected = fasrank.load(BLEND).predict(NEW)
    for content in (b"", b"id,age\n1,50\n", pickle.dumps(print), good[:100], good[:-1], good[: len(good) // 2]):
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match=r"model\.fasrank is (damaged|not a fasrank model)"):
            fasrank.load(path)
    for place in [*range(0, 44, 3), *rng.integers(len(good), size=30), *range(len(good) - 140, len(good), 3)]:
        path.write_bytes(good[:place] + bytes([good[place] ^ 0x7F]) + good[place + 1 :])
        try:
            assert np.array_equal(fasrank.load(path).predict(NEW), expected)
        except ModelFileError as error:
            assert str(path) in str(error)


def test_a_newer_or_compressed_file_says_so(path):
    with pytest.raises(ModelFileError, match=r"version 99.*Upgrade fasrank"):
        fasrank.load(rewritten(path, lambda content: content.update(version=99, model="anything")))
    with pytest.raises(ModelFileError, match="not stored as it was written"):
        fasrank.load(rewritten(path, lambda content: None, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize(
    ("field", "entry", "message"),
    [
        ("tau_", {"kind": "pathlib:Path", "fields": {}}, "no known kind"),
        ("tau_", {"array": "object", "shape": [1], "order": "C"}, "no known kind"),
        ("tau_", {"array": "float64", "shape": [10**12, 0], "order": "C"}, "cannot have the shape"),
        ("tau_", {"array": "float64", "shape": [9999, 9999], "order": "C"}, "damaged"),
        ("rank", 1, "no field"),
        ("last_time_", None, "damaged"),
        ("_seed", "x", "no whole number"),
        ("backend", 7, "no name"),
    ],
)
def test_entries_outside_the_format_are_refused(field, entry, message, path):
    with pytest.raises(ModelFileError, match=message):
        fasrank.load(rewritten(path, lambda content: content["model"]["fields"].update({field: entry})))


@pytest.mark.parametrize(("part", "node", "value"), [(0, 0, 99), (1, 0, 0), (1, 0, 10**6), (1, -1, 10**6), (1, -1, -1)])
def test_a_tree_that_points_outside_itself_is_refused(part, node, value, path):
    forest = SurvivalForest(2).fit(X, Y)
    forest.trees_[1][part][node] = value
    forest.save(path)
    with pytest.raises(ModelFileError, match="the arrays of a forest do not fit"):
        fasrank.load(path)


@pytest.mark.parametrize("change", [lambda a: a[:0], lambda a: a[:-1], lambda a: np.concatenate([a, a]), np.atleast_3d])
def test_arrays_that_a_kernel_would_overrun_are_refused(change, path):
    for part in ("knots", "values", "curves", "owners", "jumps"):
        model = fasrank.load(PINNED["FOLDER"] / "competing.fasrank" if part == "jumps" else BLEND)
        if part == "jumps":
            model._model = replace(model._model, jumps=change(model._model.jumps))
        else:
            basis = model.model_.models_[0].basis_
            (knots, values), (column, (_, curves)) = basis._lines[0], next(iter(basis._curves.items()))
            basis._lines[0] = (
                change(knots) if part == "knots" else knots,
                change(values) if part == "values" else values,
            )
            basis._curves[column] = basis._curves[column][0], change(curves) if part == "curves" else curves
            basis.owners = change(basis.owners) if part == "owners" else basis.owners
        model.save(path)
        with pytest.raises(ModelFileError, match="damaged" if part == "owners" else "do not fit together"):
            fasrank.load(path)


def test_a_file_with_one_field_spoilt_is_refused_or_still_predicts(path):
    rng = np.random.default_rng(0)

    def spoil(content):
        fields = rng.choice(list(objects(content)))["fields"]
        fields[rng.choice(list(fields))] = [None, -1, 10**9, "x", [], {"float": "nan"}][rng.integers(6)]

    for _ in range(40):
        with suppress(ModelFileError), catch_warnings(action="ignore"):
            assert np.isfinite(fasrank.load(rewritten(path, spoil)).predict_probability(NEW[:3])).all()
