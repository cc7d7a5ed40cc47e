"""The `causal` example, against statsmodels."""

import base64
import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PIL import Image
from python_example import error, served

COLUMNS = {"outcome": "sales", "group": "treated", "period": "year", "start": "2020"}
SMALL = "sales,treated,year\n1,0,2019\n2,0,2019\n3,1,2019\n4,1,2019\n2,0,2020\n9,1,2020\n"


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    with served("causal", tmp_path_factory.mktemp("causal")) as (home, client):

        def analyse(contents, **options):
            is_frame = isinstance(contents, pd.DataFrame)
            home.write("data/in.csv", contents.to_csv(index=False) if is_frame else contents)
            options = {"path": "in.csv"} | COLUMNS | options
            return client.call("causal__difference_in_differences", **options)

        yield analyse


def panel(shops=40, years=range(2015, 2023), drift=0.0, level=1000.0):
    """Unbalanced and shuffled, with errors that differ by group and persist within a shop."""
    random = np.random.default_rng(1)
    rows = pd.MultiIndex.from_product([range(shops), years], names=["shop", "year"])
    rows = rows.to_frame(index=False).sample(frac=0.9, random_state=2)
    rows["treated"] = (rows.shop % 3 == 0).astype(int)
    noise = random.normal(size=shops)[rows.shop] + random.normal(size=len(rows)) * (
        1 + rows.treated
    )
    time = rows.year - 2015
    rows["sales"] = level + time + noise + rows.treated * (5 + drift * time + 2 * (time >= 5))
    return rows


def result(reply):
    assert not reply["isError"], reply
    return reply["structuredContent"]


def assert_agrees(got, rows, x, cluster=None, confidence=0.95):
    errors = {"cov_type": "HC1"}
    if cluster:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": rows[cluster].to_numpy()}}
    model = smf.ols("sales ~ treated + C(year) + term", rows.assign(term=rows.treated * x))
    fit = model.fit(use_t=True, **errors)
    interval = fit.conf_int(1 - confidence).loc["term"]
    expected = [fit.params.term, fit.bse.term, fit.pvalues.term, *interval]
    found = [got["estimate"], got["standard_error"], got["p_value"], *got["confidence_interval"]]
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("cluster", [None, "shop", "region"])
@pytest.mark.parametrize(("shops", "confidence"), [(6, 0.999), (40, 0.95), (900, 0.5)])
def test_it_agrees_with_statsmodels(analyse, cluster, shops, confidence):
    rows = panel(shops).assign(region=lambda rows: rows.shop % 4)
    # One period lacks a group, and regions hold both.
    rows = rows[(rows.year != 2021) | (rows.treated == 0)]
    got = result(analyse(rows, cluster=cluster, confidence=confidence))
    assert_agrees(got["effect"], rows, rows.year >= 2020, cluster, confidence)
    early = rows[rows.year < 2020]
    assert_agrees(got["earlier_trend"], early, early.year - 2015, cluster, confidence)
    assert (got["rows"], got["periods_before"], got["periods_after"]) == (len(rows), 5, 3)
    assert "can't inform the estimate: 2021." in " ".join(got["notes"])


def test_a_quarter_of_a_million_rows_fit_the_default_limits(analyse):
    rows = panel(shops=70_000, years=range(2018, 2022))
    got = result(analyse(rows, cluster="shop"))
    assert got["rows"] == 252_000
    assert_agrees(got["effect"], rows, rows.year >= 2020, "shop")


def test_it_says_when_earlier_trends_differ_or_cannot_be_checked(analyse):
    def verdict(rows):
        return analyse(rows)["content"][0]["text"]

    assert "The earlier trends differ" in verdict(panel(drift=1.5))
    assert "No sign that the earlier trends differ" in verdict(panel())
    assert "The earlier trends can't be checked" in verdict(SMALL)
    assert result(analyse(SMALL))["effect"]["estimate"] == pytest.approx(5)


def test_a_perfect_fit_shows_no_trend(analyse):
    rows = panel().assign(sales=lambda r: 0.1 * r.year + r.treated * (0.3 + (r.year >= 2020)))
    got = result(analyse(rows))
    assert got["effect"]["confidence_interval"] == pytest.approx([1, 1])
    assert (got["earlier_trend"]["estimate"], got["earlier_trend"]["p_value"]) == (0, 1)


