"""9.1: publish an app that has no access control of its own, and read its streams.

questions: the predictions
publishing, streams: one exercise each
"""

from labkit.course.lab import Lab
from labkit.labs.publish_behind_a_gateway.publishing import STACK, STUDIO_CONFIG
from labkit.labs.publish_behind_a_gateway.questions import QUESTIONS
from labkit.labs.publish_behind_a_gateway.streams import READ_TASK_STREAM

_PLAIN_PROXY = """\
gateways:
  default:
    port: 3001
routes:
  - name: studio
    backends:
      - host: localhost:8091
"""

LAB = Lab(
    id="9.1",
    title="Publish behind a gateway",
    minutes=40,
    questions=QUESTIONS,
    exercises=[STUDIO_CONFIG, READ_TASK_STREAM],
    stack={**STACK, "config": _PLAIN_PROXY},
)
