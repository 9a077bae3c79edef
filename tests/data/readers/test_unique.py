from nlgtool.data.readers import unique


def test_a_repeated_id_is_found_beyond_those_kept_in_memory(monkeypatch):
    monkeypatch.setattr(unique, "_IN_MEMORY", 2)
    with unique.repeat_finder() as is_repeat:
        assert [is_repeat(id) for id in "abcdadc"] == [False] * 4 + [True] * 3


def test_ids_that_count_up_are_remembered_too():
    with unique.repeat_finder() as is_repeat:
        assert not any(map(is_repeat, [*range(1, 12), "x", "02", 0, 13, 12]))
        assert all(map(is_repeat, ["2", 9, 11, 12, "13", "x"]))
