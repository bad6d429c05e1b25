from labkit.course.probes import values_named_in


def test_the_values_of_a_config_include_quoted_ones_and_the_defaults_of_variables():
    config = """
    jwks: {file: ${LAB_JWKS}}
    origins: [${OTHER:-https://extra.example}]
    rules: ['jwt.sub in ["a", "b"]']
    """
    assert values_named_in(config) == [
        "$LAB_JWKS",
        "https://extra.example",
        'jwt.sub in ["a", "b"]',
        "a",
        "b",
    ]
