from functools import partial

import pytest

from interturn.core.errors import InputError
from interturn.core.findings.baseline import load_baseline
from interturn.core.support.files import check_output, is_baseline, is_comparison, is_model, is_report, table_with
from interturn.diagnosis.diagnosing import unreadable
from interturn.methods.model import load_model, save_model
from interturn.report.html import write_report
from interturn.report.page import render_page


@pytest.mark.parametrize(("name", "kind"), [("baseline-v1.json", is_baseline), ("combined-v1.model", is_model)])
def test_stored_results_are_recognised_and_nothing_else(request, name, kind):
    fixtures = request.config.rootpath / "tests/fixtures"
    assert [path.suffix for path in fixtures.iterdir() if path.is_file() and kind(path)][:1] == [
        name[name.index(".") :]
    ]
    assert not kind(fixtures / "profile-v1.toml")


def test_a_table_is_known_by_all_its_columns(tmp_path):
    (path := tmp_path / "table.csv").write_text("\ufeffid,motor,level\r\n1,size,3\r\n", encoding="utf-8")
    assert table_with("id", "level")(path)
    assert not table_with("id", "size")(path)
    assert not table_with("mot")(path)


def test_force_never_replaces_an_input_under_another_name_or_a_folder(tmp_path):
    (data := tmp_path / "data.csv").write_text("1")
    (link := tmp_path / "link.csv").hardlink_to(data)
    for target in (link, tmp_path, data / "below.csv"):
        with pytest.raises(InputError):
            check_output(target, None, force=True, inputs=[None, tmp_path / "absent", data])


def test_a_new_or_empty_file_needs_no_force(tmp_path):
    (empty := tmp_path / "empty").touch()
    for target in (empty, tmp_path / "new/deeper/file"):
        assert check_output(target, None, force=False) is None


@pytest.mark.parametrize(
    ("title", "kind"),
    [("Motor test report: P-1", is_report), ("Comparison of classifiers", is_comparison), ("Motor survey: a", None)],
)
def test_a_page_replaces_only_its_own_kind_of_page(tmp_path, title, kind):
    page = tmp_path / "page.html"
    page.write_text(render_page("base.html").replace("<title>", f"<title>{title}"), encoding="utf-8")
    assert [each for each in (is_report, is_comparison) if each(page)] == ([kind] if kind else [])


@pytest.mark.parametrize("kind", ["baseline", "model", "report"])
def test_python_replaces_its_own_result_and_other_files_only_by_force(request, kind, tmp_path):
    fixtures, path = request.config.rootpath / "tests/fixtures", tmp_path / "out"
    save = {
        "baseline": load_baseline(fixtures / "baseline-v1.json").save,
        "model": partial(save_model, load_model(fixtures / "combined-v1.model")),
        "report": partial(write_report, unreadable("a.csv", InputError("It is empty."))),
    }[kind]
    path.write_text("time,Ia\n0,1\n")
    with pytest.raises(InputError, match=f"not known to be a {kind}"):
        save(path)
    assert path.read_text() == "time,Ia\n0,1\n"
    save(path, force=True)
    save(path)
