import numpy as np
import pytest

from interturn import Fault, Scenario
from interturn.core.errors import InputError
from interturn.simulation import Supply
from interturn.simulation.engine import Setup
from interturn.simulation.field.inductances import cache


@pytest.fixture
def built(tmp_path, monkeypatch):
    """The operating points that tables were built for. A table here is just its point's speed and voltage."""
    points = []

    def build(motor, point, report):
        points.append(point)
        return np.array([point.speed_rpm, point.supply.level_pct])

    monkeypatch.setenv("INTERTURN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "build_table", build)
    return points


def table(motor, **settings):
    return cache.table_for(Setup.of(motor, Scenario(**settings)), lambda share: None)


def test_one_table_serves_every_fault_and_name(coarse, built):
    assert table(coarse) == pytest.approx([1465, 100])
    table(coarse.model_copy(update={"name": "other"}), fault=Fault(turns=3), seed=4, supply=Supply(unbalance_pct=1))
    assert len(built) == 1


def test_points_off_the_grid_are_interpolated(coarse, built):
    assert table(coarse, speed_rpm=1474, supply=Supply(level_pct=101)) == pytest.approx([1474, 101], abs=0.03)
    table(coarse, speed_rpm=1470, supply=Supply(level_pct=103))
    assert len(built) == 4


def test_another_geometry_or_winding_has_its_own_table(coarse, altered, built):
    for motor in coarse, altered(length_mm=118), altered({"turns_per_phase": 222}), altered(mesh_fineness=0.6):
        table(motor)
    assert len(built) == 4


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-30], lambda data: data.replace(b"Y@", b"Z@")])
def test_a_damaged_table_is_built_again(coarse, built, damage):
    table(coarse)
    (path,) = cache.cache_folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert table(coarse) == pytest.approx([1465, 100])
    assert len(built) == 2


def test_a_cache_that_cannot_be_written_names_the_remedy(coarse, built, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    with pytest.raises(InputError, match="INTERTURN_CACHE"):
        table(coarse)
    assert not built
