"""The posts example, against the same queries in DuckDB, on made-up exports."""

import json
import os
import random
import shutil
import unicodedata
from datetime import UTC, datetime, timedelta, timezone

import duckdb
import pytest
from conftest import ROOT, TARGET, Home

EXAMPLE = ROOT / "examples/plugins/posts"
VOCABULARY = (
    "cat Cat cats education GPU ＧＰＵ #gpu café CAFÉ the rain train 東京 東京都 ラーメン ﾗｰﾒﾝ ガス ｶﾞｽ "
    'が おいしい 2024 ２０２４ 😀 "quoted" https://a.example/rain?cat'
)
ROW = {"id": 1, "created_at": "2024-03-01T23:30:00Z", "text": "東京の rain", "likes": 3}
LINE = json.dumps(ROW, ensure_ascii=False)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """Built in place, so that cargo's cache stays valid and clippy finds the SDK afterwards."""
    home = Home(tmp_path_factory.mktemp("posts"))
    xdg = {name: value for name, value in home.env.items() if name.startswith("XDG")}
    env = os.environ | xdg | {"CARGO_TARGET_DIR": str(TARGET / "templates")}
    ran = home.run("dev", EXAMPLE, "--once", "-o", "built.wasm", env=env)
    assert ran.returncode == 0, ran.stderr
    return home.path / "built.wasm"


@pytest.fixture
def client(home, plugin):
    """A server with the README's config, and time to spare for a busy machine."""
    config = (EXAMPLE / "README.md").read_text().split("```toml\n")[1].split("```")[0]
    shutil.copy(plugin, home.write("config/toolcrib/plugins/posts.wasm", ""))
    home.config(config + 'timeout = "15m"\n')
    home.write("exports/posts.jsonl", LINE)
    return home.serve()


@pytest.fixture
def ask(home, client):
    """The structured result, or the error's text. `export` replaces the file first."""

    def ask(tool, export=None, **arguments):
        if export is not None:
            home.write("exports/posts.jsonl", export)
        result = client.call(f"posts__{tool}", **{"path": "posts.jsonl"} | arguments)
        return result.get("structuredContent") or result["content"][0]["text"]

    return ask


@pytest.fixture
def sql(home, client):
    """Writes 3,000 posts in no order. DuckDB has them as `posts`, with days in Tokyo."""
    pick = random.Random(1)
    lines = []
    for number in range(3000):
        day = pick.choice([day for day in range(60) if not 30 <= day <= 32])
        time = datetime(2024, 2, 1, tzinfo=UTC) + timedelta(day, pick.randrange(86400))
        zone = timezone(timedelta(hours=pick.choice([0, 9, -8, 5.5])))
        words = [
            word + pick.choice(["", " ", " ", "、", "\n"])
            for word in pick.choices(VOCABULARY.split(), k=6)
        ]
        post = {"id": 2**62 + number, "created_at": time.astimezone(zone).isoformat()}
        post |= {"text": "".join(words), "metrics": {"likes": pick.randrange(300)}}
        lines.append(json.dumps(post, ensure_ascii=number % 2 == 0))
    path = home.write("exports/posts.jsonl", "\n".join(lines))
    # DuckDB has no NFKC.
    folded = home.write(
        "folded.jsonl",
        "".join(
            json.dumps(post | {"text": unicodedata.normalize("NFKC", post["text"])}) + "\n"
            for post in map(json.loads, path.read_text().split("\n"))
        ),
    )
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute(
        """CREATE TABLE posts AS SELECT id, lower(text) AS text, metrics.likes AS likes,
             (created_at AT TIME ZONE 'Asia/Tokyo')::DATE AS day
           FROM read_json(?, columns = {id: 'BIGINT', created_at: 'TIMESTAMPTZ', text: 'VARCHAR',
                                        metrics: 'STRUCT(likes INT)'})""",
        [str(folded)],
    )
    return lambda query: db.execute(query).fetchall()


def word(text):
    return f"regexp_matches(text, '(^|[^a-zé0-9_]){text}($|[^a-zé0-9_])')"


