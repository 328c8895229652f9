import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interturn import Motor, load_motor
from interturn.core.errors import InputError
from interturn.core.machine.nameplate import RATINGS, heading, rating_from
from interturn.core.support.settings import FieldError
from interturn.io.lists.nameplates import nameplate_from

PLATE = dict(zip(RATINGS, (7.5, 400, 14.8, 50, 1455), strict=True))


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("rated_power_kw", "10 hp", 7.457),
        ("rated_power_kw", "7-1/2 HP", 7.5 * 0.7457),
        ("rated_power_kw", "3/4 hp", 0.75 * 0.7457),
        ("rated_power_kw", "10PS", 7.355),
        ("rated_power_kw", "7,5 kW", 7.5),
        ("rated_power_kw", "750 W", 0.75),
        ("rated_power_kw", "1.2 MW", 1200),
        ("rated_power_kw", "1 250 kW", 1250),
        ("rated_power_kw", "1.250,5", 1250.5),
        ("rated_voltage_v", "6.6 kV", 6600),
        ("rated_voltage_v", "6.600 kV", 6600),
        ("rated_voltage_v", "6,600 V", 6600),
        ("rated_voltage_v", "11.000", 11000),
        ("rated_voltage_v", "380–420\xa0VAC", 400),
        ("rated_current_a", "14.8 Amps", 14.8),
        ("rated_current_a", "1.250", 1.25),
        ("rated_frequency_hz", "60Hz", 60),
        ("rated_speed_rpm", "1,455 r/min", 1455),
        ("rated_speed_rpm", "1455 min⁻¹", 1455),
        ("rated_speed_rpm", "1455 1/min", 1455),
        ("rated_speed_rpm", "1455/min", 1455),
    ],
)
def test_a_unit_typed_with_the_number(key, text, value):
    assert rating_from(text, key) == pytest.approx(value)


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("rated_voltage_v", "400/690 V", "two values"),
        ("rated_voltage_v", "400V / 690V", "two values"),
        ("rated_power_kw", "3/2 hp", "two values"),
        ("rated_voltage_v", "400 kV", "if it is in volts"),
        ("rated_voltage_v", "230-400", "wide range"),
        ("rated_voltage_v", "400 A", "400 V or 6.6 kV"),
        ("rated_power_kw", "1,250", "thousands comma"),
        ("rated_power_kw", "7 5", "not understood"),
        ("rated_power_kw", "10 kVA", "not understood"),
    ],
)
def test_what_could_be_two_things_is_refused(key, text, words):
    with pytest.raises(ValueError, match=words):
        rating_from(text, key)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(PLATE)), st.text("0123456789.,-/ ekWVhp'", max_size=9))
def test_any_text_gives_a_motor_or_a_plain_message(key, text):
    try:
        assert getattr(nameplate_from(PLATE | {key: text}), key) > 0
    except FieldError as error:
        assert not any(jargon in error.message for jargon in ("Input should", "could not convert", "Field required"))


@pytest.mark.parametrize("text", ["Power factor", "rate_hz", "Motor", "Starting current", "Load", "No load current"])
def test_a_heading_with_any_other_word_is_not_a_rating(text):
    assert heading(text) is None


def test_a_north_american_plate_in_a_file(tmp_path):
    (path := tmp_path / "fan.toml").write_text(
        'Tag = "F-2"\nHP = 1500\nkV = 4.160\nFLA = 185\nHz = 60\nRPM = "1,785"\n'
        'connection = "unknown"\nMachine = "Squirrel cage"\nsupply = "V/Hz"\n'
    )
    assert load_motor(path) == Motor(
        name="F-2", **dict(zip(RATINGS, (1118.55, 4160, 185, 60, 1785), strict=True)), machine="cage", supply="vf"
    )


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("connection", "Δ", "delta"),
        ("connection", "Wye", "star"),
        ("connection", "Y/Δ", None),
        ("connection", "?", None),
        ("machine", "Induction motor", "cage"),
        ("machine", "PMSM", "pm"),
        ("supply", "D.O.L.", "mains"),
        ("supply", "VFD", "vector"),
    ],
)
def test_words_on_a_plate(key, text, value):
    assert getattr(Motor(**PLATE, **{key: text}), key) == value


def test_a_form_is_told_of_each_field():
    typed = PLATE | {"rated_current_a": " ", "rated_speed_rpm": "", "rated_voltage_v": "-4", "machine": "steam"}
    with pytest.raises(FieldError, match=r"^rated_current_a and rated_speed_rpm are missing\.") as refusal:
        nameplate_from(typed)
    assert refusal.value.parameter == "rated_voltage_v"
    assert refusal.value.fields == {
        "rated_voltage_v": "It must be more than 0.",
        "rated_current_a": "It is missing.",
        "rated_speed_rpm": "It is missing.",
        "machine": "'steam' is not known, so write 'cage', 'pm' or 'synchronous'.",
    }
    with pytest.raises(FieldError) as refusal:
        nameplate_from(PLATE | {"rated_power_kw": "75"})
    assert list(refusal.value.fields) == ["rated_power_kw"]


@pytest.mark.parametrize(
    ("first_line", "words"),
    [
        ("power = 10", "10 has no unit, so add kW or hp"),
        ("rated_power_kw = 7.5\nhp = 10", "hp gives it a second time"),
        ("rated_powr_kw = 7.5", "rated_power_kw is missing.*did you mean rated_power_kw"),
        ("rated_power_kw = 10 hp", "quotes"),
    ],
)
def test_a_file_is_told_what_to_change(tmp_path, first_line, words):
    rest = "".join(f"\n{key} = {value}" for key, value in list(PLATE.items())[1:])
    (path := tmp_path / "pump.toml").write_text(first_line + rest)
    with pytest.raises(InputError, match=words):
        load_motor(path)
