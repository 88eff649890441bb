"""The scorer against NIST md-eval, on the cases of benchmarks/scoring.py."""

from dataclasses import replace

import pytest

from benchmarks import scoring as cases

needs_md_eval = pytest.mark.skipif(not cases.MD_EVAL.exists(), reason="md-eval is not installed (Debian's sctk)")
needs_data = pytest.mark.skipif(not (cases.DATA / "scoring").is_dir(), reason="../shared/data/scoring is absent")
every_option = pytest.mark.parametrize("option", range(len(cases.OPTIONS)), ids=list(map(str, cases.OPTIONS)))


def disagreements(trial, **options):
    gaps = trial.gaps(**options)
    assert len(gaps) > 1
    return {(key, name): gap for key in gaps for name, gap in gaps[key].items() if gap > cases.TOLERANCE}


@pytest.mark.parametrize("case", cases.CONVENTION_CASES, ids=str)
def test_conventions_give_the_known_der(case):
    assert cases.sketch(*case[:-1]).ours()["m"].der == pytest.approx(case[-1], abs=0.005)


@needs_md_eval
@pytest.mark.parametrize("case", cases.CONVENTION_CASES, ids=str)
def test_conventions(case):
    assert disagreements(cases.sketch(*case[:-1])) == {}


@needs_md_eval
@needs_data
@every_option
def test_nist_cases(option):
    assert disagreements(cases.nist_trials()[option]) == {}


@needs_md_eval
@needs_data
@pytest.mark.parametrize("options", [(True, 0.25, False), (False, 0.0, True)], ids=str)
def test_vbx_on_ami(options):
    assert disagreements(cases.ami_trials()[cases.OPTIONS.index(options)]) == {}


@needs_md_eval
@every_option
def test_random_turns(option):
    assert disagreements(cases.random_trials(range(50))[option]) == {}


@needs_md_eval
@every_option
def test_dense_non_lexical_lines_against_a_mended_md_eval(option):
    trial = cases.random_trials(range(240, 260), transcribed=True)[option]
    assert disagreements(replace(trial, mended=True)) == {}


@needs_md_eval
@every_option
def test_whole_seconds_against_a_mended_md_eval_ties_aside(option):
    trial = cases.random_trials(range(300, 330), digits=0)[option]
    assert disagreements(replace(trial, mended=True), forgive_ties=True) == {}


@needs_md_eval
@pytest.mark.parametrize(
    "reference",
    [
        "A 0-10, B 12-20, NON-LEX 12-13, A 22-25",
        "A 0-10, B 12-20, NON-LEX 19-20, A 22-25",
        "A 0-10, NON-LEX 9-10, B 10-18",
        "A 0-10, NON-LEX 10-11, B 15-17",
        "A 0-10, NON-LEX 14-15, B 15-17",
        "SEGMENT 0-30, A 10-20",
    ],
)
def test_lines_that_meet_the_edge_of_a_turn(reference):
    assert disagreements(cases.sketch(reference, "x 0-30")) == {}


@needs_md_eval
def test_a_tied_mapping_makes_md_eval_depend_on_names_and_ours_does_not():
    trials = [cases.sketch("A 0-10", f"{a} 0-2, {b} 4-6", collar_s=0.25) for a, b in ("xy", "yx")]
    theirs = {trial.md_eval()["m"]["der"] for trial in trials}
    assert cases.mapping_is_tied(*trials[0].recordings()["m"])
    assert len(theirs) == 2
    assert {round(trial.ours()["m"].der, 2) for trial in trials} == {min(theirs)}


@needs_md_eval
@pytest.mark.parametrize(
    ("trial", "ours_s", "theirs_s"),
    [
        pytest.param(cases.sketch("A 0-10, NOSCORE 12-13", "x 0-20", "0 20"), 19, 12, id="NOSCORE after the last turn"),
        pytest.param(cases.sketch("A 0-20, B 8-10, B 15-16", "x 0-20", "0 10", skip=True), 8, 13, id="past the UEM"),
    ],
)
def test_faults_of_md_eval_are_not_copied(trial, ours_s, theirs_s):
    assert (trial.ours()["m"].scored_s, trial.md_eval()["m"]["scored_s"]) == (ours_s, theirs_s)
