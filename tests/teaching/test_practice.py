import pytest

import jupyter_rr as rr


@pytest.fixture(scope="module")
def practice_directory(tmp_path_factory):
    return rr.write_practice_files(tmp_path_factory.mktemp("learner") / "practice")


def test_timss_files_have_two_countries_and_five_scales(practice_directory):
    timss = rr.read_timss(practice_directory / "timss")
    assert (timss.data["COUNTRY"].nunique(), len(timss.scales)) == (2, 5)


def test_workbench_detects_missing_code_of_survey(practice_directory):
    workbench = rr.explore(practice_directory / "survey.csv")
    assert "99" in workbench.code()
    workbench.close()


def test_existing_file_is_not_overwritten(tmp_path):
    (tmp_path / "survey.csv").write_text("edited")
    assert (rr.write_practice_files(tmp_path) / "survey.csv").read_text() == "edited"