def test_the_plot_draws_the_treated_group_above_the_controls(analyse):
    block = analyse(panel())["content"][1]
    assert block["mimeType"] == "image/png"
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(block["data"]))).convert("RGB"))
    treated, control = (
        np.nonzero((pixels[90:] == colour).all(axis=2)) for colour in [(213, 94, 0), (0, 114, 178)]
    )
    assert treated[0].mean() < control[0].mean()
    assert min(np.ptp(treated[1]), np.ptp(control[1])) > 900


def written(rows, **columns):
    return rows.assign(**columns).to_csv(index=False)


def by_year(form):
    return lambda rows: rows.year.map(form.format)


SAVED = {
    "windows": (lambda r: "\ufeff" + written(r).replace("\n", "\r\n\r\n") + ",,,\r\n", {}),
    "european": (lambda r: "sep=;\n" + r.to_csv(index=False, sep=";", decimal=","), {}),
    "utf-16": (lambda r: r.to_csv(sep="\t").encode("utf-16"), {"encoding": "utf-16"}),
    "header": (lambda r: r.rename(columns=lambda c: f" {c.upper()} ").to_csv(index=False), {}),
    "thousands": (lambda r: written(r, sales=r.sales.map("{:,}".format)), {}),
    "booleans": (lambda r: written(r, treated=r.treated == 1), {}),
    "names": (lambda r: written(r, treated=r.treated.map({0: "PA", 1: "NJ"})), {"treated": "nj"}),
    "iso": (lambda r: written(r, year=by_year("{}-03-01")), {"start": "2020-01-01"}),
    "quarters": (lambda r: written(r, year=by_year("{}Q3")), {"start": "2020Q3"}),
    "slashes": (
        lambda r: written(r, year=by_year("01/02/{}")),
        {"start": "01/02/2020", "date_format": "%d/%m/%Y"},
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same_result(analyse, form):
    save, options = SAVED[form]
    assert result(analyse(save(panel()), **options))["effect"] == result(analyse(panel()))["effect"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("lots,1,2020", "'lots' is not a number"),
        ("inf,1,2020", "'inf' is not a number"),
        ("NA,1,2020", "the outcome is missing"),
        ("1,5,1,2020", "it has 4 fields, and the header has 3"),
        ("1,1", "it has 2 fields"),
        ('"1,1,2020\n2,1,2020', "unexpected end of data"),
        ("1,2,2020", "is group '2' treated?"),
        ("1,,2020", "the group is empty"),
        ("1,1,01/02/2020", "'01/02/2020' is not a whole number or a date"),
        ("1,1,2020-01-02", "'2020-01-02' isn't a period like '2019'"),
    ],
)
def test_a_bad_row_is_named(analyse, row, message):
    assert f"in.csv, line 9: {message}" in error(analyse(f"{SMALL}\n{row}\n"))


def test_names_that_look_the_same_are_one_cluster(analyse):
    rows = panel()
    rows["shop"] = rows.year.map(lambda year: "é " if year % 2 else "e\u0301\xa0") + rows.shop.map(
        str
    )
    assert result(analyse(rows, cluster="shop"))["clusters"] == 40


def test_rows_are_left_out_only_when_asked_and_are_reported(analyse):
    got = result(analyse(SMALL + ",1,2020\n", skip_missing=True))
    assert "Lines left out for a missing outcome: 8." in got["notes"]


def test_a_number_that_reads_two_ways_needs_its_mark(analyse):
    text = SMALL.replace(",", ";").replace("\n9;", "\n9.000;")
    assert "Set `decimal`" in error(analyse(text))
    for mark, effect in [(".", 5), (",", 8996)]:
        assert result(analyse(text, decimal=mark))["effect"]["estimate"] == pytest.approx(effect)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "profit"}, "no column 'profit'. Found: 'sales', 'treated', 'year'"),
        ({"start": 2030}, "runs from 2019 to 2020"),
        ({"cluster": "treated"}, "each group needs two clusters"),
        ({"treated": "7"}, "both differ from `treated`"),
        ({"path": "../config/toolcrib/config.toml"}, "outside the granted folders"),
        ({"path": "~/data/in.csv"}, "`~` isn't expanded"),
    ],
)
def test_a_question_that_the_file_cannot_answer_is_refused(analyse, options, message):
    assert message in error(analyse(SMALL, **options))
