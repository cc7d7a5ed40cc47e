"""Reading text beside real programs: Python's codecs, iconv and gzip."""

import codecs
import gzip
import subprocess
from encodings.aliases import aliases
from unicodedata import normalize

import pytest

WESTERN, CENTRAL, CYRILLIC = "café Ångström", "Łódź žluť", "Привет, мир"
JAPANESE, KOREAN, CHINESE = "日本語のログ", "한국어 로그", "中文"
# Each of Python's codecs that `fs` has, with text that tells it from the others.
SAMPLES = {
    WESTERN: "latin_1 cp1252 mac_roman iso8859_14",
    CENTRAL: "iso8859_2 cp1250",
    CYRILLIC: "iso8859_5 cp1251 cp866 koi8_r koi8_u mac_cyrillic",
    JAPANESE: "shift_jis cp932 euc_jp utf_8 utf_8_sig utf_16 utf_16_le utf_16_be",
    KOREAN: "euc_kr cp949",
    CHINESE: "gb2312 gbk gb18030 big5 big5hkscs cp950",
    "plain": "ascii",
    "œuvre €": "iso8859_15 iso8859_16",
    "ĉu ŝi": "iso8859_3",
    "ķīļi": "iso8859_4 iso8859_10 iso8859_13 cp1257",
    "سلام": "iso8859_6 cp1256",
    "Άλφα": "iso8859_7 cp1253",
    "שלום": "iso8859_8 cp1255",
    "ışık ğ": "iso8859_9 cp1254",
    "ภาษา": "iso8859_11 tis_620 cp874",
    "đơn": "cp1258",
}
CODECS = {codec: text for text, names in SAMPLES.items() for codec in names.split()}


@pytest.fixture
def client(home):
    home.write("project/a", "")
    home.config('[plugins.fs]\nread = ["~/project"]\ntimeout = "10m"\nmemory = "64MiB"\n')
    return home.serve()


def test_every_python_name_of_an_encoding_reads_as_in_python(home, client):
    names = {name: codec for name, codec in aliases.items() if codec in CODECS}
    names |= {name: codec for codec in CODECS for name in (codec, codecs.lookup(codec).name)}
    assert len(names) > 250
    for name, codec in names.items():
        home.write("project/a", CODECS[codec].encode(codec))
        assert client.text("fs__cat", path="a", encoding=name) == CODECS[codec], name


def test_an_iconv_name_reads_as_in_iconv_or_is_refused(home, client):
    listed = subprocess.run(["iconv", "-l"], check=True, capture_output=True, text=True).stdout
    names = [name.rstrip("/") for name in listed.split()]
    known = [
        name for name in names if not client.call("fs__cat", path="a", encoding=name)["isError"]
    ]
    assert {"SJIS-WIN", "UHC", "MS-CYRL", "EUCJP", "LATIN-9", "UCS-2LE", "BIG-5"} < set(known)
    text = "\n".join(SAMPLES)
    for name in known:
        stored = iconv(text.encode(), "-c", "-f", "UTF-8", "-t", name)
        home.write("project/a", stored)
        expected = iconv(stored, "-f", name, "-t", "UTF-8").decode()
        # iconv composes Vietnamese accents.
        read = client.text("fs__cat", path="a", encoding=name)
        assert normalize("NFC", read) == normalize("NFC", expected), name


def iconv(data, *args):
    return subprocess.run(["iconv", *args], input=data, check=False, capture_output=True).stdout


@pytest.mark.parametrize("level", ["-1", "-9", "--rsyncable"])
def test_gzips_own_files_read_whole_or_cut_short(home, client, level):
    log = home.write("project/log", "".join(f"step {n} é\n" for n in range(300_000)))
    subprocess.run(["gzip", level, log], check=True)
    assert client.text("fs__cat", path="log.gz", offset=-1) == "step 299999 é\n"
    assert client.text("fs__grep", pattern="p 250000 ") == "log.gz:250001:step 250000 é"

    packed = log.with_suffix(".gz").read_bytes()
    home.write("project/log.gz", cut := packed[: len(packed) // 2])
    salvaged = subprocess.run(["gzip", "-d"], input=cut, check=False, capture_output=True).stdout
    tail = client.text("fs__cat", path="log.gz", offset=-3)
    assert salvaged.splitlines()[-2].decode() in tail and "gzip data is cut short" in tail


def test_a_bomb_has_a_first_page_and_then_a_clear_answer(home, client):
    home.write("project/bomb.gz", gzip.compress((b"a" * 999 + b"\n") * 20_000) * 500)
    assert "For more, pass cursor" in client.text("fs__cat", path="bomb.gz")
    tail = client.call("fs__cat", path="bomb.gz", offset=-1)
    assert tail["isError"] and "decompression bomb" in tail["content"][0]["text"]
    assert "decompression bomb (bomb.gz)" in client.text("fs__grep", pattern="b")
