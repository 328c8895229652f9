import pytest

from interturn import InterturnError, Recording, load_motor
from interturn.core.support.files import atomic_path

PLATE = """rated_power_kw = 7.5
rated_voltage_v = 400
rated_current_a = 14.5
rated_frequency_hz = 50
rated_speed_rpm = 1460
connection = "Delta"
"""


def test_the_published_torque_of_the_built_in_motor():
    motor = load_motor("celma-3kw")
    assert motor.pole_pairs == 2
    assert motor.rated_torque_nm == pytest.approx(19.56, abs=0.01)


def test_a_file_saved_by_notepad(tmp_path):
    path = tmp_path / "pump.toml"
    path.write_bytes(b"\xef\xbb\xbf" + PLATE.replace("\n", "\r\n").encode())
    motor = load_motor(path)
    assert (motor.name, motor.connection) == ("pump", "delta")
    assert motor.winding_current_a == pytest.approx(14.5 / 3**0.5)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("7.5", "7500", "rated_power_kw"),
        ("14.5", "-1", "rated_current_a"),
        ("14.5", "14,5", "not valid TOML"),
        ("1460", "4000", "synchronous speed"),
        ("rated_speed_rpm", "sped", "rated_speed_rpm"),
        ("Delta", "zigzag", "'star' or 'delta'"),
    ],
)
def test_a_wrong_nameplate_names_the_key(tmp_path, old, new, words):
    path = tmp_path / "pump.toml"
    path.write_text(PLATE.replace(old, new))
    with pytest.raises(InterturnError, match=words):
        load_motor(path)


def test_an_unknown_motor_lists_the_built_in_ones():
    with pytest.raises(InterturnError, match="celma-3kw"):
        load_motor("nothing")


def test_a_recording_is_validated_and_read_only():
    with pytest.raises(InterturnError, match="differ in length"):
        Recording.from_arrays({"ia": [1, 2], "ib": [1]}, 1000)
    with pytest.raises(ValueError, match="read-only"):
        Recording.from_arrays({"ia": [1, 2]}, 1000).signals["ia"][0] = 5


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyError), atomic_path(path) as scratch:
        scratch.write_text("new")
        raise KeyError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]
