"""7.3b: who spent the money, and which layer can stop it.

shop: the gateway's config, which the notebook and the checks add to
prices, leaks: the questions
billing, budgets, cap: the four checks
"""

from labkit.course import Lab
from labkit.labs.cost_governance import billing, budgets, cap, leaks, prices, shop

LAB = Lab(
    id="7.3b",
    title="Cost governance",
    minutes=50,
    questions=[*prices.QUESTIONS, *leaks.QUESTIONS],
    exercises=[billing.PRICE_LIST, billing.TEAM_BILLS, budgets.TEAM_BUDGETS, cap.SPENDING_CAP],
    stack={"services": shop.SERVICES, "config": shop.config(), "more_ports": [9999]},
)
