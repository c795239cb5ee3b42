import shlex

import numpy as np
import pandas as pd


def test_one_refusal_names_every_problem_and_its_command_works(cli):
    rng, n = np.random.default_rng(0), 120
    time, died = rng.exponential(30, n).round(1), rng.random(n) < 0.6
    train = pd.DataFrame(
        {
            "patient": [f"P{k}" for k in range(n)],
            "age": rng.normal(60, 9, n),
            "size": rng.normal(30, 5, n),
            "form, dated": "3/25/20",
            "days seen": time * 30,
            "cause": np.where(died & (rng.random(n) < 0.5), "heart", "[Not Available]"),
            "months": time,
            "status": np.where(died, "DECEASED", "LIVING"),
        }
    )
    train.to_csv("my train.csv", index=False)
    train.assign(size=train["size"] / 10).to_csv("new.csv", index=False)
    code, _, err = cli("rank", "my train.csv", "new.csv", "--time", "months", "--event", "status", "--model", "cox")
    assert code == 1
    for name in ("patient", "size", "form, dated", "days seen", "cause", "status"):
        assert f"olumn {name!r}" in err
    command = next(line for line in err.splitlines() if "--event-value DECEASED" in line)
    code, out, err = cli(*shlex.split(command)[1:])
    assert code == 0 and len(out.splitlines()) == n + 1 and "\nP7," in out
