"""The manual is true: its commands and its Python run, its links lead somewhere, and its reference is current."""

import re
import sys

import pytest

import diarcore
from diarcore import cli
from diarcore.timeline import Spans
from manual import PAGES, ROOT, blocks, prose, script
from reader import Reader
from scripts.write_reference import COMMAND, PAGE, reference
from spoken import SAMPLE_TURNS
from stand_ins import lay_out

# What is not run, as (pages, a pattern in the command or the block, why). Such a `diar` command is still parsed,
# and its recipes and settings are checked; such Python is compiled.
NOT_RUN = [
    (
        "README.md",
        r"^(python3 -m venv|pip install (\.|-e '\.\[)|pytest)",
        ".ci/run installs and tests diar itself",
    ),
    ("benchmarks.*", r"^(diar|python (scripts|\.\./shared)/)", "a benchmark takes hours of simulated audio"),
    ("clusters.md", r"^dask |--scheduler", "it needs a Dask cluster or Slurm; test_cluster.py starts its own"),
    ("corpora.md", r"--corpus (rt/|amicorpus/|manifests/ami)", "the corpus is licensed, or 100 hours long"),
    ("experiments.md", r"--corpus (rt/|amicorpus/)", "the corpus is licensed, or 100 hours long"),
    ("extract.md|glottal.md", r"--corpus coralrom", "the corpus is licensed"),
    ("glottal.md", r"^pip install pysptk", "the tests are installed with it"),
    ("music.md", r"^python scripts/fit_music", "it downloads 0.9 GB"),
    ("scoring.md", r"^diar score REF HYP", "it is a synopsis"),
]
# What a page's fragments of Python take as imported.
IMPORTED = {"cache.md": "import diarcore\nfrom diarcore.components import Detector\nfrom pathlib import Path"}


def found_the_planted_pairs(reader):
    assert (len(reader.module.result.pairs), len(reader.module.again.speakers)) == (3, 3)


def used_the_plugin(reader):
    run = diarcore.open_run(diarcore.SAMPLE, settings=["pairs=agreeing", "pairs.share=1"])
    assert run.pairs.xcorr.tolist() == [run.feature("xcorr").xcorr.max()]


def compared_the_new_selector(reader):
    rows = (reader.folder / "diar-out" / "compare.csv").read_text().splitlines()[1:]
    assert [row.partition(",")[0] for row in rows] == ["rt09_xcorrpairs", "restless"]


def scored_the_corpus(reader):
    assert reader.module.scores["meeting"].der < 30


def swept_the_weight(reader):
    study = reader.module.study
    assert [system.recipe.streams["tdoa"].weight for system in study.systems] == [0.1, 0.2]
    assert study.pooled[study.best.name].found_speakers == 3


def cut_each_speakers_clips(reader):
    clips, truth = reader.module.clips, Spans.by_speaker(SAMPLE_TURNS).values()
    assert len({clip.speaker for clip in clips}) == 3
    assert all(max((Spans.of([clip]) & own).duration_s for own in truth) > 0.8 * clip.duration_s for clip in clips)


def labelled_the_words(reader):
    assert reader.module.text.startswith("[00:00:01] A: Right, let's get started. We move")


OUTCOMES = {
    "corpora.md": scored_the_corpus,
    "experiments.md": swept_the_weight,
    "extract.md": cut_each_speakers_clips,
    "python.md": found_the_planted_pairs,
    "plugins.md": used_the_plugin,
    "transcripts.md": labelled_the_words,
    "tutorial.md": compared_the_new_selector,
}


@pytest.fixture(scope="module")
def one_cache(tmp_path_factory):
    """The pages share their stand-ins' features."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def follow(tmp_path, monkeypatch, one_cache):
    monkeypatch.setenv("DIAR_CACHE", str(one_cache))

    def follow(text, not_run=(), imported=""):
        reader = Reader(tmp_path, monkeypatch, lambda text: any(re.search(pattern, text) for pattern in not_run))
        lay_out(tmp_path, text)
        exec(imported, vars(reader.module))
        reader.follow(text)
        return reader

    yield follow
    cli.registry.cache_clear()  # and forget any plugin that the page installed
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda page: page.name)
def test_a_page_can_be_followed(page, follow):
    not_run = [pattern for pages, pattern, _ in NOT_RUN if re.fullmatch(pages, page.name)]
    in_tables = re.findall(r"\| `(diar [^`]*--corpus [^`]*/ [^`]*|diar [^`]*\$[^`]*)` \|", prose(page))
    reader = follow(script(page) + "\n".join(in_tables), not_run, IMPORTED.get(page.name, ""))
    assert reader.ran or reader.checked
    for pattern in not_run:
        assert any(re.search(pattern, text) for text in reader.checked), f"NOT_RUN no longer needs {pattern}"
    if page.name in OUTCOMES:
        OUTCOMES[page.name](reader)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("diar recipe rt09_baseline absent/", None),
        ("diar recipe rt09_baseline --no-such-option", "No such option"),
        ("diar sweep rt09_dm --corpus rt/ --vary pairs.count=0:3", "greater than 0"),
        ("diar compare rt09_dm rt09_nothing --corpus rt/", "No recipe or file is called"),
        ("diar run --corpus rt/ --set cluster.nothing=1", "no setting called"),
        ("curl example", "Nothing here runs"),
        ("diar cache && false", None),
    ],
)
def test_a_wrong_command_is_noticed(follow, command, told):
    with pytest.raises(Exception, match=told):
        follow(command, ["--corpus rt/"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_passed_over(page):
    followed = script(page)
    for _, text in blocks(page):
        assert text in followed or not re.search(r"(?m)^(\$ )?diar |^import |^extends:", text), text


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), f"{PAGE.name} is stale. Run: {COMMAND}"
