"""2.1: an A2A agent of the learner's own, from its card to its place behind the gateway.

checker: the slow service that the agent calls. `__main__` serves it alone
questions: the predictions
caller: how the checks call an agent
lookup, sweeps, route: the four checks
"""

from labkit.course import Lab
from labkit.labs.first_agent import lookup, questions, route, sweeps

# The notebook's example agents are on port 9990, and the learner's own is on 9999.
CONFIG = """
gateways:
  default:
    port: 3001
routes:
  - policies:
      cors:
        allowOrigins: ["http://localhost:8001"]
    backends:
      - host: localhost:9990
"""

LAB = Lab(
    id="2.1",
    title="First agent",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[lookup.LOOKUP_AGENT, sweeps.STREAMING_AGENT, sweeps.STOPPABLE_AGENT, route.AGENT_ROUTE],
    stack={"services": ["gateway", "web"], "config": CONFIG, "more_ports": [9990, 9999]},
)
