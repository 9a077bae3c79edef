from nlgtool.data.readers import unique


def test_a_repeated_id_is_found_beyond_those_kept_in_memory(monkeypatch):
    monkeypatch.setattr(unique, "_IN_MEMORY", 2)
    with unique.repeat_finder() as is_repeat:
        assert [is_repeat(id) for id in "abcdadc"] == [False] * 4 + [True] * 3