DAYS = {"since": "2024-02-20", "until": "2024-03-10", "time_zone": "Asia/Tokyo"}
IN_DAYS = "day BETWEEN '2024-02-20' AND '2024-03-10'"
QUERIES = pytest.mark.parametrize(
    ("query", "where"),
    [
        ({}, "true"),
        ({"keywords": ["CAT"]}, word("cat")),
        ({"keywords": ["ﾗｰﾒﾝ", "東京"]}, "text LIKE '%ラーメン%' AND text LIKE '%東京%'"),
        (
            {"keywords": ["ｇｐｕ", "ガス"], "match_any": True},
            f"({word('gpu')} OR text LIKE '%ガス%')",
        ),
    ],
)


@QUERIES
def test_search_and_top_agree_with_duckdb(ask, sql, query, where):
    ids = f"SELECT id::VARCHAR FROM posts WHERE {where} AND {IN_DAYS} ORDER BY"
    found = ask("search", offset=5, **query, **DAYS)
    assert (found["posts_read"], found["matches"]) == (3000, len(sql(f"{ids} id")))
    assert [(post["fields"]["id"],) for post in found["results"]] == sql(f"{ids} id")[5:25]
    assert "offset=25" in found["notes"][0]
    best = ask("top", metric="metrics.likes", limit=50, **query, **DAYS)["results"]
    assert [(post["fields"]["id"],) for post in best] == sql(f"{ids} likes DESC, id")[:50]


@QUERIES
def test_daily_agrees_with_duckdb(ask, sql, query, where):
    days = f"""
        WITH days AS (SELECT unnest(generate_series(min(day), max(day), INTERVAL 1 DAY))::DATE AS day
                      FROM posts),
             counts AS (SELECT day, count(id) FILTER ({where}) AS n
                        FROM days LEFT JOIN posts USING (day) GROUP BY day)
        SELECT day::VARCHAR, n, CASE WHEN count(*) OVER week = 7 THEN round(avg(n) OVER week, 3) END
        FROM counts WINDOW week AS (ORDER BY day ROWS 6 PRECEDING)"""
    for filters, chosen in [({"time_zone": "Asia/Tokyo"}, "true"), (DAYS, IN_DAYS)]:
        expected = sql(f"{days} QUALIFY {chosen} ORDER BY day")
        result = ask("daily", **query, **filters)
        assert [
            (day["date"], day["posts"], day["mean_7d"]) for day in result["results"]
        ] == expected
        assert result["matches"] == sum(posts for _, posts, _ in expected)


