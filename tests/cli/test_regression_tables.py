from tests.losses.r_cohort import registry

TABLE = registry().eval("event = cause == 1")[["age", "stage", "time", "event"]]
FIT = ("fit", "train.csv", "--time", "time", "--event", "event", "--model", "cox", "-o", "model.fasrank")


def test_cox_prints_the_table_of_an_unpenalised_fit_and_says_so(cli):
    TABLE.to_csv("train.csv", index=False)
    code, _, err = cli(*FIT)
    words = " ".join(err.split())
    assert code == 0 and "Unpenalised fit: the ranks use a ridge" in words
    assert "stage=III 0.7465 0.2435 2.11 1.309 3.4 0.002175" in words and "GLOBAL 2.406 3 0.4926" in words


def test_separation_costs_the_table_and_not_the_model(cli):
    TABLE.assign(event=TABLE["event"] & (TABLE["stage"] != "II")).to_csv("train.csv", index=False)
    code, _, err = cli(*FIT)
    assert code == 0 and "the coefficient of 'stage=II' keeps growing" in err and "Saved" in err
