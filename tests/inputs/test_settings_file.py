import pytest

from sopguard import InputError, Settings, load_settings


def test_the_default_file_is_optional_and_a_named_one_is_not(write):
    assert load_settings() == Settings()
    write("sopguard.yaml", "strict: yes\r\nmodel:\r\n  name: small\r\n".encode("utf-16"))
    assert (load_settings().strict, load_settings().model.name) == (True, "small")
    with pytest.raises(InputError, match=r"other\.yaml: cannot be read"):
        load_settings("other.yaml")


@pytest.mark.parametrize("text", ["", "# nothing\n", "model:\n  # name: small\nstore:\n  collections:\n"])
def test_what_is_commented_out_takes_its_default(write, text):
    assert load_settings(write("s.yaml", text)) == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("strict: true\nmodle:\n  name: x", "s.yaml:2: unknown setting modle; did you mean model?"),
        ("model:\n  name: x\n  base-url: y", "s.yaml:3: unknown setting model.base-url; did you mean model.base_url?"),
        (
            "model:\nbase_url: y",
            "s.yaml:2: unknown setting base_url; did you mean model.base_url, indented under model:?",
        ),
        ("store:\n  strict: true", "s.yaml:2: unknown setting store.strict; did you mean strict, at the top level?"),
        ("zzz: 1", "s.yaml:1: unknown setting zzz; the settings there are strict, "),
        ("model: small", "s.yaml:1: model is a section, whose settings are name,"),
        ("\nstrict: perhaps", "s.yaml:2: strict: Input should be a valid boolean"),
        ("strict: true\nstrict: false", 's.yaml:2: the key "strict" appears twice'),
        ("strict", "s.yaml: the settings must be one set of keys and values"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, text, message):
    with pytest.raises(InputError) as raised:
        load_settings(write("s.yaml", text))
    assert str(raised.value).startswith(message)


def test_every_mistake_is_named_and_no_value_is_repeated(write):
    with pytest.raises(InputError) as raised:
        load_settings(write("s.yaml", "stricct: true\nmodel:\n  password: sk-secret"))
    assert [line.split(" ")[0] for line in str(raised.value).splitlines()] == ["s.yaml:1:", "s.yaml:3:"]
    assert "sk-secret" not in str(raised.value)


def test_the_empty_reply_guard_is_lenient(write):
    text = "agent:\n  empty_response_guard:\n    enabled: off\n    cost_threshold_usd: {}"
    guard = load_settings(write("s.yaml", text.format("0.50"))).agent.empty_response_guard
    assert (guard.enabled, guard.cost_threshold_usd) == (False, 0.5)
    assert load_settings(write("s.yaml", text.format("lots"))).agent.empty_response_guard.cost_threshold_usd == 0.25
