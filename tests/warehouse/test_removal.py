import pytest

from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.removal import refuse_mass_removal
from studies import query


def test_many_files_gone_stop_the_run_and_renamed_or_excluded_ones_do_not(study):
    layout = Layout(study)
    hashes = dict(query(study, "select path, sha256 from source_files"))
    paths = sorted(hashes)
    refuse_mass_removal(layout, {})  # all excluded, and still on the disk
    for path in paths[:9]:
        (study / path).unlink()
    refuse_mass_removal(layout, {})
    (study / paths[9]).unlink()
    refuse_mass_removal(layout, {f"new/{path}": sha256 for path, sha256 in hashes.items()})
    with pytest.raises(InputError, match=r"10 of the 12 files.*--allow-removal"):
        run_study(study)
    assert query(study, "select count(*) from recordings") == [(12,)]
    assert run_study(study, allow_removal=True) == 0
    assert query(study, "select count(distinct content_key) from feature_values") == [(2 * 2,)]
