import pytest

from nlgtool import UserError
from nlgtool.config import Settings, parse_assignments, read_config
from nlgtool.presets import resolve


def test_a_config_is_not_told_to_name_its_encoding(tmp_path):
    (tmp_path / "a.toml").write_text("width = 8", "utf-16")
    with pytest.raises(UserError, match="Save it as UTF-8"):
        read_config(tmp_path / "a.toml")


def test_flags_beat_the_config_which_beats_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text("rho = 3\n[training]\ngamma = 0.5\n")
    settings = resolve(
        Settings(), "tian-confident-pointer", tmp_path / "c.toml", parse_assignments(["training.rho=4"])
    )
    assert (settings.training.rho, settings.training.gamma, settings.training.skip) == (4, 0.5, "tokens")
    assert not settings.grounding.repair and not settings.grounding.constrain


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"widht": 8}, "Did you mean 'width'"),
        ({"beam": 0}, "bad value for search.beam"),
        ({"decoder": "pointr"}, "'pointer'"),
    ],
)
def test_a_bad_setting_is_named(flags, message):
    with pytest.raises(UserError, match=message):
        resolve(Settings(), None, None, flags)
