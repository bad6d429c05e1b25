from labkit.course.catalog import module_from

WITH_A_DATACLASS = """
from dataclasses import dataclass

@dataclass
class Quota:
    limit: "int" = 3
"""


def test_an_instructors_module_may_define_a_dataclass():
    """For an annotation that is text, `dataclass` looks for the module in `sys.modules`."""
    assert module_from(WITH_A_DATACLASS, "10.1_quota.py").Quota().limit == 3
