"""7.2: from scraped counters to an alert that wakes someone only when it should.

questions: the predictions
replay: generated hours of scrapes
counting, alert: the three checks
picture: a learner's alert over a day
promtool: the same day as a test of a Prometheus rule
"""

from labkit.course import Lab
from labkit.labs.monitoring import alert, counting, questions

LAB = Lab(
    id="7.2",
    title="Monitoring",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[counting.MINUTE_COUNTS, counting.ERROR_RATIO, alert.SHOULD_PAGE],
    # With no retries, one failed task is one failed model call, and no cell waits.
    stack={"services": ["gateway", "agent", "tools", "model"], "settings": {"AGENT_MAX_RETRIES": 0}},
)
