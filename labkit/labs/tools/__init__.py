"""3.1: a model only asks. What may be read or changed is decided in the tool.

reads, writes, audit: the questions
bounded_read, review_write: one exercise each
"""

from labkit.course import Lab
from labkit.course.probes import AGENT_ALONE
from labkit.labs.tools import audit, bounded_read, reads, review_write, writes

LAB = Lab(
    id="3.1",
    title="Tools",
    minutes=45,
    questions=[*reads.QUESTIONS, *writes.QUESTIONS, *audit.QUESTIONS],
    exercises=[bounded_read.BOUNDED_READ, review_write.REVIEW_WRITE],
    stack=AGENT_ALONE,
)