def test_words_agree_with_duckdb(ask, sql):
    expected = sql(rf"""
        SELECT word, count(DISTINCT id) AS n FROM (
          SELECT id, unnest(regexp_extract_all(text,
            'https://[!-~]*|[a-zé0-9_]+|\p{{Han}}+|[\p{{Katakana}}ー]+')) AS word
          FROM posts WHERE text LIKE '%ガス%' AND {IN_DAYS})
        WHERE word NOT IN ('ガス', 'the') AND word NOT LIKE 'https://%' AND strlen(word) > 1
        GROUP BY word ORDER BY n DESC, word LIMIT 500""")
    result = ask("words", keywords=["ｶﾞｽ"], limit=500, **DAYS)
    assert [(row["word"], row["posts"]) for row in result["results"]] == expected
    assert len(expected) > 20 and result["notes"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_crlf_and_blank_lines_change_nothing(ask, encoding):
    clean = ask("daily", f"{LINE}\n{LINE}\n", keywords=["東京"])
    assert clean["matches"] == 2
    saved = f"{LINE}\r\n\r\n \r\n{LINE}".encode(encoding)
    assert ask("daily", saved, keywords=["東京"]) == clean


def test_other_field_names_and_forms_of_time(ask):
    times = ["2024-03-01T23:30:00Z", "2024-03-01 15:30:00-0800", "2024-03-02 08:30", 1709335800]
    times += ["1709335800000", "Fri Mar 01 23:30:00 +0000 2024", "2024/03/02 08:30:00"]
    export = "\n".join(json.dumps({"record": {"body": None}, "at.utc": time}) for time in times)
    fields = {"text_field": "record.body", "time_field": "at.utc"}
    posts = ask("search", export, time_zone="Asia/Tokyo", **fields)["results"]
    assert [post["time"] for post in posts] == ["2024-03-02T08:30:00"] * len(times)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (LINE[:-5], "isn't valid JSON"),
        (LINE + LINE, "trailing characters"),
        (f"[{LINE}]", "isn't a JSON object"),
        (LINE.encode("shift_jis"), "isn't UTF-8"),
        (LINE.replace("text", "body"), "no `text`, only: body, created_at, id, likes"),
        (json.dumps(ROW | {"text": "\ud83d"}), "surrogate"),
        (json.dumps(ROW | {"created_at": "01/02/2024"}), '"01/02/2024", not a time'),
        (json.dumps(ROW | {"created_at": 20240301}), '"20240301", not a time'),
        (json.dumps(ROW | {"likes": "1.2K"}), '`likes` isn\'t a number, but "1.2K"'),
    ],
)
def test_a_bad_row_is_named_even_when_skipped(ask, row, cause):
    row = row if isinstance(row, bytes) else row.encode()
    error = ask("top", f"{LINE}\n\n".encode() + row, metric="likes")
    assert error.startswith("posts.jsonl: line 3: ") and cause in error
    result = ask("top", metric="likes", skip_bad_rows=True)
    assert (result["matches"], result["rows_skipped"]) == (1, 1)
    assert "line 3" in result["notes"][0] and cause in result["notes"][0]


def test_bad_arguments_and_files_name_their_cause(ask):
    assert "missing.jsonl" in ask("search", path="missing.jsonl")
    assert "YYYY-MM-DD" in ask("search", since="1 March")
    assert "is after" in ask("search", since="2024-03-02", until="2024-03-01")
    assert "Asia/Tokyo" in ask("search", time_zone="UTC+9")
    assert "keywords" in ask("search", keyword=["rain"])
    assert "empty" in ask("search", keywords=[" "])
    assert "has no posts" in ask("search", "")
    assert "no `body`" in ask("search", LINE, text_field="body", skip_bad_rows=True)
    assert "line 1: it is 4 MiB" in ask("search", "[" + f"{LINE}," * 60_000)


def test_a_long_span_of_days_comes_in_pages(ask):
    result = ask("daily", LINE + "\n" + LINE.replace("2024", "2020"))
    assert len(result["results"]) == 732 and "since=2022-03-03" in result["notes"][0]


def test_a_gigabyte_streams_under_the_default_memory_cap_with_progress(home, client):
    # Each post has a word of its own, of 90 letters. Together those are over the cap.
    texts = (f"東京でﾗｰﾒﾝ {'x' * 80}@@@@@@{number:04} {'rain ' * 20}" for number in range(4000))
    block = "".join(json.dumps(ROW | {"text": text}, ensure_ascii=False) + "\n" for text in texts)
    block = block.encode()
    blocks = 10**9 // len(block) + 1
    path = home.path / "exports/posts.jsonl"
    reports = []

    def is_reply(message):
        reports.append(message.get("params"))
        return "id" in message

    try:
        with path.open("wb") as file:
            file.writelines(block.replace(b"@@@@@@", b"%06d" % number) for number in range(blocks))
        arguments = {"path": path.name, "keywords": ["ラーメン"], "limit": 2}
        call = {"name": "posts__words", "arguments": arguments, "_meta": {"progressToken": 1}}
        client.start("tools/call", call)
        result = client.wait_for(is_reply)["result"]
    finally:
        path.unlink()
    assert not result["isError"], result
    answer = result["structuredContent"]
    assert answer["results"] == [{"word": it, "posts": blocks * 4000} for it in ["rain", "東京"]]
    assert "approximate" in answer["notes"][0]
    done = [report["progress"] / report["total"] for report in reports[:-1]]
    assert len(done) > 10 and done == sorted(set(done)) and 0.5 < done[-1] <= 1
